package io.sedonaj.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Constructor;

/**
 * Every JNI entry point; {@code native/src/bridge.rs} states the contract.
 *
 * <p>All are short but {@link #nextEvents}. Those that take a {@code task} start work that ends in
 * an event, and leave its outcome under that id. Text is UTF-8 bytes, and an {@code array} or
 * {@code schema} is the address of a C Data Interface struct.
 */
final class Native {
  private Native() {}

  static native void addOpens(Module module, String packageName, Module to);

  static native void setDirectBufferConstructor(Class<?> memoryUtil, Constructor<?> constructor);

  static native void start(int threads, int logLevel);

  /** Returns a new session. {@code settings} alternates keys and values. */
  static native long open(
      long memoryLimit, long heapBytes, byte[][] settings, boolean confined, byte[][] locations);

  static native long memoryLimit(long session);

  /** Blocks, then returns events as triples of kind, id and detail; none when no more can come. */
  static native long[] nextEvents(long session);

  /** Returns reserved and peak bytes; works until {@link #dispose}. */
  static native long[] memory(long session);

  /** Returns the address of recycled or fresh memory, which stays until it is given to free. */
  static native long allocate(long bytes);

  static native void free(long address);

  /** Returns the log records that are waiting, as JSON. */
  static native byte[] takeLogs();

  static native void close(long session, long task);

  static native void dispose(long session);

  static native void plan(long session, long task, byte[] sql, long array, long schema);

  static native void execute(long session, long task, long frame, int mode);

  /** Returns the bits that {@link Frame} names. */
  static native int traits(long session, long frame);

  static native void fetch(long session, long task, long cursor);

  static native void stop(long session, long task, long cursor);

  /** Waits a moment. A task that ends within it, or that ended in its entry, may have no event. */
  static native boolean endsSoon(long session, long task);

  /** Throws if the task failed. */
  static native void check(long session, long task);

  /** Cancels or drops whatever has this id, without waiting. Never throws. */
  static native void forget(long session, long id);

  /** Returns the schema of a frame, cursor or batch, as Arrow's flatbuffer. */
  static native byte[] schema(long session, long id);

  /** Returns a cursor's figures so far, as JSON. */
  static native byte[] counters(long session, long cursor);

  /** Returns a batch's rows, -1 at the end of a cursor, and the most that importing it charges. */
  static native long[] measure(long session, long batch);

  /** Moves a batch out, each column to its own struct. */
  static native void export(long session, long batch, long[] arrays);

  /** Each of the three callbacks but {@code load} may be 0. */
  static native void registerLoader(long session, byte[] format, long load, long open, long layout);

  /** Adds GDAL's format. {@code mounts} is how its paths of remote files begin. */
  static native void serveGdal(long session, long callback, byte[] mounts);

  static native void serveJts(long session, long callback);

  /** Reads a part of a remote file that GDAL has open. {@code request} is JSON. */
  static native void readForGdal(long session, long task, byte[] request);

  /** Returns the outcome of {@link #readForGdal}. */
  static native byte[] takeBytes(long session, long task);

  /** {@code declaration} is JSON. */
  static native void registerFunction(long session, byte[] declaration, long callback);

  /** {@code declaration} is JSON. */
  static native void registerBlockFunction(long session, byte[] declaration, long callback);

  static native void supplyCredentials(long session, long callback);

  /** Returns a JSON array. */
  static native byte[] registeredFormats(long session);

  /** Copies a batch, to be taken by {@link #registerTable}. */
  static native void stage(long session, long batch, long array, long schema);

  static native void registerTable(long session, byte[] name, long schema, long[] batches);

  /**
   * Answers a call with lease, address, length and wholeness of each buffer.
   *
   * @return whether the engine took the leases
   */
  static native boolean answerBuffers(long session, long call, long[] buffers);

  static native void answerBatch(long session, long call, long array, long schema);

  static native void answerJson(long session, long call, byte[] json);

  /** Returns whether the engine took the lease of {@code cause}. */
  static native boolean answerFailure(long session, long call, int kind, byte[] text, long cause);

  /** Panics, in the entry itself if {@code task} is 0, so that tests can show that it is caught. */
  static native void panic(long session, long task);

  /** Called by native code, to make the exception that it throws. */
  @SuppressWarnings("UnusedMethod")
  private static Throwable failure(int kind, byte[] message, long cause) {
    return FailureKind.of(kind).exception(new String(message, UTF_8), Leases.cause(cause));
  }
}
