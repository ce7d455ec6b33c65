package io.sedonaj;

import org.jspecify.annotations.Nullable;

/**
 * A statement or query failed; the context goes on working. The subclass says what the caller can
 * do about it, and this class itself means a fault in sedonaj or its installation. Where a loader
 * or a Java function threw, its throwable is the {@linkplain #getCause cause}.
 */
public class SedonaException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public SedonaException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
