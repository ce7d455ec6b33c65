package io.sedonaj.internal.bridge;

import io.sedonaj.MemoryUsage;
import java.lang.System.Logger.Level;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The daemon thread that fetches a session's events, since native threads never enter the JVM.
 *
 * <p>Events are handled in order, so a buffer's release has finished before the next load starts.
 * The thread outlives the session's close for as long as a result still holds a loader's buffer.
 */
final class Mailbox implements MemoryUsage {
  // As in bridge/mailbox.rs.
  private static final int DONE = 0;
  private static final int RELEASE = 1;
  private static final int CALL = 2;
  private static final int CANCEL = 3;
  private static final int LOG = 4;

  private final long session;
  private final Callbacks callbacks;
  private final Map<Long, CompletableFuture<Boolean>> waiting = new ConcurrentHashMap<>();
  private long @Nullable [] lastMemory;

  Mailbox(long session, Callbacks callbacks) {
    this.session = session;
    this.callbacks = callbacks;
  }

  void start() {
    Thread thread = new Thread(this::run, "sedonaj-events-" + session);
    thread.setDaemon(true);
    thread.start();
  }

  /** Returns a future that completes when {@code task} ends. Call this before starting it. */
  CompletableFuture<Boolean> expect(long task) {
    var done = new CompletableFuture<Boolean>();
    waiting.put(task, done);
    return done;
  }

  void abandon(long task) {
    waiting.remove(task);
  }

  private void run() {
    for (long[] events = Native.nextEvents(session);
        events.length > 0;
        events = Native.nextEvents(session)) {
      for (int i = 0; i < events.length; i += 3) {
        try {
          handle((int) events[i], events[i + 1], events[i + 2]);
        } catch (RuntimeException | Error e) {
          // Every query of the session would hang if this thread died.
          NativeLog.LOGGER.log(Level.WARNING, "an event from the engine failed", e);
        }
      }
    }
    synchronized (this) {
      lastMemory = Native.memory(session);
      Native.dispose(session);
    }
  }

  private void handle(int kind, long id, long detail) {
    switch (kind) {
      case DONE -> {
        CompletableFuture<Boolean> done = waiting.remove(id);
        if (done != null) {
          done.complete(true);
        }
      }
      case RELEASE -> Leases.release(id);
      case CALL -> callbacks.start(id, detail);
      case CANCEL -> callbacks.cancel(id);
      case LOG -> NativeLog.forward();
      default -> throw new IllegalStateException("unknown event " + kind);
    }
  }

  private synchronized long[] memory() {
    return lastMemory != null ? lastMemory : Native.memory(session);
  }

  @Override
  public long reserved() {
    return memory()[0];
  }

  @Override
  public long peak() {
    return memory()[1];
  }

  @Override
  public String toString() {
    long[] memory = memory();
    return memory[0] + " bytes reserved, " + memory[1] + " at the peak";
  }
}
