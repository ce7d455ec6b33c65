package io.sedonaj;

import org.apache.arrow.memory.ArrowBuf;

/** The simplest loader: see {@link AsyncByteLoader#blocking}. */
@FunctionalInterface
public interface BlockingLoader {
  /**
   * Writes the request's window to {@code pixels}, little-endian and in C order. The thread is
   * interrupted if the query no longer wants it.
   *
   * @param pixels has room for {@link LoadRequest#windowBytes}, all zero; it is valid only during
   *     this call, and its writer index does not matter
   */
  void read(LoadRequest request, ArrowBuf pixels) throws Exception;
}
