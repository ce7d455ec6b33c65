package io.sedonaj.spark;

import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RasterSourceTest extends ClusterTest {
  @Test
  void listsAFolderAsUnloadedRastersWithFootprints(@TempDir Path folder) {
    Dataset<Row> rasters = reader().load(writeMosaic(folder));

    assertEquals(List.of("path", "raster", "footprint"), List.of(rasters.columns()));
    assertEquals(6, rasters.where("length(raster.bands[0].data) = 0").count());
    String select = "SELECT path, RS_SummaryStats(raster, 'mean'), ST_AsText(%s), ST_SRID(%<s) ";
    assertSameRows(
        EMBEDDED.sql(select.formatted("RS_ConvexHull(raster)") + "FROM read_raster($1)", folder),
        SedonaSpark.sql(rasters, select.formatted("footprint") + "FROM input"));
    assertEquals(3, reader().load(folder + "/1_*.tif").count());
  }

  @Test
  void passesOptionsOn() {
    Row overview = reader().option("options", "overview=1").load(DEM).select("raster.*").first();

    assertEquals(List.of(256L, 192L), overview.getList(overview.fieldIndex("spatial_shape")));
  }

  @Test
  void roundsTilesUpToWholeBlocksAndSpreadsThem() {
    Dataset<Row> tiles = reader().option("tileSize", 200).load(DEM);

    assertEquals(
        List.of("0 0 256 256", "0 1 256 128", "1 0 256 256", "1 1 256 128"),
        tiles
            .selectExpr("concat_ws(' ', tile_x, tile_y, raster.spatial_shape::array<string>) AS t")
            .orderBy("t")
            .as(Encoders.STRING())
            .collectAsList());
    assertEquals(4, tiles.count());
    assertEquals(2, tiles.rdd().getNumPartitions());
  }

  @Test
  void cutsStripsIntoBandsOfRows(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("strips.tif");
    String strips = "SELECT RS_AsGeoTiff(RS_FromPath($1))";
    Files.write(file, EMBEDDED.sql(strips, DEM).collect().get(0).getBytes(0));

    Dataset<Row> tiles = reader().option("tileSize", 256).load(file.toString());

    assertEquals(
        List.of(0, 512L, 384L),
        valuesOf(
            tiles
                .selectExpr(
                    "max(tile_x)", "min(raster.spatial_shape[0])", "sum(raster.spatial_shape[1])")
                .first()));
  }

  @Test
  void listsThePlanesOfACube(@TempDir Path folder) throws IOException {
    Path array = Files.createDirectory(folder.resolve("a.zarr"));
    Files.writeString(
        array.resolve("zarr.json"),
        """
        {"zarr_format": 3, "node_type": "array", "shape": [3, 1, 2], "data_type": "uint8",
         "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [3, 1, 2]}},
         "chunk_key_encoding": {"name": "v2"}, "fill_value": 0, "codecs": [{"name": "bytes"}],
         "dimension_names": ["step", "y", "x"]}""");
    Files.write(array.resolve("0.0.0"), new byte[] {1, 2, 10, 20, 50, 60});

    Dataset<Row> planes = reader().option("cube", "").load(array.toString());

    assertEquals(List.of("step", "raster", "footprint"), List.of(planes.columns()));
    assertSameRows(
        EMBEDDED.sql("VALUES (1, 30), (2, 110)"),
        SedonaSpark.sql(
            planes.where("step > 0"), "SELECT step, RS_SummaryStats(raster, 'sum') FROM input"));
  }

  @Test
  void aBadFileFailsTheJobByNameUnlessItsPathIsFilteredOut(@TempDir Path folder)
      throws IOException {
    Files.write(folder.resolve("torn.tif"), new byte[] {'I', 'I', 42, 0, 8, 0, 0, 0, 9});
    Dataset<Row> rasters = reader().load(writeMosaic(folder));

    assertFails("torn.tif", rasters::collectAsList);
    assertEquals(7, rasters.select("path").collectAsList().size());
    assertEquals(2, rasters.where(col("path").endsWith("_0.tif")).collectAsList().size());
  }

  @Test
  void refusesWrongOptions() {
    assertFails("unknown option 'tiles'", () -> reader().option("tiles", 5).load(DEM));
    assertFails("not '0'", () -> reader().option("tileSize", 0).load(DEM));
    assertFails("colour", () -> reader().option("options", "colour=red").load(DEM));
    assertFails("give load()", () -> reader().load());
  }
}
