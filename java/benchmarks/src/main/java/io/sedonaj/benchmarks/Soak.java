package io.sedonaj.benchmarks;

import static io.sedonaj.benchmarks.ThisProcess.MIB;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Has 32 threads mix queries, cancels and failing loaders in one context under a memory limit. A
 * wrong answer, an unexpected exception or a hang throws; growth between rounds is a miss.
 */
final class Soak {
  private static final int THREADS = 32;
  private static final int ROUNDS = 5;
  private static final long LIMIT = 256 * MIB;
  private static final long HANG_SECONDS = 180;
  private static final long SPARE_HANDLES = 8;

  /** Pools keep idle threads for up to a minute, so their number wanders. */
  private static final long SPARE_THREADS = 4 * THREADS;

  private record Footprint(long residentBytes, long handles, long threads) {
    static Footprint now() throws IOException {
      return new Footprint(
          ThisProcess.residentBytes(), ThisProcess.handles(), ThisProcess.threads());
    }

    boolean isFlatSince(Footprint first) {
      return residentBytes <= first.residentBytes + LIMIT / 2
          && handles <= first.handles + SPARE_HANDLES
          && threads <= first.threads + SPARE_THREADS;
    }
  }

  private Soak() {}

  static boolean run(Duration duration) throws Exception {
    System.out.println(
        "| Round | Queries | Resident, MiB | Handles | Threads |\n|---|---|---|---|---|");
    List<Footprint> footprints = new ArrayList<>();
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    SedonaContext sedona = FlatLoader.open(SedonaContext.builder().memoryLimit(LIMIT));
    try (sedona;
        var jobs = new SoakJobs(sedona)) {
      for (int round = 1; round <= ROUNDS; round++) {
        long queries = round(jobs, threads, round, duration.dividedBy(ROUNDS));
        Footprint now = Footprint.now();
        footprints.add(now);
        System.out.printf(
            "| %d | %d | %d | %d | %d |%n",
            round, queries, now.residentBytes() / MIB, now.handles(), now.threads());
      }
    } finally {
      threads.shutdownNow();
    }
    System.out.println("After closing: " + sedona.memory());
    // The first round warms up.
    return footprints.get(ROUNDS - 1).isFlatSince(footprints.get(1))
        && sedona.memory().peak() <= LIMIT
        && sedona.memory().reserved() == 0;
  }

  private static long round(SoakJobs jobs, ExecutorService threads, int round, Duration duration)
      throws Exception {
    long start = System.nanoTime();
    List<Future<Long>> counts = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      var random = new Random(1000L * round + 37L * thread);
      counts.add(
          threads.submit(
              () -> {
                long queries = 0;
                for (; System.nanoTime() - start < duration.toNanos(); queries++) {
                  jobs.runOne(random);
                }
                return queries;
              }));
    }
    long queries = 0;
    for (Future<Long> count : counts) {
      queries += count.get(duration.toSeconds() + HANG_SECONDS, TimeUnit.SECONDS);
    }
    return queries;
  }
}
