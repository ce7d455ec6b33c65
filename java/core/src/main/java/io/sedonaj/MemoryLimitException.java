package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** Give more memory, or ask for less at once: the work does not fit the limit. */
public final class MemoryLimitException extends SedonaException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public MemoryLimitException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
