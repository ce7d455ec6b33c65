package io.sedonaj.testkit;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BlockingLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The contract finds the mistakes that it is for. */
class FaultyLoadersTest {
  private static final AsyncByteLoader GOOD = direct(BlockingLoaderTest::read);

  private static AsyncByteLoader direct(BlockingLoader loader) {
    return AsyncByteLoader.blocking(Runnable::run, loader);
  }

  private static LoaderContract contractOf(AsyncByteLoader loader) {
    return new BlockingLoaderTest() {
      @Override
      protected AsyncByteLoader newLoader() {
        return loader;
      }

      @Override
      protected Duration patience() {
        return Duration.ofSeconds(2);
      }
    };
  }

  private static void finds(Executable test, String words) {
    String message = String.valueOf(assertThrows(AssertionError.class, test).getMessage());
    assertTrue(message.contains(words), message);
  }

  @Test
  void ignoringTheWindow() {
    BlockingLoader zeros = (request, pixels) -> {};
    finds(contractOf(direct(zeros))::readsWindows, "differ");
    finds(contractOf(direct(zeros))::failsForAMissingSource, "never a fill");
  }

  @Test
  void forgettingTheWriterIndex() {
    AsyncByteLoader loader =
        (requests, allocator) ->
            CompletableFuture.completedFuture(
                requests.stream()
                    .map(request -> LoadResult.window(allocator.buffer(request.windowBytes())))
                    .toList());
    finds(contractOf(loader)::readsWholeBands, "writer index");
  }

  @Test
  void anotherOrder() {
    AsyncByteLoader loader =
        (requests, allocator) -> {
          List<LoadRequest> reversed = new ArrayList<>(requests);
          Collections.reverse(reversed);
          return GOOD.load(reversed, allocator);
        };
    finds(contractOf(loader)::keepsTheOrderOfABundle, "differ");
  }

  @Test
  void losingBuffersToACancel() {
    var later = CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS);
    AsyncByteLoader loader =
        (requests, allocator) -> {
          List<LoadResult> results = GOOD.load(requests, allocator).join();
          return CompletableFuture.supplyAsync(() -> results, later);
        };
    finds(contractOf(loader)::survivesCancelling, "leaked");
  }
}
