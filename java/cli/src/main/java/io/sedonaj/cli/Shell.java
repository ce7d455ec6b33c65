package io.sedonaj.cli;

import io.sedonaj.QueryStats;
import io.sedonaj.SedonaContext;

/**
 * The context of {@code sedonaj shell}, which shows the progress of a query that keeps one waiting.
 */
public final class Shell {
  private long rows;
  private boolean shown;

  private Shell() {}

  /** Returns the context that the start-up script names {@code sedona}. */
  public static SedonaContext open() {
    SedonaContext.Builder builder = SedonaContext.builder();
    if (Boolean.getBoolean(Progress.TERMINAL_PROPERTY)) {
      builder.onProgress(new Shell()::draw);
    }
    return builder.build();
  }

  private synchronized void draw(QueryStats stats) {
    // New rows may be printed at once, and need the line.
    boolean waiting = !stats.ended() && stats.rows() == rows;
    boolean show = waiting && stats.elapsed().toMillis() >= Progress.DELAY_MILLIS;
    if (show || shown) {
      String line = show ? Progress.describe(stats.elapsed().toSeconds(), stats) : "";
      System.err.print(Progress.CLEAR_LINE + line);
      System.err.flush();
    }
    shown = show;
    rows = stats.ended() ? 0 : stats.rows();
  }
}
