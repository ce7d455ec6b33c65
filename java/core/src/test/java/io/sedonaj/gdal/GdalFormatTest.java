package io.sedonaj.gdal;

import static io.sedonaj.gdal.Grids.SUM;
import static io.sedonaj.gdal.Grids.TESTDATA;
import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Await;
import io.sedonaj.testing.Checks;
import io.sedonaj.testing.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class GdalFormatTest {
  private static final int FILES = 2000;

  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  @Test
  void sixteenThreadsAgreeWithArithmetic(@TempDir Path folder) throws Exception {
    String grid = Grids.constant(folder.resolve("a.asc"), 300, 7);
    String cube = TESTDATA.resolve("cubes/weather4.nc").toString();
    String planes = "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_cube($1, 't')";
    ExecutorService threads = Executors.newFixedThreadPool(16);
    try (SedonaContext uncached = Checks.serial().build()) {
      Callable<List<Double>> sums =
          () ->
              List.of(
                  row(uncached, SUM, grid).getDouble(0), row(uncached, planes, cube).getDouble(0));
      for (Future<List<Double>> found : threads.invokeAll(Collections.nCopies(48, sums))) {
        assertEquals(List.of(7.0 * 300 * 300, 138.0 + 1238 + 2538 + 3738), found.get());
      }
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void aRewrittenFileOrSourceIsNeverStale(@TempDir Path folder) throws IOException {
    String vrt = Grids.vrt(folder.resolve("a.vrt"), "a.asc");
    String nested = Grids.vrt(folder.resolve("b.vrt"), "a.vrt");
    for (int value : new int[] {1, 22, 333}) {
      for (String file : List.of(Grids.constant(folder.resolve("a.asc"), 2, value), vrt, nested)) {
        assertEquals(4 * value, row(sedona, SUM, file).getDouble(0), file);
      }
    }
  }

  @Test
  void aReplacedCubeIsReadAfresh(@TempDir Path folder) throws IOException {
    Path file = Files.copy(TESTDATA.resolve("cubes/weather4.nc"), folder.resolve("a.nc"));
    String first = "SELECT min(name) FROM list_variables($1)";
    assertEquals("packed", row(sedona, first, file.toString()).getString(0));
    Files.copy(TESTDATA.resolve("cubes/axes.nc"), file, REPLACE_EXISTING);
    assertEquals("by_ancient", row(sedona, first, file.toString()).getString(0));
  }

  @Test
  void aNewSidecarCounts(@TempDir Path folder) throws IOException {
    String grid = Grids.constant(folder.resolve("größe #1.asc"), 2, 1);
    String srid = "SELECT RS_SRID(RS_FromPath($1))";
    assertEquals(0, row(sedona, srid, grid).getLong(0));
    Files.copy(TESTDATA.resolve("gdal/grid.prj"), folder.resolve("größe #1.prj"));
    assertEquals(32633, row(sedona, srid, grid).getLong(0));
  }

  @Test
  void aChangedHeaderGivesOtherPixels(@TempDir Path folder) throws IOException {
    String image = Files.write(folder.resolve("a.img"), new byte[] {1, 0}).toString();
    String header = "ENVI\nsamples = 1\nlines = 1\nbands = 1\ndata type = 2\nbyte order = %s\n";
    Files.writeString(folder.resolve("a.hdr"), header.formatted("0"));
    assertEquals(1, row(sedona, SUM, image).getDouble(0));
    Files.writeString(folder.resolve("a.hdr"), header.formatted("1\n"));
    assertEquals(256, row(sedona, SUM, image).getDouble(0));
  }

  @Test
  void aNetcdfsSidecarMayStateItsNodata(@TempDir Path folder) throws IOException {
    String file = Files.copy(TESTDATA.resolve("gdal/bytes.nc"), folder.resolve("a.nc")).toString();
    assertEquals(420, row(sedona, SUM, file).getDouble(0));
    String own =
        "<PAMDataset><PAMRasterBand band='1'><NoDataValue>%d</NoDataValue></PAMRasterBand></PAMDataset>";
    Files.writeString(folder.resolve("a.nc.aux.xml"), own.formatted(35));
    assertEquals(420 - 35, row(sedona, SUM, file).getDouble(0));
    Files.writeString(
        folder.resolve("a.nc.aux.xml"),
        "<PAMDataset><Subdataset name='Band1'>" + own.formatted(4) + "</Subdataset></PAMDataset>");
    String cube = "SELECT RS_SummaryStats(raster, 'sum') FROM read_cube($1, 'Band1')";
    assertEquals(420 - 4, row(sedona, cube, file).getDouble(0));
  }

  @Test
  void decodesBytes() throws IOException {
    byte[] png = Files.readAllBytes(TESTDATA.resolve("gdal/alpha.png"));
    Row found =
        row(
            sedona,
            "SELECT RS_SummaryStats(r, 'sum', 1), RS_BandPath(r) FROM (SELECT RS_FromGDALRaster($1) AS r)",
            (Object) png);
    assertEquals(405, found.getDouble(0));
    assertTrue(found.isNull(1));
  }

  @Test
  void theCacheCountsWhileAQueryRuns() {
    try (SedonaContext limited = Checks.serial().memoryLimit(64 << 20).build()) {
      assertEquals(420, row(limited, SUM, TESTDATA + "/gdal/grid.asc").getDouble(0));
      assertTrue(limited.memory().peak() >= 8 << 20);
      assertRecovers(limited);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void closingLetsGoOfFiles(@TempDir Path folder) throws IOException {
    String grid = Grids.constant(folder.resolve("a.asc"), 2, 1);
    Path layer = Files.copy(TESTDATA.resolve("gdal/towns.fgb"), folder.resolve("a.fgb"));
    row(sedona, SUM, grid);
    row(sedona, "SELECT name FROM read_vector($1) LIMIT 1", layer.toString());
    sedona.close();
    Await.until("the files are closed", () -> !hasOpen(folder));
  }

  private static boolean hasOpen(Path folder) {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      for (Path descriptor : descriptors.toList()) {
        if (descriptor.toFile().getCanonicalFile().toPath().startsWith(folder.toRealPath())) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void thousandsOfFilesFitInFewDescriptors(@TempDir Path folder) throws Exception {
    for (int number = 0; number < FILES; number++) {
      Grids.constant(folder.resolve(number + ".asc"), 1, number);
    }
    Process child =
        new ProcessBuilder(
                "bash",
                "-c",
                "ulimit -n 256 && exec \"$@\"",
                "-",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                SumFolder.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .start();
    try {
      String printed = new String(child.getInputStream().readAllBytes(), UTF_8);
      assertHolds(printed, "sum " + FILES * (FILES - 1) / 2);
    } finally {
      child.destroyForcibly();
    }
  }

  static final class SumFolder {
    public static void main(String[] arguments) {
      try (SedonaContext sedona = SedonaContext.create()) {
        String sql = "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_raster($1)";
        System.out.println("sum " + (long) row(sedona, sql, arguments[0]).getDouble(0));
      }
    }
  }

  @Test
  void withoutTheLibraryTheRestWorks() throws Exception {
    ChildJvm.run(WithoutGdal.class, "-Dsedonaj.gdal.library=/no/libgdal.so", TESTDATA.toString());
  }

  static final class WithoutGdal {
    public static void main(String[] arguments) {
      try (SedonaContext sedona = SedonaContext.create()) {
        String grid = arguments[0] + "/gdal/grid.asc";
        fails(InvalidQueryException.class, () -> row(sedona, SUM, grid), "grid.asc", "libgdal32");
        String planes = "SELECT max(RS_SummaryStats(raster, 'sum')) FROM read_cube($1, 't')";
        assertEquals(3738, row(sedona, planes, arguments[0] + "/cubes/weather3.zarr").getDouble(0));
      }
    }
  }

  @Test
  void aVrtsSourceIsReadAfreshHoweverItIsNamed(@TempDir Path folder) throws IOException {
    Path source = folder.resolve("a.asc");
    String text = Grids.vrtText("vrt://" + Grids.constant(source, 2, 1), 0);
    String vrt = Files.writeString(folder.resolve("a.vrt"), text).toString();
    assertEquals(4, row(sedona, SUM, vrt).getDouble(0));
    assertEquals(4, row(sedona, SUM, vrt).getDouble(0));
    Grids.constant(source, 2, 2);
    assertEquals(8, row(sedona, SUM, vrt).getDouble(0));
  }
}
