package io.sedonaj.process;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.PatternLoader.rasters;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.ChildJvm;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Each of these would crash or hang its JVM if it failed, so each gets its own. */
class ThreadsTest {
  private static final String LOAD = "SELECT id, RS_EnsureLoaded(r) FROM " + rasters(40, 16);

  @Test
  void theJvmExitsWithQueriesStillOpen() throws Exception {
    assertHolds(ChildJvm.run(NeverCloses.class), "returning");
  }

  static final class NeverCloses {
    public static void main(String[] args) throws Exception {
      var sedona = SedonaContext.create();
      sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
      sedona.sql(LOAD).collect();
      sedona.sql(LOAD).toArrow(new RootAllocator()).loadNextBatch();
      var stuck = new StuckLoader();
      sedona.registerLoader(PatternLoader.FORMAT, stuck);
      Background.start(sedona.sql(LOAD)::collect);
      stuck.next();
      System.out.println("returning");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aLoaderMayRunAQueryOnOneWorker() throws Exception {
    assertHolds(ChildJvm.run(Nested.class, "-Dsedonaj.threads=1"), "workers: 1");
  }

  static final class Nested {
    public static void main(String[] args) throws IOException {
      try (var sedona = SedonaContext.create()) {
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        sedona.registerLoader(
            "outer",
            (requests, allocator) -> {
              assertEquals(40, sedona.sql(LOAD).collect().size());
              return new PatternLoader().load(requests, allocator);
            });
        String sql = "SELECT RS_SummaryStats(RS_OutDb('7', 'outer', 'UInt8', 8, 8), 'sum')";
        assertEquals(PatternLoader.sum(7, 0, 0, 8, 8), row(sedona, sql).getDouble(0));
        int workers = 0;
        try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
          for (Path thread : threads.toList()) {
            workers += Files.readString(thread.resolve("comm")).contains("sedonaj-worker") ? 1 : 0;
          }
        }
        System.out.println("workers: " + workers);
      }
    }
  }

  @Test
  void deepSqlNeedsNoStackOfTheCaller() throws Exception {
    assertHolds(ChildJvm.run(Deep.class), "rows: 5000");
  }

  static final class Deep {
    private static String chain(int terms) {
      return IntStream.range(0, terms)
          .mapToObj(i -> "value = " + 2 * i)
          .collect(joining(" OR ", "SELECT value FROM range(10000) WHERE ", ""));
    }

    public static void main(String[] args) throws Exception {
      try (var sedona = SedonaContext.create()) {
        var query = new FutureTask<>(() -> sedona.sql(chain(5000)).count());
        new Thread(null, query, "small", 256 << 10).start();
        System.out.println("rows: " + query.get());
        fails(InvalidQueryException.class, () -> sedona.sql(chain(200_000)));
        String nested = "SELECT " + "(".repeat(100_000) + "1" + ")".repeat(100_000);
        fails(InvalidQueryException.class, () -> sedona.sql(nested));
      }
    }
  }

  @Test
  void queriesCancelsAndClosesMayRace() throws Exception {
    assertHolds(ChildJvm.run(Race.class), "raced");
  }

  static final class Race {
    public static void main(String[] args) throws Exception {
      var random = new Random(1);
      for (int round = 0; round < 60; round++) {
        var sedona = SedonaContext.builder().set("sedona.raster.max_batch_bytes", 600).build();
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        List<Background<Boolean>> readers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
          boolean asRows = i % 2 == 0;
          readers.add(Background.start(() -> readUntilCancelled(sedona, asRows)));
        }
        Thread.sleep(random.nextInt(40));
        readers.get(random.nextInt(readers.size())).thread().interrupt();
        Thread.sleep(random.nextInt(20));
        Background.start(() -> closed(sedona));
        sedona.close();
        for (Background<Boolean> reader : readers) {
          reader.result();
        }
        Await.until("the memory is given back", () -> sedona.memory().reserved() == 0);
      }
      System.out.println("raced");
    }

    private static boolean closed(SedonaContext sedona) {
      sedona.close();
      return true;
    }

    private static boolean readUntilCancelled(SedonaContext sedona, boolean asRows)
        throws IOException {
      try (var allocator = new RootAllocator()) {
        while (true) {
          if (asRows) {
            for (Row row : sedona.sql(LOAD).collect()) {
              assertEquals(row.getLong(0), row.getRaster(1).band(1).getLong(0, 0));
            }
            continue;
          }
          try (ArrowReader reader = sedona.sql(LOAD).toArrow(allocator)) {
            int rows = 0;
            while (reader.loadNextBatch()) {
              rows += reader.getVectorSchemaRoot().getRowCount();
            }
            assertEquals(40, rows);
          }
        }
      } catch (QueryCancelledException e) {
        assertEquals(List.of(), List.of(e.getSuppressed()));
        return true;
      }
    }
  }
}
