package io.sedonaj.internal.bridge;

import java.util.concurrent.atomic.AtomicLong;

/** Ids that are never reused. They are positive; those that native code makes are negative. */
final class Ids {
  private static final AtomicLong LAST = new AtomicLong();

  private Ids() {}

  static long next() {
    return LAST.incrementAndGet();
  }
}
