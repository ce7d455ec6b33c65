package io.sedonaj.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;

/** Datasets that are the results of the engine's queries. */
final class Queries {
  private static final String INPUT = "input";

  private Queries() {}

  static Dataset<Row> onPartitions(
      Dataset<?> input, Map<String, ? extends Dataset<?>> sideTables, Query query) {
    Map<String, Dataset<?>> sides = Map.copyOf(sideTables);
    Map<String, StructType> schemas = new HashMap<>(Map.of(INPUT, input.schema()));
    sides.forEach((name, side) -> schemas.put(checkedName(name), side.schema()));
    return Relations.datasetOf(
        input.sparkSession(), query.schema(schemas), () -> run(input, sides, query));
  }

  private static String checkedName(String name) {
    if (!name.matches("[A-Za-z_][A-Za-z0-9_]*") || name.equalsIgnoreCase(INPUT)) {
      throw new IllegalArgumentException(
          "a side table's name is made of letters, digits and _, and is not 'input'; not '"
              + name
              + "'");
    }
    return name;
  }

  private static JavaRDD<InternalRow> run(
      Dataset<?> input, Map<String, Dataset<?>> sides, Query query) {
    Map<String, SharedRows> sent = new HashMap<>();
    sides.forEach((name, side) -> sent.put(name, SharedRows.of(side, PackedRows.collect(side))));
    StructType schema = input.schema();
    return Relations.rowsOf(input)
        .mapPartitions(
            rows -> {
              Map<String, Table> tables = new HashMap<>(Map.of(INPUT, new Table(schema, rows)));
              sent.forEach((name, side) -> tables.put(name, side.table()));
              return ResultRows.inTask(query, tables);
            });
  }

  /** {@code partitions} is told the number of rows, and says into how many runs to cut them. */
  static Dataset<Row> onDriver(SparkSession spark, Query query, IntUnaryOperator partitions) {
    StructType schema = query.schema(Map.of());
    return Relations.datasetOf(
        spark,
        schema,
        () -> {
          try (ResultRows result = ResultRows.onDriver(query)) {
            List<UnsafeRow> rows = PackedRows.copy(schema, result, Long.MAX_VALUE);
            return spread(spark, schema.size(), rows, partitions.applyAsInt(rows.size()));
          }
        });
  }

  private static JavaRDD<InternalRow> spread(
      SparkSession spark, int columns, List<UnsafeRow> rows, int partitions) {
    int count = Math.max(1, Math.min(partitions, rows.size()));
    List<PackedRows> runs = new ArrayList<>();
    for (long run = 0; run < count; run++) {
      int start = (int) (run * rows.size() / count);
      int end = (int) ((run + 1) * rows.size() / count);
      runs.add(new PackedRows(columns, rows.subList(start, end)));
    }
    return Relations.contextOf(spark)
        .parallelize(runs, count)
        .flatMap(run -> List.<InternalRow>copyOf(run.rows()).iterator());
  }
}
