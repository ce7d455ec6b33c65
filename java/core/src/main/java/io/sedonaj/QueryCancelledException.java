package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** The query was stopped: by an interrupt, a time-out, or the closing of its reader or context. */
public final class QueryCancelledException extends SedonaException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public QueryCancelledException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
