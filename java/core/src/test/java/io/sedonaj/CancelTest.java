package io.sedonaj;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CancelTest {
  private static final String LOAD = "SELECT RS_EnsureLoaded(r) FROM " + rasters(1, 4);
  private static final String ENDLESS_JOIN =
      """
      SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 1000000000000) b
      WHERE (a.value + b.value) % 7 = 9""";

  private final SedonaContext sedona = serial().build();
  private final StuckLoader loader = new StuckLoader();

  @BeforeEach
  void register() {
    sedona.registerLoader(PatternLoader.FORMAT, loader);
  }

  @AfterEach
  void theContextGoesOn() {
    try (sedona) {
      assertRecovers(sedona);
    }
  }

  @Test
  void anInterruptEndsALongJoinAndStaysSet() throws Exception {
    DataFrame frame = sedona.sql(ENDLESS_JOIN);
    var query =
        Background.start(
            () -> {
              assertThrows(QueryCancelledException.class, frame::collect);
              return Thread.currentThread().isInterrupted();
            });
    Await.until("the join holds memory", () -> sedona.memory().reserved() > 0);
    query.thread().interrupt();
    assertTrue(query.result());
  }

  @Test
  void anInterruptCancelsAStuckLoadersFuture() throws Exception {
    var query = Background.start(sedona.sql(LOAD)::collect);
    StuckLoader.Load load = loader.next();
    query.thread().interrupt();
    query.failure(QueryCancelledException.class);
    Await.until("the future is cancelled", load.future()::isCancelled);
  }

  @Test
  void anInterruptEndsAStatement() throws Exception {
    var statement = Background.start(() -> sedona.sql("CREATE TABLE t AS " + LOAD));
    StuckLoader.Load load = loader.next();
    statement.thread().interrupt();
    statement.failure(QueryCancelledException.class);
    Await.until("the future is cancelled", load.future()::isCancelled);
    fails(InvalidQueryException.class, () -> sedona.sql("SELECT * FROM t"), "not found");
  }

  @Test
  void anInterruptReachesABlockingLoader() throws Exception {
    var started = new CountDownLatch(1);
    var ended = new CountDownLatch(1);
    BlockingLoader sleeper =
        (request, pixels) -> {
          started.countDown();
          try {
            Thread.sleep(Long.MAX_VALUE);
          } finally {
            ended.countDown();
          }
        };
    ExecutorService executor = Executors.newSingleThreadExecutor();
    try {
      sedona.registerLoader(PatternLoader.FORMAT, AsyncByteLoader.blocking(executor, sleeper));
      var query = Background.start(sedona.sql(LOAD)::collect);
      started.await();
      query.thread().interrupt();
      query.failure(QueryCancelledException.class);
      ended.await();
    } finally {
      executor.shutdownNow();
    }
  }

  @Test
  void oneOfTwoRunsOfAFrameIsCancelled() throws Exception {
    DataFrame frame = sedona.sql(LOAD);
    var cancelled = Background.start(frame::collect);
    StuckLoader.Load first = loader.next();
    var kept = Background.start(frame::collect);
    StuckLoader.Load second = loader.next();

    cancelled.thread().interrupt();
    cancelled.failure(QueryCancelledException.class);
    Await.until("the future is cancelled", first.future()::isCancelled);
    assertFalse(second.future().isDone());
    second.answer();
    assertEquals(1, kept.result().size());
  }

  @Test
  void closingAStreamWakesItsReader() throws Exception {
    Stream<Row> rows = sedona.sql(LOAD).stream();
    var reader = Background.start(rows::toList);
    StuckLoader.Load load = loader.next();
    rows.close();
    reader.failure(QueryCancelledException.class);
    Await.until("the future is cancelled", load.future()::isCancelled);
  }

  @Test
  void aStreamThatIsDroppedIsCancelled() {
    String sorted = "SELECT value FROM generate_series(1, 300000) ORDER BY -value";
    assertEquals(300_000, sedona.sql(sorted).stream().findFirst().orElseThrow().getLong(0));
    Await.collected("the sort lets go", () -> sedona.memory().reserved() == 0);
  }

  @Test
  void aFrameHasATimeOut() {
    DataFrame frame = sedona.sql(ENDLESS_JOIN).withTimeout(Duration.ofMillis(300));
    fails(QueryCancelledException.class, frame::collect, "timed out after 300 ms");
  }

  @Test
  void aContextsTimeOutCoversStatements() {
    try (var timed = SedonaContext.builder().queryTimeout(Duration.ofMillis(300)).build()) {
      fails(
          QueryCancelledException.class,
          () -> timed.sql("CREATE TABLE t AS " + ENDLESS_JOIN),
          "timed out");
    }
  }

  @Test
  void closingAStreamEndsALoadInAnOuterJoinsCondition() throws Exception {
    String sql =
        "SELECT id FROM range(1, 2) b LEFT JOIN "
            + rasters(1, 4)
            + " ON RS_SummaryStats(r, 'sum', b.value) > 0";
    Stream<Row> rows = sedona.sql(sql).stream();
    var reader = Background.start(rows::toList);
    StuckLoader.Load load = loader.next();
    rows.close();
    reader.failure(QueryCancelledException.class);
    Await.until("the future is cancelled", load.future()::isCancelled);
  }
}
