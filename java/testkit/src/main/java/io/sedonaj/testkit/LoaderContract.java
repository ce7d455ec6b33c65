package io.sedonaj.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.Band;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.RasterDescription;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.SourceLayout;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;

/**
 * What the engine expects of a loader, as JUnit tests. Extend it in your own tests. Each test makes
 * a loader, closes it, and then fails if a buffer from the allocator that it was given is left.
 */
public abstract class LoaderContract {
  private static final int THREADS = 8;
  private static final int CANCELS = 20;

  /** Makes the suite. */
  protected LoaderContract() {}

  /** Returns a new loader. */
  protected abstract AsyncByteLoader newLoader() throws Exception;

  /** Returns bands to read. Two or more, each a few blocks large and not square, test the most. */
  protected abstract List<Sample> samples() throws Exception;

  /** Returns a URI that the loader cannot read. */
  protected abstract String missingUri() throws Exception;

  /** Returns how long a load, or the clean-up after one, may take. */
  protected Duration patience() {
    return Duration.ofSeconds(30);
  }

  /** A window that covers the source gives all its pixels. */
  @Test
  public void readsWholeBands() throws Exception {
    withLoader((loader, allocator) -> check(loader, allocator, wholeBands()));
  }

  /** Windows at the corners, along the edges and inside give their own pixels. */
  @Test
  public void readsWindows() throws Exception {
    withLoader(
        (loader, allocator) -> {
          for (Probe probe : windows()) {
            check(loader, allocator, List.of(probe));
          }
        });
  }

  /** Results are in the order of their requests, which may mix sources and repeat. */
  @Test
  public void keepsTheOrderOfABundle() throws Exception {
    List<Probe> bundle = new ArrayList<>(windows());
    bundle.addAll(List.copyOf(bundle.subList(0, 3)));
    Collections.shuffle(bundle, new Random(1));
    withLoader((loader, allocator) -> check(loader, allocator, bundle));
  }

  /** Calls from several threads do not disturb each other. */
  @Test
  public void servesSeveralThreads() throws Exception {
    List<Probe> bundle = windows();
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    try {
      withLoader(
          (loader, allocator) -> {
            Callable<Boolean> call =
                () -> {
                  check(loader, allocator, bundle);
                  return true;
                };
            for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(THREADS, call))) {
              done.get();
            }
          });
    } finally {
      threads.shutdownNow();
    }
  }

  /** A cancelled call frees its buffers, and the next call works. */
  @Test
  public void survivesCancelling() throws Exception {
    List<Probe> bundle = windows();
    withLoader(
        (loader, allocator) -> {
          for (int i = 0; i < CANCELS; i++) {
            CompletableFuture<List<LoadResult>> future = loader.load(requests(bundle), allocator);
            TimeUnit.MILLISECONDS.sleep(i % 4);
            if (!future.cancel(true)) {
              future.join().forEach(LoadResult::close);
            }
          }
          check(loader, allocator, bundle);
        });
  }

  /** A missing source fails its whole call, which frees the other buffers; the next call works. */
  @Test
  public void failsForAMissingSource() throws Exception {
    List<Probe> good = wholeBands();
    List<Probe> bundle = new ArrayList<>(good);
    bundle.add(Probe.whole(new Sample(missingUri(), good.get(0).sample().pixels())));
    bundle.addAll(good);
    withLoader(
        (loader, allocator) -> {
          Exception failure =
              assertThrows(
                  Exception.class,
                  () -> load(loader, allocator, bundle).forEach(LoadResult::close),
                  "a missing source must be an error, never a fill");
          assertFalse(failure instanceof TimeoutException, "the future never completed");
          check(loader, allocator, good);
        });
  }

  /** A source that has not changed keeps its version, and its blocks have its number of axes. */
  @Test
  public void statesASteadyLayout() throws Exception {
    withLoader(
        (loader, allocator) -> {
          for (Sample sample : samples()) {
            SourceLayout layout = loader.layout(sample.uri(), Map.of());
            assertEquals(layout, loader.layout(sample.uri(), Map.of()), sample.uri());
            int rank = sample.pixels().shape().length;
            assertEquals(rank, layout.blockShape().map(List::size).orElse(rank), sample.uri());
          }
        });
  }

  /** A description, if there is one, has the size of the pixels. */
  @Test
  public void describesWhatItLoads() throws Exception {
    withLoader(
        (loader, allocator) -> {
          for (Sample sample : planes()) {
            Optional<RasterDescription> raster = loader.describe(sample.uri());
            long[] shape = sample.pixels().shape();
            assertTrue(
                raster.stream().allMatch(r -> r.height() == shape[0] && r.width() == shape[1]),
                () -> "the described size of " + sample.uri());
          }
        });
  }

  /** The engine gets the same pixels through SQL. */
  @Test
  public void worksInAQuery() throws Exception {
    assumeFalse(planes().isEmpty(), "RS_OutDb makes bands of two axes");
    try (var sedona = SedonaContext.builder().queryTimeout(patience()).build()) {
      sedona.registerLoader("tested", newLoader());
      for (Sample sample : planes()) {
        Band band = sample.pixels();
        String sql = "SELECT RS_EnsureLoaded(RS_OutDb($1, 'tested', $2, $3, $4))";
        long[] shape = band.shape();
        Row row =
            sedona
                .sql(sql, sample.uri(), band.pixelType().name(), shape[1], shape[0])
                .collect()
                .get(0);
        assertEquals(band.pixels(), row.getRaster(0).band(1).pixels(), sample.uri());
      }
    }
  }

  private interface Use {
    void accept(AsyncByteLoader loader, BufferAllocator allocator) throws Exception;
  }

  private void withLoader(Use use) throws Exception {
    // Never closed after a failure, when a thread of the loader may still write to a buffer.
    var allocator = new RootAllocator();
    try (AsyncByteLoader loader = newLoader()) {
      use.accept(loader, allocator);
    }
    long start = System.nanoTime();
    while (allocator.getAllocatedMemory() > 0 && System.nanoTime() - start < patience().toNanos()) {
      TimeUnit.MILLISECONDS.sleep(5);
    }
    assertEquals(0, allocator.getAllocatedMemory(), "bytes that the loader leaked");
  }

  private List<Probe> wholeBands() throws Exception {
    assertFalse(samples().isEmpty(), "give at least one sample");
    return samples().stream().map(Probe::whole).toList();
  }

  private List<Probe> windows() throws Exception {
    return wholeBands().stream().flatMap(whole -> Probe.windows(whole.sample()).stream()).toList();
  }

  private List<Sample> planes() throws Exception {
    return samples().stream().filter(sample -> sample.pixels().shape().length == 2).toList();
  }

  private static List<LoadRequest> requests(List<Probe> probes) {
    return probes.stream().map(Probe::request).toList();
  }

  private List<LoadResult> load(
      AsyncByteLoader loader, BufferAllocator allocator, List<Probe> probes) throws Exception {
    return loader.load(requests(probes), allocator).get(patience().toNanos(), TimeUnit.NANOSECONDS);
  }

  private void check(AsyncByteLoader loader, BufferAllocator allocator, List<Probe> probes)
      throws Exception {
    List<LoadResult> results = load(loader, allocator, probes);
    assertEquals(probes.size(), results.size(), "one result per request");
    for (int i = 0; i < results.size(); i++) {
      probes.get(i).check(assertInstanceOf(LoadResult.class, results.get(i)));
    }
    results.forEach(LoadResult::close);
  }
}
