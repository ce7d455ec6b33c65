package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Background;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each query runs until its plan is kept in every form, and then what it reads changes. */
class KeptPlansTest {
  private static final int RUNS = 4;

  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  record Entry(long n) {}

  private void always(Object expected, String sql, Object... parameters) {
    for (int run = 0; run < RUNS; run++) {
      assertEquals(expected, row(sedona, sql, parameters).get(0), sql);
    }
  }

  @Test
  void aChangedTableOrViewIsSeen() {
    String sql = "SELECT sum(n) + $1 FROM t";
    sedona.registerTable("t", Entry.class, List.of(new Entry(1)));
    always(11L, sql, 10);
    sedona.registerTable("t", Entry.class, List.of(new Entry(2)));
    always(12L, sql, 10);
    sedona.sql("INSERT INTO t VALUES (3)");
    always(15L, sql, 10);
    sedona.sql("UPDATE t SET n = 2 * n");
    always(20L, sql, 10);
    sedona.sql("DELETE FROM t WHERE n = 4");
    always(16L, sql, 10);
    sedona.sql("DROP TABLE t");
    fails(InvalidQueryException.class, () -> sedona.sql(sql, 10), "not found");
    sedona.sql("CREATE VIEW t AS SELECT 0.5 AS n");
    always(10.5, sql, 10);
  }

  @Test
  void aChangedFunctionOrSettingIsSeen() {
    for (long answer : new long[] {1, 2}) {
      sedona.registerFunction(SqlFunction.of("answer", SqlType.BIGINT), none -> answer);
      always(answer, "SELECT answer()");
    }
    String sql = "SELECT n FROM (VALUES (1), (NULL)) AS t(n) ORDER BY n LIMIT 1";
    always(1L, sql);
    sedona.sql("SET datafusion.sql_parser.default_null_ordering = 'nulls_first'");
    always(null, sql);
  }

  @Test
  void aChangedFileIsSeen(@TempDir Path folder) throws IOException {
    Path raster = folder.resolve("r.tif");
    Path table = folder.resolve("t.csv");
    for (int side = 1; side <= 3; side++) {
      byte[] pixels = new byte[side * side];
      Arrays.fill(pixels, (byte) side);
      Raster made = Raster.of(side, side, List.of(Band.of(side, side, pixels)));
      try (SedonaContext other = SedonaContext.create()) {
        other.sql("SELECT RS_Write($1, $2, 'overwrite=true')", made, raster).collect();
      }
      Files.writeString(table, "n\n" + "1\n".repeat(side));

      always((double) side, "SELECT RS_Value(RS_FromPath($1), ST_Point(0.5, -0.5))", raster);
      always((double) side, "SELECT RS_SummaryStats(RS_FromPath('" + raster + "'), 'max')");
      always((long) side, "SELECT count(*) FROM read_csv($1)", table);
      always((long) side, "SELECT count(*) FROM '" + table + "'");
    }
  }

  @Test
  void theClockAndChanceAreAskedEachTime() {
    for (String sql : List.of("SELECT now()", "SELECT random()", "SELECT uuid()")) {
      assertEquals(RUNS, Stream.generate(() -> row(sedona, sql)).limit(RUNS).distinct().count());
    }
  }

  @Test
  void valuesThatShapeAPlanAreNotKeptInIt() {
    sedona.sql("CREATE TABLE t AS VALUES (1, 9), (2, 8), (3, 7)");
    for (long n = 1; n <= 2; n++) {
      always(n, "SELECT count(*) FROM (SELECT * FROM t LIMIT $1)", n);
      always(n == 1 ? 1L : 3L, "SELECT column1, column2 FROM t ORDER BY $1 LIMIT 1", n);
      always(n, "SELECT nth_value(column1, $1 ORDER BY column1) FROM t", n);
      always(n, "SELECT column1 FROM t WHERE column2 = $1", 10 - n);
      always(n, "SELECT named_struct('a', 1, 'b', 2)[$1]", n == 1 ? "a" : "b");
      always(n == 1 ? 0L : 6L, "SELECT CASE WHEN $1 = 0 THEN 0 ELSE 6 / $1 END", n - 1);
    }
    always(2L, "SELECT $1 + $1", 1);
    always(3.0, "SELECT $1 + $1", 1.5);
    always(null, "SELECT $1 + 1", (Object) null);
  }

  @Test
  void threadsThatShareAPlanKeepTheirOwnValues() throws Exception {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    String sql = "SELECT RS_Value(RS_OutDb($1, 'pattern', 'UInt8', 64, 64), ST_Point($2, -0.5))";
    List<Background<Boolean>> clients = new ArrayList<>();
    for (int client = 0; client < 8; client++) {
      int number = client;
      clients.add(
          Background.start(
              () -> {
                for (int run = 0; run < 200; run++) {
                  assertEquals(
                      PatternLoader.pixel(number, run % 64, 0),
                      sedona.sql(sql, "tile" + number, run % 64 + 0.5).value(int.class));
                }
                return true;
              }));
    }
    for (Background<Boolean> client : clients) {
      assertTrue(client.result());
    }
  }

  @Test
  void aLoaderIsAskedForItsVersionOnceAQuery() {
    var versions = new AtomicInteger();
    var descriptions = new AtomicInteger();
    var loader =
        new PatternLoader() {
          @Override
          public Optional<RasterDescription> describe(String uri) {
            descriptions.incrementAndGet();
            BandDescription band = BandDescription.of(PixelType.UINT8).withBlockSize(256, 256);
            return Optional.of(RasterDescription.of(2048, 2048, band, band.withUri("other1")));
          }

          @Override
          public Optional<String> version(String uri) {
            return Optional.of("v" + versions.incrementAndGet());
          }
        };
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    String sql =
        "SELECT RS_SummaryStats(RS_Calc('b1 + b2', RS_FromPath('tile1', 'format=pattern')), 'sum')";
    for (int run = 1; run <= RUNS; run++) {
      assertEquals(2 * PatternLoader.sum(1, 0, 0, 2048, 2048), sedona.sql(sql).value(double.class));
      // Each band has a URI, and so a version.
      assertEquals(List.of(2 * run, run), List.of(versions.get(), descriptions.get()));
    }
    assertTrue(loader.callSizes().size() <= RUNS * 32, "unbundled: " + loader.callSizes());
  }
}
