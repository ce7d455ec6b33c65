package io.sedonaj.gdal;

import static io.sedonaj.gdal.Grids.TESTDATA;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files that name others inside themselves. testdata/links/make.py says what they hold. */
class InnerLinksTest {
  private static final String SUM =
      "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_cube($1, 'v')";

  private final Path folder;
  private final Path inside;
  @AutoClose private final SedonaContext narrow;
  @AutoClose private final SedonaContext wide;

  InnerLinksTest(@TempDir Path folder) throws IOException {
    this.folder = folder;
    inside = Files.createDirectory(folder.resolve("inside"));
    try (Stream<Path> files = Files.list(TESTDATA.resolve("links"))) {
      for (Path file : files.toList()) {
        String name = file.getFileName().toString();
        Files.copy(file, (name.startsWith("target") ? folder : inside).resolve(name));
      }
    }
    narrow = SedonaContext.builder().allowLocations(inside.toString()).build();
    wide = SedonaContext.builder().allowLocations(folder.toString()).build();
  }

  /** Returns a file of {@code inside}, in which the run of slashes now names target.bin. */
  private String pointed(String name) throws IOException {
    String room = "/".repeat(200);
    String target = folder.resolve("target.bin").toString();
    String bytes = Files.readString(inside.resolve(name), ISO_8859_1);
    String changed = bytes.replace(room, room.substring(target.length()) + target);
    return Files.writeString(inside.resolve(name), changed, ISO_8859_1).toString();
  }

  private void assertRefused(String sql, Object parameter, String word) {
    fails(InvalidQueryException.class, () -> row(narrow, sql, parameter), "allowLocations", word);
  }

  @ParameterizedTest
  @ValueSource(strings = {"stored.h5", "virtual.h5", "chained.h5"})
  void hdf5LeadsOnlyToAllowedFiles(String name) throws IOException {
    String file = pointed(name);
    assertRefused(SUM, file, "target");
    assertRefused(Grids.SUM, file, "target");
    assertRefused(Grids.SUM, Grids.vrt(inside.resolve("a.vrt"), name), "target");
    assertRefused("SELECT RS_Count(RS_FromGDALRaster($1))", Files.readAllBytes(Path.of(file)), "");
    assertEquals(10, row(wide, SUM, file).getDouble(0));
    // The answer tells nothing of what exists outside.
    Files.delete(folder.resolve("target.h5"));
    Files.delete(folder.resolve("target.bin"));
    assertRefused(SUM, file, "target");
  }

  @Test
  void anExternalLinkCountsToo() {
    assertRefused(SUM, inside.resolve("linked.h5").toString(), "target.h5");
  }

  @Test
  void aVirtualDatasetCannotNameFilesByPattern() {
    assertRefused(SUM, inside.resolve("pattern.h5").toString(), "%b");
  }

  @Test
  void hdf4LeadsOnlyToAllowedFiles() throws IOException {
    String file = pointed("stored.hdf");
    assertRefused(Grids.SUM, file, "target.bin");
    assertEquals(10, row(wide, Grids.SUM, file).getDouble(0));
  }

  @Test
  void aGeoPackageHasNoTableThatReadsFiles() throws IOException {
    assertRefused(
        "SELECT * FROM read_vector($1, 'layer=text')", pointed("virtual.gpkg"), "virtual");
    Path plain = Files.copy(TESTDATA.resolve("gdal/layers.gpkg"), inside.resolve("plain.gpkg"));
    String count = "SELECT count(*) FROM read_vector($1, 'layer=towns')";
    assertEquals(3, row(narrow, count, plain.toString()).getLong(0));
  }

  @Test
  void anIdrisiHeaderNamesNoProjectionOutside() throws IOException {
    String image = inside.resolve("idrisi.rst").toString();
    assertEquals(10, row(narrow, Grids.SUM, image).getDouble(0));
    Path header = inside.resolve("idrisi.rdc");
    Files.writeString(header, Files.readString(header).replace(": plane", ": ../target"));
    assertRefused(Grids.SUM, image, "target.ref");
  }
}
