package io.sedonaj.internal.gdal;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.internal.values.Json;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The server or bucket of one remote dataset, as a folder of {@link RemoteFiles}.
 *
 * @param id the folder's name, which tells nothing of the location
 */
record Mount(String id, Stores stores) {
  private static final ConcurrentLinkedQueue<Call> CALLS = new ConcurrentLinkedQueue<>();

  /** A worker's call of GDAL, during which GDAL may read a mount, from threads of its own too. */
  private static final class Call {
    final Thread thread = Thread.currentThread();
    final Mount mount;
    volatile @Nullable RuntimeException failure;

    Call(Mount mount) {
      this.mount = mount;
    }

    void check() {
      RuntimeException failed = failure;
      if (failed != null) {
        throw failed;
      }
    }
  }

  /**
   * Runs {@code work}, and fails if any read that it caused has. GDAL itself takes a sidecar that
   * cannot be read for one that is not there.
   */
  <T> T during(Supplier<T> work) {
    var call = new Call(this);
    CALLS.add(call);
    T result;
    try {
      result = work.get();
    } catch (RuntimeException consequence) {
      call.check();
      throw consequence;
    } finally {
      CALLS.remove(call);
    }
    call.check();
    return result;
  }

  /** Returns what {@code use} makes of a mount in use. Its failure is kept for {@link #during}. */
  static <T> Optional<T> attempt(String id, Function<Mount, Optional<T>> use) {
    List<Call> calls = callers(id);
    // After one failure, each further sidecar would take as long to fail.
    if (calls.stream().allMatch(call -> call.failure != null)) {
      return Optional.empty();
    }
    try {
      return use.apply(calls.get(0).mount);
    } catch (RuntimeException e) {
      calls.forEach(call -> call.failure = e);
      return Optional.empty();
    }
  }

  /** A thread that GDAL started may work for any of the mount's calls. */
  private static List<Call> callers(String id) {
    List<Call> all = CALLS.stream().filter(call -> call.mount.id.equals(id)).toList();
    List<Call> own =
        all.stream().filter(call -> call.thread.equals(Thread.currentThread())).toList();
    return own.isEmpty() ? all : own;
  }

  /** Returns the file's size, its stamp and some of its bytes; none if there is no such file. */
  Optional<ByteBuffer> read(String path, long offset, int length) {
    var request = Map.of("mount", id, "path", path, "offset", offset, "length", length);
    Runnable mindCallers =
        () -> {
          if (callers(id).stream().allMatch(call -> call.thread.isInterrupted())) {
            throw new QueryCancelledException("the query was cancelled", null);
          }
        };
    var answer = ByteBuffer.wrap(stores.read(Json.write(request), mindCallers));
    return Optional.of(answer).filter(ByteBuffer::hasRemaining);
  }
}
