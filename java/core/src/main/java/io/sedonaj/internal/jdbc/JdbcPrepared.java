package io.sedonaj.internal.jdbc;

import java.lang.reflect.Method;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A prepared statement. The context keeps its plan, so this holds only the text and values. */
final class JdbcPrepared extends JdbcStatement {
  private static final Set<String> SETTERS =
      Set.of(
          ("setBoolean setByte setShort setInt setLong setFloat setDouble setBigDecimal setString"
                  + " setNString setBytes setDate setTime setTimestamp setArray setURL setObject")
              .split(" "));

  private final String sql;
  private final Map<Integer, @Nullable Object> values = new HashMap<>();

  JdbcPrepared(JdbcConnection connection, String sql) {
    super(PreparedStatement.class, connection);
    this.sql = sql;
  }

  /** A value's own class gives its SQL type, so the type that a setter may name is not needed. */
  @Override
  @Nullable Object otherwise(Method method, @Nullable Object[] arguments) throws Throwable {
    boolean isNull = method.getName().equals("setNull");
    if (!(isNull || SETTERS.contains(method.getName()))
        || !(arguments[0] instanceof Integer place)) {
      return super.otherwise(method, arguments);
    }
    if (place < 1) {
      throw Failures.noSuchPlace("parameters count from 1, so there is no " + place);
    }
    Calendar calendar = arguments.length > 2 && arguments[2] instanceof Calendar c ? c : null;
    values.put(place, isNull ? null : JdbcValues.given(arguments[1], calendar));
    return null;
  }

  private Command command() throws SQLException {
    List<@Nullable Object> ordered = new ArrayList<>();
    for (int place = 1; place <= values.size(); place++) {
      if (!values.containsKey(place)) {
        throw new SQLException("parameter " + place + " has no value", "07001");
      }
      ordered.add(values.get(place));
    }
    return new Command(sql, ordered);
  }

  public void clearParameters() {
    values.clear();
  }

  public boolean execute() throws SQLException {
    return run(command());
  }

  public ResultSet executeQuery() throws SQLException {
    return query(command());
  }

  public long executeLargeUpdate() throws SQLException {
    return update(command());
  }

  public int executeUpdate() throws SQLException {
    return narrow(executeLargeUpdate());
  }

  public void addBatch() throws SQLException {
    batch.add(command());
  }

  /** Null before a run, since the columns' types follow from the values. */
  public @Nullable ResultSetMetaData getMetaData() {
    JdbcResults current = results;
    return current == null ? null : current.getMetaData();
  }

  public ParameterMetaData getParameterMetaData() {
    return new JdbcParameters(sql).face();
  }
}
