package io.sedonaj.internal.bridge;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.MemoryLimitException;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.arrow.memory.OutOfMemoryException;
import org.jspecify.annotations.Nullable;

/** What the caller can do about a failure. The codes are those of {@code bridge/failure.rs}. */
enum FailureKind {
  INTERNAL(0),
  QUERY(1),
  DATA(2),
  STORAGE(3),
  MEMORY(4),
  CANCELLED(5);

  final int code;

  FailureKind(int code) {
    this.code = code;
  }

  static FailureKind of(int code) {
    for (FailureKind kind : values()) {
      if (kind.code == code) {
        return kind;
      }
    }
    return INTERNAL;
  }

  /** Classifies what a user's code threw. */
  static FailureKind of(Throwable thrown) {
    if (thrown instanceof IOException
        || thrown instanceof UncheckedIOException
        || thrown instanceof StorageException) {
      return STORAGE;
    }
    if (thrown instanceof OutOfMemoryError
        || thrown instanceof OutOfMemoryException
        || thrown instanceof MemoryLimitException) {
      return MEMORY;
    }
    return thrown instanceof InvalidQueryException ? QUERY : DATA;
  }

  SedonaException exception(String message, @Nullable Throwable cause) {
    return switch (this) {
      case INTERNAL -> new SedonaException(message, cause);
      case QUERY -> new InvalidQueryException(message, cause);
      case DATA -> new InvalidDataException(message, cause);
      case STORAGE -> new StorageException(message, cause);
      case MEMORY -> new MemoryLimitException(message, cause);
      case CANCELLED -> new QueryCancelledException(message, cause);
    };
  }
}
