package io.sedonaj.testing;

import static org.junit.jupiter.api.Assertions.assertNotNull;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;

/** Answers only when the test tells it to. */
public final class StuckLoader implements AsyncByteLoader {
  /** One call of the loader. */
  public record Load(
      List<LoadRequest> requests,
      BufferAllocator allocator,
      CompletableFuture<List<LoadResult>> future) {
    public void answer() {
      future.complete(new PatternLoader().load(requests, allocator).join());
    }
  }

  private final BlockingQueue<Load> loads = new LinkedBlockingQueue<>();

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    var load = new Load(requests, allocator, new CompletableFuture<>());
    loads.add(load);
    return load.future();
  }

  /** Waits for the next call. */
  public Load next() throws InterruptedException {
    Load load = loads.poll(Await.PATIENCE_SECONDS, TimeUnit.SECONDS);
    assertNotNull(load, "the loader was not called");
    return load;
  }
}
