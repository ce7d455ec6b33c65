package io.sedonaj.benchmarks;

import java.util.Arrays;
import java.util.concurrent.Callable;

/** The seconds that repeated runs took, in rising order. */
final class Timings {
  private final double[] seconds;

  private Timings(double[] seconds) {
    this.seconds = seconds;
  }

  /** Times {@code runs} calls, after as many to warm up. */
  static Timings of(int runs, Callable<?> work) throws Exception {
    return ofReported(
        runs,
        () -> {
          long start = System.nanoTime();
          work.call();
          return System.nanoTime() - start;
        });
  }

  /** The same, for work that returns its own nanoseconds. */
  static Timings ofReported(int runs, Callable<Long> work) throws Exception {
    double[] seconds = new double[runs];
    for (int run = 0; run < 2 * runs; run++) {
      seconds[run % runs] = work.call() / 1e9;
    }
    Arrays.sort(seconds);
    return new Timings(seconds);
  }

  double quantile(double fraction) {
    return seconds[(int) Math.round(fraction * (seconds.length - 1))];
  }
}
