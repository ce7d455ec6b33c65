package io.sedonaj.internal.jdbc;

import java.sql.Array;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.sql.Types;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A connection. Every statement takes effect as it runs. */
final class JdbcConnection extends Facade<Connection> {
  final Database database;
  final String url;
  final Set<JdbcStatement> statements = ConcurrentHashMap.newKeySet();

  private final Runnable onClose;
  private final AtomicBoolean closed = new AtomicBoolean();
  private final Properties clientInfo = new Properties();
  private volatile boolean readOnly;

  JdbcConnection(Database database, String url, Runnable onClose) {
    super(Connection.class);
    this.database = database;
    this.url = url;
    this.onClose = onClose;
  }

  @Override
  void checkOpen() throws SQLException {
    if (isClosed()) {
      throw Failures.closed();
    }
  }

  @Override
  List<?> wrapped() {
    return List.of(face(), database.context());
  }

  public void close() {
    if (!closed.getAndSet(true)) {
      statements.forEach(JdbcStatement::close);
      onClose.run();
    }
  }

  public void abort(Executor executor) {
    close();
  }

  public boolean isClosed() {
    return closed.get() || database.session().isClosed();
  }

  public boolean isValid(int seconds) {
    return !isClosed();
  }

  private <S extends JdbcStatement> S adopt(S statement) {
    statements.add(statement);
    return statement;
  }

  private static void checkCursor(int type, int concurrency) throws SQLException {
    if (type != ResultSet.TYPE_FORWARD_ONLY || concurrency != ResultSet.CONCUR_READ_ONLY) {
      throw Failures.unsupported("results that scroll or can be updated");
    }
  }

  public Statement createStatement() {
    return adopt(new JdbcStatement(Statement.class, this)).face();
  }

  public Statement createStatement(int type, int concurrency) throws SQLException {
    checkCursor(type, concurrency);
    return createStatement();
  }

  public Statement createStatement(int type, int concurrency, int holding) throws SQLException {
    return createStatement(type, concurrency);
  }

  public PreparedStatement prepareStatement(String sql) {
    return (PreparedStatement) adopt(new JdbcPrepared(this, sql)).face();
  }

  public PreparedStatement prepareStatement(String sql, int keys) throws SQLException {
    JdbcStatement.checkNoKeys(keys);
    return prepareStatement(sql);
  }

  public PreparedStatement prepareStatement(String sql, int type, int concurrency)
      throws SQLException {
    checkCursor(type, concurrency);
    return prepareStatement(sql);
  }

  public PreparedStatement prepareStatement(String sql, int type, int concurrency, int holding)
      throws SQLException {
    return prepareStatement(sql, type, concurrency);
  }

  public String nativeSQL(String sql) {
    return sql;
  }

  public DatabaseMetaData getMetaData() {
    return new JdbcMetaData(this).face();
  }

  public Array createArrayOf(String typeName, Object[] items) {
    return new JdbcArray(new JdbcType(Types.OTHER, typeName, Object.class), Arrays.asList(items))
        .face();
  }

  public boolean getAutoCommit() {
    return true;
  }

  public void setAutoCommit(boolean on) throws SQLException {
    if (!on) {
      throw Failures.unsupported("transactions");
    }
  }

  public int getTransactionIsolation() {
    return Connection.TRANSACTION_NONE;
  }

  public void setTransactionIsolation(int level) throws SQLException {
    setAutoCommit(level == Connection.TRANSACTION_NONE);
  }

  public boolean isReadOnly() {
    return readOnly;
  }

  /** A hint, as JDBC has it. */
  public void setReadOnly(boolean on) {
    readOnly = on;
  }

  public int getHoldability() {
    return ResultSet.HOLD_CURSORS_OVER_COMMIT;
  }

  public String getCatalog() {
    return setting("datafusion.catalog.default_catalog");
  }

  public String getSchema() {
    return setting("datafusion.catalog.default_schema");
  }

  private String setting(String name) {
    String sql = "SELECT value FROM information_schema.df_settings WHERE name = ?";
    return Objects.requireNonNull(database.context().sql(sql, name).value(String.class));
  }

  public void setCatalog(@Nullable String name) throws SQLException {
    checkUnchanged(name, getCatalog());
  }

  public void setSchema(@Nullable String name) throws SQLException {
    checkUnchanged(name, getSchema());
  }

  private static void checkUnchanged(@Nullable String name, String current) throws SQLException {
    if (name != null && !name.equals(current)) {
      throw Failures.unsupported("a catalog or schema for one connection; name it in the SQL");
    }
  }

  public @Nullable SQLWarning getWarnings() {
    return null;
  }

  public void clearWarnings() {}

  public Map<String, Class<?>> getTypeMap() {
    return Map.of();
  }

  public Properties getClientInfo() {
    return (Properties) clientInfo.clone();
  }

  public @Nullable String getClientInfo(String name) {
    return clientInfo.getProperty(name);
  }

  public void setClientInfo(String name, @Nullable String value) {
    clientInfo.compute(name, (key, old) -> value);
  }

  public void setClientInfo(Properties properties) {
    clientInfo.clear();
    clientInfo.putAll(properties);
  }
}
