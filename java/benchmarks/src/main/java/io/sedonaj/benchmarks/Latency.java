package io.sedonaj.benchmarks;

import io.sedonaj.DataFrame;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.SedonaContext;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;

/** How long small things take: starting, a query that does next to nothing, and cancelling. */
final class Latency {
  private static final double MOST_CANCEL_SECONDS = 0.2;
  private static final String POINT =
      "SELECT RS_Value(RS_OutDb('1', 'flat', 'UInt8', 100000, 100000), ST_Point($1, $2))";
  private static final String JOIN =
      """
      SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000000000) b
      WHERE (a.value + b.value) % 7 = 9""";

  private Latency() {}

  static boolean run() throws Exception {
    System.out.println("| | Median, ms | 99th percentile, ms |\n|---|---|---|");
    long start = System.nanoTime();
    try (SedonaContext sedona = FlatLoader.open(SedonaContext.builder())) {
      sedona.sql("SELECT 1").collect();
      System.out.printf(
          "| The first context and query | %.0f | |%n", (System.nanoTime() - start) / 1e6);
      print("Another context", Timings.of(100, Latency::openAndClose));
      print("`SELECT 1`", Timings.of(1000, () -> sedona.sql("SELECT 1").collect()));
      print(
          "A pixel from a Java loader", Timings.of(1000, () -> sedona.sql(POINT, 5, -5).collect()));

      sedona.registerLoader("stuck", (requests, allocator) -> new CompletableFuture<>());
      DataFrame stuck = sedona.sql("SELECT RS_EnsureLoaded(RS_OutDb('1', 'stuck', 'UInt8', 8, 8))");
      Timings load = Timings.ofReported(20, () -> nanosToCancel(sedona, stuck));
      print("Interrupting a stuck loader", load);
      Timings join = Timings.ofReported(20, () -> nanosToCancel(sedona, sedona.sql(JOIN)));
      print("Interrupting a long join", join);
      return Math.max(load.quantile(1), join.quantile(1)) <= MOST_CANCEL_SECONDS;
    }
  }

  private static boolean openAndClose() {
    SedonaContext.create().close();
    return true;
  }

  /** Until the caller is back and the query's memory is free. */
  private static long nanosToCancel(SedonaContext sedona, DataFrame frame) throws Exception {
    var query =
        new FutureTask<>(
            () -> {
              try {
                throw new IllegalStateException("an endless query gave " + frame.collect());
              } catch (QueryCancelledException expected) {
                return true;
              }
            });
    var thread = new Thread(query);
    thread.start();
    Thread.sleep(100);
    long start = System.nanoTime();
    thread.interrupt();
    query.get();
    while (sedona.memory().reserved() > 0) {
      Thread.sleep(1);
    }
    return System.nanoTime() - start;
  }

  private static void print(String what, Timings timings) {
    System.out.printf(
        "| %s | %.2f | %.2f |%n", what, timings.quantile(0.5) * 1e3, timings.quantile(0.99) * 1e3);
  }
}
