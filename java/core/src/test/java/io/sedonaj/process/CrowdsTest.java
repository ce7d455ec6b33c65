package io.sedonaj.process;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.MemoryLimitException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.ChildJvm;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Many threads, cursors or contexts at once. Each has a JVM of its own, which it could hang. */
class CrowdsTest {
  private static final String ONE_WORKER = "-Dsedonaj.threads=1";

  private static <T> List<Background<T>> start(int threads, Callable<T> work) {
    return IntStream.range(0, threads).mapToObj(i -> Background.start(work)).toList();
  }

  @Test
  void openCursorsHoldNoThread(@TempDir Path folder) throws Exception {
    assertHolds(ChildJvm.run(OpenCursors.class, ONE_WORKER, folder.toString()), "all read");
  }

  static final class OpenCursors {
    private static final int ROWS = 2000;

    public static void main(String[] args) {
      try (var sedona =
              SedonaContext.builder().set("datafusion.execution.batch_size", 100).build();
          var other = SedonaContext.create()) {
        List<Iterator<Row>> cursors = new ArrayList<>();
        for (String name : List.of("a.csv", "a.json")) {
          Path file = Path.of(args[0], name);
          sedona.sql("COPY (SELECT * FROM range(%d)) TO '%s'".formatted(ROWS, file));
          var frame = sedona.sql("SELECT * FROM '%s'".formatted(file));
          for (int i = 0; i < 100; i++) {
            Iterator<Row> rows = frame.stream().iterator();
            assertEquals(0, rows.next().getLong(0));
            cursors.add(rows);
          }
          assertEquals(ROWS, row(other, "SELECT count(*) FROM '" + file + "'").getLong(0));
        }
        for (Iterator<Row> rows : cursors) {
          for (long expected = 1; expected < ROWS; expected++) {
            assertEquals(expected, rows.next().getLong(0));
          }
        }
        System.out.println("all read");
      }
    }
  }

  @Test
  void manyJoinsMayBlockAtOnce() throws Exception {
    assertHolds(ChildJvm.run(BlockingJoins.class, ONE_WORKER), "all joined");
  }

  static final class BlockingJoins {
    public static void main(String[] args) throws Exception {
      try (var sedona = SedonaContext.create()) {
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        sedona.sql("CREATE TABLE t AS SELECT * FROM " + rasters(4, 1));
        // A raster's one pixel is its id, so the pairs are those with b.id > a.id.
        String sql =
            """
            SELECT count(b.id) FROM t a
            LEFT JOIN t b ON RS_SummaryStats(RS_Stack(a.r, b.r), 'max', 2) > a.id""";
        for (Background<Row> join : start(40, () -> row(sedona, sql))) {
          assertEquals(6, join.result().getLong(0));
        }
        System.out.println("all joined");
      }
    }
  }

  @Test
  void stalledQueriesKeepNoOtherOut() throws Exception {
    assertHolds(ChildJvm.run(Stalled.class, ONE_WORKER), "all answered");
  }

  static final class Stalled {
    private static final int THREADS = 80;

    public static void main(String[] args) throws Exception {
      try (var sedona = SedonaContext.create()) {
        var stuck = new StuckLoader();
        var allStarted = new CountDownLatch(THREADS);
        sedona.registerLoader(
            PatternLoader.FORMAT,
            (requests, allocator) -> {
              assertEquals(1, row(sedona, "SELECT 1").getLong(0));
              allStarted.countDown();
              return stuck.load(requests, allocator);
            });
        String sql = "SELECT RS_SummaryStats(r, 'sum') FROM " + rasters(1, 8);
        List<Background<Row>> queries = start(THREADS, () -> row(sedona, sql));
        allStarted.await();
        assertEquals(2, row(sedona, "SELECT 1 + 1").getLong(0));
        for (int i = 0; i < THREADS; i++) {
          stuck.next().answer();
        }
        for (Background<Row> query : queries) {
          assertEquals(PatternLoader.sum(1, 0, 0, 8, 8), query.result().getDouble(0));
        }
        System.out.println("all answered");
      }
    }
  }

  @Test
  void aHeapThatMayTakeAllLeavesASmallLimit() throws Exception {
    long usual;
    try (var sedona = SedonaContext.create()) {
      usual = sedona.memoryLimit();
    }
    String printed = ChildJvm.run(DefaultLimit.class, "-XX:MaxRAMPercentage=100");
    long small = Long.parseLong(printed.replaceAll("(?s).*limit: (\\d+).*", "$1"));
    assertTrue(0 < small && small < usual, small + " beside " + usual);
  }

  static final class DefaultLimit {
    public static void main(String[] args) {
      try (var sedona = SedonaContext.create()) {
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        // One row of bands of 1 GiB each, more than the limit holds.
        long bands = sedona.memoryLimit() / (1 << 30) + 1;
        String band = "RS_OutDb('%d', 'pattern', 'UInt8', 32768, 32768)";
        List<String> loads =
            IntStream.rangeClosed(0, (int) bands).mapToObj(band::formatted).toList();
        String sql = "SELECT RS_EnsureLoaded(" + String.join("), RS_EnsureLoaded(", loads) + ")";
        fails(MemoryLimitException.class, sedona.sql(sql)::collect, "" + sedona.memoryLimit());
        System.out.println("limit: " + sedona.memoryLimit());
      }
    }
  }
}
