package io.sedonaj.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.explode_outer;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.sum;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Zonal statistics, merged from a part for each zone and raster. */
final class ZonalJob {
  private static final String PART = "_part";

  /** Deviations from the common mean, summed as Chan does, which squares no large value. */
  private static final String POOLED_VARIANCE =
      """
      aggregate(
        collect_list(if(_part.count > 0, _part, NULL)), 0D,
        (squares, p) -> squares + (p.count - 1) * p.variance
          + p.count * pow(p.sum / p.count - sum(_part.sum) / sum(_part.count), 2))
      / if(sum(_part.count) > 0, greatest(sum(_part.count) - 1, 1), NULL)""";

  /** Each has Spark SQL over the parts, which are shaped as {@code RS_ZonalMoments} gives them. */
  private enum Statistic {
    COUNT("coalesce(sum(_part.count), 0)"),
    SUM("sum(_part.sum)"),
    MEAN("try_divide(sum(_part.sum), sum(_part.count))"),
    MIN("min(_part.min)"),
    MAX("max(_part.max)"),
    VARIANCE(POOLED_VARIANCE),
    STDDEV("sqrt(" + POOLED_VARIANCE + ")"),
    MEDIAN("percentile(_part.min, 0.5, coalesce(_part.count, 0))"),
    MODE("max(struct(_part.count, _part.min)).min");

    private final String sql;

    Statistic(String sql) {
      this.sql = sql;
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }

    static Statistic named(String name) {
      List<String> labels = Arrays.stream(values()).map(Statistic::label).toList();
      int index = labels.indexOf(name.toLowerCase(Locale.ROOT));
      if (index < 0) {
        throw new IllegalArgumentException("unknown statistic '" + name + "'; there are " + labels);
      }
      return values()[index];
    }
  }

  private ZonalJob() {}

  static Dataset<Row> of(
      Dataset<?> rasters, Dataset<?> zones, int band, List<String> by, List<String> names) {
    List<Statistic> statistics = names.stream().map(Statistic::named).toList();
    if (statistics.isEmpty()) {
      throw new IllegalArgumentException("name at least one statistic");
    }
    Columns.checkDistinct(Stream.concat(by.stream(), names.stream()).toList());
    List<String> ofZones = new ArrayList<>();
    List<String> ofRasters = new ArrayList<>();
    for (String name : by) {
      boolean inZones = Columns.has(zones.schema(), name);
      if (inZones == Columns.has(rasters.schema(), name)) {
        throw new IllegalArgumentException(
            (inZones ? "both the zones and" : "neither the zones nor")
                + " the rasters have a column '"
                + name
                + "'");
      }
      (inZones ? ofZones : ofRasters).add(name);
    }

    boolean byValue = statistics.contains(Statistic.MEDIAN) || statistics.contains(Statistic.MODE);
    String function = byValue ? "RS_ValueCounts" : "RS_ZonalMoments";
    String select = function + "(raster, shape, " + band + ") AS " + PART;
    Dataset<Row> parts = Pairs.evaluate(zones, ofZones, rasters, ofRasters, select);
    Column[] merged =
        statistics.stream()
            .map(statistic -> expr(statistic.sql).as(statistic.label()))
            .toArray(Column[]::new);
    return (byValue ? partPerValue(parts, by) : parts)
        .groupBy(Columns.named(by))
        .agg(merged[0], Arrays.copyOfRange(merged, 1, merged.length));
  }

  /** A median and a mode merge only from the count of each value. */
  private static Dataset<Row> partPerValue(Dataset<Row> lists, List<String> by) {
    Column value = col(PART + ".value").cast("double").as("_value");
    return lists
        .withColumn(PART, explode_outer(col(PART)))
        .groupBy(
            Stream.concat(Arrays.stream(Columns.named(by)), Stream.of(value))
                .toArray(Column[]::new))
        .agg(sum(PART + ".count").as("_count"))
        .withColumn(
            PART,
            expr(
                """
                struct(_count AS count, _count * _value AS sum, _value AS min, _value AS max,
                  0D AS variance)"""));
  }
}
