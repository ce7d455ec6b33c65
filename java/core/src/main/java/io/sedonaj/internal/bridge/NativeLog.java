package io.sedonaj.internal.bridge;

import io.sedonaj.internal.values.Json;
import java.lang.System.Logger.Level;
import java.util.List;

/** Passes the engine's log records to {@link System.Logger}. */
final class NativeLog {
  static final System.Logger LOGGER = System.getLogger("io.sedonaj");

  /** By the {@code log} crate's numbers. */
  private static final List<Level> LEVELS =
      List.of(Level.OFF, Level.ERROR, Level.WARNING, Level.INFO, Level.DEBUG, Level.TRACE);

  private NativeLog() {}

  /** Returns the finest level that is logged, so that native code formats nothing finer. */
  static int level() {
    int level = LEVELS.size() - 1;
    while (level > 0 && !LOGGER.isLoggable(LEVELS.get(level))) {
      level--;
    }
    return level;
  }

  static void forward() {
    for (Object entry : (List<?>) Json.parse(Native.takeLogs())) {
      List<?> parts = (List<?>) entry;
      LOGGER.log(LEVELS.get(((Number) parts.get(0)).intValue()), (String) parts.get(1));
    }
  }
}
