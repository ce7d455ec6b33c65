package io.sedonaj.spark;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Runs the engine's SQL on Spark's executors. Rasters and geometries are ordinary struct columns,
 * which Spark can shuffle, join, cache and store; an unloaded raster holds no pixels.
 *
 * <pre>{@code
 * Dataset<Row> scenes = spark.read().format("sedonaj").load("s3://bucket/scenes/");
 * Dataset<Row> fields = SedonaSpark.query(spark, "SELECT * FROM read_vector($1)", "fields.gpkg");
 * SedonaSpark.zonalStats(scenes, fields, 1, List.of("name"), "mean", "max").show();
 * }</pre>
 */
public final class SedonaSpark {
  private SedonaSpark() {}

  /**
   * Runs a query on each partition of {@code input}, which the query knows as the table {@code
   * input}. An aggregate, a sort or a limit therefore covers one partition.
   *
   * @param parameters the values of {@code $1}, {@code $2} and so on; they must be serializable
   */
  public static Dataset<Row> sql(Dataset<?> input, String sql, @Nullable Object... parameters) {
    return sql(input, Map.of(), sql, parameters);
  }

  /**
   * Runs a query on each partition of {@code input}, beside small tables that every task gets
   * whole.
   */
  public static Dataset<Row> sql(
      Dataset<?> input,
      Map<String, ? extends Dataset<?>> sideTables,
      String sql,
      @Nullable Object... parameters) {
    return Queries.onPartitions(input, sideTables, new Query(sql, Arrays.asList(parameters)));
  }

  /**
   * Runs a query on the driver, and spreads its rows over the cluster in order. This is how vector
   * files, STAC catalogues and other tables of modest size get into Spark.
   */
  public static Dataset<Row> query(SparkSession spark, String sql, @Nullable Object... parameters) {
    int partitions = spark.sparkContext().defaultParallelism();
    return Queries.onDriver(spark, new Query(sql, Arrays.asList(parameters)), rows -> partitions);
  }

  /**
   * Returns a geometry column, as the engine gives and takes them.
   *
   * @param crs {@code AUTHORITY:CODE}, WKT or PROJJSON
   */
  public static Column geometry(Column wkb, String crs) {
    return when(wkb.isNotNull(), struct(wkb.as("item"), lit(crs).as("crs")));
  }

  /**
   * Returns statistics of the valid pixels whose centre is in a zone, as {@code RS_ZonalStats}
   * defines them. A zone that meets no raster has no row.
   *
   * @param rasters has one raster column; its rows are collected on the driver
   * @param zones has one geometry column, and any number of rows
   * @param by columns of either side, as in {@code GROUP BY}: the pixels of all zones and rasters
   *     that agree in them are pooled, so a zone may span tiles and files
   * @param statistics any of {@code count}, {@code sum}, {@code mean}, {@code min}, {@code max},
   *     {@code variance}, {@code stddev}, {@code median} and {@code mode}
   * @return the columns {@code by}, then one for each statistic
   */
  public static Dataset<Row> zonalStats(
      Dataset<?> rasters, Dataset<?> zones, int band, List<String> by, String... statistics) {
    return ZonalJob.of(rasters, zones, band, by, List.of(statistics));
  }

  /**
   * Returns a row for each point and each raster that has a valid pixel there.
   *
   * @param rasters has one raster column; its rows are collected on the driver
   * @param points has one geometry column, and any number of rows
   * @return the columns of {@code points}, those of {@code rasters} but for the raster and its
   *     footprint, and {@code value}
   */
  public static Dataset<Row> sample(Dataset<?> rasters, Dataset<?> points, int band) {
    List<String> described =
        Arrays.stream(rasters.schema().fields())
            .filter(field -> !Columns.isRaster(field) && !field.name().equals(Columns.FOOTPRINT))
            .map(field -> field.name())
            .toList();
    String select = "RS_Value(raster, shape, " + band + ") AS value";
    return Pairs.evaluate(points, List.of(points.columns()), rasters, described, select)
        .where(Columns.named("value").isNotNull());
  }

  /**
   * Writes each row's raster as a Cloud Optimized GeoTIFF, and returns how many there were. A file
   * appears whole or not at all and replaces any other, so a task may be retried or speculated.
   *
   * @param location where each row's file goes; every executor must be able to write there
   * @param options as those of {@code RS_Write}, such as {@code compression=zstd}; may be empty
   */
  public static long write(Dataset<?> rasters, Column location, String options) {
    Column raster = Columns.named(Columns.soleRaster(rasters.schema()));
    Dataset<Row> files =
        rasters.where(raster.isNotNull()).select(raster.as("raster"), location.as("location"));
    String replacing = options.isBlank() ? "overwrite=true" : "overwrite=true;" + options;
    return sql(files, "SELECT RS_Write(raster, location, $1) AS written FROM input", replacing)
        .where("written IS NOT NULL")
        .count();
  }
}
