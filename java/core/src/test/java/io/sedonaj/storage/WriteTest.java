package io.sedonaj.storage;

import static io.sedonaj.storage.Samples.pattern;
import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.Checks;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What SQL tests cannot see: the folder after a failure, and our images in the JDK's readers. */
class WriteTest {
  @AutoClose private final SedonaContext sedona = Samples.withPatterns(Checks.serial());
  private final Path folder;
  private final Path old;

  WriteTest(@TempDir Path folder) throws IOException {
    this.folder = folder;
    old = Files.writeString(folder.resolve("old.dat"), "precious");
  }

  @Test
  void aCancelledWriteLeavesTheOldFileAlone() throws Exception {
    var loader = new StuckLoader();
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    String sql = "SELECT RS_Write(" + pattern(1, 2000, 2000) + ", $1, 'overwrite=true')";
    var write = Background.start(() -> row(sedona, sql, old.toString()));
    loader.next().answer();
    loader.next();
    write.thread().interrupt();
    write.failure(QueryCancelledException.class);
    assertUntouched();
  }

  @ParameterizedTest
  @ValueSource(strings = {"CSV", "JSON", "PARQUET", "ARROW"})
  void aFailedCopyLeavesTheOldFileAlone(String format) throws IOException {
    String rows = "(SELECT 1 / (50000 - value) AS n, value % 2 AS part FROM range(60000))";
    for (String target :
        List.of(
            "'" + old + "'", "'" + folder + "/' PARTITIONED BY (part) OPTIONS (overwrite true)")) {
      fails(
          SedonaException.class,
          () -> sedona.sql("COPY " + rows + " TO " + target + " STORED AS " + format),
          "zero");
      assertUntouched();
    }
  }

  @Test
  void replacingAFileDeletesItsSidecarsOnly() throws IOException {
    for (String name : "a.tif a.tif.aux.xml a.tif.MSK a.tif.ovr a.tfw a.pgw a.txt".split(" ", -1)) {
      Files.writeString(folder.resolve(name), "old");
    }
    row(sedona, "SELECT RS_Write(RS_Example(), $1, 'overwrite=true')", folder + "/a.tif");
    assertEquals(List.of("a.pgw", "a.tif", "a.txt", "old.dat"), names(folder));
  }

  @Test
  void overwritingAFolderFollowsNoLinkAndSparesHiddenFiles() throws IOException {
    Path parts = Files.createDirectories(folder.resolve("parts/k=9"));
    Files.writeString(parts.resolve("earlier.csv"), "n\n1\n");
    Files.writeString(parts.resolveSibling(".gitignore"), "*");
    Files.createSymbolicLink(parts.resolveSibling("link"), folder);
    String copy = "COPY (SELECT 1 AS n, 2 AS k) TO '" + folder + "/parts' STORED AS CSV";
    sedona.sql(copy + " PARTITIONED BY (k) OPTIONS (overwrite true)");
    assertEquals(List.of(".gitignore", "k=2"), names(folder.resolve("parts")));
    assertEquals("precious", Files.readString(old));
  }

  @Test
  void aPackageOfOtherLayersIsReplacedOnlyWhenToldTo() throws IOException {
    Path layers = Path.of(System.getProperty("sedonaj.root"), "testdata/gdal/layers.gpkg");
    Path file = Files.copy(layers, folder.resolve("towns.gpkg"));
    String copy = "COPY (SELECT ST_Point(1, 2) AS geometry) TO '" + file + "'";
    fails(SedonaException.class, () -> sedona.sql(copy), "towns.gpkg", "other layers", "overwrite");
    assertEquals(-1, Files.mismatch(layers, file));
    Files.writeString(folder.resolve("towns.gpkg-wal"), "stale");
    sedona.sql(copy + " OPTIONS (overwrite true)");
    assertEquals(List.of("old.dat", "towns.gpkg"), names(folder));
    assertEquals(1, sedona.sql("SELECT * FROM read_vector($1)", file.toString()).count());
  }

  @Test
  void anArrowFileHoldsNoSignatureOfADroppedOrLoadedRaster() throws IOException {
    try (var server = new FaultyServer()) {
      server.put("/a.tif", Samples.cog(1));
      String loaded = "RS_EnsureLoaded(RS_FromPath('" + server.url() + "/a.tif?sig=hush'))";
      sedona.sql(
          """
          CREATE TABLE t AS SELECT RS_Calc('b1 + 1', RS_OutDb('https://127.0.0.1/a.tif'
            || CASE value WHEN 0 THEN '?sig=hush' ELSE '' END, 'none', 'B', 4, 4)) AS r
          FROM range(9)""");
      for (String rows : List.of("SELECT [r] AS r FROM t OFFSET 1", "SELECT " + loaded + " AS r")) {
        sedona.sql("COPY (" + rows + ") TO '" + folder + "/a.arrow'");
        assertFalse(Files.readString(folder.resolve("a.arrow"), ISO_8859_1).contains("hush"));
      }
    }
  }

  private static List<String> names(Path folder) throws IOException {
    try (var paths = Files.list(folder)) {
      return paths.map(path -> path.getFileName().toString()).sorted().toList();
    }
  }

  private void assertUntouched() throws IOException {
    Await.until("the unfinished files are gone", () -> files() == 1);
    assertEquals("precious", Files.readString(old));
    assertRecovers(sedona);
  }

  private long files() {
    try (var paths = Files.walk(folder)) {
      return paths.filter(Files::isRegularFile).count();
    } catch (IOException | java.io.UncheckedIOException vanished) {
      return -1;
    }
  }

  @Test
  void aRasterLargerThanTheMemoryLimitIsWritten() {
    long limit = 8 << 20;
    try (var small = Samples.withPatterns(SedonaContext.builder().memoryLimit(limit))) {
      String file =
          row(small, "SELECT RS_Write(" + pattern(1, 5000, 2100) + ", $1)", folder + "/a.tif")
              .getString(0);
      assertTrue(small.memory().peak() <= limit, small.memory()::toString);
      assertEquals(
          PatternLoader.sum(1, 0, 0, 5000, 2100), row(sedona, Samples.SUM, file).getDouble(0));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RS_AsGeoTiff(@)",
        "RS_AsGeoTiff(@, 'PackBits', 1, 32, 16)",
        "RS_AsGeoTiff(@, 'LZW', 1)",
        "RS_AsCOG(@)",
        "RS_AsPNG(@)"
      })
  void theJdkReadsEveryPixel(String call) throws IOException {
    BufferedImage image = image(call.replace("@", pattern(5, 601, 523)));
    assertEquals(List.of(601, 523), List.of(image.getWidth(), image.getHeight()));
    for (int y = 0; y < 523; y++) {
      for (int x = 0; x < 601; x++) {
        assertEquals(PatternLoader.pixel(5, x, y), image.getRaster().getSample(x, y, 0));
      }
    }
  }

  @Test
  void aPictureShrinksToTheNearestPixels() throws IOException {
    BufferedImage image = image("RS_AsPNG(" + pattern(5, 1500, 600) + ", 500)");
    assertEquals(List.of(500, 200), List.of(image.getWidth(), image.getHeight()));
    for (int y = 0; y < 200; y++) {
      for (int x = 0; x < 500; x++) {
        assertEquals(
            0xff000000 | 0x010101 * PatternLoader.pixel(5, 3 * x + 1, 3 * y + 1),
            image.getRGB(x, y));
      }
    }
  }

  @Test
  void aPictureIsStretchedOverItsValidPixels() throws IOException {
    String raster = "RS_MakeEmptyRaster(1, 'F', 4, 1, 0, 0, 1)";
    raster =
        "RS_SetValue(RS_SetValue(RS_SetValue(" + raster + ", 1, 1, -10), 2, 1, 40), 3, 1, 9999)";
    BufferedImage image = image("RS_AsPNG(RS_SetBandNoDataValue(" + raster + ", 9999))");
    List<Integer> colours =
        List.of(image.getRGB(0, 0), image.getRGB(1, 0), image.getRGB(2, 0), image.getRGB(3, 0));
    assertEquals(List.of(0xff000000, 0xffffffff, 0, 0xff333333), colours);
  }

  /** Each of the eight ways in which rows and columns can run along the axes. */
  @ParameterizedTest
  @CsvSource({
    "1,0,0,-1",
    "1,0,0,1",
    "-1,0,0,-1",
    "-1,0,0,1",
    "0,1,1,0",
    "0,1,-1,0",
    "0,-1,1,0",
    "0,-1,-1,0"
  })
  void aPictureHasNorthUp(int scaleX, int skewX, int skewY, int scaleY) throws IOException {
    String raster =
        "RS_MakeEmptyRaster(1, 'B', 3, 2, 0, 0, %d, %d, %d, %d, 32633)"
            .formatted(scaleX, scaleY, skewX, skewY);
    for (int pixel = 0; pixel < 6; pixel++) {
      raster = "RS_SetValue(%s, %d, %d, %d)".formatted(raster, pixel % 3 + 1, pixel / 3 + 1, pixel);
    }
    int west = Math.min(0, 3 * scaleX + 2 * skewX);
    int north = Math.max(0, 3 * skewY + 2 * scaleY);
    BufferedImage drawn =
        row(sedona, "SELECT RS_EnsureLoaded(" + raster + ") AS r").getRaster("r").toImage();
    for (BufferedImage image : List.of(drawn, image("RS_AsPNG(" + raster + ")"))) {
      for (int pixel = 0; pixel < 6; pixel++) {
        int line = pixel / 3;
        double x = (pixel % 3 + 0.5) * scaleX + (line + 0.5) * skewX;
        double y = (pixel % 3 + 0.5) * skewY + (line + 0.5) * scaleY;
        assertEquals(pixel, image.getRGB((int) (x - west), (int) (north - y)) & 0xff);
      }
    }
  }

  private BufferedImage image(String expression) throws IOException {
    return ImageIO.read(new ByteArrayInputStream(row(sedona, "SELECT " + expression).getBytes(0)));
  }
}
