package io.sedonaj.benchmarks;

import static io.sedonaj.benchmarks.ThisProcess.MIB;

import io.sedonaj.SedonaContext;
import java.io.IOException;

/** Streams 2,048 rasters of 1 MiB from a Java loader, on one partition and with no cache. */
final class Streaming {
  private static final int RASTERS = 2048;

  private Streaming() {}

  static boolean runAll() throws IOException, InterruptedException {
    System.out.println(
        "| Budget, MiB | Batches | Growth, MiB | Seconds | Target |\n|---|---|---|---|---|");
    boolean met = true;
    for (int budget : new int[] {0, 256, 64, 16}) {
      met &= ThisProcess.fork("streaming", "" + budget);
    }
    return met;
  }

  static boolean run(long budgetMib) throws IOException {
    SedonaContext.Builder builder =
        SedonaContext.builder()
            .set("datafusion.execution.target_partitions", 1)
            .set("sedona.raster.cache_max_bytes", 0)
            .set("sedona.raster.max_batch_bytes", budgetMib * MIB);
    try (SedonaContext sedona = FlatLoader.open(builder)) {
      String load = "SELECT RS_EnsureLoaded(r) FROM ";
      // Brings the code into memory, which is no part of the growth.
      Drained.of(sedona.sql(load + FlatLoader.rasters(16, 16)));
      long before = ThisProcess.resetPeak();
      Drained run = Drained.of(sedona.sql(load + FlatLoader.rasters(RASTERS, 1024)));
      long growth = ThisProcess.peakBytes() - before;

      long batches = budgetMib == 0 ? 1 : (RASTERS + budgetMib - 1) / budgetMib;
      boolean bounded = budgetMib == 0 || growth <= ThisProcess.allowance(budgetMib * MIB);
      boolean met = bounded && run.rows() == RASTERS && run.batches() == batches;
      System.out.printf(
          "| %d | %d | %d | %.2f | %s |%n",
          budgetMib, run.batches(), growth / MIB, run.seconds(), met ? "met" : "MISSED");
      return met;
    }
  }
}
