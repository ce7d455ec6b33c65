package io.sedonaj.jdbc;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Background;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TimeZone;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryFactory;

class DriverTest {
  private static final String ENDLESS =
      "SELECT count(*) FROM range(100000) a, range(1000000000000) b WHERE (a.value + b.value) % 7 = 9";

  @AutoClose private final Connection connection = DriverManager.getConnection("jdbc:sedonaj:");
  @AutoClose private final Statement statement = connection.createStatement();

  DriverTest() throws SQLException {}

  private static List<Object> column(ResultSet rows, String name) throws SQLException {
    List<Object> values = new ArrayList<>();
    try (rows) {
      while (rows.next()) {
        values.add(rows.getObject(name));
      }
    }
    return values;
  }

  private static String stateOf(Executable work) {
    return assertThrows(SQLException.class, work).getSQLState();
  }

  @Test
  void aNamedContextLastsUntilItsLastConnectionCloses() throws SQLException {
    String url = "jdbc:sedonaj:farms";
    try (Connection second = DriverManager.getConnection(url, "user", "")) {
      try (Connection first = DriverManager.getConnection(url)) {
        first.createStatement().execute("CREATE TABLE t AS SELECT 1 AS n");
      }
      assertEquals(List.of(1L), column(second.createStatement().executeQuery("FROM t"), "n"));
      assertEquals("42000", stateOf(() -> statement.execute("FROM t")));
    }
    try (Connection later = DriverManager.getConnection(url)) {
      assertEquals("42000", stateOf(() -> later.createStatement().execute("FROM t")));
    }
  }

  @Test
  void propertiesAreLimitsAndSettings(@TempDir Path folder) throws SQLException {
    var properties = new Properties();
    properties.putAll(
        Map.of(
            "memoryLimit",
            "64m",
            "allowLocations",
            folder + ", s3://bucket/",
            "datafusion.execution.batch_size",
            77));
    try (Connection limited = DriverManager.getConnection("jdbc:sedonaj:limited", properties);
        Statement own = limited.createStatement()) {
      assertEquals(64 << 20, limited.unwrap(SedonaContext.class).memoryLimit());
      assertEquals(
          List.of("77"), column(own.executeQuery("SHOW datafusion.execution.batch_size"), "value"));
      assertEquals(1, own.executeUpdate("COPY (SELECT 1 AS n) TO '" + folder + "/in.csv'"));
      fails(
          SQLException.class,
          () -> own.execute("COPY (SELECT 1 AS n) TO '" + folder + "-out.csv'"),
          "allowed");

      properties.put("memoryLimit", "32m");
      assertEquals(
          "08001", stateOf(() -> DriverManager.getConnection("jdbc:sedonaj:limited", properties)));
    }
    properties.put("memorylimit", "32m");
    fails(
        SQLException.class,
        () -> DriverManager.getConnection("jdbc:sedonaj:", properties),
        "memorylimit");
    assertEquals(
        "08001", stateOf(() -> DriverManager.getConnection("jdbc:sedonaj:a?allowLocations=b")));
  }

  @Test
  void statementsGiveCountsAndQueriesRows() throws SQLException {
    assertFalse(statement.execute("CREATE TABLE t (n BIGINT, s VARCHAR)"));
    assertEquals(0, statement.getUpdateCount());
    assertEquals(3, statement.executeUpdate("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')"));
    assertEquals(2, statement.executeUpdate("UPDATE t SET s = 'z' WHERE n > 1"));
    assertEquals(1, statement.executeUpdate("DELETE FROM t WHERE n = 2"));

    assertTrue(statement.execute("SELECT s FROM t ORDER BY n"));
    assertEquals(-1, statement.getUpdateCount());
    ResultSet rows = statement.getResultSet();
    assertFalse(statement.getMoreResults());
    assertTrue(rows.isClosed());
    statement.setMaxRows(1);
    assertEquals(List.of("z"), column(statement.executeQuery("FROM t ORDER BY n DESC"), "S"));
    fails(SQLException.class, () -> statement.executeUpdate("SELECT 1"), "executeQuery");
  }

  @Test
  void aWriteIsMadeThoughNoRowIsRead(@TempDir Path folder) throws SQLException, IOException {
    statement.execute("SET datafusion.execution.batch_size = 1");
    String sql = "SELECT RS_Write(RS_Example(), ? || value || '.tif') FROM range(5)";
    try (PreparedStatement write = connection.prepareStatement(sql)) {
      write.setString(1, folder + "/a");
      write.execute();
      write.setString(1, folder + "/b");
      assertEquals(5, write.executeUpdate());
    }
    try (Stream<Path> files = Files.list(folder)) {
      assertEquals(10, files.count());
    }
  }

  @Test
  void aBatchStopsAtItsFirstFailure() throws SQLException {
    statement.execute("CREATE TABLE t (n BIGINT)");
    try (PreparedStatement insert = connection.prepareStatement("INSERT INTO t VALUES (?)")) {
      for (Object value : Arrays.asList(1, null, "three", 4)) {
        insert.setObject(1, value);
        insert.addBatch();
      }
      var failure = fails(BatchUpdateException.class, insert::executeBatch, "entry 3", "three");
      assertArrayEquals(new int[] {1, 1}, failure.getUpdateCounts());
      assertEquals(0, insert.executeBatch().length);
    }
    assertEquals(Arrays.asList(1L, null), column(statement.executeQuery("FROM t ORDER BY n"), "n"));
  }

  @Test
  void valuesGoInAndComeOut() throws SQLException {
    Geometry point = new GeometryFactory().createPoint(new Coordinate(1.5, 2));
    Timestamp noon = Timestamp.valueOf("1500-06-01 12:00:00.25");
    Calendar tokyo = Calendar.getInstance(TimeZone.getTimeZone("Asia/Tokyo"));
    String sql = "SELECT ? AS g, ? AS t, ? AS far, ? AS none, ? AS list, '7?' AS n -- ?";
    try (PreparedStatement select = connection.prepareStatement(sql)) {
      assertEquals(5, select.getParameterMetaData().getParameterCount());
      select.setObject(1, point);
      select.setTimestamp(2, noon);
      select.setTimestamp(3, Timestamp.from(Instant.EPOCH), tokyo);
      select.setArray(5, connection.createArrayOf("BIGINT", new Object[] {3, 4}));
      assertEquals("07001", stateOf(select::executeQuery));
      select.setNull(4, Types.INTEGER);

      ResultSet rows = select.executeQuery();
      assertEquals("24000", stateOf(() -> rows.getString(1)));
      assertTrue(rows.next());
      assertEquals(point, rows.getObject("g"));
      assertEquals("POINT (1.5 2)", rows.getString(1));
      assertEquals(noon, rows.getTimestamp("t"));
      assertEquals(LocalDateTime.of(1970, 1, 1, 9, 0), rows.getObject("far"));
      assertEquals(Instant.EPOCH, rows.getTimestamp("far", tokyo).toInstant());
      assertEquals(0, rows.getInt("none"));
      assertTrue(rows.wasNull());
      assertArrayEquals(new Long[] {3L, 4L}, (Long[]) rows.getArray("list").getArray());
      assertArrayEquals(new int[] {3, 4}, rows.getObject("list", int[].class));
      assertEquals("22018", stateOf(() -> rows.getInt("n")));
      assertEquals("07009", stateOf(() -> rows.getInt(7)));
      assertFalse(rows.next());
    }
  }

  @Test
  void aColumnsClassIsThatOfItsValue() throws SQLException, ClassNotFoundException {
    ResultSet rows =
        statement.executeQuery(
            """
            SELECT true, 1::TINYINT, 1::TINYINT UNSIGNED, 1::INT, 1::INT UNSIGNED, 1::BIGINT UNSIGNED,
              1::REAL, 1.5, 1::DECIMAL(9, 2), 'a', 'a'::BYTEA, current_date, current_time, now(),
              TIMESTAMP '2020-01-01', INTERVAL '1 day', [1], {'a': 1}, ST_Point(0, 0), RS_Example()""");
    rows.next();
    ResultSetMetaData columns = rows.getMetaData();
    for (int place = 1; place <= columns.getColumnCount(); place++) {
      assertInstanceOf(Class.forName(columns.getColumnClassName(place)), rows.getObject(place));
    }
    assertEquals(List.of(9, 2), List.of(columns.getPrecision(9), columns.getScale(9)));
    assertEquals("RASTER", columns.getColumnTypeName(20));
  }

  @Test
  void rowsStreamAndClosingCancelsTheRest() throws SQLException {
    ResultSet rows = statement.executeQuery("SELECT value FROM range(1000000000000)");
    for (int count = 0; count < 20_000; count++) {
      assertTrue(rows.next());
    }
    SedonaContext sedona = connection.unwrap(SedonaContext.class);
    statement.close();
    assertTrue(rows.isClosed());
    assertRecovers(sedona);
    connection.close();
    assertEquals("08003", stateOf(connection::createStatement));
    assertFalse(connection.isValid(0));
  }

  @Test
  void aTimeOutOrACancelEndsOneRun() throws Exception {
    statement.setQueryTimeout(1);
    assertEquals(
        "57014", fails(SQLTimeoutException.class, () -> statement.execute(ENDLESS)).getSQLState());

    statement.setQueryTimeout(0);
    Background<Boolean> run = Background.start(() -> statement.execute(ENDLESS));
    while (!run.task().isDone()) {
      statement.cancel();
      Thread.sleep(10);
    }
    assertEquals("57014", run.failure(SQLException.class).getSQLState());
    assertEquals(List.of(1L), column(statement.executeQuery("SELECT 1 AS n"), "n"));
  }

  @Test
  void failuresHaveStates() throws SQLException {
    assertEquals("42000", stateOf(() -> statement.execute("SELEC 1")));
    connection
        .unwrap(SedonaContext.class)
        .registerLoader(
            "down", (requests, allocator) -> CompletableFuture.failedFuture(new IOException()));
    String load = "SELECT RS_EnsureLoaded(RS_OutDb('a', 'down', 'UInt8', 1, 1))";
    assertEquals("58030", stateOf(() -> statement.execute(load)));
    assertEquals("22000", stateOf(() -> statement.execute("SELECT ST_GeomFromWKB(x'0101')")));
    for (Executable lacking :
        List.<Executable>of(
            () -> connection.setAutoCommit(false),
            connection::setSavepoint,
            () -> connection.prepareCall("f()"),
            statement::getGeneratedKeys,
            () -> statement.executeQuery("SELECT 1").previous())) {
      assertEquals("0A000", fails(SQLFeatureNotSupportedException.class, lacking).getSQLState());
    }
  }

  @Test
  void aBrowserFindsTablesColumnsAndFunctions() throws SQLException {
    statement.execute("CREATE TABLE \"My \"\"farms\" AS SELECT 1 AS a_b, ST_Point(0, 0) AS axb");
    statement.execute("CREATE VIEW scenes AS SELECT RS_Example() AS raster");
    DatabaseMetaData all = connection.getMetaData();

    assertEquals(List.of(connection.getCatalog()), column(all.getCatalogs(), "TABLE_CAT"));
    assertEquals(List.of(connection.getSchema()), column(all.getSchemas(), "TABLE_SCHEM"));
    assertEquals(
        List.of("My \"farms", "scenes"),
        column(all.getTables(null, null, "%", null), "TABLE_NAME"));
    assertEquals(
        List.of("scenes"),
        column(all.getTables(null, "public", null, new String[] {"VIEW"}), "TABLE_NAME"));
    assertEquals(
        List.of("BIGINT", "JTS_GEOMETRY", "RASTER"),
        column(all.getColumns(null, null, "%", "%"), "TYPE_NAME"));
    assertEquals(List.of("a_b"), column(all.getColumns(null, null, "M%", "a\\_b"), "COLUMN_NAME"));
    assertEquals(
        List.of("rs_slope"), column(all.getFunctions(null, null, "RS_Slope"), "FUNCTION_NAME"));
    assertEquals(List.of(), column(all.getPrimaryKeys(null, null, "scenes"), "COLUMN_NAME"));
    assertTrue(column(all.getTypeInfo(), "TYPE_NAME").contains("RASTER"));
    assertFalse(all.supportsTransactions());
  }
}
