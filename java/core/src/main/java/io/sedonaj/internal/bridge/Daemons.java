package io.sedonaj.internal.bridge;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Threads that are made on demand, and keep no JVM from exiting. */
public final class Daemons {
  private Daemons() {}

  public static ExecutorService pool(String name) {
    return Executors.newCachedThreadPool(
        work -> {
          Thread thread = new Thread(work, name);
          thread.setDaemon(true);
          return thread;
        });
  }
}
