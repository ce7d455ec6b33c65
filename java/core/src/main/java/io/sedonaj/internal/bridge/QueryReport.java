package io.sedonaj.internal.bridge;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.QueryStats;
import io.sedonaj.internal.callbacks.Recording;
import io.sedonaj.internal.values.Json;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells an execution's listener, and Flight Recorder, how it is going. */
final class QueryReport {
  private final Watch watch;
  private final @Nullable Consumer<QueryStats> listener;
  private final @Nullable QueryEvent event = Recording.isOn() ? QueryEvent.start() : null;
  private volatile Map<String, Long> counters = Map.of();
  private volatile long rows;
  private boolean waited;

  QueryReport(Watch watch, @Nullable Consumer<QueryStats> listener) {
    this.watch = watch;
    this.listener = listener;
  }

  /** Only the thread that reads the rows calls this and {@link #tick}. */
  @SuppressWarnings("NonAtomicVolatileUpdate")
  void addRows(int more) {
    rows += more;
    if (waited) {
      tick();
      waited = false;
    }
  }

  /** Reads the engine's figures, if anybody wants them. */
  void refresh(long session, long cursor) {
    if (listener == null && event == null) {
      return;
    }
    try {
      Map<String, Long> latest = new TreeMap<>();
      ((Map<?, ?>) Json.parse(Native.counters(session, cursor)))
          .forEach((name, value) -> latest.put((String) name, ((Number) value).longValue()));
      counters = Collections.unmodifiableMap(latest);
    } catch (QueryCancelledException closed) {
      // The last figures stand.
    }
  }

  void tick() {
    waited = true;
    if (listener != null) {
      listener.accept(new QueryStats(watch.elapsed(), rows, counters, false));
    }
  }

  void finish(boolean completed) {
    var stats = new QueryStats(watch.elapsed(), rows, counters, true);
    if (event != null) {
      event.finish(stats, completed);
    }
    if (listener != null) {
      listener.accept(stats);
    }
  }
}
