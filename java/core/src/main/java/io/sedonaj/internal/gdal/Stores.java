package io.sedonaj.internal.gdal;

/** The engine's way to remote files. */
public interface Stores {
  /**
   * Sends a request of {@code gdal/remote.rs}, and waits for its answer. An interrupt ends the
   * wait, and so does an exception of {@code tick}, which runs several times a second.
   */
  byte[] read(byte[] request, Runnable tick);
}
