package io.sedonaj.internal.jdbc;

import io.sedonaj.Row;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Date;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLDataException;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.Calendar;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows that are computed as they are read, forwards and once. */
final class JdbcResults extends Facade<ResultSet> {
  /** With the primitive ones, the types that have a getter. */
  private static final Set<Class<?>> GOT =
      Set.of(
          Object.class,
          String.class,
          BigDecimal.class,
          byte[].class,
          Date.class,
          Time.class,
          Timestamp.class,
          Array.class,
          Reader.class,
          InputStream.class);

  private final JdbcColumns columns;
  private final Stream<Row> stream;
  private final Iterator<Row> rows;
  private final @Nullable JdbcStatement statement;
  private final boolean isEmpty;
  private volatile boolean closed;
  private @Nullable Row row;
  private long number;
  private boolean wasNull;

  /** Waits for the first row, so that a query that fails at once does so in its execute. */
  JdbcResults(JdbcColumns columns, Stream<Row> stream, @Nullable JdbcStatement statement) {
    super(ResultSet.class);
    this.columns = columns;
    this.stream = stream;
    this.rows = stream.iterator();
    this.statement = statement;
    this.isEmpty = !rows.hasNext();
  }

  @Override
  void checkOpen() throws SQLException {
    if (statement != null) {
      statement.checkOpen();
    }
    if (closed) {
      throw Failures.misuse("the result set is closed");
    }
  }

  /** All the getters of values: by place or name, and perhaps with a class or a calendar. */
  @Override
  @Nullable Object otherwise(Method method, @Nullable Object[] arguments) throws Throwable {
    Class<?> type = method.getReturnType();
    boolean gets = method.getName().startsWith("get") && arguments.length > 0;
    if (!gets || !(type.isPrimitive() || GOT.contains(type))) {
      return super.otherwise(method, arguments);
    }
    Object extra = arguments[arguments.length - 1];
    return get(
        arguments[0] instanceof Integer place ? place : findColumn(String.valueOf(arguments[0])),
        extra instanceof Class<?> wanted ? wanted : type,
        extra instanceof Calendar calendar ? calendar : null);
  }

  private @Nullable Object get(int place, Class<?> type, @Nullable Calendar calendar)
      throws SQLException, IOException {
    JdbcColumns.Column column = columns.at(place);
    if (row == null) {
      throw new SQLException("the result set is not on a row; call next() first", "24000");
    }
    Object value = row.get(place - 1);
    wasNull = value == null;
    if (value == null) {
      return type.isPrimitive() ? JdbcValues.as(type, false, null) : null;
    }
    if (type == Array.class && value instanceof List<?> items) {
      return new JdbcArray(column.type().item(), items).face();
    }
    try {
      return JdbcValues.as(type, value, calendar);
    } catch (ClassCastException e) {
      throw new SQLDataException("column '" + column.name() + "': " + e.getMessage(), "22018", e);
    }
  }

  public boolean next() {
    row = null;
    if (rows.hasNext()) {
      row = rows.next();
      number++;
    }
    return row != null;
  }

  public boolean wasNull() {
    return wasNull;
  }

  public int findColumn(String name) throws SQLException {
    return columns.placeOf(name);
  }

  public ResultSetMetaData getMetaData() {
    return columns.face();
  }

  void release() {
    closed = true;
    stream.close();
  }

  public void close() {
    if (!closed) {
      release();
      if (statement != null) {
        statement.onResultsClosed();
      }
    }
  }

  public boolean isClosed() {
    return closed || (statement != null && statement.isClosed());
  }

  public @Nullable Statement getStatement() {
    return statement == null ? null : statement.face();
  }

  public int getRow() {
    return row == null ? 0 : JdbcStatement.narrow(number);
  }

  public boolean isBeforeFirst() {
    return !isEmpty && number == 0;
  }

  public boolean isFirst() {
    return getRow() == 1;
  }

  public boolean isLast() {
    return row != null && !rows.hasNext();
  }

  public boolean isAfterLast() {
    return row == null && number > 0;
  }

  public int getType() {
    return ResultSet.TYPE_FORWARD_ONLY;
  }

  public int getConcurrency() {
    return ResultSet.CONCUR_READ_ONLY;
  }

  public int getHoldability() {
    return ResultSet.HOLD_CURSORS_OVER_COMMIT;
  }

  public int getFetchDirection() {
    return ResultSet.FETCH_FORWARD;
  }

  public void setFetchDirection(int hint) {}

  public int getFetchSize() {
    return statement == null ? 0 : statement.getFetchSize();
  }

  public void setFetchSize(int hint) {}

  public @Nullable SQLWarning getWarnings() {
    return null;
  }

  public void clearWarnings() {}
}
