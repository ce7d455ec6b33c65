package io.sedonaj;

import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;

/**
 * The pixels that answer one {@link LoadRequest}: little-endian, in C order, from the start of a
 * buffer to its {@link ArrowBuf#writerIndex() writer index}.
 *
 * <p>A result owns one reference to its buffer. The engine takes it over without copying, and
 * releases it on every path; do not change the bytes afterwards. To hand out a buffer that you
 * keep, retain it once for each result.
 */
public final class LoadResult implements AutoCloseable {
  private final ArrowBuf buffer;
  private final boolean whole;
  private boolean closed;

  private LoadResult(ArrowBuf buffer, boolean whole) {
    this.buffer = Objects.requireNonNull(buffer, "buffer");
    this.whole = whole;
  }

  /** Returns a result that holds the request's window. */
  public static LoadResult window(ArrowBuf buffer) {
    return new LoadResult(buffer, false);
  }

  /** Returns a result that holds the whole source, which the engine crops. */
  public static LoadResult whole(ArrowBuf buffer) {
    return new LoadResult(buffer, true);
  }

  /** Returns the pixels. */
  public ArrowBuf buffer() {
    return buffer;
  }

  /** Returns whether the buffer holds the whole source, and not just the window. */
  public boolean isWhole() {
    return whole;
  }

  /** Releases the buffer of a result that will not reach the engine. Only the first call counts. */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      buffer.close();
    }
  }
}
