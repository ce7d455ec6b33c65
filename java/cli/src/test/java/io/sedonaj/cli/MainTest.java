package io.sedonaj.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.QueryStats;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MainTest {
  private record Outcome(int status, String out, String err) {}

  private static Outcome run(String... arguments) {
    var out = new ByteArrayOutputStream();
    var err = new ByteArrayOutputStream();
    int status =
        Main.run(new PrintStream(out, false, UTF_8), new PrintStream(err, true, UTF_8), arguments);
    return new Outcome(status, out.toString(UTF_8), err.toString(UTF_8));
  }

  private static void prints(String expected, String... arguments) {
    assertEquals(new Outcome(0, expected, ""), run(arguments));
  }

  private static void refuses(String words, String... arguments) {
    Outcome outcome = run(arguments);
    assertEquals(1, outcome.status());
    assertTrue(
        outcome.err().startsWith("sedonaj: ") && outcome.err().contains(words), outcome.err());
    assertEquals("", outcome.out());
  }

  @Test
  void statementsShareAContextAndOnlyResultsPrint() {
    prints(
        "+---+\n| n |\n+---+\n| 1 |\n+---+\n", "CREATE TABLE t AS SELECT 1 AS n; SELECT * FROM t;");
  }

  @Test
  void csvIsQuotedWhereItMustBe() {
    prints(
        "a,\"b,c\",d,e,f,g,h\n\"say \"\"hi\"\"\",\"x\ny\",,\"\",\"[1,2]\",POINT (1 2),'=1\n",
        "--format=csv",
        """
        SELECT 'say "hi"' AS a, 'x' || chr(10) || 'y' AS "b,c", NULL AS d, '' AS e, [1, 2] AS f,
          ST_Point(1, 2) AS g, '=1' AS h""");
  }

  @Test
  void aSpreadsheetGetsNoFormula() {
    prints(
        "\uFEFF'@a,b,c,d\n'=1+1,-2,' -3,a=b\n",
        "--format=spreadsheet",
        "SELECT '=1+1' AS \"@a\", -2 AS b, ' -3' AS c, 'a=b' AS d");
  }

  @Test
  void onlyRawCsvHoldsFormulas() {
    String sql = "SELECT '=1' AS \"+a\", '''=1' AS b, '''s' AS c";
    prints("'+a,b,c\n'=1,''=1,'s\n", "--format=csv", sql);
    prints("+a,b,c\n=1,'=1,'s\n", "--format=raw_csv", sql);
  }

  @Test
  void aRowOfNullsIsNoEmptyLine() {
    prints("a\n\"\"\n", "--format=csv", "SELECT NULL AS a");
    prints("a,b\n\"\",\n", "--format=csv", "SELECT NULL AS a, NULL AS b");
  }

  @Test
  void jsonIsAnObjectOnEachLine() {
    prints(
        """
        {"n":0,"t":"🌋\\"\\n","s":{"l":[1.5,null]},"x":"NaN","at":"2020-01-02T00:00:00"}
        {"n":1,"t":"🌋\\"\\n","s":{"l":[1.5,null]},"x":"NaN","at":"2020-01-02T00:00:00"}
        """,
        "--format=json",
        """
        SELECT value AS n, '🌋"' || chr(10) AS t, named_struct('l', [1.5, NULL]) AS s,
          'NaN'::double AS x, TIMESTAMP '2020-01-02' AS at FROM range(2)""");
  }

  @Test
  void jsonKeepsBothColumnsOfOneName() {
    prints(
        "{\"id\":1,\"id:2\":2}\n",
        "--format=json",
        "SELECT * FROM (SELECT 1 id) a, (SELECT 2 id) b");
  }

  @Test
  void aFileMayHaveAByteOrderMarkCommentsAndWindowsLineEnds(@TempDir Path folder)
      throws IOException {
    String script = "\uFEFF-- it's a; comment\r\nSELECT ';' /* ; */ AS \"é;\";;\r\n-- the end";
    Path file = Files.writeString(folder.resolve("job.sql"), script);
    prints("é;\n;\n", "--format=csv", "-f", file.toString());

    Files.writeString(file, "SELECT 'é'", ISO_8859_1);
    refuses("not UTF-8", "-f", file.toString());
  }

  @Test
  void semicolonsPartStatementsOnlyOutsideQuotes() {
    assertEquals(
        List.of("SELECT 'a'';'", "SELECT E'\\';'", "SELECT $$;$$, $1", "SELECT 'open;"),
        Scripts.split("SELECT 'a'';'; SELECT E'\\';'; SELECT $$;$$, $1; SELECT 'open;"));
  }

  @Test
  void optionsReachTheContext() {
    String key = "sedona.raster.max_batch_bytes";
    prints("name,value\n" + key + ",1234\n", "--format=csv", "--set", key + "=1234", "SHOW " + key);
    refuses(
        "memory limit is 1048576",
        "--memory-limit=1m",
        "SELECT RS_EnsureLoaded(RS_MakeEmptyRaster(1, 4000, 4000, 0, 0, 1))");
  }

  @Test
  void aFailureIsOneMessageAndStopsTheScript() {
    refuses("nothing", "SELECT nothing; SELECT 1");
    refuses("no-such.sql", "-f", "no-such.sql");
    refuses("--help");
    refuses("unknown option --fromat", "--fromat", "csv", "SELECT 1");
    refuses("no_such", "--set", "sedona.no_such=1", "SELECT 1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"table", "csv", "json"})
  void anEndlessQueryStopsWhenNobodyReads(String format) throws IOException {
    OutputStream closed = OutputStream.nullOutputStream();
    closed.close();
    var out = new PrintStream(closed, false, UTF_8);
    assertEquals(1, Main.run(out, out, "--format", format, "SELECT * FROM range(1000000000000)"));
  }

  @Test
  void helpHasExamples() {
    Outcome outcome = run("--help");
    assertEquals(0, outcome.status());
    assertTrue(outcome.out().contains("RS_ZonalStats"), outcome.out());
  }

  @ParameterizedTest
  @CsvSource({"100, 100", "2k, 2048", "512m, 536870912", "1.5G, 1610612736", "2 GiB, 2147483648"})
  void sizes(String text, long bytes) {
    assertEquals(bytes, new ByteSize().convert(text));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "12x", "99999999t"})
  void badSizes(String text) {
    refuses("is not a size", "--memory-limit=" + text, "SELECT 1");
  }

  @Test
  void progressCountsBlocks() {
    var counters = Map.of("windows_planned", 8L, "windows_visited", 3L, "bytes_decoded", 5L << 20);
    assertEquals(
        "2 s, 3 of 8 blocks, 5 MiB of pixels, 7 rows",
        Progress.describe(2, new QueryStats(Duration.ZERO, 7, counters, false)));
  }
}
