package io.sedonaj.benchmarks;

import static io.sedonaj.SqlType.BIGINT;
import static io.sedonaj.benchmarks.ThisProcess.MIB;

import io.sedonaj.DataFrame;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.SqlFunction;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.BigIntVector;

/** What one crossing between the engine and Java costs. */
final class Crossing {
  private static final int ROWS = 1_000_000;
  private static final int BLOCKS_PER_BATCH = 64;
  private static final int LOADS = 2000;
  private static final int TINY_RASTERS = 100_000;

  private Crossing() {}

  static boolean run() throws Exception {
    System.out.println("| | Microseconds |\n|---|---|");
    SedonaContext.Builder builder =
        SedonaContext.builder()
            .set("datafusion.execution.target_partitions", 1)
            .set("sedona.raster.cache_max_bytes", 0);
    try (SedonaContext sedona = FlatLoader.open(builder)) {
      sedona.registerFunction(SqlFunction.of("by_row", BIGINT, BIGINT), row -> row.getLong(0) + 1);
      sedona.registerFunction(
          SqlFunction.of("by_batch", BIGINT, BIGINT),
          (arguments, result) -> {
            var values = (BigIntVector) arguments.getVector(0);
            for (int row = 0; row < arguments.getRowCount(); row++) {
              ((BigIntVector) result).setSafe(row, values.get(row) + 1);
            }
          });
      String numbers = " FROM range(" + ROWS + ")";
      DataFrame three =
          sedona.sql("SELECT value, value / 2.0, CAST(value AS VARCHAR) AS text" + numbers);
      print("A row of three columns, by `toArrow`", ROWS, () -> Drained.of(three));
      print("The same, by `stream`", ROWS, () -> sum(three));
      print(
          "A row of a batch function",
          ROWS,
          sedona.sql("SELECT sum(by_batch(value))" + numbers)::collect);
      print(
          "A row of a row function",
          ROWS,
          sedona.sql("SELECT sum(by_row(value))" + numbers)::collect);

      String load = "SELECT count(RS_EnsureLoaded(r)) FROM " + FlatLoader.rasters(LOADS, 8);
      String tiny = "SELECT count(RS_EnsureLoaded(r)) FROM " + FlatLoader.rasters(TINY_RASTERS, 8);
      print(
          "A tiny raster from a loader (wanted under 10)", TINY_RASTERS, sedona.sql(tiny)::collect);
      printBlocks(sedona);
      sedona.sql("SET sedona.raster.max_batch_bytes = 1");
      print("A call of a loader", LOADS, sedona.sql(load)::collect);
      sedona.sql("SET datafusion.execution.batch_size = 1");
      DataFrame single = sedona.sql("SELECT value FROM range(" + LOADS + ")");
      print("A batch, by `toArrow`", LOADS, () -> Drained.of(single));
    }
    return true;
  }

  /** The loader alone holds as many blocks at a time as the engine's batch does. */
  private static void printBlocks(SedonaContext sedona) throws Exception {
    sedona.sql("SET sedona.raster.max_batch_bytes = " + BLOCKS_PER_BATCH * MIB);
    DataFrame blocks =
        sedona.sql("SELECT RS_EnsureLoaded(r) FROM " + FlatLoader.rasters(LOADS, 1024));
    print("A block of 1 MiB from a loader", LOADS, () -> Drained.of(blocks));
    try (var allocator = new RootAllocator();
        ArrowBuf batch = allocator.buffer(BLOCKS_PER_BATCH * MIB)) {
      print(
          "The loader alone filling it (wanted 80 % of that)",
          LOADS,
          () -> {
            for (int block = 0; block < LOADS; block++) {
              FlatLoader.fill(block, batch.slice(block % BLOCKS_PER_BATCH * MIB, MIB), MIB);
            }
            return batch;
          });
    }
  }

  private static long sum(DataFrame frame) {
    try (Stream<Row> rows = frame.stream()) {
      return rows.mapToLong(row -> row.getLong(0)).sum();
    }
  }

  private static void print(String what, int count, Callable<?> work) throws Exception {
    System.out.printf("| %s | %.3f |%n", what, Timings.of(5, work).quantile(0.5) * 1e6 / count);
  }
}
