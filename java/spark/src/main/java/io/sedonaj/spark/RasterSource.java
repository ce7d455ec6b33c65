package io.sedonaj.spark;

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.RelationProvider;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Serves {@code spark.read().format("sedonaj")}: the rasters of a file, folder, glob or cube,
 * unloaded and with their footprints. Only Spark calls this class.
 */
public final class RasterSource implements RelationProvider, DataSourceRegister {
  private static final List<String> OPTIONS =
      List.of("path", "cube", "options", "tileSize", "partitions");
  private static final int ROWS_PER_TASK = 128;

  /** Makes the source. */
  public RasterSource() {}

  @Override
  public String shortName() {
    return "sedonaj";
  }

  @Override
  public BaseRelation createRelation(
      SQLContext context, scala.collection.immutable.Map<String, String> parameters) {
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    given.putAll(CollectionConverters.asJava(parameters));
    for (String key : given.keySet()) {
      if (OPTIONS.stream().noneMatch(key::equalsIgnoreCase)) {
        throw new IllegalArgumentException("unknown option '" + key + "'; there are " + OPTIONS);
      }
    }
    String path = given.get("path");
    if (path == null) {
      throw new IllegalArgumentException("give load() one file, folder, glob or cube");
    }
    SparkSession spark = context.sparkSession();
    int cores = spark.sparkContext().defaultParallelism();
    Optional<Integer> asked = positive(given, "partitions");
    IntUnaryOperator partitions = rows -> asked.orElse(Math.max(cores, rows / ROWS_PER_TASK));

    String options = given.getOrDefault("options", "");
    String variable = given.get("cube");
    String location = absolute(path);
    Query listing =
        variable == null
            ? Query.of("SELECT path FROM read_raster($1, $2) ORDER BY path", location, options)
            : Query.of("SELECT * FROM read_cube($1, $2, $3)", location, variable, options);
    Query opening = variable == null ? opening(location, options) : Query.of("SELECT * FROM input");
    Dataset<Row> listed = Queries.onDriver(spark, listing, partitions);
    return new RasterRelation(listed, opening, positive(given, "tileSize"), asked.orElse(cores));
  }

  /** A web URL is one file, whose {@code path} hides its signature. */
  private static Query opening(String location, String options) {
    String sql = "SELECT path, RS_FromPath(%s, $1) AS raster FROM input";
    return location.matches("(?i)https?://.*")
        ? Query.of(sql.formatted("$2"), options, location)
        : Query.of(sql.formatted("path"), options);
  }

  /** An executor has another working directory. */
  private static String absolute(String location) {
    // Windows allows no wildcard in a Path.
    return location.contains(":/") ? location : new File(location).getAbsolutePath();
  }

  private static Optional<Integer> positive(Map<String, String> options, String key) {
    Optional<String> text = Optional.ofNullable(options.get(key));
    if (text.isPresent() && !text.get().matches("[1-9][0-9]{0,8}")) {
      throw new IllegalArgumentException(
          "the option " + key + " is a positive whole number, not '" + text.get() + "'");
    }
    return text.map(Integer::valueOf);
  }
}
