package io.sedonaj;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.batchSizes;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Background;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How loads are cut into batches. A raster of 16 x 16 costs 256 of the 600 bytes. */
class BatchBudgetTest {
  private static final String LOAD_SIX = "SELECT RS_EnsureLoaded(r) FROM " + rasters(6, 16);

  @AutoClose
  private final SedonaContext sedona = serial().set("sedona.raster.max_batch_bytes", 600).build();

  private final PatternLoader loader = new PatternLoader();

  @BeforeEach
  void register() {
    sedona.registerLoader(PatternLoader.FORMAT, loader);
  }

  @Test
  void eachSliceIsOneBatchAndOneCall() throws IOException {
    assertEquals(List.of(2, 2, 2), batchSizes(sedona.sql(LOAD_SIX)));
    assertEquals(List.of(2, 2, 2), loader.callSizes());
  }

  @Test
  void thePlanHasOurOperatorAndExplainingLoadsNothing() {
    String plan = sedona.sql(LOAD_SIX).explain();
    assertHolds(plan, "EnsureLoadedExec");
    assertFalse(plan.contains("AsyncFuncExec"), plan);
    assertEquals(List.of(), loader.callSizes());
  }

  @Test
  void explainAnalyzeCountsTheWork() {
    String plan = sedona.sql("EXPLAIN ANALYZE " + LOAD_SIX).collect().get(0).getString(1);
    assertHolds(plan, "slices=3", "requests=6", "bytes_decoded=", "cache_hits=0");
  }

  @Test
  void aFrameRunsUnderTheBudgetOfTheDay() throws IOException {
    DataFrame frame = sedona.sql(LOAD_SIX);
    sedona.sql("SET sedona.raster.max_batch_bytes = 0");
    assertEquals(List.of(6), batchSizes(frame));
    sedona.sql("SET sedona.raster.max_batch_bytes = 100");
    assertEquals(List.of(1, 1, 1, 1, 1, 1), batchSizes(frame));
  }

  @Test
  void nullsAreFree() throws IOException {
    String sql = "SELECT RS_EnsureLoaded(CASE WHEN id % 3 = 0 THEN r END) FROM " + rasters(12, 16);
    assertEquals(List.of(8, 4), batchSizes(sedona.sql(sql)));
    assertEquals(List.of(2, 2), loader.callSizes());
  }

  @Test
  void rowsKeepTheirOrderAndTheirPixels() {
    String sql = "SELECT id, RS_EnsureLoaded(r) FROM " + rasters(7, 16) + " ORDER BY id DESC";
    List<Row> rows = sedona.sql(sql).collect();
    assertEquals(List.of(7, 6, 5, 4, 3, 2, 1), rows.stream().map(row -> row.getInt(0)).toList());
    for (Row row : rows) {
      long pixel = row.getRaster(1).band(1).getLong(5, 9);
      assertEquals(PatternLoader.pixel(row.getInt(0), 5, 9), pixel);
    }
  }

  @Test
  void equalLoadsRunOnce() {
    String sql = "SELECT RS_EnsureLoaded(r) AS a, RS_EnsureLoaded(r) AS b FROM " + rasters(2, 16);
    assertEquals(2, sedona.sql(sql).collect().size());
    assertEquals(2, loader.requests().size());
  }

  @Test
  void onlyRowsThatAreKeptAreLoaded() {
    assertEquals(1, sedona.sql(LOAD_SIX + " WHERE id > 2 LIMIT 1").collect().size());
    assertEquals(List.of("tile3"), loader.requests().stream().map(LoadRequest::uri).toList());
    assertEquals(6, sedona.sql(LOAD_SIX).count());
    assertEquals(1, loader.requests().size());
  }

  @Test
  void differentLoadersRunSideBySide() throws Exception {
    var stuck = new StuckLoader();
    sedona.registerLoader("a", stuck);
    sedona.registerLoader("b", stuck);
    DataFrame frame =
        sedona.sql(
            "SELECT RS_EnsureLoaded(RS_OutDb('1', f, 'UInt8', 4, 4)) FROM (VALUES ('a'), ('b')) t(f)");
    var rows = Background.start(frame::collect);
    List.of(stuck.next(), stuck.next()).forEach(StuckLoader.Load::answer);
    assertEquals(2, rows.result().size());
  }

  @Test
  void aBandOfTwoGibibytesIsRefusedBeforeAnyLoad() {
    String sql = "SELECT RS_EnsureLoaded(RS_OutDb('1', 'pattern', 'UInt8', 65536, 32768))";
    fails(SedonaException.class, () -> sedona.sql(sql).collect(), "RS_Tile");
    assertEquals(List.of(), loader.callSizes());
  }

  @Test
  void memoryHoldsOneBudgetAndNotTwo() throws IOException {
    long budget = 4 << 20;
    sedona.sql("SET sedona.raster.max_batch_bytes = " + budget);
    String sql = "SELECT RS_EnsureLoaded(r) FROM " + rasters(64, 512);
    assertEquals(List.of(16, 16, 16, 16), batchSizes(sedona.sql(sql)));
    long peak = sedona.memory().peak();
    assertTrue(peak >= budget && peak < budget * 1.25, "the peak was " + peak);
  }

  @Test
  void slicesShrinkToWhatTheLimitLeaves() throws IOException {
    try (var bounded =
            serial().memoryLimit(8 << 20).set("sedona.raster.max_batch_bytes", 0).build();
        var allocator = new RootAllocator()) {
      bounded.registerLoader(PatternLoader.FORMAT, new PatternLoader());
      DataFrame twelve = bounded.sql("SELECT RS_EnsureLoaded(r) FROM " + rasters(12, 1024));
      assertEquals(4, batchSizes(twelve).get(0));
      try (var holder =
          bounded.sql("SELECT RS_EnsureLoaded(r) FROM " + rasters(1, 2400)).toArrow(allocator)) {
        holder.loadNextBatch();
        assertEquals(Collections.nCopies(12, 1), batchSizes(twelve));
      }
    }
  }

  @Test
  void aSortWaitsForPixelsThatAnotherQueryHolds() throws Exception {
    try (var bounded = serial().memoryLimit(32 << 20).build();
        var allocator = new RootAllocator()) {
      bounded.registerLoader(PatternLoader.FORMAT, new PatternLoader());
      DataFrame sort = bounded.sql("SELECT value FROM range(3) ORDER BY value DESC");
      Background<List<Row>> sorted;
      try (var holder =
          bounded.sql("SELECT RS_EnsureLoaded(r) FROM " + rasters(2, 5000)).toArrow(allocator)) {
        holder.loadNextBatch();
        fails(MemoryLimitException.class, sort::collect, "Sorter");
        sorted = Background.start(sort::collect);
        Thread.sleep(100);
      }
      assertEquals(
          List.of(2L, 1L, 0L), sorted.result().stream().map(row -> row.getLong(0)).toList());
    }
  }

  @Test
  void aJavaFunctionThatMakesRastersIsSliced() throws IOException {
    sedona.registerFunction(
        SqlFunction.of("dot", SqlType.RASTER, SqlType.BIGINT),
        row -> Raster.of(1, 1, List.of(Band.of(1, 1, new double[] {row.getDouble(0)}))));
    assertEquals(List.of(1, 1, 1), batchSizes(sedona.sql("SELECT dot(value) FROM range(3)")));
  }

  @Test
  void anArrowFileIsReadInSlices(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("loaded.arrow");
    sedona.sql("SET sedona.raster.max_batch_bytes = 0");
    sedona
        .sql(
            "COPY (SELECT id, RS_EnsureLoaded(r) AS r FROM "
                + rasters(4, 100)
                + ") TO '"
                + file
                + "'")
        .collect();
    sedona.sql("SET sedona.raster.max_batch_bytes = 12000");
    assertEquals(
        List.of(1, 1, 1), batchSizes(sedona.sql("SELECT r FROM '" + file + "' WHERE id > 1")));
  }
}
