package io.sedonaj.internal.gdal;

import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets one worker at a time use HDF4 files, until its task ends. That library has global tables,
 * and parts of GDAL's multidimensional driver use them unlocked, which crashes the process.
 */
final class Hdf4Turn {
  private static final ReentrantLock LOCK = new ReentrantLock();

  private Hdf4Turn() {}

  @SuppressWarnings("LockNotBeforeTry") // The worker ends the turn.
  static void take() {
    if (!LOCK.isHeldByCurrentThread()) {
      LOCK.lock();
    }
  }

  static void end() {
    if (LOCK.isHeldByCurrentThread()) {
      LOCK.unlock();
    }
  }
}
