package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.util.TransferPair;
import org.junit.jupiter.api.Test;

class CloseTest {
  private static final String LOAD = "SELECT RS_EnsureLoaded(r) FROM " + rasters(8, 64);

  /** Uses the test's allocator, whose close then finds any leak. */
  private static PatternLoader allocatingFrom(BufferAllocator own) {
    return new PatternLoader() {
      @Override
      protected LoadResult read(LoadRequest request, BufferAllocator allocator) {
        return super.read(request, own);
      }

      @Override
      public Optional<String> version(String uri) {
        return Optional.of("1");
      }
    };
  }

  @Test
  void closingMidQueryFreesBatchesAndTheCache() throws IOException {
    try (var allocator = new RootAllocator()) {
      var sedona = SedonaContext.builder().set("sedona.raster.max_batch_bytes", 8192).build();
      sedona.registerLoader(PatternLoader.FORMAT, allocatingFrom(allocator));
      ArrowReader reader = sedona.sql(LOAD).toArrow(allocator);
      assertTrue(reader.loadNextBatch());
      assertTrue(sedona.memory().reserved() >= 8192);

      sedona.close();
      assertEquals(0, sedona.memory().reserved());
      assertEquals(0, allocator.getAllocatedMemory());
      assertThrows(QueryCancelledException.class, reader::loadNextBatch);
      reader.close();
    }
  }

  @Test
  void closingCancelsAStuckLoad() throws Exception {
    var sedona = serial().build();
    var loader = new StuckLoader();
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    var query = Background.start(sedona.sql(LOAD)::collect);
    StuckLoader.Load load = loader.next();

    sedona.close();
    query.failure(QueryCancelledException.class);
    assertEquals(0, sedona.memory().reserved());
    Await.until("the future is cancelled", load.future()::isCancelled);
  }

  @Test
  void transferredVectorsOutliveTheContext() throws IOException {
    try (var allocator = new RootAllocator()) {
      TransferPair kept;
      try (var sedona = serial().build()) {
        sedona.registerLoader(PatternLoader.FORMAT, allocatingFrom(allocator));
        try (ArrowReader reader = sedona.sql(LOAD).toArrow(allocator)) {
          reader.loadNextBatch();
          kept = reader.getVectorSchemaRoot().getVector(0).getTransferPair(allocator);
          kept.transfer();
        }
      }
      assertEquals(PatternLoader.pixel(1, 2, 0), ArrowTest.pixelsOf(kept.getTo()).get(0)[2]);
      kept.getTo().close();
      Await.until("the loader's buffers are released", () -> allocator.getAllocatedMemory() == 0);
    }
  }

  @Test
  void everythingRefusesAfterwardsButValuesLive() {
    var sedona = SedonaContext.create();
    DataFrame frame = sedona.sql("SELECT RS_Example()");
    Raster raster = frame.collect().get(0).getRaster(0);
    sedona.close();
    sedona.close();

    fails(QueryCancelledException.class, frame::collect, "closed");
    fails(QueryCancelledException.class, () -> sedona.sql("SELECT $1", 1), "closed");
    fails(QueryCancelledException.class, sedona::registeredFormats, "closed");
    fails(
        QueryCancelledException.class,
        () -> sedona.registerLoader("late", new PatternLoader()),
        "closed");
    assertEquals(64 * 32, raster.band(1).toDoubleArray().length);
  }

  @Test
  void aLoaderIsClosedOnceAndThenCollectable() {
    var closes = new AtomicInteger();
    var sedona = SedonaContext.create();
    Reference<AsyncByteLoader> loader = registerTwice(sedona, closes);
    DataFrame frame = sedona.sql(LOAD);
    assertEquals(8, frame.collect().size());

    sedona.close();
    assertEquals(1, closes.get());
    try {
      Await.collected("the loader is collected", () -> loader.get() == null);
    } finally {
      Reference.reachabilityFence(List.of(sedona, frame));
    }
  }

  private static Reference<AsyncByteLoader> registerTwice(
      SedonaContext sedona, AtomicInteger closes) {
    var loader =
        new PatternLoader() {
          @Override
          public void close() {
            closes.incrementAndGet();
          }
        };
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    sedona.registerLoader("alias", loader);
    return new WeakReference<>(loader);
  }

  @Test
  void aLoaderMayCloseItsOwnContext() {
    var sedona = SedonaContext.create();
    sedona.registerLoader(
        PatternLoader.FORMAT,
        (requests, allocator) -> {
          sedona.close();
          return new PatternLoader().load(requests, allocator);
        });
    assertThrows(QueryCancelledException.class, sedona.sql(LOAD)::collect);
  }

  @Test
  void contextsShareNothing() {
    try (var other = SedonaContext.create()) {
      try (var sedona = SedonaContext.create()) {
        sedona.sql("CREATE TABLE t AS SELECT 1");
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        assertThrows(InvalidQueryException.class, () -> other.sql("SELECT * FROM t"));
        assertThrows(InvalidQueryException.class, () -> other.sql(LOAD).collect());
      }
      assertEquals(1, row(other, "SELECT 1").getLong(0));
    }
  }
}
