package io.sedonaj.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExecutorsTest extends ClusterTest {
  private static final String MISHAP = "RS_OutDb($1, 'mishap', 'uint8', 512, 384)";

  @Test
  void settingsReachTheExecutors() {
    String sql =
        """
        SELECT value FROM information_schema.df_settings
        WHERE name IN ('datafusion.execution.target_partitions', 'sedona.raster.cache_max_bytes',
          'sedona.raster.max_batch_bytes', 'sedona.s3.region')
        ORDER BY name""";

    // The cache takes a quarter of the limit, which is half of Spark's least overhead of 384 MiB.
    assertEquals(
        List.of("1", Integer.toString(48 << 20), Integer.toString(3 << 20), "eu-north-1"),
        SedonaSpark.sql(SPARK.range(0, 1, 1, 1), sql).as(Encoders.STRING()).collectAsList());
  }

  @Test
  void memoryFollowsWhatSparkAsksOfTheCluster() {
    var conf = new SparkConf(false).set("spark.executor.memory", "10g");
    assertEquals(1L << 30, Engine.bytesOutsideHeap(conf));

    conf.set("spark.executor.memoryOverhead", "2048").set("spark.memory.offHeap.size", "4g");
    assertEquals(2L << 30, Engine.bytesOutsideHeap(conf));
    assertEquals(
        6L << 30, Engine.bytesOutsideHeap(conf.set("spark.memory.offHeap.enabled", "true")));
  }

  @Test
  void aSecretNeedsANameThatSparkHides() {
    var conf = new SparkConf(false);
    String key = "azure.account_key";
    assertThrows(IllegalArgumentException.class, () -> Engine.engineKey(key, "a", conf));
    assertEquals("sedona." + key, Engine.engineKey("secret." + key, "a", conf));
    assertEquals("sedona.azure.sas_token", Engine.engineKey("azure.sas_token", "a", conf));
    assertEquals(
        "sedona." + key, Engine.engineKey(key, "a", conf.set("spark.redaction.regex", "_key")));
  }

  @Test
  void aTaskThatStopsEarlyLeavesNoTableBehind() {
    SedonaSpark.sql(SPARK.range(0, 1_000_000, 1, 2), "SELECT * FROM input").first();

    String tables = "SELECT * FROM information_schema.tables WHERE table_schema = 'public'";
    List<Long> left =
        JavaSparkContext.fromSparkContext(SPARK.sparkContext())
            .parallelize(List.of(1, 2), 2)
            .map(new CountRows(tables))
            .collect();
    assertEquals(List.of(0L, 0L), left);
  }

  @Test
  void aJobOutlivesAnExecutor(@TempDir Path folder) {
    Path marker = folder.resolve("crash");
    String sql =
        """
        SELECT RS_SetGeoReference(%s, '30 0 0 -30 500000 5200000') AS raster
        UNION ALL SELECT raster FROM read_raster($2)"""
            .formatted(MISHAP);
    Dataset<Row> rasters = SedonaSpark.query(SPARK, sql, marker, DEM);
    Dataset<Row> zones =
        SedonaSpark.sql(fields(), "SELECT name, ST_Transform(geometry, 32633) FROM input");

    // The mishap's zeros double each count, and leave each sum.
    assertSameRows(
        EMBEDDED.sql(
            """
            SELECT name, 2 * RS_ZonalStats(raster, geometry, 'count'),
              RS_ZonalStats(raster, geometry, 'sum')
            FROM read_raster($1), read_vector($2)""",
            DEM,
            FIELDS),
        SedonaSpark.zonalStats(rasters, zones, 1, List.of("name"), "count", "sum"));
    assertTrue(Files.exists(marker));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void killingATaskCancelsItsQuery(boolean interrupting, @TempDir Path folder)
      throws InterruptedException {
    Path marker = folder.resolve("hang");
    String sql = "SELECT RS_SummaryStats(%s, 'sum') FROM input".formatted(MISHAP);
    Dataset<Row> hanging = SedonaSpark.sql(SPARK.range(0, 1, 1, 1), sql, marker.toString());
    CompletableFuture<List<Row>> job =
        CompletableFuture.supplyAsync(
            () -> {
              SPARK.sparkContext().setJobGroup("hanging", "", interrupting);
              return hanging.collectAsList();
            },
            task -> new Thread(task).start());

    awaitFile(marker);
    SPARK.sparkContext().cancelJobGroup("hanging");

    assertThrows(ExecutionException.class, job::get);
    awaitFile(folder.resolve("cancelled"));
  }

  /** JUnit's time-out ends the wait. */
  private static void awaitFile(Path file) throws InterruptedException {
    while (!Files.exists(file)) {
      Thread.sleep(20);
    }
  }

  /** A lambda would make the executor initialise the test class, and with it a cluster. */
  private record CountRows(String sql) implements Function<Integer, Long> {
    @Override
    public Long call(Integer task) {
      return Engine.context().sql(sql).count();
    }
  }
}
