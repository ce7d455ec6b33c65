package io.sedonaj.gdal;

import static io.sedonaj.gdal.Grids.TESTDATA;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GzipTest {
  private static final String HEADER = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n";

  private final Path folder;
  @AutoClose private final SedonaContext sedona = SedonaContext.builder().build();

  GzipTest(@TempDir Path folder) {
    this.folder = folder;
  }

  /** Returns a gzip member for each part. */
  private static byte[] gzip(String... parts) throws IOException {
    var bytes = new ByteArrayOutputStream();
    for (String part : parts) {
      try (var member = new GZIPOutputStream(bytes)) {
        member.write(part.getBytes(UTF_8));
      }
    }
    return bytes.toByteArray();
  }

  private String write(String name, byte[] bytes) throws IOException {
    return Files.write(folder.resolve(name), bytes).toString();
  }

  private double sum(String file) {
    return row(sedona, Grids.SUM, file).getDouble(0);
  }

  @Test
  void allMembersAreReadWhateverTheName() throws IOException {
    byte[] bytes = gzip(HEADER, "3 4\n");
    assertEquals(7, sum(write("download", bytes)));
    assertEquals(
        7, row(sedona, "SELECT RS_SummaryStats(RS_FromGDALRaster($1), 'sum')", bytes).getDouble(0));
  }

  @Test
  void paddingAfterTheLastMemberIsIgnored() throws IOException {
    byte[] bytes = gzip(HEADER, "3 4\n");
    assertEquals(7, sum(write("padded.asc.gz", Arrays.copyOf(bytes, bytes.length + 512))));
  }

  @Test
  void aReplacedFileIsReadAnew() throws IOException {
    assertEquals(7, sum(write("a.asc", gzip(HEADER + "3 4\n"))));
    assertEquals(70, sum(write("a.asc", gzip(HEADER + "30 40\n"))));
    assertEquals(3, sum(write("a.asc", (HEADER + "1 2\n").getBytes(UTF_8))));
  }

  @Test
  void theSidecarOfTheInflatedNameCounts() throws IOException {
    Files.copy(TESTDATA.resolve("gdal/grid.prj"), folder.resolve("a.prj"));
    String file = write("a.asc.gz", gzip(HEADER + "3 4\n"));
    assertEquals(32633, row(sedona, "SELECT RS_SRID(RS_FromPath($1))", file).getLong(0));
  }

  @Test
  void oneThatIsCutShortIsAnError() throws IOException {
    byte[] whole = gzip(HEADER + "3 4\n");
    String file = write("cut.asc.gz", Arrays.copyOf(whole, whole.length - 10));
    fails(InvalidDataException.class, () -> sum(file), "cut.asc.gz", "truncated");
  }

  @Test
  void whatIsInflatedStaysWithinAllowedLocations() throws IOException {
    Path vrt = folder.resolve("a.vrt");
    Grids.vrt(vrt, TESTDATA.resolve("gdal/grid.asc").toString());
    String outward = write("b.vrt.gz", gzip(Files.readString(vrt)));
    String plain = write("a.asc.gz", gzip(HEADER + "3 4\n"));
    assertEquals(22, sum(outward));
    try (var confined = SedonaContext.builder().allowLocations(folder.toString()).build()) {
      assertEquals(7, row(confined, Grids.SUM, plain).getDouble(0));
      fails(InvalidQueryException.class, () -> row(confined, Grids.SUM, outward), "allowLocations");
    }
  }
}
