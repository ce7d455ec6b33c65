package io.sedonaj.internal.jdbc;

import java.io.PrintWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Connections to a context that somebody else closes. There is no login, and nothing to log. */
final class JdbcDataSource extends Facade<DataSource> {
  private final Database database;
  private volatile int loginTimeout;
  private volatile @Nullable PrintWriter logWriter;

  JdbcDataSource(Database database) {
    super(DataSource.class);
    this.database = database;
  }

  @Override
  List<?> wrapped() {
    return List.of(face(), database.context());
  }

  public Connection getConnection() throws SQLException {
    var connection = new JdbcConnection(database, Databases.PREFIX, () -> {});
    connection.checkOpen();
    return connection.face();
  }

  public Connection getConnection(String user, String password) throws SQLException {
    return getConnection();
  }

  public int getLoginTimeout() {
    return loginTimeout;
  }

  public void setLoginTimeout(int seconds) {
    loginTimeout = seconds;
  }

  public @Nullable PrintWriter getLogWriter() {
    return logWriter;
  }

  public void setLogWriter(@Nullable PrintWriter writer) {
    logWriter = writer;
  }
}
