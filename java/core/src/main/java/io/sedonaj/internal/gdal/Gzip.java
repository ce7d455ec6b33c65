package io.sedonaj.internal.gdal;

import io.sedonaj.QueryCancelledException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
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
    long file = isFile ? Gdal.api().VSIFOpenL(location.path(), "rb") : 0;
    if (file == 0) {
      return false;
    }
    try (var input = new Input(file)) {
      byte[] start = new byte[SIGNATURE.length];
      return input.read(start, 0, start.length) > 0 && Arrays.equals(start, SIGNATURE);
    }
  }

  static void inflate(String path, Path target) throws IOException {
    long file = Gdal.api().VSIFOpenL(path, "rb");
    if (file == 0) {
      throw Errors.failure("GDAL cannot open it");
    }
    try (var input = new Input(file);
        var inflated = new GZIPInputStream(input, BUFFER_BYTES)) {
      Files.copy(inflated, target);
    } catch (ZipException | EOFException e) {
      throw Gdal.invalid("it is gzipped, but truncated or corrupt: " + e.getMessage());
    }
  }

  /** A file that GDAL has opened. */
  private static final class Input extends InputStream {
    private long file;

    Input(long file) {
      this.file = file;
    }

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      if (Thread.currentThread().isInterrupted()) {
        throw new QueryCancelledException("the query was cancelled", null);
      }
      byte[] bytes = new byte[length];
      int count = (int) Gdal.api().VSIFReadL(bytes, 1, length, file);
      System.arraycopy(bytes, 0, target, offset, count);
      return count == 0 && length > 0 ? -1 : count;
    }

    /** Told of no more bytes, Java's reader stops after the first of several gzip members. */
    @Override
    public int available() {
      return 1;
    }

    @Override
    public void close() {
      if (file != 0) {
        Gdal.api().VSIFCloseL(file);
        file = 0;
      }
    }
  }
}
