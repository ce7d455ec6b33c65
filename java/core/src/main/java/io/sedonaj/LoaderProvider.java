package io.sedonaj;

/**
 * Gives every new context a loader. Name the implementation in {@code
 * META-INF/services/io.sedonaj.LoaderProvider}, or in a module's {@code provides}.
 */
public interface LoaderProvider {
  /** Returns the format that the loader serves. */
  String format();

  /** Returns a loader for one context, which closes it. Leave slow work until its first use. */
  AsyncByteLoader create();
}
