package io.sedonaj;

import static io.sedonaj.SqlType.BIGINT;
import static io.sedonaj.SqlType.BINARY;
import static io.sedonaj.SqlType.BOOLEAN;
import static io.sedonaj.SqlType.DOUBLE;
import static io.sedonaj.SqlType.GEOMETRY;
import static io.sedonaj.SqlType.RASTER;
import static io.sedonaj.SqlType.VARCHAR;
import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.sedonaj.testing.Background;
import io.sedonaj.testing.PatternLoader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.apache.arrow.vector.BigIntVector;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class JavaFunctionTest {
  private final SedonaContext sedona = serial().build();

  @AfterEach
  void nothingIsLeft() {
    try (sedona) {
      assertRecovers(sedona);
    }
  }

  private List<@Nullable Object> column(String sql) {
    return sedona.sql(sql).collect().stream().<@Nullable Object>map(row -> row.get(0)).toList();
  }

  @Test
  void aRowFunctionSkipsNullsAndMayGiveOne() {
    sedona.registerFunction(
        SqlFunction.of("Half", BIGINT, BIGINT),
        row -> row.getLong(0) % 2 == 0 ? row.getLong(0) / 2 : null);
    assertEquals(
        Arrays.asList(2L, null, null),
        column("SELECT half(n) FROM (VALUES (4), (5), (NULL)) t(n)"));
  }

  @Test
  void everyTypeCrossesBothWays() {
    for (SqlType type : List.of(BOOLEAN, BIGINT, DOUBLE, VARCHAR, BINARY, GEOMETRY)) {
      sedona.registerFunction(SqlFunction.of("same_" + type, type, type), row -> row.get(0));
    }
    Row row =
        row(
            sedona,
            """
            SELECT same_boolean(true), same_bigint(1::smallint), same_double(2), same_varchar('é'),
              encode(same_binary(X'00ff'), 'hex'), ST_SRID(same_geometry(ST_Point(1, 2, 3857)))""");
    assertEquals(List.of(true, 1L, 2.0, "é", "00ff"), row.values().subList(0, 5));
    assertEquals(3857, row.getInt(5));
  }

  @Test
  void itWorksAnywhereInAQuery() {
    sedona.registerFunction(SqlFunction.of("twice", BIGINT, BIGINT), row -> 2 * row.getLong(0));
    sedona.registerFunction(SqlFunction.of("six", BIGINT), row -> 6);
    assertEquals(
        List.of(4L + 12, 8L),
        column(
            """
            SELECT sum(twice(twice(value))) AS s FROM generate_series(1, 9)
            WHERE twice(value) <= six() GROUP BY twice(value) % 4 ORDER BY twice(s) DESC"""));
  }

  @Test
  void aBatchFunctionGetsLoadedRastersWithinTheBudget() {
    List<Integer> batches = new CopyOnWriteArrayList<>();
    sedona.sql("SET sedona.raster.max_batch_bytes = 600");
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.registerFunction(
        SqlFunction.of("corner", BIGINT, RASTER).withPixels(),
        (arguments, result) -> {
          batches.add(arguments.getRowCount());
          List<byte[]> pixels = ArrowTest.pixelsOf(arguments.getVector(0));
          for (int row = 0; row < pixels.size(); row++) {
            ((BigIntVector) result).setSafe(row, pixels.get(row)[0]);
          }
        });
    assertEquals(List.of(1L, 2L, 3L, 4L, 5L), column("SELECT corner(r) FROM " + rasters(5, 16)));
    assertEquals(List.of(2, 2, 1), batches);
  }

  @Test
  void withoutPixelsNothingIsLoaded() {
    sedona.registerFunction(
        SqlFunction.of("loaded", BOOLEAN, RASTER), row -> row.getRaster(0).band(1).isLoaded());
    assertFalse(row(sedona, "SELECT loaded(r) FROM " + rasters(1, 16)).getBoolean(0));
  }

  @Test
  void itMayReturnARaster() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.registerFunction(
        SqlFunction.of("scaled", RASTER, RASTER, DOUBLE).withPixels(),
        row -> {
          Raster raster = row.getRaster(0);
          double[] values =
              Arrays.stream(raster.band(1).toDoubleArray())
                  .map(v -> v * row.getDouble(1))
                  .toArray();
          return raster.withBands(List.of(Band.of(raster.width(), raster.height(), values)));
        });
    assertEquals(
        List.of(PatternLoader.sum(1, 0, 0, 4, 4) / 2.0, PatternLoader.sum(2, 0, 0, 4, 4) / 2.0),
        column("SELECT RS_SummaryStats(scaled(r, 0.5), 'sum') FROM " + rasters(2, 4)));
  }

  @Test
  void aRasterThatItReturnsMayBeUnloaded() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.registerFunction(SqlFunction.of("same", RASTER, RASTER), row -> row.get(0));
    assertEquals(
        List.of(PatternLoader.sum(1, 2, 2, 2, 2)),
        column(
            "SELECT RS_SummaryStats(same(RS_Tile(r, 2, 2)[4]['tile']), 'sum') FROM "
                + rasters(1, 4)));
  }

  @Test
  void faultsNameTheFunction() {
    var thrown = new ArithmeticException("too odd");
    sedona.registerFunction(
        SqlFunction.of("thrower", BIGINT),
        row -> {
          throw thrown;
        });
    sedona.registerFunction(SqlFunction.of("mistyped", BIGINT, BIGINT), row -> "text");
    sedona.registerFunction(
        SqlFunction.of("misshapen", RASTER),
        row -> Raster.of(2, 2, List.of(Band.of(1, 1, new double[1]))));

    var failure = fails(SedonaException.class, () -> column("SELECT thrower()"), "thrower", "odd");
    assertSame(thrown, failure.getCause());
    fails(SedonaException.class, () -> column("SELECT mistyped(1)"), "mistyped", "String");
    fails(SedonaException.class, () -> column("SELECT misshapen()"), "misshapen");
    fails(InvalidQueryException.class, () -> column("SELECT mistyped('a')"), "mistyped");
  }

  @Test
  void cancellingInterruptsTheBody() throws InterruptedException {
    var started = new CountDownLatch(1);
    var ended = new CountDownLatch(1);
    sedona.registerFunction(
        SqlFunction.of("sleeper", BIGINT),
        row -> {
          started.countDown();
          try {
            Thread.sleep(Long.MAX_VALUE);
            return 0;
          } finally {
            ended.countDown();
          }
        });
    var query = Background.start(() -> column("SELECT sleeper()"));
    started.await();
    query.thread().interrupt();
    query.failure(QueryCancelledException.class);
    ended.await();
  }
}
