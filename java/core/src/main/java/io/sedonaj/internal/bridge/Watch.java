package io.sedonaj.internal.bridge;

import io.sedonaj.QueryCancelledException;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Parks the caller of one statement or query, and minds its interrupt, time-out and progress. */
final class Watch {
  private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final long start = System.nanoTime();
  private final long timeoutNanos;
  private long nextTick = TICK_NANOS;

  Watch(@Nullable Duration timeout) {
    timeoutNanos = timeout == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(timeout);
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - start);
  }

  /** Throws if the work should stop. The thread's interrupt status stays set. */
  void check() {
    if (Thread.currentThread().isInterrupted()) {
      throw new QueryCancelledException("the query was cancelled by an interrupt", null);
    }
    if (System.nanoTime() - start >= timeoutNanos) {
      long millis = TimeUnit.NANOSECONDS.toMillis(timeoutNanos);
      throw new QueryCancelledException("the query timed out after " + millis + " ms", null);
    }
  }

  /** Waits for {@code done}, running {@code tick} five times a second. */
  void await(Future<?> done, Runnable tick) {
    while (true) {
      long now = System.nanoTime() - start;
      if (now >= nextTick) {
        nextTick = now + TICK_NANOS;
        tick.run();
      }
      try {
        done.get(Math.min(nextTick, timeoutNanos) - now, TimeUnit.NANOSECONDS);
        return;
      } catch (TimeoutException e) {
        check();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        check();
      } catch (ExecutionException e) {
        throw new IllegalStateException("a task's signal never fails", e);
      }
    }
  }
}
