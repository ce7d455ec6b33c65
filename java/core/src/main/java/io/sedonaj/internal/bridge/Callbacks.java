package io.sedonaj.internal.bridge;

import io.sedonaj.internal.callbacks.Call;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.memory.BufferAllocator;

/** The Java code that a session's engine may call, and the daemon threads that run it. */
final class Callbacks {
  private static final long CLOSE_WAIT_MILLIS = 1000;

  /** Answers a call, now or later. */
  interface Callback {
    void answer(Call call) throws Exception;
  }

  private final long session;
  private final BufferAllocator allocator;
  private final Map<Long, Callback> registered = new ConcurrentHashMap<>();
  private final Map<Long, NativeCall> running = new ConcurrentHashMap<>();
  // Unbounded, because a callback may wait for a query that needs another; the engine bounds calls.
  private final ExecutorService threads = Daemons.pool("sedonaj-callback");

  Callbacks(long session, BufferAllocator allocator) {
    this.session = session;
    this.allocator = allocator;
  }

  long register(Callback callback) {
    long id = Ids.next();
    registered.put(id, callback);
    return id;
  }

  synchronized void start(long id, long callbackId) {
    Callback callback = registered.get(callbackId);
    if (callback == null || threads.isShutdown()) {
      return;
    }
    var call = new NativeCall(session, id, allocator, () -> running.remove(id));
    running.put(id, call);
    try {
      threads.execute(() -> call.run(callback));
    } catch (OutOfMemoryError noThread) {
      call.fail(noThread);
    }
  }

  synchronized void cancel(long id) {
    NativeCall call = running.remove(id);
    if (call != null) {
      // Cancelling a future runs the user's code, which must not hold up events.
      threads.execute(call::cancel);
    }
  }

  /** Cancels every call, and gives them a moment to end: one that ignores this is left behind. */
  void close() {
    synchronized (this) {
      registered.clear();
      running.keySet().forEach(this::cancel);
      threads.shutdown();
    }
    boolean interrupted = Thread.interrupted();
    try {
      threads.awaitTermination(CLOSE_WAIT_MILLIS, TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      interrupted = true;
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
