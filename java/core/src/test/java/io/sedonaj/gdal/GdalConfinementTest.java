package io.sedonaj.gdal;

import static io.sedonaj.gdal.Grids.SUM;
import static io.sedonaj.gdal.Grids.TESTDATA;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GdalConfinementTest {
  private final Path inside;
  private final String outside;
  @AutoClose private final SedonaContext sedona;

  GdalConfinementTest(@TempDir Path folder) throws IOException {
    inside = Files.createDirectory(folder.resolve("inside"));
    outside = Grids.constant(folder.resolve("outside.asc"), 2, 9);
    Grids.constant(inside.resolve("a.asc"), 2, 1);
    sedona = SedonaContext.builder().allowLocations(inside.toString(), TESTDATA.toString()).build();
  }

  private void assertRefused(String location) {
    fails(InvalidQueryException.class, () -> row(sedona, SUM, location), "allowLocations");
  }

  @Test
  void readsWhatIsInside() throws IOException {
    Grids.vrt(inside.resolve("a.vrt"), "a.asc");
    assertEquals(4, row(sedona, SUM, Grids.vrt(inside.resolve("b.vrt"), "a.vrt")).getDouble(0));
    String cube = "SELECT max(RS_Count(raster)) FROM read_cube($1, 't')";
    assertEquals(12, row(sedona, cube, TESTDATA + "/cubes/weather4.nc").getLong(0));
    String layer = "SELECT count(*) FROM read_vector($1)";
    assertEquals(3, row(sedona, layer, TESTDATA + "/gdal/towns.shp").getLong(0));
  }

  @Test
  void refusesAFileOutside() {
    assertRefused(outside);
    String named = "SELECT RS_Count(RS_OutDb($1, 'gdal', 'int32', 2, 2))";
    fails(InvalidQueryException.class, () -> row(sedona, named, outside), "allowLocations");
    fails(SedonaException.class, () -> row(sedona, SUM, "vrt://" + outside), "vrt");
  }

  @Test
  void refusesAVrtThatLeadsOutside() throws IOException {
    assertRefused(Grids.vrt(inside.resolve("absolute.vrt"), outside));
    assertRefused(Grids.vrt(inside.resolve("up.vrt"), "../outside.asc"));
    assertRefused(Grids.vrt(inside.resolve("nested.vrt"), "up.vrt"));
    assertRefused(Grids.vrt(inside.resolve("virtual.vrt"), "/vsisubfile/0," + outside));
    assertRefused(Grids.vrt(inside.resolve("prefixed.vrt"), "vrt://" + outside));
  }

  @Test
  void refusesAVrtGivenAsBytes() {
    Object vrt = Grids.vrtText(outside, 0).getBytes(UTF_8);
    String decode = "SELECT RS_Count(RS_FromGDALRaster($1))";
    fails(InvalidQueryException.class, () -> row(sedona, decode, vrt), "allowLocations");
  }

  @Test
  void refusesASidecarThatLeadsOutside() throws IOException {
    Files.createSymbolicLink(inside.resolve("b.prj"), Path.of(outside));
    assertRefused(Grids.constant(inside.resolve("b.asc"), 2, 1));
    Grids.vrt(inside.resolve("c.asc.ovr"), outside);
    assertRefused(Grids.constant(inside.resolve("c.asc"), 4, 1));
    Files.writeString(
        inside.resolve("d.asc.aux.xml"),
        "<PAMDataset><Metadata domain='OVERVIEWS'><MDI key='OVERVIEW_FILE'>%s</MDI></Metadata></PAMDataset>"
            .formatted(outside));
    assertRefused(Grids.constant(inside.resolve("d.asc"), 4, 1));
  }

  @Test
  void refusesAnErdasSidecarThatListsOverviews() throws IOException {
    Path grid = Files.copy(TESTDATA.resolve("gdal/grid.asc"), inside.resolve("reduced.asc"));
    Path sidecar = Files.writeString(inside.resolve("reduced.aux"), "another program's notes");
    assertEquals(420, row(sedona, SUM, grid.toString()).getDouble(0));
    Files.write(sidecar, Files.readAllBytes(TESTDATA.resolve("gdal/reduced.aux")));
    assertRefused(grid.toString());
    try (SedonaContext free = SedonaContext.create()) {
      String width = "SELECT RS_Width(RS_FromPath($1, 'overview=1'))";
      assertEquals(3, row(free, width, grid.toString()).getInt(0));
    }
  }

  @Test
  void decodesAClassicNetcdf() throws IOException {
    Object bytes = Files.readAllBytes(TESTDATA.resolve("gdal/bytes.nc"));
    String sum = "SELECT RS_SummaryStats(RS_FromGDALRaster($1), 'sum')";
    assertEquals(420, row(sedona, sum, bytes).getDouble(0));
  }

  @Test
  void refusesADriverThatFollowsNames() throws IOException {
    String layer =
        "<OGRVRTDataSource><OGRVRTLayer name='a'><SrcDataSource>%s</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>";
    Path vrt = Files.writeString(inside.resolve("layer.vrt"), layer.formatted(outside));
    fails(
        InvalidQueryException.class,
        () -> row(sedona, "SELECT * FROM read_vector($1)", vrt.toString()),
        "allowLocations",
        "OGR_VRT");
  }

  @Test
  void aLinkedVrtsSourcesLieBesideItsTarget() throws IOException {
    Path deeper = Files.createDirectory(inside.resolve("deeper"));
    Path honest = Path.of(Grids.vrt(inside.resolve("honest.vrt"), "a.asc"));
    assertEquals(
        4,
        row(sedona, SUM, Files.createSymbolicLink(deeper.resolve("a.vrt"), honest).toString())
            .getDouble(0));
    Grids.constant(inside.resolve("outside.asc"), 2, 1);
    Path up = Path.of(Grids.vrt(inside.resolve("up.vrt"), "../outside.asc"));
    assertRefused(Files.createSymbolicLink(deeper.resolve("b.vrt"), up).toString());
  }

  @Test
  void refusesATiffThatNamesAnOverviewFile() throws IOException {
    assertRefused(Grids.vrt(inside.resolve("a.vrt"), TESTDATA + "/gdal/names_overviews.tif"));
  }
}
