package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** Fix the data: a file or value is malformed or unsupported, or a loader's answer is wrong. */
public final class InvalidDataException extends SedonaException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public InvalidDataException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
