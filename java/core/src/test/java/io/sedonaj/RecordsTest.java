package io.sedonaj;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.geom.PrecisionModel;

class RecordsTest {
  private static final String DEM = System.getProperty("sedonaj.root") + "/examples/dem.tif";
  private static final GeometryFactory DEGREES = new GeometryFactory(new PrecisionModel(), 4326);

  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  enum Crop {
    WHEAT,
    RYE
  }

  record Owner(String firstName, int born) {}

  record Farm(
      UUID id,
      String farmName,
      Crop crop,
      Geometry geometry,
      Optional<LocalDate> sown,
      Instant seenAt,
      BigDecimal price,
      float share,
      List<Owner> owners,
      Set<String> marks,
      Map<String, Integer> counts,
      OptionalDouble area) {}

  record Height(String name, double metres) {}

  private static Farm farm(int number) {
    boolean even = number % 2 == 0;
    return new Farm(
        new UUID(number, -number),
        even ? "l'été " + number : null,
        Crop.values()[number % 2],
        DEGREES.createPoint(new Coordinate(number, 1)),
        even ? Optional.empty() : Optional.of(LocalDate.ofEpochDay(number)),
        Instant.ofEpochSecond(number, 1000),
        BigDecimal.valueOf(number, 2),
        number / 10f,
        even ? List.of() : List.of(new Owner("a", number), new Owner("b", 0)),
        Set.of("x" + number),
        Map.of("cows", number),
        even ? OptionalDouble.of(number) : OptionalDouble.empty());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 20_000})
  void recordsComeBackAsTheyWent(int count) {
    List<Farm> farms = IntStream.range(0, count).mapToObj(RecordsTest::farm).toList();
    sedona.registerTable("farms", Farm.class, farms);

    assertEquals(farms, sedona.sql("SELECT * FROM farms ORDER BY seen_at").collect(Farm.class));
    // The columns have their types even where there is no value.
    String sql = "SELECT count(*) FROM farms WHERE ST_SRID(geometry) = 4326 AND year(seen_at) > 0";
    assertEquals(count, sedona.sql(sql).value(int.class));
  }

  @Test
  void decimalsOfSeveralScalesKeepTheirValues() {
    List<BigDecimal> given = List.of(new BigDecimal("1E+3"), new BigDecimal("0.125"));
    assertEquals(
        List.of(new BigDecimal("1000.000"), new BigDecimal("0.125")),
        sedona.sql("SELECT unnest($1)", given).collect(BigDecimal.class));
    assertEquals(3.5, sedona.sql("SELECT $1[1] + $1[2]", List.of(1, 2.5)).value(double.class));
  }

  @Test
  void aRecordThatDoesNotFitNamesBoth() {
    fails(
        InvalidQueryException.class,
        () -> sedona.sql("SELECT 'a' AS name, 1 AS feet WHERE false").collect(Height.class),
        "Height(name, metres)",
        "[name, feet]");
    for (String metres : List.of("'high'", "NULL")) {
      fails(
          InvalidQueryException.class,
          () -> sedona.sql("SELECT 'a' AS name, " + metres + " AS metres").collect(Height.class),
          "'metres'",
          "Height");
    }
    fails(InvalidQueryException.class, () -> sedona.sql("SELECT 1.5").value(int.class), "1.5");
    fails(InvalidQueryException.class, () -> sedona.sql("SELECT 'oat'").value(Crop.class), "oat");
    fails(InvalidQueryException.class, () -> sedona.sql("SELECT 1, 2").value(int.class), "one col");
  }

  @Test
  void aTableThatCannotBeMadeLeavesTheOldOne() {
    record Odd(Thread thread) {}
    record Node(Node next) {}
    sedona.registerTable("t", Height.class, List.of(new Height("a", 1)));

    fails(
        InvalidQueryException.class,
        () -> sedona.registerTable("t", Odd.class, List.of()),
        "Odd.thread",
        "java.lang.Thread");
    fails(
        InvalidQueryException.class,
        () -> sedona.registerTable("t", Node.class, List.of()),
        "holds itself");
    fails(
        InvalidDataException.class,
        () -> sedona.registerTable("t", Height.class, Arrays.asList(new Height("b", 2), null)),
        "row 2");
    assertEquals("a", sedona.sql("SELECT name FROM t").value(String.class));
  }

  @Test
  void aLoneStructIsARecord() {
    record Extremes(double min, double max) {}
    Raster raster = Raster.of(3, 1, List.of(Band.of(3, 1, new short[] {4, -2, 9})));
    assertEquals(
        new Extremes(-2, 9),
        sedona.sql("SELECT RS_SummaryStatsAll($1)", raster).value(Extremes.class));
  }

  @Test
  void aFirstRowAndAValue() {
    DataFrame three = sedona.sql("SELECT value FROM range(3) ORDER BY value DESC");
    assertEquals(Optional.of(2L), three.first(long.class));
    assertEquals(Optional.empty(), sedona.sql("SELECT 1 WHERE false").first());
    assertNull(sedona.sql("SELECT NULL::DOUBLE").value(Double.class));
    fails(InvalidQueryException.class, () -> three.value(long.class), "several");
    fails(
        InvalidQueryException.class,
        () -> sedona.sql("SELECT 1 WHERE false").value(long.class),
        "none");
  }

  @Test
  void aFirstRowLoadsNoOtherButMakesEveryWrite(@TempDir Path folder) throws IOException {
    var loader = new PatternLoader();
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    sedona.sql("SELECT RS_EnsureLoaded(r) FROM " + PatternLoader.rasters(50, 8)).first();
    assertEquals(1, loader.requests().size());

    String sql =
        "SELECT RS_Write(r, $1 || '/' || id || '.tif') FROM " + PatternLoader.rasters(3, 8);
    sedona.sql(sql, folder).first();
    try (Stream<Path> files = Files.list(folder)) {
      assertEquals(3, files.count());
    }
  }

  @Test
  void parametersByNamePlaceOrList() {
    String named = "SELECT :b - :a + :b";
    assertEquals(13, sedona.sql(named, Map.of("a", 1, "b", 7, "unused", 0)).value(int.class));
    assertEquals(6, sedona.sql("SELECT ? - ? WHERE '?' <> ?", 7, 1, "x").value(int.class));
    fails(InvalidQueryException.class, () -> sedona.sql(named, Map.of("a", 1)), "$b");

    String in = "SELECT value FROM range(9) WHERE value IN (:ids) ORDER BY 1";
    assertEquals(List.of(2, 5), sedona.sql(in, Map.of("ids", Set.of(5, 2, 40))).collect(int.class));
    assertEquals(List.of(), sedona.sql(in, Map.of("ids", List.of())).collect(int.class));
    String out = "SELECT count(*) FROM range(9) WHERE value NOT IN (?)";
    assertEquals(9, sedona.sql(out, List.of()).value(int.class));
    assertEquals(0, sedona.sql(out, Arrays.asList(1, null)).value(int.class));
    assertEquals(1, sedona.sql(out, LongStream.range(1, 20_000).toArray()).value(int.class));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RS_FromPath($1)",
        "RS_Tile(RS_FromPath($1), 100, 100)[7]['tile']",
        "RS_EnsureLoaded(RS_Tile(RS_FromPath($1), 100, 100)[7]['tile'])",
        "RS_Slope(RS_FromPath($1))",
        "RS_Clip(RS_FromPath($1), 1, ST_Buffer(ST_Point(505000, 5195000, 32633), 900))",
        "(SELECT raster FROM read_cube(replace($1, 'dem.tif', 'rain.zarr'), 'rain') ORDER BY time DESC LIMIT 1)"
      })
  void aRasterGoesBackInAsItCameOut(String made) {
    String summary = "SELECT RS_SummaryStatsAll(r), RS_ConvexHull(r) FROM (SELECT %s AS r)";
    Row expected = row(sedona, summary.formatted(made), DEM);
    Raster raster = sedona.sql("SELECT " + made, DEM).value(Raster.class);

    assertEquals(expected, row(sedona, summary.formatted("$1"), raster));
    assertEquals(expected, row(sedona, summary.formatted("unnest($1)"), List.of(raster)));
    record Scene(Raster raster) {}
    sedona.registerTable("scenes", Scene.class, List.of(new Scene(raster)));
    assertEquals(expected, row(sedona, summary.formatted("(SELECT raster FROM scenes)")));
  }

  @Test
  void bandsComeFromArrays() {
    Raster raster =
        Raster.of(
            2,
            1,
            List.of(
                Band.of(2, 1, new byte[] {1, (byte) 200}),
                Band.of(2, 1, new short[] {1, -300}).withNoData(1),
                Band.of(2, 1, new int[] {1, 70_000}),
                Band.of(2, 1, new float[] {Float.NaN, 0.5f})));
    String sql = "SELECT RS_SummaryStats($1, 'sum', value::INT) FROM range(1, 5) ORDER BY value";
    assertEquals(List.of(201., -300., 70_001., .5), sedona.sql(sql, raster).collect(double.class));
  }

  @Test
  void cancellingAFutureCancelsItsQuery() throws Exception {
    assertEquals(List.of(2), sedona.sql("SELECT 1 + 1").collectAsync(int.class).get());
    var failure =
        assertThrows(ExecutionException.class, sedona.sql("SELECT 1 / 0").collectAsync()::get);
    assertInstanceOf(InvalidQueryException.class, failure.getCause());

    var loader = new StuckLoader();
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    CompletableFuture<List<Row>> rows =
        sedona.sql("SELECT RS_EnsureLoaded(r) FROM " + PatternLoader.rasters(1, 8)).collectAsync();
    StuckLoader.Load load = loader.next();
    rows.cancel(false);
    Await.until("the load is cancelled", load.future()::isCancelled);
    assertRecovers(sedona);
  }

  @Test
  void degreesWithoutACrsAreRefusedOnAProjectedRaster() {
    Geometry point = new GeometryFactory().createPoint(new Coordinate(15.1, 46.9));
    for (String call :
        List.of(
            "RS_Value(r, $2)",
            "RS_ZonalStats(r, ST_Buffer($2, 0.01), 'mean')",
            "RS_Intersects(r, $2)")) {
      String sql = "SELECT " + call + " FROM (SELECT RS_FromPath($1) AS r)";
      fails(InvalidQueryException.class, () -> row(sedona, sql, DEM, point), "ST_SetSRID");
      assertFalse(row(sedona, sql, DEM, DEGREES.createGeometry(point)).isNull(0));
    }
  }
}
