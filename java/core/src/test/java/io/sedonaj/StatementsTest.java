package io.sedonaj;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.Checks;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What statements free, write and show, where a SQL test cannot see it. */
class StatementsTest {
  private static final String SIGNED = "https://me:hush@127.0.0.1/a.tif?sv=1&sig=hush";

  private final SedonaContext sedona =
      Checks.serial().set("datafusion.execution.batch_size", 2).build();

  @AfterEach
  void close() {
    sedona.close();
  }

  @Test
  void droppingATableFreesItThoughAFrameIsLeft() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.sql("CREATE TABLE t AS SELECT id, RS_EnsureLoaded(r) AS r FROM " + rasters(6, 256));
    DataFrame frame = sedona.sql("SELECT id FROM t");
    assertTrue(sedona.memory().reserved() >= 6 * 256 * 256);

    sedona.sql("DROP TABLE t");

    Await.until("the pixels are freed", () -> sedona.memory().reserved() == 0);
    fails(InvalidQueryException.class, frame::count, "'t' was dropped");
  }

  @Test
  void aRunningQueryOutlivesItsTable() {
    sedona.sql("CREATE TABLE t AS SELECT * FROM range(10)");
    try (Stream<Row> stream = sedona.sql("SELECT * FROM t").stream()) {
      Iterator<Row> rows = stream.iterator();
      assertEquals(0, rows.next().getLong(0));
      sedona.sql("DROP TABLE t");
      for (long expected = 1; expected < 10; expected++) {
        assertEquals(expected, rows.next().getLong(0));
      }
    }
  }

  @Test
  void countingAndShowingMakeEveryWrite(@TempDir Path counted, @TempDir Path shown)
      throws IOException {
    String sql = "SELECT RS_Write(RS_Example(), $1 || '/' || value || '.tif') FROM range(9)";
    assertEquals(9, sedona.sql(sql, counted).count());
    sedona.sql(sql, shown).show(1, new PrintStream(OutputStream.nullOutputStream()));
    for (Path folder : List.of(counted, shown)) {
      try (Stream<Path> files = Files.list(folder)) {
        assertEquals(9, files.count());
      }
    }
  }

  @Test
  void aDoubleParameterFindsTheFloatThatIsShownAsIt() {
    assertEquals(true, row(sedona, "SELECT 1.541375::float = $1", 1.541375).get(0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SET sedona.s3.secret_access_key 'hush'",
        "SET sedona.s3.secret_access_key = hush/a+b",
        "SET sedona.s3.secret_access_key = 'a' 'hush'",
        "SET sedona.s3.secret_acess_key = 'hush'",
        "EXPLAIN (FORMAT TREE) SET sedona.s3.secret_access_key 'hush'",
        "CREATE SECRET (TYPE s3, SECRET 'hush')",
        "SELECT RS_FromPath('az://?sv=1&sig=hush')",
        "SELECT RS_FromPath('no-scheme/a.tif?sv=1&sig=hush')",
        "SELECT RS_Calc('https://127.0.0.1/a.tif?sig=hush', RS_Example())"
      })
  void aMistakeShowsNoSecret(String sql) {
    var failure = assertThrows(SedonaException.class, () -> sedona.sql(sql).collect());
    assertFalse(failure.toString().contains("hush"), failure::toString);
  }

  @Test
  void nothingThatIsPrintedShowsASignature() {
    DataFrame frame = sedona.sql("SELECT RS_OutDb('" + SIGNED + "', 'none', 'B', 4, 4)");
    var window = new LoadRequest.Window(new long[2], new long[] {4, 4});
    var load =
        new LoadRequest(
            SIGNED, List.of("y", "x"), window.shape(), PixelType.UINT8, window, Map.of());
    for (Object printed :
        List.of(
            frame,
            frame.schema(),
            frame.explain(),
            frame.collect(),
            OpenRequest.of(SIGNED),
            load)) {
      assertHolds(printed.toString(), "127.0.0.1/a.tif");
      assertFalse(printed.toString().contains("hush"), printed::toString);
    }
  }
}
