package io.sedonaj.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartitionSqlTest extends ClusterTest {
  @Test
  void joinsEachPartitionToSideTables(@TempDir Path folder) {
    String sql =
        """
        SELECT name || path, RS_ZonalStats(raster, geometry, $1) AS statistic
        FROM %s JOIN %s ON RS_Intersects(raster, geometry)""";
    Dataset<Row> rasters = reader().load(writeMosaic(folder));

    assertSameRows(
        EMBEDDED.sql(sql.formatted("read_raster($2)", "read_vector($3)"), "median", folder, FIELDS),
        SedonaSpark.sql(
            rasters, Map.of("fields", fields()), sql.formatted("input", "fields"), "median"));
  }

  @Test
  void rastersAndGeometrySurviveShufflesAndParquet(@TempDir Path folder) {
    String make =
        """
        SELECT name, geometry, RS_Calc('b1 * 2', raster) AS recipe,
          RS_EnsureLoaded(RS_Clip(raster, 1, geometry)) AS loaded,
          CASE WHEN crop = 'grass' THEN raster END AS sometimes
        FROM %s, %s""";
    String use =
        """
        SELECT name, ST_SRID(geometry), RS_ZonalStats(recipe, geometry, 'sum') AS doubled,
          RS_SummaryStats(loaded, 'sum') AS clipped, RS_Width(sometimes)
        FROM\s""";
    String stored = folder.resolve("stored").toString();

    SedonaSpark.sql(fields(), Map.of("dem", reader().load(DEM)), make.formatted("input", "dem"))
        .repartition(3, col("name"))
        .write()
        .parquet(stored);

    String made = make.formatted("read_vector($1)", "read_raster($2)");
    io.sedonaj.DataFrame expected = EMBEDDED.sql(use + "(" + made + ")", FIELDS, DEM);
    assertSameRows(expected, SedonaSpark.sql(SPARK.read().parquet(stored), use + "input"));
    assertSameRows(
        expected, SedonaSpark.query(SPARK, use + "'" + stored + "/*.parquet' AS stored"));
  }

  @Test
  void sparksTypesComeBackUnchanged() {
    Dataset<Row> rows =
        SPARK
            .range(20_000)
            .selectExpr(
                "id",
                "id % 2 = 0 AS `a.b`",
                "(id % 100)::byte AS tiny",
                "id::short AS small",
                "(id / 3)::float AS single",
                "(id / 7)::decimal(12, 3) AS exact",
                "if(id % 5 = 0, NULL, repeat('é🌍', (id % 9)::int)) AS Text",
                "id::string::binary AS bytes",
                "date_add(DATE '1500-01-01', id::int) AS day",
                "timestamp_micros(id * -1234567) AS instant",
                "timestamp_micros(id)::timestamp_ntz AS local",
                "make_dt_interval(0, 0, id::int) AS span",
                "if(id % 3 = 0, NULL, array(struct(id AS n, array('x', NULL) AS xs))) AS nested");
    Dataset<Row> back = SedonaSpark.sql(rows, "SELECT * FROM input");

    assertEquals(rows.schema().asNullable(), back.schema());
    assertEquals(
        rows.orderBy("id").toJSON().collectAsList(), back.orderBy("id").toJSON().collectAsList());
  }

  @Test
  void theEnginesOwnTypesGetTheirNearest() {
    Row row =
        SedonaSpark.query(
                SPARK,
                """
                SELECT arrow_cast(255, 'UInt8'), arrow_cast(65535, 'UInt16'),
                  arrow_cast(4294967295, 'UInt32'), 18446744073709551615,
                  TIMESTAMP '1969-12-31 23:59:59.9999999', to_timestamp_seconds(5) AT TIME ZONE '+00:00',
                  DATE '2001-02-03', arrow_cast(2, 'Duration(Second)'), NULL, MAP {'k': 1}""")
            .first();

    assertEquals(
        Arrays.asList(
            (short) 255,
            65535,
            4294967295L,
            new BigDecimal("18446744073709551615"),
            LocalDateTime.parse("1969-12-31T23:59:59.999999"),
            Instant.ofEpochSecond(5),
            LocalDate.of(2001, 2, 3),
            Duration.ofSeconds(2),
            null),
        valuesOf(row).subList(0, 9));
    assertEquals(Map.of("k", 1L), row.getJavaMap(9));
    assertFails("no type for 'at'", () -> SedonaSpark.query(SPARK, "SELECT TIME '1:00' AS at"));
  }

  @Test
  void aQueryCoversOnePartitionAndMayHaveItsOwnWithAndOrder() {
    String sql =
        "WITH odd AS (SELECT * FROM input WHERE id % 2 = 1) SELECT * FROM odd ORDER BY id DESC;";
    Dataset<Long> numbers = SPARK.range(0, 8, 1, 2);

    assertEquals(
        List.of(3L, 1L, 7L, 5L), SedonaSpark.sql(numbers, sql).as(Encoders.LONG()).collectAsList());
    assertEquals(
        List.of(4L, 0L),
        SedonaSpark.sql(numbers.where("id < 4"), "SELECT count(*) FROM input -- of one")
            .as(Encoders.LONG())
            .collectAsList());
  }

  @Test
  void wrongSqlFailsBeforeAnyJob() {
    assertFails("nothing", () -> SedonaSpark.sql(SPARK.range(1), "SELECT nothing FROM input"));
    assertFails(
        "not 'a b'", () -> SedonaSpark.sql(SPARK.range(1), Map.of("a b", fields()), "SELECT 1"));
  }

  @Test
  void writingAgainReplacesTheSameFiles(@TempDir Path folder) throws IOException {
    Dataset<Row> tiles = reader().option("tileSize", 256).load(DEM);
    var location = expr("concat('" + folder + "/', tile_x, '_', tile_y, '.tif')");

    assertEquals(4, SedonaSpark.write(tiles, location, ""));
    assertEquals(4, SedonaSpark.write(tiles, location, "compression=zstd"));

    try (Stream<Path> files = Files.list(folder)) {
      assertEquals(4, files.count());
    }
    String total = "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_raster($1)";
    assertSameRows(EMBEDDED.sql(total, DEM), SedonaSpark.query(SPARK, total, folder));
  }
}
