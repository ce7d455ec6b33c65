package io.sedonaj.internal.gdal;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** Gzipped files, local or remote. GDAL's own {@code /vsigzip/} serves neither NetCDF nor HDF. */
final class Gzip {
  private static final byte[] SIGNATURE = {0x1f, (byte) 0x8b, 8};
  private static final int BUFFER_BYTES = 1 << 16;

  private Gzip() {}

  /** GDAL's own names, such as {@code /vsicurl/…}, are left to GDAL. */
  static boolean isGzipped(Location location) {
    boolean isFile = location.isRemote() || Stamps.of(location.path()).isPresent();
    return isFile && FileBytes.startsWith(location.path(), SIGNATURE);
  }

  static void inflate(String path, Path target) throws IOException {
    long file = Gdal.api().VSIFOpenL(path, "rb");
    if (file == 0) {
      throw Errors.failure("GDAL cannot open it");
    }
    try (var input = new FileBytes(file);
        var inflated = new GZIPInputStream(input, BUFFER_BYTES)) {
      Files.copy(inflated, target);
    } catch (ZipException | EOFException e) {
      throw Gdal.invalid("it is gzipped, but truncated or corrupt: " + e.getMessage());
    }
  }
}
