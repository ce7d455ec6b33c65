package io.sedonaj.spark;

import static org.apache.spark.sql.functions.col;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.DataFrame;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobsTest extends ClusterTest {
  private static final String[] MOMENTS = {
    "count", "sum", "mean", "min", "max", "variance", "stddev"
  };
  private static final String[] ALL = {"count", "mean", "max", "stddev", "median", "mode"};

  /** The fields, a zone over all of the raster, one between pixel centres, and a NULL. */
  private static final String ZONES =
      """
      SELECT name, geometry FROM read_vector($1)
      UNION ALL SELECT 'all', ST_Buffer(ST_Point(507000, 5195000, 32633), 50000)
      UNION ALL SELECT 'speck', ST_Buffer(ST_Point(503001, 5197001, 32633), 0.5)
      UNION ALL SELECT 'unknown', NULL""";

  /** A lattice that overhangs the raster, with many points on the edges of pixels and tiles. */
  private static final String POINTS =
      """
      SELECT value AS id,
        ST_Point(499040 + value % 40 * 480, 5200960 - value / 40 * 480, 32633) AS place
      FROM range(1200)""";

  private static DataFrame onOneMachine(String[] statistics) {
    String columns =
        Arrays.stream(statistics)
            .map("RS_ZonalStats(RS_FromPath($2), geometry, '%s')"::formatted)
            .collect(Collectors.joining(", "));
    String sql = "SELECT name, %s FROM (%s) WHERE geometry IS NOT NULL".formatted(columns, ZONES);
    return EMBEDDED.sql(sql, FIELDS, DEM);
  }

  private static Dataset<Row> rasters(String form, Path folder) {
    return switch (form) {
      case "tiles" -> reader().option("tileSize", 128).load(DEM);
      case "files" -> reader().load(writeMosaic(folder));
      default -> reader().load(DEM);
    };
  }

  @ParameterizedTest
  @ValueSource(strings = {"whole", "tiles", "files"})
  void zonesGetTheAnswersOfOneMachine(String form, @TempDir Path folder) {
    Dataset<Row> rasters = rasters(form, folder);
    Dataset<Row> zones = SedonaSpark.query(SPARK, ZONES, FIELDS);

    for (String[] statistics : List.of(MOMENTS, ALL)) {
      assertSameRows(
          onOneMachine(statistics),
          SedonaSpark.zonalStats(rasters, zones, 1, List.of("name"), statistics));
    }
  }

  @Test
  void columnsOfEitherSideGroupThePixels(@TempDir Path folder) {
    Dataset<Row> rasters = reader().load(writeMosaic(folder));

    assertSameRows(
        EMBEDDED.sql(
            """
            SELECT crop || path, sum(RS_ZonalStats(raster, geometry, 'count'))
            FROM read_raster($1) JOIN read_vector($2) ON RS_Intersects(raster, geometry)
            GROUP BY crop, path""",
            folder,
            FIELDS),
        SedonaSpark.zonalStats(rasters, fields(), 1, List.of("path", "crop"), "count")
            .selectExpr("crop || path", "count"));
  }

  @Test
  void noPixelCrossesTheShuffle() {
    Dataset<Row> zones = SedonaSpark.query(SPARK, ZONES, FIELDS);
    Dataset<Row> means =
        SedonaSpark.zonalStats(reader().load(DEM), zones, 1, List.of("name"), "mean");

    long bytes = LocalCluster.shuffledBytes(SPARK, means::collectAsList);

    assertTrue(bytes > 0 && bytes < 10_000, bytes + " bytes, beside 786,432 of pixels");
  }

  @ParameterizedTest
  @ValueSource(strings = {"whole", "tiles"})
  void pointsGetTheValuesOfOneMachineOnceEach(String form, @TempDir Path folder) {
    String sql =
        "SELECT * FROM (SELECT id, RS_Value(RS_FromPath($1), place) AS v FROM (%s)) WHERE v > 0";
    Dataset<Row> points = SedonaSpark.query(SPARK, POINTS);
    SPARK.conf().set("spark.sedonaj.pixelsPerTask", 40_000);
    try {
      Dataset<Row> values = SedonaSpark.sample(rasters(form, folder), points, 1);

      assertSameRows(EMBEDDED.sql(sql.formatted(POINTS), DEM), values.select("id", "value"));
      assertEquals(5, values.rdd().getNumPartitions());
    } finally {
      SPARK.conf().unset("spark.sedonaj.pixelsPerTask");
    }
  }

  @Test
  void wkbNeedsItsCrs() {
    Dataset<Row> wkb = fields().selectExpr("name", "geometry.item AS wkb");
    Dataset<Row> dem = reader().load(DEM);

    assertFails("SedonaSpark.geometry", () -> SedonaSpark.sample(dem, wkb, 1));
    Dataset<Row> zones = wkb.withColumn("zone", SedonaSpark.geometry(col("wkb"), "EPSG:4326"));
    assertSameRows(
        EMBEDDED.sql(
            "SELECT name, RS_ZonalStats(RS_FromPath($1), geometry, 'max') FROM read_vector($2)",
            DEM,
            FIELDS),
        SedonaSpark.zonalStats(dem, zones, 1, List.of("name"), "max"));
  }

  @Test
  void nothingInGivesNothingOut() {
    Dataset<Row> dem = reader().load(DEM);
    List<String> by = List.of("name");

    assertEquals(0, SedonaSpark.zonalStats(dem.limit(0), fields(), 1, by, "sum").count());
    assertEquals(0, SedonaSpark.zonalStats(dem, fields().limit(0), 1, by, "sum").count());
  }

  @Test
  void refusesWrongNames() {
    Dataset<Row> dem = reader().load(DEM);
    List<String> by = List.of("name");

    assertFails("'mid'", () -> SedonaSpark.zonalStats(dem, fields(), 1, by, "mid"));
    assertFails("'id'", () -> SedonaSpark.zonalStats(dem, fields(), 1, List.of("id"), "sum"));
    assertFails(
        "no raster column", () -> SedonaSpark.zonalStats(fields(), dem, 1, List.of(), "sum"));
    assertFails(
        "two columns named 'path'",
        () -> SedonaSpark.sample(dem, fields().withColumnRenamed("name", "path"), 1));
  }
}
