package io.sedonaj.spark;

import static org.apache.spark.sql.functions.col;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleSupplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Times two jobs in the embedded engine, on a local cluster, and in Apache Sedona on the same. */
final class Benchmark {
  private static final int RUNS = 7;
  private static final int EMPTY_TASKS = 200;

  private final SparkSession spark;
  private final SedonaContext embedded;
  private final String scenes;
  private final String zoneFile;

  private record Timing(double seconds, double answer, long shuffled) {}

  private Benchmark(SparkSession spark, SedonaContext embedded, Path data) {
    this.spark = spark;
    this.embedded = embedded;
    scenes = data.resolve("scenes").toString();
    zoneFile = data.resolve("zones.parquet").toString();
  }

  /** Takes a folder for the data, the number of scenes, and whether Apache Sedona is at hand. */
  public static void main(String[] arguments) throws IOException {
    int count = Integer.parseInt(arguments[1]);
    boolean withPeer = Boolean.parseBoolean(arguments[2]);
    Path data = BenchmarkData.write(Path.of(arguments[0]), count);
    SparkSession.Builder builder =
        LocalCluster.builder(3072)
            .config("spark.executor.extraJavaOptions", "-XX:+UseSerialGC")
            .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
            .config("spark.sedonaj.memoryLimit", "1g")
            .config("spark.sedonaj.raster.cache_max_bytes", 0);
    if (withPeer) {
      builder
          .config("spark.sql.extensions", "org.apache.sedona.sql.SedonaSqlExtensions")
          .config("spark.kryo.registrator", "org.apache.sedona.core.serde.SedonaKryoRegistrator");
    }
    try (SparkSession spark = builder.getOrCreate();
        SedonaContext embedded =
            SedonaContext.builder().set("sedona.raster.cache_max_bytes", 0).build()) {
      var benchmark = new Benchmark(spark, embedded, data);
      benchmark.summary(withPeer);
      benchmark.zonal(withPeer);
      benchmark.costs(count);
    }
  }

  private void summary(boolean withPeer) {
    String sql = "SELECT RS_SummaryStats(raster, 'mean') AS mean FROM ";
    compare(
        "summary",
        () -> total(sql + "read_raster($1)", scenes),
        () -> total(SedonaSpark.sql(rasters(), sql + "input")),
        () -> total(peerRasters().selectExpr("RS_SummaryStats(raster, 'mean') AS mean")),
        withPeer);
  }

  private void zonal(boolean withPeer) {
    embedded.sql("CREATE TABLE zones AS SELECT * FROM read_vector($1)", zoneFile);
    Dataset<Row> zones =
        SedonaSpark.query(spark, "SELECT * FROM read_vector($1)", zoneFile).localCheckpoint();
    String sql =
        """
        SELECT id, RS_ZonalStats(raster, geometry, 'mean') AS mean
        FROM read_raster($1) JOIN zones ON RS_Intersects(raster, geometry)""";
    compare(
        "zonal",
        () -> total(sql, scenes),
        () -> total(SedonaSpark.zonalStats(rasters(), zones, 1, List.of("id"), "mean")),
        () -> total(peerZonalMeans(zones)),
        withPeer);
  }

  /**
   * Sedona decodes a row's raster for each call, so its manual advises small tiles. Its
   * RS_ZonalStatsAll would also find a median and a mode, which the job does not need.
   */
  private Dataset<Row> peerZonalMeans(Dataset<Row> zones) {
    zones
        .select(col("id"), col("geometry.item"))
        .selectExpr("id", "ST_SetSRID(ST_GeomFromWKB(item), 32633) AS zone")
        .createOrReplaceTempView("zones");
    peerRasters().selectExpr("RS_TileExplode(raster, 256, 256)").createOrReplaceTempView("tiles");
    return spark.sql(
        """
        SELECT /*+ BROADCAST(zones) */ id,
          sum(nanvl(RS_ZonalStats(tile, zone, 1, 'sum'), 0))
            / sum(RS_ZonalStats(tile, zone, 1, 'count')) AS mean
        FROM tiles JOIN zones ON RS_Intersects(tile, zone) GROUP BY id""");
  }

  private void costs(int count) {
    Dataset<Long> empty = spark.range(0, EMPTY_TASKS, 1, EMPTY_TASKS);
    Timing tasks = best(RUNS, () -> total(SedonaSpark.sql(empty, "SELECT 1e0 AS mean FROM input")));
    String sql = "SELECT RS_SummaryStats(raster, 'mean') AS mean FROM input";
    Timing scan = best(RUNS, () -> total(SedonaSpark.sql(rasters(), sql)));
    int cores = spark.sparkContext().defaultParallelism();
    print("one task with a query   %8.2f ms of a core", 1e3 * cores * tasks.seconds / EMPTY_TASKS);
    print(
        "one block of 512 KiB    %8.2f ms of a core",
        1e3 * cores * scan.seconds / count / BenchmarkData.BLOCKS_PER_SCENE);
  }

  private Dataset<Row> rasters() {
    return spark.read().format("sedonaj").load(scenes);
  }

  private Dataset<Row> peerRasters() {
    return spark
        .read()
        .format("binaryFile")
        .load(scenes)
        .selectExpr("RS_FromGeoTiff(content) AS raster");
  }

  private double total(String sql, String location) {
    return embedded
        .sql("SELECT sum(mean) FROM (" + sql + ")", location)
        .collect()
        .get(0)
        .getDouble(0);
  }

  private static double total(Dataset<Row> means) {
    return means.selectExpr("sum(mean)").first().getDouble(0);
  }

  private void compare(
      String job,
      DoubleSupplier alone,
      DoubleSupplier ours,
      DoubleSupplier peer,
      boolean withPeer) {
    Timing reference = best(RUNS, alone);
    report(job, "embedded", reference, reference);
    report(job, "on Spark", best(RUNS, ours), reference);
    if (withPeer) {
      // A run takes minutes, of which warming up is a small part.
      report(job, "Apache Sedona", best(1, peer), reference);
    }
  }

  private static void report(String job, String engine, Timing timing, Timing reference) {
    print(
        "%-8s %-14s %8.2f s %7.2f x embedded %,12d bytes shuffled",
        job, engine, timing.seconds, timing.seconds / reference.seconds, timing.shuffled);
    // The peer's rasteriser takes slightly different pixels along a zone's border.
    if (!(Math.abs(timing.answer / reference.answer - 1) < 1e-4)) {
      throw new AssertionError(engine + " gives " + timing.answer + ", not " + reference.answer);
    }
  }

  private Timing best(int runs, DoubleSupplier job) {
    double[] best = {Double.POSITIVE_INFINITY, 0};
    long shuffled = 0;
    for (int run = 0; run < runs; run++) {
      shuffled =
          LocalCluster.shuffledBytes(
              spark,
              () -> {
                long start = System.nanoTime();
                best[1] = job.getAsDouble();
                best[0] = Math.min(best[0], (System.nanoTime() - start) / 1e9);
              });
    }
    return new Timing(best[0], best[1], shuffled);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
