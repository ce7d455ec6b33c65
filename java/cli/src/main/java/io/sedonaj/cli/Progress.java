package io.sedonaj.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.DataFrame;
import io.sedonaj.QueryStats;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Timer;
import java.util.TimerTask;
import org.jspecify.annotations.Nullable;

/** Shows on a terminal how one statement is going, and steps aside for its output. */
final class Progress implements AutoCloseable {
  /** Set by {@code scripts/sedonaj}, since Java cannot tell whether standard error is one. */
  static final String TERMINAL_PROPERTY = "sedonaj.cli.terminal";

  static final long DELAY_MILLIS = 1000;
  private static final long PERIOD_MILLIS = 250;
  static final String CLEAR_LINE = "\r\033[K";

  private final PrintStream out;
  private final PrintStream err;
  private final long start = System.nanoTime();
  private final @Nullable Timer timer;
  private volatile @Nullable QueryStats stats;
  private boolean shown;
  private boolean midLine;
  private boolean closed;

  Progress(PrintStream out, PrintStream err) {
    this.out = out;
    this.err = err;
    timer = Boolean.getBoolean(TERMINAL_PROPERTY) ? new Timer(true) : null;
    if (timer != null) {
      var redraw =
          new TimerTask() {
            @Override
            public void run() {
              draw();
            }
          };
      timer.schedule(redraw, DELAY_MILLIS, PERIOD_MILLIS);
    }
  }

  DataFrame follow(DataFrame frame) {
    return timer == null ? frame : frame.onProgress(latest -> stats = latest);
  }

  /** Returns standard output, such that writing to it first clears the progress line. */
  PrintStream output() {
    if (timer == null) {
      return out;
    }
    var clearing =
        new OutputStream() {
          @Override
          public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            print(bytes, offset, length);
          }

          @Override
          public void flush() throws IOException {
            if (out.checkError()) {
              throw new IOException("standard output is closed");
            }
          }
        };
    return new PrintStream(clearing, false, UTF_8);
  }

  private synchronized void print(byte[] bytes, int offset, int length) {
    if (length > 0) {
      clear();
      out.write(bytes, offset, length);
      midLine = bytes[offset + length - 1] != '\n';
    }
  }

  private synchronized void draw() {
    if (!closed && !midLine) {
      out.flush();
      err.print(CLEAR_LINE + describe((System.nanoTime() - start) / 1_000_000_000, stats));
      shown = true;
    }
  }

  static String describe(long seconds, @Nullable QueryStats stats) {
    var text = new StringBuilder(seconds + " s");
    if (stats != null) {
      long planned = stats.counters().getOrDefault("windows_planned", 0L);
      if (planned > 0) {
        long visited = stats.counters().getOrDefault("windows_visited", 0L);
        text.append(", ").append(visited).append(" of ").append(planned).append(" blocks");
      }
      long decoded = stats.counters().getOrDefault("bytes_decoded", 0L);
      text.append(", ").append(decoded >> 20).append(" MiB of pixels, ");
      text.append(stats.rows()).append(" rows");
    }
    return text.toString();
  }

  private void clear() {
    if (shown) {
      err.print(CLEAR_LINE);
      shown = false;
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (timer != null) {
      timer.cancel();
    }
    clear();
  }
}
