package io.sedonaj;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.PatternLoader;
import java.util.stream.IntStream;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What is counted under a limit of 8 MiB. */
class MemoryLimitTest {
  private static final long LIMIT = 8 << 20;
  private static final String NUMBERS = "SELECT value FROM range(100000)";
  private static final long NUMBERS_BYTES = 800_000;

  /** The square from (0, 0) to (8, -8), in 64 KB. */
  private static final String SQUARE =
      "ST_GeomFromText('POLYGON ((' || string_agg(value / 500.0 || ' 0', ', ' ORDER BY value)"
          + " || ', 8 -8, 0 -8, 0 0))') AS zone FROM generate_series(0, 4000)";

  @AutoClose private final SedonaContext sedona = serial().memoryLimit(LIMIT).build();

  private void assertHoldsNumbers(int copies) {
    long reserved = sedona.memory().reserved();
    assertEquals(copies, (double) reserved / NUMBERS_BYTES, 0.2, reserved + " bytes");
  }

  @Test
  void aTableIsCountedUntilItIsDropped() {
    sedona.sql("CREATE TABLE t AS " + NUMBERS);
    assertHoldsNumbers(1);
    sedona.sql("INSERT INTO t " + NUMBERS);
    assertHoldsNumbers(2);
    sedona.sql("UPDATE t SET value = value + 1");
    assertHoldsNumbers(2);
    sedona.sql("CREATE TABLE same AS SELECT * FROM t");
    assertHoldsNumbers(2);
    sedona.sql("DROP TABLE same");
    sedona.sql("DELETE FROM t WHERE value % 2 = 0");
    assertHoldsNumbers(1);
    sedona.sql("DROP TABLE t");
    assertRecovers(sedona);
  }

  @Test
  void aTableFromJavaIsCounted() {
    try (var other = SedonaContext.create();
        var allocator = new RootAllocator()) {
      sedona.registerTable("t", other.sql(NUMBERS).toArrow(allocator));
      assertHoldsNumbers(1);
      DataFrame many = other.sql("SELECT value FROM range(100000000)");
      fails(
          MemoryLimitException.class,
          () -> sedona.registerTable("t", many.toArrow(allocator)),
          "rows of a table");
      assertEquals(100_000, sedona.sql("SELECT * FROM t").count());
    }
  }

  @Test
  void anEndlessTableFailsAtTheLimit() {
    fails(
        MemoryLimitException.class,
        () -> sedona.sql("CREATE TABLE t AS SELECT value FROM range(1000000000000)"),
        "table");
    assertTrue(sedona.memory().peak() <= LIMIT);
    assertRecovers(sedona);
  }

  @Test
  void rowsThatShareAZoneFit() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.sql("CREATE TABLE zones AS SELECT " + SQUARE);
    double sum =
        IntStream.rangeClosed(1, 300).mapToDouble(id -> PatternLoader.sum(id, 0, 0, 8, 8)).sum();
    for (String each :
        new String[] {
          "RS_ZonalStats(r, zone, 'sum')",
          "RS_CoverageStats(r, ST_SetSRID(zone, 0))['sum']",
          "RS_SummaryStats(RS_Clip(r, 1, zone), 'sum')"
        }) {
      String sql = "SELECT sum(%s) FROM zones, %s".formatted(each, rasters(300, 16));
      assertEquals(sum, row(sedona, sql).getDouble(0), 1e-6, each);
    }
    assertTrue(sedona.memory().peak() <= LIMIT, sedona.memory()::toString);
  }

  @Test
  void anAggregateCountsTheGeometriesThatItHolds() {
    sedona.sql("CREATE TABLE zones AS SELECT " + SQUARE);
    String sql =
        """
        SELECT RS_Rasterize_Aggr(ST_GeomFromText(replace(ST_AsText(zone), '8 -8', '8 -' || value)), 1, RS_Example())
        FROM zones, range(1000)""";
    sedona.sql("SET datafusion.execution.batch_size = 16");
    fails(MemoryLimitException.class, sedona.sql(sql)::collect, "AggregateStream");
  }
}
