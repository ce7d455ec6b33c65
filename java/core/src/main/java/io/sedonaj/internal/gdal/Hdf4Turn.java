package io.sedonaj.internal.gdal;

import java.util.concurrent.locks.ReentrantLock;

/**
 * Lets one worker at a time use HDF4 files, until its task ends. That library has global tables,
 * and parts of GDAL's multidimensional driver use them unlocked, which crashes the process.
 */
final class Hdf4Turn {
  private static final byte[] SIGNATURE = {0x0e, 0x03, 0x13, 0x01};
  private static final ReentrantLock LOCK = new ReentrantLock();

  private Hdf4Turn() {}

  /** Waits for the turn, if {@code path} is an HDF4 file or GDAL's name of a variable in one. */
  static void takeToOpen(String path) {
    if (path.startsWith("HDF4")
        || (Stamps.of(path).isPresent() && FileBytes.startsWith(path, SIGNATURE))) {
      take();
    }
  }

  static void takeToUse(Dataset dataset) {
    if (dataset.driver.startsWith("HDF4")) {
      take();
    }
  }

  @SuppressWarnings("LockNotBeforeTry") // The worker ends the turn.
  private static void take() {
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
