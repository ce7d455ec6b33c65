package io.sedonaj.testkit;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.Band;
import io.sedonaj.PixelType;
import io.sedonaj.internal.gdal.GdalService;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** The built-in GDAL loader keeps the same contract as anyone's. */
class GdalLoaderTest extends LoaderContract {
  private final GdalService gdal =
      new GdalService(
          false,
          (request, tick) -> {
            throw new AssertionError("the samples are local");
          });
  @TempDir Path folder;
  private List<Sample> samples;

  @BeforeEach
  void writeSamples() throws IOException {
    samples = List.of(envi(PixelType.UINT8, 1, 300, 170), envi(PixelType.INT16, 2, 61, 450));
  }

  @AfterEach
  void closeGdal() {
    gdal.close();
  }

  /** Raw pixels beside a header of text, which takes no library to write. */
  private Sample envi(PixelType type, int code, int width, int height) throws IOException {
    byte[] pixels = new byte[width * height * type.byteSize()];
    new Random(code).nextBytes(pixels);
    Files.writeString(
        folder.resolve(type + ".hdr"),
        "ENVI\nsamples = %d\nlines = %d\nbands = 1\ndata type = %d\ninterleave = bsq\nbyte order = 0\n"
            .formatted(width, height, code));
    Path file = Files.write(folder.resolve(type + ".img"), pixels);
    return new Sample(file + "#band=1", Band.of(type, width, height, ByteBuffer.wrap(pixels)));
  }

  @Override
  protected AsyncByteLoader newLoader() {
    return gdal.bandLoader();
  }

  @Override
  protected List<Sample> samples() {
    return samples;
  }

  @Override
  protected String missingUri() {
    return folder.resolve("missing.img") + "#band=1";
  }
}
