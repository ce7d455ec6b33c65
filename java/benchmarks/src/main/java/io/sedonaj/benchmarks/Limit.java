package io.sedonaj.benchmarks;

import static io.sedonaj.benchmarks.ThisProcess.MIB;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Passes 4 GiB of pixels through each kind of operator under a limit of 256 MiB. */
final class Limit {
  static final int RASTERS = 4096;

  private static final long LIMIT = 256 * MIB;
  private static final List<String> QUERIES =
      List.of("filter", "sort", "join", "union", "upsample", "summary", "parquet");

  private Limit() {}

  static boolean runAll() throws IOException, InterruptedException {
    System.out.println(
        "| Query | MiB of pixels | Pool's peak, MiB | Growth, MiB | Seconds | Target |");
    System.out.println("|---|---|---|---|---|---|");
    boolean met = true;
    for (String query : QUERIES) {
      met &= ThisProcess.fork("limit", query);
    }
    return ThisProcess.fork("limit", "filter", "" + 10 * RASTERS) && met;
  }

  /** Each gives {@code count} rows of 1 MiB, but for the summary of one raster that large. */
  private static String sql(String query, int count, Path parquet) {
    String rasters = FlatLoader.rasters(count, 1024);
    String loaded = "(SELECT id, RS_EnsureLoaded(r) AS r FROM " + rasters + ")";
    return switch (query) {
      case "filter" ->
          "SELECT * FROM " + loaded + " WHERE RS_SummaryStats(r, 'max') = id % 200 + 1";
      case "sort" -> "SELECT * FROM " + loaded + " ORDER BY id % 7, id DESC";
      case "join" ->
          "SELECT a.* FROM %s a JOIN range(%d) b ON a.id = b.value".formatted(loaded, count);
      case "union" ->
          "SELECT * FROM %1$s WHERE id %% 2 = 0 UNION ALL SELECT * FROM %1$s WHERE id %% 2 = 1"
              .formatted(loaded);
      case "upsample" ->
          "SELECT RS_EnsureLoaded(RS_Resample(RS_EnsureLoaded(r), 1024, 1024, false, 'NearestNeighbor')) FROM "
              + FlatLoader.rasters(count, 128);
      case "summary" ->
          "SELECT 1 WHERE RS_SummaryStats(RS_OutDb('0', 'flat', 'UInt8', 65536, %d), 'sum') = %d"
              .formatted(16L * count, count * MIB);
      case "parquet" -> "SELECT * FROM '" + parquet + "'";
      default -> throw new IllegalArgumentException("the queries are " + QUERIES);
    };
  }

  static boolean run(String query, int count) throws IOException {
    Path parquet = Files.createTempFile("rasters", ".parquet");
    try (SedonaContext sedona = FlatLoader.open(SedonaContext.builder().memoryLimit(LIMIT))) {
      prepare(query, 2, parquet);
      Drained.of(sedona.sql(sql(query, 2, parquet)));
      prepare(query, count, parquet);
      long before = ThisProcess.resetPeak();
      Drained run = Drained.of(sedona.sql(sql(query, count, parquet)));
      long growth = ThisProcess.peakBytes() - before;

      long peak = sedona.memory().peak();
      boolean complete = run.rows() == (query.equals("summary") ? 1 : count);
      boolean met = complete && peak <= LIMIT && growth <= ThisProcess.allowance(LIMIT);
      System.out.printf(
          "| %s | %d | %d | %d | %.1f | %s |%n",
          query, count, peak / MIB, growth / MIB, run.seconds(), met ? "met" : "MISSED");
      return met;
    } finally {
      Files.deleteIfExists(parquet);
    }
  }

  private static void prepare(String query, int count, Path parquet) throws IOException {
    if (query.equals("parquet")) {
      Files.deleteIfExists(parquet);
      try (SedonaContext writer = FlatLoader.open(SedonaContext.builder().memoryLimit(4 * LIMIT))) {
        writer.sql(
            "COPY (SELECT id, RS_EnsureLoaded(r) AS r FROM %s) TO '%s'"
                .formatted(FlatLoader.rasters(count, 1024), parquet));
      }
    }
  }
}
