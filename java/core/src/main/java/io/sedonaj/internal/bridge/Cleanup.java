package io.sedonaj.internal.bridge;

import java.lang.ref.Cleaner;

/** The one cleaner thread. */
final class Cleanup {
  private static final Cleaner CLEANER = Cleaner.create();

  private Cleanup() {}

  static Cleaner.Cleanable whenUnreachable(Object owner, Runnable action) {
    return CLEANER.register(owner, action);
  }
}
