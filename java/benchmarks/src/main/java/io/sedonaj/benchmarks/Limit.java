package io.sedonaj.benchmarks;

import static io.sedonaj.benchmarks.ThisProcess.MIB;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Under a limit of 256 MiB, passes 4 GiB of pixels through each kind of operator, and runs the
 * {@link SharingJobs}.
 */
final class Limit {
  private static final int RASTERS = 4096;
  private static final long LIMIT = 256 * MIB;
  private static final List<String> QUERIES =
      List.of("filter", "sort", "join", "union", "upsample", "summary", "trend", "parquet");

  private Limit() {}

  static boolean runAll() throws IOException, InterruptedException {
    System.out.println("| Query | Rasters | Pool's peak, MiB | Growth, MiB | Seconds | Target |");
    System.out.println("|---|---|---|---|---|---|");
    boolean met = true;
    for (String query : names()) {
      met &= ThisProcess.fork("limit", query);
    }
    return ThisProcess.fork("limit", "filter", "" + 10 * RASTERS) && met;
  }

  private static List<String> names() {
    return Stream.concat(QUERIES.stream(), SharingJobs.NAMES.stream()).toList();
  }

  /**
   * Each gives {@code count} rows of 1 MiB, but for the summary of one raster that large, and the
   * trend over 365 scenes with that side.
   */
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
      case "trend" ->
          """
          SELECT 1 FROM (SELECT RS_SummaryStats(RS_Calc_Aggr('regr_slope(b1, t)', r, id), 'mean') AS found,
            regr_slope(id % 200 + 1, id) AS wanted FROM
          """
              + FlatLoader.rasters(365, count)
              + ") WHERE abs(found - wanted) < 1e-9";
      case "parquet" -> "SELECT * FROM '" + parquet + "'";
      default -> throw new IllegalArgumentException("the queries are " + names());
    };
  }

  static boolean run(String query) throws IOException {
    int usual = query.equals("trend") ? 10_000 : RASTERS;
    return run(query, SharingJobs.NAMES.contains(query) ? SharingJobs.usualSize(query) : usual);
  }

  static boolean run(String query, int count) throws IOException {
    Path folder = Files.createTempDirectory("limit");
    try (SedonaContext sedona = FlatLoader.open(SedonaContext.builder().memoryLimit(LIMIT))) {
      job(query, 2, folder.resolve("warm"), sedona).run();
      Work job = job(query, count, folder.resolve("measured"), sedona);
      long before = ThisProcess.resetPeak();
      long start = System.nanoTime();
      boolean right = job.run();
      double seconds = (System.nanoTime() - start) / 1e9;
      long growth = ThisProcess.peakBytes() - before;

      long peak = sedona.memory().peak();
      boolean met = right && peak <= LIMIT && growth <= ThisProcess.allowance(LIMIT);
      System.out.printf(
          "| %s | %d | %d | %d | %.1f | %s |%n",
          query,
          count,
          peak / MIB,
          growth / MIB,
          seconds,
          met ? "met" : right ? "MISSED" : "WRONG");
      return met;
    } finally {
      try (Stream<Path> files = Files.walk(folder)) {
        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(file);
        }
      }
    }
  }

  private interface Work {
    /** Returns whether the answer is right. */
    boolean run() throws IOException;
  }

  private static Work job(String query, int count, Path folder, SedonaContext sedona)
      throws IOException {
    Files.createDirectory(folder);
    if (SharingJobs.NAMES.contains(query)) {
      SharingJobs.Job job = SharingJobs.prepare(query, count, folder);
      return () -> job.isRightIn(sedona);
    }
    Path parquet = folder.resolve("rasters.parquet");
    String sql = sql(query, count, parquet);
    prepare(query, count, parquet);
    return () -> Drained.of(sedona.sql(sql)).rows() == (query.matches("summary|trend") ? 1 : count);
  }

  private static void prepare(String query, int count, Path parquet) {
    if (query.equals("parquet")) {
      try (SedonaContext writer = FlatLoader.open(SedonaContext.builder().memoryLimit(4 * LIMIT))) {
        writer.sql(
            "COPY (SELECT id, RS_EnsureLoaded(r) AS r FROM %s) TO '%s'"
                .formatted(FlatLoader.rasters(count, 1024), parquet));
      }
    }
  }
}
