package io.sedonaj;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A faulty loader fails its query alone, and leaks nothing. */
@SuppressWarnings("NullAway") // These loaders break the contract on purpose.
class LoaderFailureTest {
  private static final String LOAD_TWO = "SELECT RS_EnsureLoaded(r) FROM " + rasters(2, 4);

  private final BufferAllocator own = new RootAllocator();
  private final SedonaContext sedona = serial().build();

  @AfterEach
  void nothingIsLeft() {
    try (own;
        sedona) {
      assertRecovers(sedona);
      Await.until("the loader's buffers are released", () -> own.getAllocatedMemory() == 0);
    }
  }

  private LoadResult bytes(int count) {
    return LoadResult.window(own.buffer(count).writerIndex(count));
  }

  private <E extends SedonaException> E loadFails(
      Class<E> type, AsyncByteLoader loader, String... words) {
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    return fails(type, sedona.sql(LOAD_TWO)::collect, words);
  }

  @Test
  void whatItThrowsIsTheCause() {
    var thrown = new IllegalStateException("no such tile");
    AsyncByteLoader loader =
        (requests, allocator) -> {
          throw thrown;
        };
    var failure = loadFails(InvalidDataException.class, loader, "tile1", "pattern", "no such tile");
    assertSame(thrown, failure.getCause());
  }

  @Test
  void anIoExceptionIsWorthARetry() {
    var thrown = new IOException("connection reset");
    AsyncByteLoader loader =
        (requests, allocator) ->
            CompletableFuture.<List<LoadResult>>failedFuture(thrown).thenApply(results -> results);
    assertSame(thrown, loadFails(StorageException.class, loader, "connection reset").getCause());
  }

  @Test
  void anErrorIsContainedToo() {
    AsyncByteLoader loader =
        (requests, allocator) -> {
          throw new StackOverflowError();
        };
    loadFails(InvalidDataException.class, loader, "StackOverflowError");
  }

  @Test
  void nulls() {
    loadFails(InvalidDataException.class, (requests, allocator) -> null, "null");
    loadFails(InvalidDataException.class, (requests, allocator) -> completedFuture(null), "null");
    loadFails(
        InvalidDataException.class,
        (requests, allocator) -> completedFuture(Arrays.asList(bytes(16), null)),
        "null");
  }

  @Test
  void theWrongCount() {
    loadFails(
        InvalidDataException.class,
        (requests, allocator) -> completedFuture(List.of(bytes(16), bytes(16), bytes(16))),
        "3 results for 2 requests");
  }

  @Test
  void theWrongLength() {
    loadFails(
        InvalidDataException.class,
        (requests, allocator) -> completedFuture(List.of(bytes(16), bytes(15))),
        "tile2",
        "15 bytes",
        "16 bytes");
  }

  @Test
  void aBufferThatItHasClosed() {
    AsyncByteLoader loader =
        (requests, allocator) -> {
          LoadResult closed = bytes(16);
          closed.close();
          return completedFuture(List.of(bytes(16), closed));
        };
    loadFails(InvalidDataException.class, loader, "closed");
  }

  @Test
  void aFailingVersion() {
    var loader =
        new PatternLoader() {
          @Override
          public Optional<String> version(String uri) throws IOException {
            throw new IOException("cannot stat");
          }
        };
    loadFails(StorageException.class, loader, "tile1", "cannot stat");
  }

  @Test
  void anUnknownFormatListsTheKnownOnes() {
    sedona.registerLoader("mine", new PatternLoader());
    fails(InvalidQueryException.class, () -> sedona.sql(LOAD_TWO).collect(), "'pattern'", "mine");
  }

  @Test
  void aBufferThatItLosesIsCollected() {
    var given = new AtomicReference<BufferAllocator>();
    AsyncByteLoader loader =
        (requests, allocator) -> {
          given.set(allocator);
          throw new IllegalStateException("lost " + allocator.buffer(1 << 20).capacity());
        };
    loadFails(InvalidDataException.class, loader, "lost");
    Await.collected("the buffer is freed", () -> given.get().getAllocatedMemory() == 0);
  }

  @Test
  void unalignedSlicesOfOneBufferAreNoFault() {
    sedona.registerLoader(
        "shared",
        (requests, allocator) -> {
          ArrowBuf both = own.buffer(17);
          both.setDouble(1, 1.5);
          both.setDouble(9, 2.25);
          return completedFuture(
              List.of(LoadResult.window(both.slice(1, 8)), LoadResult.window(both.slice(9, 8))));
        });
    String sql =
        """
        SELECT array_agg(RS_EnsureLoaded(RS_OutDb('' || value, 'shared', 'Float64', 1, 1)))
        FROM generate_series(1, 2)""";
    assertEquals(
        List.of(1.5, 2.25),
        row(sedona, sql).getList(0, Raster.class).stream()
            .map(raster -> raster.band(1).getDouble(0, 0))
            .toList());
  }
}
