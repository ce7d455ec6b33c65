package io.sedonaj.cli;

import io.sedonaj.SedonaContext;

/** Has Ctrl-C close the context before the JVM ends, so that half-written files are removed. */
final class CloseOnExit implements AutoCloseable {
  private static final long PATIENCE_MILLIS = 3000;

  private final Thread hook;

  CloseOnExit(SedonaContext sedona) {
    hook = new Thread(() -> closeOrGiveUp(sedona));
    Runtime.getRuntime().addShutdownHook(hook);
  }

  private static void closeOrGiveUp(SedonaContext sedona) {
    Thread closing = new Thread(sedona::close);
    closing.start();
    try {
      closing.join(PATIENCE_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // The hook is running, and is why the statement ended.
    }
  }
}
