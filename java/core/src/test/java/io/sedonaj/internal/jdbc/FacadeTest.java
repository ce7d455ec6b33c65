package io.sedonaj.internal.jdbc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ParameterMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** No compiler ties a facade to its interface, so this does. */
class FacadeTest {
  private static final Map<Class<?>, Class<?>> INTERFACES =
      Map.of(
          JdbcArray.class, java.sql.Array.class,
          JdbcColumns.class, ResultSetMetaData.class,
          JdbcConnection.class, Connection.class,
          JdbcDataSource.class, DataSource.class,
          JdbcMetaData.class, DatabaseMetaData.class,
          JdbcParameters.class, ParameterMetaData.class,
          JdbcPrepared.class, PreparedStatement.class,
          JdbcResults.class, ResultSet.class,
          JdbcStatement.class, Statement.class);

  @Test
  void everyPublicMethodIsOneOfTheInterface() throws NoSuchMethodException {
    for (var pair : INTERFACES.entrySet()) {
      for (Method own : pair.getKey().getDeclaredMethods()) {
        if (Modifier.isPublic(own.getModifiers())) {
          Method declared = pair.getValue().getMethod(own.getName(), own.getParameterTypes());
          assertEquals(declared.getReturnType(), own.getReturnType(), own.toString());
        }
      }
    }
  }

  @Test
  void everyFactAnswersAMethod() {
    List<String> unknown = new ArrayList<>(JdbcFacts.TRUE);
    unknown.addAll(JdbcFacts.VALUES.keySet());
    unknown.addAll(JdbcFacts.EMPTY.keySet());
    Stream.of(DatabaseMetaData.class.getMethods()).map(Method::getName).forEach(unknown::remove);
    assertEquals(List.of(), unknown);
  }
}
