package io.sedonaj;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKTReader;

/** Parameters on their way in, and rows, rasters and frames as a user sees them. */
class ValuesTest {
  @AutoClose private static final SedonaContext SEDONA = SedonaContext.create();

  static List<Object> roundTrips() {
    return List.of(
        true,
        Long.MIN_VALUE,
        0.1,
        Double.NaN,
        "",
        new BigDecimal("-12.340"),
        new BigDecimal("1" + "0".repeat(50)),
        LocalDate.of(1969, 12, 31),
        LocalTime.of(1, 2, 3, 4),
        LocalDateTime.of(1500, 1, 2, 3, 4, 5, 6000),
        LocalDateTime.of(2020, 1, 2, 3, 4, 5, 6),
        OffsetDateTime.parse("2020-06-01T12:00:00Z"),
        Duration.ofMinutes(90),
        Period.of(0, 2, 3),
        Arrays.asList(1L, null, 3L),
        List.of(List.of("a"), List.of()),
        List.of());
  }

  @ParameterizedTest
  @MethodSource("roundTrips")
  void aParameterComesBackUnchanged(Object value) {
    assertEquals(value, row(SEDONA, "SELECT $1", value).get(0));
  }

  @Test
  void otherParametersTakeTheirSqlForm() {
    Row row =
        row(
            SEDONA,
            "SELECT $1 AS a, $2 AS b, $3 AS c, $4 AS d, $5 AS e",
            7,
            Path.of("a b.tif"),
            new int[] {1, 2},
            Instant.EPOCH,
            new byte[] {0, -1});
    assertEquals(
        List.of(7L, "a b.tif", List.of(1L, 2L), OffsetDateTime.parse("1970-01-01T00:00Z")),
        row.values().subList(0, 4));
    assertArrayEquals(new byte[] {0, -1}, row.getBytes("e"));
    assertNull(SEDONA.sql("SELECT $1", (Object[]) null).collect().get(0).get(0));
  }

  @Test
  void badParametersAreNamed() {
    fails(
        InvalidQueryException.class, () -> row(SEDONA, "SELECT $1", new Object()), "$1", "Object");
    fails(InvalidQueryException.class, () -> row(SEDONA, "SELECT $2", 1), "$2");
    fails(
        InvalidQueryException.class, () -> row(SEDONA, "SELECT $1", List.of(1, "a")), "parameter");
  }

  @Test
  void geometryKeepsItsCrsBothWays() throws ParseException {
    Geometry line = new WKTReader().read("LINESTRING (1 2, 3 4)");
    line.setSRID(32633);
    Row row =
        row(SEDONA, "SELECT $1 AS g, ST_SRID($1), ST_Point(1, 2, 4326), ST_Point(1, 2)", line);
    assertEquals(line, row.getGeometry(0));
    assertEquals(32633, row.getGeometry(0).getSRID());
    assertEquals(32633, row.getInt(1));
    assertEquals(4326, row.getGeometry(2).getSRID());
    assertEquals(0, row.getGeometry(3).getSRID());
  }

  @Test
  void gettersSayWhatIsWrong() {
    Row row = row(SEDONA, "SELECT 1.5 AS \"Mean\", CAST(NULL AS INT) AS n, 3000000000 AS big");
    assertEquals(1.5, row.getDouble("mean"));
    assertTrue(row.isNull("n"));
    assertEquals("{Mean: 1.5, n: NULL, big: 3000000000}", row.toString());
    fails(NullPointerException.class, () -> row.getInt("n"), "'n' is NULL");
    fails(ClassCastException.class, () -> row.getString(0), "'Mean'", "String");
    fails(IllegalArgumentException.class, () -> row.get("sum"), "'sum'", "big");
    fails(ArithmeticException.class, () -> row.getInt("big"));
    fails(ArithmeticException.class, () -> row.getLong("mean"));
  }

  @ParameterizedTest
  @EnumSource
  void allBitsSetReadsRightInEveryPixelType(PixelType type) {
    String format = "ones" + type.code();
    SEDONA.registerLoader(
        format,
        AsyncByteLoader.blocking(
            Runnable::run, (request, pixels) -> pixels.setOne(0L, request.windowBytes())));
    String sql = "SELECT RS_EnsureLoaded(RS_OutDb('x', $1, $2, 3, 2))";
    Band band = row(SEDONA, sql, format, type.name()).getRaster(0).band(1);
    String expected =
        switch (type) {
          case UINT8 -> "255";
          case UINT16 -> "65535";
          case UINT32 -> "4294967295";
          case UINT64 -> "18446744073709551615";
          case INT8, INT16, INT32, INT64 -> "-1";
          case FLOAT32, FLOAT64 -> "NaN";
        };
    assertEquals(type, band.pixelType());
    assertEquals(expected, band.get(2, 1).toString());
    assertEquals(Double.parseDouble(expected), band.getDouble(2, 1));
    assertEquals(!expected.equals("NaN"), band.isValid(2, 1));
    fails(IndexOutOfBoundsException.class, () -> band.get(3, 0));
  }

  @Test
  void anUnloadedBandSaysHowToLoadIt() {
    Raster raster = row(SEDONA, "SELECT RS_OutDb('x', 'any', 'Int16', 3, 2)").getRaster(0);
    assertFalse(raster.band(1).isLoaded());
    fails(IllegalStateException.class, raster::toImage, "RS_EnsureLoaded");
  }

  @Test
  void aPictureIsStretchedAndClearWhereInvalid() {
    Band heights = Band.of(3, 1, new double[] {100, -9999, 300}).withNoData(-9999);
    BufferedImage grey = Raster.of(3, 1, List.of(heights)).toImage();
    assertEquals(0xff000000, grey.getRGB(0, 0));
    assertEquals(0, grey.getRGB(1, 0) >>> 24);
    assertEquals(0xffffffff, grey.getRGB(2, 0));

    List<Band> rgb =
        List.of(1, 2, 3).stream()
            .map(v -> Band.of(PixelType.UINT8, 1, 1, ByteBuffer.wrap(new byte[] {v.byteValue()})))
            .toList();
    assertEquals(0xff010203, Raster.of(1, 1, rgb).toImage().getRGB(0, 0));
  }

  private static String shown(String sql, long rows) {
    var bytes = new ByteArrayOutputStream();
    SEDONA.sql(sql).show(rows, new PrintStream(bytes, true, UTF_8));
    return bytes.toString(UTF_8);
  }

  @Test
  void showPrintsTheFirstRows() {
    assertEquals(
        """
        +---+------------+
        | n | y          |
        +---+------------+
        | 0 | 0.0        |
        | 1 | 10000000.5 |
        +---+------------+
        (the first 2 rows)
        """,
        shown("SELECT value AS n, value * 10000000.5 AS y FROM range(5)", 2));
  }

  @Test
  void showSpellsOutControlCharacters() {
    assertHolds(shown("SELECT chr(27) || '[2J' AS t", 1), "| \\x1b[2J |");
  }

  @Test
  void showAbbreviates() {
    String text = shown("SELECT RS_Example() AS r, ST_Buffer(ST_Point(0, 0), 1) AS g", 1);
    assertHolds(text, "Raster[64 x 32, 3 bands of UINT8", "POLYGON ((", "...");
    assertTrue(text.length() < 1000, text);
  }

  @Test
  void aFrameRunsOnlyWhenAskedAndAStatementAtOnce() {
    DataFrame failing = SEDONA.sql("SELECT 1 / value AS q FROM range(2)");
    assertEquals("DataFrame[q]", failing.toString());
    assertEquals("q", failing.schema().getFields().get(0).getName());
    fails(InvalidQueryException.class, failing::collect, "zero");

    SEDONA.sql("CREATE TABLE t (n INT)");
    DataFrame outcome = SEDONA.sql("INSERT INTO t VALUES (1), (2)");
    assertEquals(2, outcome.collect().get(0).getLong(0));
    assertEquals(outcome.collect(), outcome.collect());
    assertEquals(2, SEDONA.sql("SELECT * FROM t").count());
    assertEquals(2, SEDONA.sql("EXPLAIN SELECT * FROM t").count());
  }

  @Test
  void aMisspeltFunctionGetsASuggestion() {
    fails(
        InvalidQueryException.class, () -> SEDONA.sql("SELECT RS_Widht(RS_Example())"), "rs_width");
  }

  @Test
  void aBadSettingFailsTheBuild() {
    var builder = SedonaContext.builder().set("sedona.raster.max_batch_byte", 1);
    fails(InvalidQueryException.class, builder::build, "max_batch_byte");
  }
}
