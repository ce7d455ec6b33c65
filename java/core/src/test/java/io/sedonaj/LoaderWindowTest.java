package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.PatternLoader;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What a Java loader is asked for, and when. */
class LoaderWindowTest {
  private static final String SUM =
      "SELECT RS_SummaryStats(RS_OutDb('7', 'pattern', 'UInt8', 8, 8), 'sum')";

  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  private <T extends AsyncByteLoader> T register(T loader) {
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    return loader;
  }

  private double zonalSum(String raster, String zone) {
    return row(sedona, "SELECT RS_ZonalStats(" + raster + ", ST_GeomFromText($1), 'sum')", zone)
        .getDouble(0);
  }

  @Test
  void aZoneOfNinePixelsAsksForNine() {
    PatternLoader loader = register(new PatternLoader());
    double sum =
        zonalSum(
            "RS_OutDb('7', 'pattern', 'UInt8', 1000000, 1000000)",
            "POLYGON ((500000 -700000, 500003 -700000, 500003 -700003, 500000 -700003, 500000 -700000))");

    assertEquals(PatternLoader.sum(7, 500_000, 700_000, 3, 3), sum);
    assertEquals(1, loader.requests().size());
    LoadRequest request = loader.requests().get(0);
    assertEquals("7", request.uri());
    assertEquals(PixelType.UINT8, request.pixelType());
    assertEquals(List.of("y", "x"), request.dimNames());
    assertArrayEquals(new long[] {1_000_000, 1_000_000}, request.sourceShape());
    assertArrayEquals(new long[] {700_000, 500_000}, request.window().start());
    assertArrayEquals(new long[] {3, 3}, request.window().shape());
  }

  private Raster loadOneTile() {
    return row(
            sedona,
            """
            SELECT RS_EnsureLoaded(t['tile'])
            FROM (SELECT unnest(RS_Tile(RS_OutDb('7', 'pattern', 'UInt8', 1024, 512), 64, 64)) AS t)
            WHERE t['x'] = 3 AND t['y'] = 2""")
        .getRaster(0);
  }

  @Test
  void oneTileAsksForItsOwnPixels() {
    PatternLoader loader = register(new PatternLoader());
    assertEquals(PatternLoader.pixel(7, 192 + 5, 128 + 9), loadOneTile().band(1).getLong(5, 9));
    assertEquals(4096, loader.requestedBytes());
  }

  @Test
  void theEngineCropsAWholeSource() {
    register(
        new PatternLoader() {
          @Override
          protected LoadResult read(LoadRequest request, BufferAllocator allocator) {
            return LoadResult.whole(pixels("7", new long[2], request.sourceShape(), allocator));
          }
        });
    Band band = loadOneTile().band(1);
    assertArrayEquals(new long[] {64, 64}, band.shape());
    assertEquals(PatternLoader.pixel(7, 192 + 5, 128 + 9), band.getLong(5, 9));
  }

  private static final class Described extends PatternLoader {
    @Override
    public Optional<RasterDescription> describe(String uri) {
      var band = BandDescription.of(PixelType.UINT8).withBlockSize(32, 16).withName("red");
      return Optional.of(
          RasterDescription.of(100, 50, band.withNoData(255))
              .withTransform(1000, 10, 0, 2000, 0, -10)
              .withCrs("EPSG:32633"));
    }
  }

  @Test
  void aDescriptionOpensTheFormat() {
    Described loader = register(new Described());
    Raster raster = row(sedona, "SELECT RS_FromPath('7', 'format=pattern')").getRaster(0);

    assertEquals("Raster[100 x 50, 1 band of UINT8, EPSG:32633, not loaded]", raster.toString());
    assertArrayEquals(new double[] {1000, 10, 0, 2000, 0, -10}, raster.transform());
    assertEquals(Optional.of("red"), raster.band(1).name());
    assertEquals(Optional.of(255L), raster.band(1).noData());
    assertEquals(List.of(), loader.requests());
  }

  @Test
  void windowsFollowTheLoadersBlocks() {
    Described loader = register(new Described());
    double sum =
        zonalSum(
            "RS_FromPath('7', 'format=pattern')",
            "POLYGON ((1300 1990, 1340 1990, 1340 1970, 1300 1970, 1300 1990))");

    assertEquals(PatternLoader.sum(7, 30, 1, 4, 2), sum);
    assertEquals(
        List.of("[16, 32] at [0, 0]", "[16, 32] at [0, 32]"),
        loader.requests().stream().map(request -> request.window().toString()).sorted().toList());
  }

  @Test
  void aLoaderWithoutADescriptionPointsToOutDb() {
    register(new PatternLoader());
    fails(
        InvalidQueryException.class,
        () -> row(sedona, "SELECT RS_FromPath('7', 'format=pattern')"),
        "RS_OutDb");
  }

  @Test
  void withoutAVersionEachQueryLoadsAgain() {
    PatternLoader loader = register(new PatternLoader());
    assertEquals(row(sedona, SUM), row(sedona, SUM));
    assertEquals(List.of(1, 1), loader.callSizes());
  }

  private static final class Versioned extends PatternLoader {
    final AtomicInteger version = new AtomicInteger();

    @Override
    public Optional<String> version(String uri) {
      return Optional.of("v" + version.get());
    }
  }

  @Test
  void blocksAreCachedUntilTheVersionChanges() {
    Versioned loader = register(new Versioned());
    assertEquals(row(sedona, SUM), row(sedona, SUM));
    assertEquals(List.of(1), loader.callSizes());
    loader.version.incrementAndGet();
    row(sedona, SUM);
    assertEquals(List.of(1, 1), loader.callSizes());
  }

  @Test
  void aLaterLoaderReplacesTheEarlierAndItsCache() {
    register(new Versioned());
    DataFrame frame = sedona.sql(SUM);
    frame.collect();
    Versioned later = register(new Versioned());
    assertEquals(PatternLoader.sum(7, 0, 0, 8, 8), frame.collect().get(0).getDouble(0));
    assertEquals(List.of(1), later.callSizes());
    assertTrue(sedona.registeredFormats().contains(PatternLoader.FORMAT));
  }
}
