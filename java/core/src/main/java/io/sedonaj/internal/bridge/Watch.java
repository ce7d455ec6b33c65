package io.sedonaj.internal.bridge;

import io.sedonaj.QueryCancelledException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Parks the caller of a statement or query, and minds its cancel, time-out and progress. */
public final class Watch {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final long start = System.nanoTime();
  private final long timeoutNanos;
  private long nextTick = TICK_NANOS;
  private volatile boolean cancelled;
  private volatile @Nullable CompletableFuture<Boolean> awaited;

  public Watch(@Nullable Duration timeout) {
    timeoutNanos = timeout == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout);
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  /** Makes the wait that is under way throw, and any later one. Any thread may call it. */
  public void cancel() {
    cancelled = true;
    CompletableFuture<Boolean> waiting = awaited;
    if (waiting != null) {
      waiting.complete(false);
    }
  }

  /** Throws if the work should stop. The thread's interrupt status stays set. */
  public void check() {
    if (cancelled) {
      throw new QueryCancelledException("the query was cancelled", null);
    }
    if (Thread.currentThread().isInterrupted()) {
      throw new QueryCancelledException("the query was cancelled by an interrupt", null);
    }
    if (System.nanoTime() - start >= timeoutNanos) {
      long millis = TimeUnit.NANOSECONDS.toMillis(timeoutNanos);
      throw new QueryCancelledException(
          "the query timed out after " + millis + " ms", new TimeoutException());
    }
  }

  /** Runs {@code tick} if it is due, which it is five times a second. */
  void tickIfDue(Runnable tick) {
    long now = System.nanoTime() - start;
    if (now >= nextTick) {
      nextTick = now + TICK_NANOS;
      tick.run();
    }
  }

  /** Waits for {@code done} to be true, and ticks meanwhile. */
  void await(CompletableFuture<Boolean> done, Runnable tick) {
    awaited = done;
    while (true) {
      check();
      tickIfDue(tick);
      try {
        long nanos = Math.min(nextTick, timeoutNanos) - (System.nanoTime() - start);
        if (done.get(nanos, TimeUnit.NANOSECONDS)) {
          return;
        }
      } catch (TimeoutException e) {
        // Time for a tick, or for the check to throw.
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      } catch (ExecutionException e) {
        throw new IllegalStateException("a task's signal never fails", e);
      }
    }
  }
}
