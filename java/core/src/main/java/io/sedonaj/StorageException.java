package io.sedonaj;

import org.jspecify.annotations.Nullable;

/** Reading or writing failed. A retry may help, or else a look at the location and credentials. */
public final class StorageException extends SedonaException {
  private static final long serialVersionUID = 1;

  /** Makes an exception. */
  public StorageException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
