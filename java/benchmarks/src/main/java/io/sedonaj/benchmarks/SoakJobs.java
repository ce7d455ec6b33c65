package io.sedonaj.benchmarks;

import static io.sedonaj.benchmarks.FlatLoader.rasters;
import static io.sedonaj.benchmarks.FlatLoader.value;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.DataFrame;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.SqlFunction;
import io.sedonaj.SqlType;
import io.sedonaj.StorageException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The queries of the soak test. Each checks its answer by arithmetic. */
final class SoakJobs implements AutoCloseable {
  private static final int SIDE = 512;

  private final SedonaContext sedona;
  private final Path file = Files.createTempFile("soak", ".tif");

  SoakJobs(SedonaContext sedona) throws IOException {
    this.sedona = sedona;
    sedona.registerLoader("stuck", (requests, allocator) -> new CompletableFuture<>());
    sedona.registerLoader(
        "failing",
        AsyncByteLoader.blocking(
            Runnable::run,
            (request, pixels) -> {
              if (request.uri().equals("5")) {
                throw new IOException("failed on purpose");
              }
            }));
    sedona.registerFunction(
        SqlFunction.of("corner", SqlType.BIGINT, SqlType.RASTER).withPixels(),
        row -> row.getRaster(0).band(1).getLong(0, 0));
    String write =
        "SELECT RS_Write(RS_OutDb('6', 'flat', 'UInt8', 1024, 1024), $1, 'overwrite=true')";
    sedona.sql(write, file).collect();
  }

  void runOne(Random random) throws IOException {
    int rows = 8 + random.nextInt(120);
    long total = LongStream.range(0, rows).map(FlatLoader::value).sum();
    String from = " FROM " + rasters(rows, SIDE);
    String load = "SELECT RS_EnsureLoaded(r)" + from;
    switch (random.nextInt(9)) {
      case 0 -> expect(total, "SELECT sum(RS_SummaryStats(r, 'mean'))" + from);
      case 1 -> expect(total, "SELECT sum(corner(r)) FROM " + rasters(rows, 64));
      case 2 -> check(Drained.of(sedona.sql(load + " ORDER BY id DESC")).rows() == rows, load);
      case 3 ->
          expect(
              (long) value(6) * rows * rows,
              """
              SELECT RS_ZonalStats(RS_FromPath('%s'), ST_GeomFromText(
                'POLYGON ((0 0, %2$d 0, %2$d -%2$d, 0 -%2$d, 0 0))'), 'sum')"""
                  .formatted(file, rows));
      case 4 -> {
        try (Stream<Row> stream = sedona.sql("SELECT RS_Value(r, 1, 1, 1)" + from).stream()) {
          check(stream.findFirst().orElseThrow().getDouble(0) >= 1, "an early close");
        }
      }
      case 5 -> expectFailure(StorageException.class, sedona.sql(load.replace("flat", "failing")));
      case 6 ->
          expectFailure(
              QueryCancelledException.class,
              sedona.sql(load.replace("flat", "stuck")).withTimeout(Duration.ofMillis(rows)));
      case 7 -> cancelAtRandom(sedona.sql(load), rows, random);
      default ->
          expect(
              total,
              "SELECT sum(RS_Value(r, 2, 2, 1))" + from + " a JOIN range(200) b ON a.id = b.value");
    }
  }

  private void expect(long expected, String sql) {
    List<Row> rows = sedona.sql(sql).collect();
    check(rows.size() == 1 && rows.get(0).getLong(0) == expected, sql + " gave " + rows);
  }

  private static void expectFailure(Class<? extends SedonaException> type, DataFrame frame)
      throws IOException {
    try {
      check(false, "no " + type.getSimpleName() + ", but " + Drained.of(frame));
    } catch (SedonaException e) {
      if (!type.isInstance(e)) {
        throw e;
      }
    }
  }

  private static void cancelAtRandom(DataFrame frame, int rows, Random random) throws IOException {
    try {
      Duration timeout = Duration.ofMillis(1L + random.nextInt(100));
      check(Drained.of(frame.withTimeout(timeout)).rows() == rows, "a run that beat its time-out");
    } catch (QueryCancelledException expected) {
      // Either outcome is right.
    }
  }

  private static void check(boolean right, String what) {
    if (!right) {
      throw new IllegalStateException("a wrong answer: " + what);
    }
  }

  @Override
  public void close() throws IOException {
    Files.delete(file);
  }
}
