package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.PatternLoader;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockFunctionTest {
  private static final String TILE = "RS_OutDb('tile1', 'pattern', 'UInt8', %d, %d)";

  @AutoClose
  private final SedonaContext sedona = SedonaContext.builder().memoryLimit(64 << 20).build();

  private final AtomicInteger calls = new AtomicInteger();

  @BeforeEach
  void register() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.registerFunction(BlockFunction.of("twice", PixelType.UINT16), this::twice);
  }

  private Band twice(Block block) {
    calls.incrementAndGet();
    float[] given = block.floats();
    short[] made = new short[given.length];
    for (int i = 0; i < made.length; i++) {
      made[i] = (short) (2 * given[i]);
    }
    return Band.of(block.width(), block.height(), made);
  }

  /** The sum of all bands' valid pixels in the square around each pixel. */
  private static Band boxSums(Block block) {
    int halo = block.halo();
    double[] sums = new double[block.width() * block.height()];
    Arrays.setAll(
        sums,
        i -> {
          double sum = 0;
          for (int band = 1; band <= block.bandCount(); band++) {
            for (int y = i / block.width() - halo; y <= i / block.width() + halo; y++) {
              for (int x = i % block.width() - halo; x <= i % block.width() + halo; x++) {
                sum += block.isValid(band, x, y) ? block.get(band, x, y) : 0;
              }
            }
          }
          return sum;
        });
    return Band.of(block.width(), block.height(), sums);
  }

  @ParameterizedTest
  @CsvSource({"1,1,0,0", "700,600,1,0", "37,90,3,16", "5,3,9,2", "1100,2,2,64"})
  void aHaloReachesAcrossWindowsAndEndsWithTheRaster(int width, int height, int halo, int size) {
    var random = new Random(width);
    int[] large = random.ints((long) width * height, -1, 4).map(n -> n * 20_000_001).toArray();
    byte[] small = new byte[large.length];
    random.nextBytes(small);
    BlockFunction function = BlockFunction.of("box", PixelType.FLOAT64).withHalo(halo);
    sedona.registerFunction(
        size > 0 ? function.withSize(size) : function, BlockFunctionTest::boxSums);

    double[] expected = new double[large.length];
    for (int i = 0; i < large.length; i++) {
      for (int y = Math.max(0, i / width - halo);
          y <= Math.min(height - 1, i / width + halo);
          y++) {
        for (int x = Math.max(0, i % width - halo);
            x <= Math.min(width - 1, i % width + halo);
            x++) {
          expected[y * width + x] += Math.max(large[i], 0) + (small[i] & 255);
        }
      }
    }
    Raster one =
        Raster.of(width, height, List.of(Band.of(width, height, large).withNoData(-20_000_001)));
    Raster other = one.withBands(List.of(Band.of(width, height, small)));
    Raster made = sedona.sql("SELECT RS_EnsureLoaded(box($1, $2))", one, other).value(Raster.class);
    assertArrayEquals(expected, made.band(1).toDoubleArray());
  }

  @Test
  void aBlockKnowsItsPlaceAndMayComeBackWithItsHalo() {
    sedona.registerFunction(
        BlockFunction.of("easting", PixelType.FLOAT64).withSize(4).withHalo(1).withNoData(125),
        block -> {
          assertEquals(100 + 10.0 * block.column(), block.transform()[0]);
          assertEquals(50 - 10.0 * block.row(), block.transform()[3]);
          double[] made = new double[36];
          Arrays.setAll(made, i -> block.transform()[0] + 10 * (i % 6 - 0.5));
          return Band.of(6, 6, made);
        });
    String sql = "SELECT RS_SummaryStats(easting(RS_MakeEmptyRaster(1, 6, 5, 100, 50, 10)), 'sum')";
    assertEquals(5.0 * (105 + 115 + 135 + 145 + 155), sedona.sql(sql).value(double.class));
  }

  @Test
  void onlyTheWindowsThatAreReadAreComputed() {
    String huge = "twice(" + TILE.formatted(1_000_000, 1_000_000) + ")";
    assertEquals(1_000_000, sedona.sql("SELECT RS_Width(" + huge + ")").value(int.class));
    assertEquals(0, calls.get());
    assertEquals(
        2 * PatternLoader.pixel(1, 700_000, 9000),
        sedona.sql("SELECT RS_Value(" + huge + ", ST_Point(700000.5, -9000.5))").value(int.class));
    assertEquals(1, calls.get());
    assertNull(sedona.sql("SELECT twice(NULL)").value(Raster.class));
  }

  @Test
  void aRasterLargerThanTheLimitIsComputedOnce(@TempDir Path folder) {
    String made = "twice(" + TILE.formatted(8192, 6144) + ")";
    sedona.sql("SELECT RS_Write(" + made + ", $1)", folder.resolve("twice.tif")).collect();

    assertEquals(16 * 12, calls.get());
    assertEquals(
        2 * PatternLoader.sum(1, 0, 0, 8192, 6144),
        sedona
            .sql("SELECT RS_SummaryStats(RS_FromPath($1), 'sum')", folder.resolve("twice.tif"))
            .value(double.class));
  }

  @Test
  void faultsNameTheFunction() {
    var thrown = new IllegalStateException("no model");
    Map<String, BlockFunction.Body> bodies =
        Map.of(
            "no model",
            block -> {
              throw thrown;
            },
            "null",
            block -> null,
            "8 rows and 9 columns",
            block -> Band.of(8, 9, new float[72]),
            "FLOAT64",
            block -> Band.of(9, 8, new double[72]),
            "withNoData",
            block -> Band.of(9, 8, new float[72]).withNoData(0));
    bodies.forEach(
        (words, body) -> {
          sedona.registerFunction(BlockFunction.of("faulty", PixelType.FLOAT32), body);
          String sql = "SELECT RS_EnsureLoaded(faulty(" + TILE.formatted(9, 8) + "))";
          var failure = fails(SedonaException.class, sedona.sql(sql)::collect, "faulty", words);
          assertEquals(words.equals("no model"), thrown.equals(failure.getCause()));
        });
    fails(
        InvalidQueryException.class,
        () ->
            sedona.registerFunction(
                BlockFunction.of("f", PixelType.UINT8).withNoData(-1), this::twice),
        "-1");
  }

  @Test
  void aReplacedBodyIsNeverServedFromTheCache() {
    Raster zeros = Raster.of(1, 1, List.of(Band.of(1, 1, new byte[1])));
    for (byte answer : new byte[] {1, 1, 1, 2}) {
      sedona.registerFunction(
          BlockFunction.of("flat", PixelType.UINT8), block -> Band.of(1, 1, new byte[] {answer}));
      String sql = "SELECT RS_SummaryStats(RS_Calc('b1 + 1', flat($1)), 'sum')";
      assertEquals(answer + 1, sedona.sql(sql, zeros).value(int.class));
    }
  }

  @Test
  void aStoredRasterSaysWhichFunctionItNeeds(@TempDir Path folder) {
    Path file = folder.resolve("stored.parquet");
    sedona.sql("COPY (SELECT twice(%s) AS r) TO '%s'".formatted(TILE.formatted(9, 8), file));
    try (SedonaContext other = SedonaContext.create()) {
      other.registerLoader(PatternLoader.FORMAT, new PatternLoader());
      String sql = "SELECT RS_SummaryStats(r, 'sum') FROM '" + file + "'";
      fails(InvalidQueryException.class, other.sql(sql)::collect, "twice", "register");
      other.registerFunction(BlockFunction.of("twice", PixelType.INT16), this::twice);
      fails(InvalidQueryException.class, other.sql(sql)::collect, "twice", "pixel type");
      other.registerFunction(BlockFunction.of("Twice", PixelType.UINT16), this::twice);
      assertEquals(2 * PatternLoader.sum(1, 0, 0, 9, 8), other.sql(sql).value(double.class));
    }
  }

  @Test
  void cancellingInterruptsTheBody() throws InterruptedException {
    var started = new CountDownLatch(1);
    var ended = new CountDownLatch(1);
    sedona.registerFunction(
        BlockFunction.of("stuck", PixelType.UINT16),
        block -> {
          started.countDown();
          try {
            new CountDownLatch(1).await();
            return twice(block);
          } finally {
            ended.countDown();
          }
        });
    CompletableFuture<List<Row>> rows =
        sedona.sql("SELECT RS_EnsureLoaded(stuck(" + TILE.formatted(9, 8) + "))").collectAsync();
    started.await();
    rows.cancel(true);
    assertTrue(ended.await(Await.PATIENCE_SECONDS, TimeUnit.SECONDS));
  }
}
