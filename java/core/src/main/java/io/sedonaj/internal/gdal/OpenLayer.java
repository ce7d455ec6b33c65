package io.sedonaj.internal.gdal;

/** A layer that the engine reads or writes over several calls, all on one worker. */
interface OpenLayer {
  void close();
}
