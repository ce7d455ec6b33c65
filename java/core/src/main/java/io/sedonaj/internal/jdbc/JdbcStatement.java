package io.sedonaj.internal.jdbc;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import io.sedonaj.internal.bridge.Frame;
import io.sedonaj.internal.bridge.Watch;
import io.sedonaj.internal.values.Parameters;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A statement. One thread uses it; any may cancel or close it. */
class JdbcStatement extends Facade<Statement> {
  /** SQL with the values of its parameters. */
  record Command(String sql, List<?> values) {}

  final List<Command> batch = new ArrayList<>();
  volatile @Nullable JdbcResults results;

  private final JdbcConnection connection;
  private volatile Watch watch = new Watch(null);
  private volatile boolean closed;
  private long updateCount = -1;
  private long maxRows;
  private int timeoutSeconds;
  private int fetchSize;
  private boolean closesOnCompletion;

  JdbcStatement(Class<? extends Statement> type, JdbcConnection connection) {
    super(type);
    this.connection = connection;
  }

  @Override
  void checkOpen() throws SQLException {
    connection.checkOpen();
    if (closed) {
      throw Failures.misuse("the statement is closed");
    }
  }

  static void checkNoKeys(int keys) throws SQLException {
    if (keys != Statement.NO_GENERATED_KEYS) {
      throw Failures.unsupported("generated keys");
    }
  }

  /** Drops the last outcome, and starts the time-out. */
  private void begin() {
    getMoreResults();
    Duration own = Duration.ofSeconds(timeoutSeconds);
    watch = new Watch(own.isZero() ? connection.database.timeout() : own);
    if (closed) {
      watch.cancel();
    }
  }

  private Frame plan(Command command) {
    return connection
        .database
        .session()
        .sql(command.sql, Parameters.numbered(command.values), watch);
  }

  private Stream<Row> rows(Frame frame) {
    return frame.execute(Frame.Mode.ROWS, watch, connection.database.listener()).rows();
  }

  private List<Row> allRows(Frame frame) {
    try (Stream<Row> rows = rows(frame)) {
      return rows.toList();
    }
  }

  private long count(Frame frame) {
    if (!frame.isOutcome() && !frame.writes()) {
      throw new InvalidQueryException("this is a query; run it with executeQuery", null);
    }
    List<Row> rows = allRows(frame);
    if (!frame.isOutcome()) {
      return rows.size();
    }
    return rows.isEmpty() || rows.get(0).size() == 0 ? 0 : rows.get(0).getLong(0);
  }

  /** Returns whether it gave rows. */
  final boolean run(Command command) {
    begin();
    Frame frame = plan(command);
    if (frame.isOutcome()) {
      updateCount = count(frame);
      return false;
    }
    // A write is made whether its row is read or not.
    Stream<Row> rows = frame.writes() ? allRows(frame).stream() : rows(frame);
    rows = maxRows > 0 ? rows.limit(maxRows) : rows;
    results = new JdbcResults(JdbcColumns.of(frame.fields()), rows, this);
    return true;
  }

  final ResultSet query(Command command) throws SQLException {
    run(command);
    ResultSet rows = getResultSet();
    if (rows == null) {
      throw new SQLException("the statement was run, but gives no rows", "02000");
    }
    return rows;
  }

  final long update(Command command) {
    begin();
    updateCount = count(plan(command));
    return updateCount;
  }

  static int narrow(long count) {
    return (int) Math.min(count, Integer.MAX_VALUE);
  }

  public boolean execute(String sql) {
    return run(new Command(sql, List.of()));
  }

  public boolean execute(String sql, int keys) throws SQLException {
    checkNoKeys(keys);
    return execute(sql);
  }

  public ResultSet executeQuery(String sql) throws SQLException {
    return query(new Command(sql, List.of()));
  }

  public long executeLargeUpdate(String sql) {
    return update(new Command(sql, List.of()));
  }

  public int executeUpdate(String sql) {
    return narrow(executeLargeUpdate(sql));
  }

  public int executeUpdate(String sql, int keys) throws SQLException {
    checkNoKeys(keys);
    return executeUpdate(sql);
  }

  public void addBatch(String sql) {
    batch.add(new Command(sql, List.of()));
  }

  public void clearBatch() {
    batch.clear();
  }

  /** Stops at the first failure. The time-out is for the whole batch. */
  public long[] executeLargeBatch() throws SQLException {
    begin();
    long[] counts = new long[batch.size()];
    int done = 0;
    try {
      for (; done < counts.length; done++) {
        counts[done] = count(plan(batch.get(done)));
      }
      return counts;
    } catch (RuntimeException e) {
      SQLException cause = Failures.of(e);
      String message = "entry " + (done + 1) + " of the batch failed: " + cause.getMessage();
      throw new BatchUpdateException(
          message, cause.getSQLState(), 0, Arrays.copyOf(counts, done), cause);
    } finally {
      batch.clear();
    }
  }

  public int[] executeBatch() throws SQLException {
    return Arrays.stream(executeLargeBatch()).mapToInt(JdbcStatement::narrow).toArray();
  }

  public @Nullable ResultSet getResultSet() {
    JdbcResults current = results;
    return current == null ? null : current.face();
  }

  public long getLargeUpdateCount() {
    return updateCount;
  }

  public int getUpdateCount() {
    return narrow(updateCount);
  }

  public boolean getMoreResults() {
    JdbcResults last = results;
    results = null;
    updateCount = -1;
    if (last != null) {
      last.release();
    }
    return false;
  }

  public boolean getMoreResults(int current) {
    return getMoreResults();
  }

  public void cancel() {
    watch.cancel();
  }

  public void close() {
    closed = true;
    cancel();
    getMoreResults();
    connection.statements.remove(this);
  }

  void onResultsClosed() {
    if (closesOnCompletion) {
      close();
    }
  }

  public boolean isClosed() {
    return closed || connection.isClosed();
  }

  public void closeOnCompletion() {
    closesOnCompletion = true;
  }

  public boolean isCloseOnCompletion() {
    return closesOnCompletion;
  }

  public Connection getConnection() {
    return connection.face();
  }

  private static void checkNotNegative(long number) throws SQLException {
    if (number < 0) {
      throw Failures.misuse("the number must not be negative, but is " + number);
    }
  }

  public int getQueryTimeout() {
    return timeoutSeconds;
  }

  public void setQueryTimeout(int seconds) throws SQLException {
    checkNotNegative(seconds);
    timeoutSeconds = seconds;
  }

  public long getLargeMaxRows() {
    return maxRows;
  }

  public void setLargeMaxRows(long rows) throws SQLException {
    checkNotNegative(rows);
    maxRows = rows;
  }

  public int getMaxRows() {
    return narrow(maxRows);
  }

  public void setMaxRows(int rows) throws SQLException {
    setLargeMaxRows(rows);
  }

  public int getFetchSize() {
    return fetchSize;
  }

  /** A hint: rows always stream, in the engine's batches. */
  public void setFetchSize(int rows) throws SQLException {
    checkNotNegative(rows);
    fetchSize = rows;
  }

  public int getFetchDirection() {
    return ResultSet.FETCH_FORWARD;
  }

  public void setFetchDirection(int hint) {}

  public boolean isPoolable() {
    return false;
  }

  public void setPoolable(boolean hint) {}

  public int getMaxFieldSize() {
    return 0;
  }

  public void setEscapeProcessing(boolean on) throws SQLException {
    if (on) {
      throw Failures.unsupported("escapes in braces");
    }
  }

  public int getResultSetType() {
    return ResultSet.TYPE_FORWARD_ONLY;
  }

  public int getResultSetConcurrency() {
    return ResultSet.CONCUR_READ_ONLY;
  }

  public int getResultSetHoldability() {
    return connection.getHoldability();
  }

  public @Nullable SQLWarning getWarnings() {
    return null;
  }

  public void clearWarnings() {}
}
