package io.sedonaj.internal.callbacks;

import io.sedonaj.BlockingLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** One call of a {@link BlockingLoader}: a task for each request, of which none loses a buffer. */
public final class BlockingLoad {
  private final BlockingLoader loader;
  private final List<LoadRequest> requests;
  private final BufferAllocator allocator;
  private final CompletableFuture<List<LoadResult>> future = new CompletableFuture<>();
  private final Map<Integer, LoadResult> results = new TreeMap<>();
  private final Set<Thread> reading = new HashSet<>();

  private BlockingLoad(
      BlockingLoader loader, List<LoadRequest> requests, BufferAllocator allocator) {
    this.loader = loader;
    this.requests = requests;
    this.allocator = allocator;
  }

  /** Starts reading every request on {@code executor}. */
  @SuppressWarnings("FutureReturnValueIgnored") // The stage only cleans up.
  public static CompletableFuture<List<LoadResult>> start(
      BlockingLoader loader,
      Executor executor,
      List<LoadRequest> requests,
      BufferAllocator allocator) {
    if (requests.isEmpty()) {
      return CompletableFuture.completedFuture(List.of());
    }
    var load = new BlockingLoad(loader, requests, allocator);
    load.future.whenComplete((results, failure) -> load.abandonRest());
    try {
      for (int i = 0; i < requests.size(); i++) {
        int index = i;
        executor.execute(() -> load.read(index));
      }
    } catch (RejectedExecutionException e) {
      load.future.completeExceptionally(e);
    }
    return load.future;
  }

  private void read(int index) {
    synchronized (this) {
      if (future.isDone()) {
        return;
      }
      reading.add(Thread.currentThread());
    }
    LoadRequest request = requests.get(index);
    ArrowBuf pixels = null;
    try {
      try {
        long bytes = request.windowBytes();
        pixels = allocator.buffer(bytes);
        loader.read(request, pixels.setZero(0, bytes));
        pixels.writerIndex(bytes);
      } finally {
        stopReading();
      }
    } catch (Throwable thrown) {
      if (pixels != null && pixels.refCnt() > 0) {
        pixels.close();
      }
      future.completeExceptionally(thrown);
      return;
    }
    List<LoadResult> all = add(index, LoadResult.window(pixels));
    if (!all.isEmpty() && !future.complete(all)) {
      all.forEach(LoadResult::close);
    }
  }

  private synchronized void stopReading() {
    if (!reading.remove(Thread.currentThread())) {
      // The interrupt was ours, and must not reach the executor's next task.
      Thread.interrupted();
    }
  }

  /** Returns all the results if this was the last, and else none. */
  private synchronized List<LoadResult> add(int index, LoadResult result) {
    results.put(index, result);
    if (future.isDone()) {
      abandonRest();
    }
    if (results.size() < requests.size()) {
      return List.of();
    }
    List<LoadResult> all = new ArrayList<>(results.values());
    results.clear();
    return all;
  }

  private synchronized void abandonRest() {
    reading.forEach(Thread::interrupt);
    reading.clear();
    results.values().forEach(LoadResult::close);
    results.clear();
  }
}
