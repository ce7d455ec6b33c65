package io.sedonaj.jdbc;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.zaxxer.hikari.HikariDataSource;
import io.sedonaj.SedonaContext;
import java.util.List;
import java.util.stream.IntStream;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.mapper.reflect.ConstructorMapper;
import org.jooq.DSLContext;
import org.jooq.SQLDialect;
import org.jooq.impl.DSL;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.BadSqlGrammarException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;

/** The driver under the libraries that services use, all on one pool. */
class LibrariesTest {
  private static final String DEM = System.getProperty("sedonaj.root") + "/examples/dem.tif";
  // From gdalinfo -stats.
  private static final double MEAN = 720.358;

  @AutoClose private final HikariDataSource pool = new HikariDataSource();

  public record Farm(String farmName, Double hectares) {}

  @BeforeEach
  void fill() {
    pool.setJdbcUrl("jdbc:sedonaj:libraries");
    pool.setMaximumPoolSize(3);
    pool.addDataSourceProperty("memoryLimit", "256m");
    var template = new JdbcTemplate(pool);
    template.execute("CREATE OR REPLACE TABLE farms (farm_name VARCHAR, hectares DOUBLE)");
    template.batchUpdate(
        "INSERT INTO farms VALUES (?, ?)",
        List.of(new Object[] {"Ash", 2.5}, new Object[] {"Elm", 40}, new Object[] {"Oak", null}));
  }

  @Test
  void aPoolServesManyThreads() {
    JdbcClient client = JdbcClient.create(pool);
    String sql = "SELECT count(*) + ? FROM farms";
    assertEquals(
        IntStream.range(3, 203).boxed().toList(),
        IntStream.range(0, 200)
            .parallel()
            .mapToObj(n -> client.sql(sql).param(n).query(Integer.class).single())
            .toList());
  }

  @Test
  void spring() {
    JdbcClient client = JdbcClient.create(pool);
    assertEquals(
        List.of(new Farm("Ash", 2.5), new Farm("Oak", null)),
        client
            .sql("SELECT * FROM farms WHERE farm_name IN (:names) ORDER BY 1")
            .param("names", List.of("Oak", "Ash"))
            .query(Farm.class)
            .list());
    assertEquals(2, client.sql("DELETE FROM farms WHERE hectares > ?").param(1).update());
    assertThrows(BadSqlGrammarException.class, () -> client.sql("FROM barns").query().listOfRows());
  }

  @Test
  void springOnAContextsOwnDataSource() {
    try (SedonaContext sedona = SedonaContext.create()) {
      sedona.registerTable("own", Farm.class, List.of(new Farm("Yew", 1.0)));
      JdbcClient client = JdbcClient.create(sedona.dataSource());
      assertEquals(new Farm("Yew", 1.0), client.sql("FROM own").query(Farm.class).single());
      assertEquals(1, sedona.sql("FROM own").count());
    }
  }

  @Test
  void jdbi() {
    try (Handle handle = Jdbi.create(pool).open()) {
      int[] counts =
          handle
              .prepareBatch("INSERT INTO farms VALUES (:farmName, :hectares)")
              .bindMethods(new Farm("Yew", 7.0))
              .add()
              .execute();
      assertArrayEquals(new int[] {1}, counts);
      assertEquals(
          List.of(new Farm("Yew", 7.0), new Farm("Elm", 40.0)),
          handle
              .createQuery("SELECT * FROM farms WHERE hectares > :least ORDER BY hectares")
              .bind("least", 5)
              .map(ConstructorMapper.of(Farm.class))
              .list());
      String sql = "SELECT RS_SummaryStats(RS_FromPath(?), 'mean')";
      assertEquals(MEAN, handle.select(sql, DEM).mapTo(double.class).one(), 1e-3);
    }
  }

  @Test
  void jooq() {
    DSLContext sql = DSL.using(pool, SQLDialect.DEFAULT);
    var name = DSL.field(DSL.name("farm_name"), String.class);
    var hectares = DSL.field(DSL.name("hectares"), Double.class);
    var farms = DSL.table(DSL.name("farms"));
    assertEquals(1, sql.insertInto(farms, name, hectares).values("Yew", 7.0).execute());
    assertEquals(
        List.of(new Farm("Elm", 40.0), new Farm("Yew", 7.0)),
        sql.select(name, hectares)
            .from(farms)
            .where(hectares.gt(5.0))
            .orderBy(name)
            .fetchInto(Farm.class));

    var row =
        sql.fetchSingle("SELECT RS_SummaryStats(RS_FromPath(?), 'mean'), ST_Point(1, 2)", DEM);
    assertEquals(MEAN, row.get(0, double.class), 1e-3);
    assertEquals("POINT (1 2)", row.get(1).toString());
    assertEquals(2, sql.meta().getTables("farms").get(0).fields().length);
  }
}
