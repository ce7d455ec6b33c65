package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** Fix the SQL: its syntax, a name, an argument, an option or a setting is wrong. */
public final class InvalidQueryException extends SedonaException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public InvalidQueryException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
