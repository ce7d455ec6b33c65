package io.sedonaj.internal.jdbc;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.MemoryLimitException;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.StorageException;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLSyntaxErrorException;
import java.sql.SQLTimeoutException;
import java.util.concurrent.TimeoutException;

/** Exceptions with SQL states: the standard's, and PostgreSQL's where it has none. */
final class Failures {
  private Failures() {}

  static SQLException of(RuntimeException e) {
    String message = e.getMessage();
    if (e instanceof InvalidQueryException) {
      return new SQLSyntaxErrorException(message, "42000", e);
    } else if (e instanceof InvalidDataException) {
      return new SQLDataException(message, "22000", e);
    } else if (e instanceof ClassCastException || e instanceof IllegalArgumentException) {
      return new SQLDataException(message, "22018", e);
    } else if (e instanceof StorageException) {
      return new SQLException(message, "58030", e);
    } else if (e instanceof MemoryLimitException) {
      return new SQLException(message, "53200", e);
    } else if (e instanceof QueryCancelledException) {
      return e.getCause() instanceof TimeoutException
          ? new SQLTimeoutException(message, "57014", e)
          : new SQLException(message, "57014", e);
    }
    return new SQLException(message, "XX000", e);
  }

  static SQLException unsupported(String what) {
    return new SQLFeatureNotSupportedException("sedonaj does not support " + what, "0A000");
  }

  /** For a call that is wrong whatever the SQL and the data. */
  static SQLException misuse(String message) {
    return new SQLException(message, "55000");
  }

  static SQLException noSuchPlace(String message) {
    return new SQLException(message, "07009");
  }

  static SQLException cannotConnect(String message) {
    return new SQLNonTransientConnectionException(message, "08001");
  }

  static SQLException closed() {
    return new SQLNonTransientConnectionException("the connection is closed", "08003");
  }
}
