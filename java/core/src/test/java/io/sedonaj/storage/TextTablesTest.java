package io.sedonaj.storage;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextTablesTest {
  private static final String CLEAN = "id,name,lon\n1,Zoë,13.25\n2,NA,-0.5\n3,\"a, b\",\n";
  private static final List<List<?>> ROWS =
      List.of(
          Arrays.asList(1L, "Zoë", 13.25),
          Arrays.asList(2L, "NA", -0.5),
          Arrays.asList(3L, "a, b", null));

  @AutoClose private final SedonaContext sedona = SedonaContext.create();
  private final Path folder;

  TextTablesTest(@TempDir Path folder) {
    this.folder = folder;
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void namesThatOnlyUnixAllowsAreKept() {
    String place = "'" + folder.resolve("parts") + "'";
    sedona
        .sql(
            "COPY (SELECT 1 AS n, ' 12:00. ' AS k) TO "
                + place
                + " STORED AS CSV PARTITIONED BY (k)")
        .collect();
    assertEquals(" 12:00. ", row(sedona, "SELECT k FROM " + place).getString(0));
    String file = "'" + folder.resolve("[b]*.parquet") + "'";
    sedona.sql("COPY (SELECT 7) TO " + file).collect();
    assertEquals(7, row(sedona, "SELECT * FROM " + file).getLong(0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        CLEAN,
        "\uFEFFid,name,lon\r\n1,Zoë,13.25\r\n2,NA,-0.5\r\n3,\"a, b\",",
        "id,name,lon\r1,Zoë,13.25\r2,NA,-0.5\r3,\"a, b\"\r",
        "id;name;lon\n1;Zoë;13,25\n2;NA;-0,5\n3;a, b;\n",
        "id;name;lon\n1;Zoë;13,25\n2;NA;−0,5\n3;a, b;#DIV/0!\n",
        "sep=;\nid;name;lon\n1;Zoë;13.25\n2;NA;-0.5\n3;a, b;#N/A\n",
        "id\tname\tlon\n1\tZoë\t1.325E+1\n2\tNA\t-.5\n3\ta, b\tNULL\n",
        "Sites of 2024,,,\n,,,\n id , name ,lon,\n1, \"Zoë\", +13.25,\n,,,\n\n2,NA,-0.5,\n3,\"a, b\",NA,\n,,,\n",
        "# made by a logger, v2\nid,name,lon\n1,Zoë,13.25\nid,name,lon\n2,NA,-0.5\n3,\"a, b\",\n# end\n",
        "\"id\",\"name\",\"lon\"\n\"1\",\"Zoë\",\"13.25\"\n\"2\",\"NA\",\"-0.5\"\n\"3\",\"a, b\",\"\"\n"
      })
  void csvIsTheSameHoweverItWasSaved(String text) throws IOException {
    assertEquals(ROWS, rows("SELECT * FROM '" + save("a.csv", text) + "' ORDER BY id"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'id':1,'name':'Zoë','lon':13.25}\n{'id':2,'name':'NA','lon':-0.5}\n{'id':3,'name':'a, b'}",
        "\uFEFF[\r\n {'id':1,'name':'Zo\\u00eb','lon':13.25},\r\n {'lon':-5e-1,\n'name':'NA','id':2},{'id':3,'name':'a, b','lon':null}\r\n]\r\n"
      })
  void jsonMayBeLinesOrAnArray(String text) throws IOException {
    assertEquals(
        ROWS,
        rows(
            "SELECT id, name, lon FROM '"
                + save("a.json", text.replace('\'', '"'))
                + "' ORDER BY id"));
  }

  @Test
  void aLateKeyOrFractionInJsonIsKept() throws IOException {
    Path file =
        save("late.jsonl", "{\"n\": 1}\n".repeat(5000) + "{\"n\": 0.5, \"note\": \"]\\\"\"}\n");
    assertEquals(
        List.of(5000.5, "]\""),
        row(sedona, "SELECT sum(n), max(note) FROM '" + file + "'").values());
    assertEquals(5001, row(sedona, "SELECT count(*) FROM '" + file + "'").getLong(0));
  }

  @Test
  void anEncodingIsToldByItsMarkOrNamed() throws IOException {
    assertEquals(
        ROWS,
        rows(
            "SELECT * FROM '"
                + Files.writeString(folder.resolve("wide.CSV"), CLEAN, UTF_16)
                + "'"));
    Path latin = Files.writeString(folder.resolve("latin.csv"), CLEAN, ISO_8859_1);
    fails(
        InvalidDataException.class,
        () -> rows("SELECT * FROM '" + latin + "'"),
        "latin.csv",
        "encoding=");
    assertEquals(ROWS, rows("SELECT * FROM read_csv('" + latin + "', 'encoding=windows-1252')"));
  }

  @Test
  void whatIsAmbiguousStaysText() throws IOException {
    Path file = save("a.csv", "zip;area;day;iso\n01234;1,234;01/02/2024;2024-02-01\n");
    assertEquals(
        List.of(List.of("01234", "1,234", "01/02/2024", LocalDate.of(2024, 2, 1))),
        rows("SELECT * FROM '" + file + "'"));
    assertEquals(
        1.234,
        row(sedona, "SELECT area FROM read_csv('" + file + "', 'decimal=comma')").getDouble(0));
  }

  @Test
  void dataIsNeverTakenForTheHeader() throws IOException {
    Path file = save("bare.csv", "a,1.5\nb,2.5\n");
    fails(
        InvalidDataException.class,
        () -> rows("SELECT * FROM '" + file + "'"),
        "bare.csv",
        "header=false");
    assertEquals(
        4.0,
        row(sedona, "SELECT sum(column_2) FROM read_csv('" + file + "', 'header=false')")
            .getDouble(0));
  }

  static Stream<Arguments> rowsThatAreData() {
    return Stream.of(
        arguments("a,b\n# 12 Main St,\n#3,x\n", "", "a,b", 2),
        arguments("street,n\n# 12 Main St\n3 High St,4\n", "", "street,n", 2),
        arguments("#,name\n#1,x\n#2,y\n", "", "#,name", 2),
        arguments("# made by a logger, v2\nid,n\n1,2\n", "", "id,n", 1),
        arguments("crops\nmaize;soy\nrye;oats\n", "", "crops", 2),
        arguments("crop list\nmaize;soy\nrye\nwheat;oats\n", "", "crop list", 3),
        arguments("mean\n1\n\"\"\n\n2\n", "", "mean", 3),
        arguments("name,crop,\nNorth,wheat,wet\nSouth,rye,dry\n", "", "name,crop,column_3", 2),
        arguments("name,\nNorth,wet\nSouth,dry\n", "", "name,column_2", 2),
        arguments("name,,\nNorth,1,2\nSouth,3,4\n", "", "name,column_2,column_3", 2),
        arguments("name\nNorth,wet\nSouth,dry\n", "header=true", "name,column_2", 2),
        arguments("1,2,\n3,4,5\n6,7,8\n", "header=false", "column_1,column_2,column_3", 3),
        arguments("a\n" + "1\n".repeat(99_999) + "2,3\n", "header=true", "a,column_2", 100_000),
        arguments(",0,1\n0,5,6\n", "", "column_1,0,1", 1),
        arguments("name,2020,2021\nNorth,5,6\n", "", "name,2020,2021", 1),
        arguments("name,1,2,3\nNorth,5,9,6\n", "", "name,1,2,3", 1),
        arguments("Sites\n\nname;crop\nNorth;rye\n", "", "name,crop", 1),
        arguments("Our sites\nname,crop\nNorth,rye\n", "", "name,crop", 1),
        arguments("Station:,Berlin\nid,name,lon\n1,a,2.5\n", "", "id,name,lon", 1),
        arguments("id, name\n1, \"a, b\"\n", "", "id,name", 1));
  }

  @ParameterizedTest(name = "{index}: {2}")
  @MethodSource("rowsThatAreData")
  void noRowIsDropped(String text, String options, String names, int count) throws IOException {
    var frame = sedona.sql("SELECT * FROM read_csv($1, $2)", "" + save("a.csv", text), options);
    assertEquals(names, String.join(",", frame.columnNames()));
    assertEquals(count, frame.count());
  }

  @Test
  void whatWouldCostARowIsRefused() throws IOException {
    assertRefused("a.csv", "North,5\nSouth,6\n", "header=false");
    assertRefused("a.csv", "North,2020\nSouth,2021\n", "header=false");
    assertRefused("a.csv", "1,2\n", "header=false");
    assertRefused("a.csv", "crop list\nmaize;soy\nrye;oats\n", "skip=1");
    assertRefused("a.csv", "id,name\n1,\"open\n2,b\n3,\"c\"\n", "quote");
    assertRefused("a.csv", "id,\n" + "1,\n".repeat(300_000) + "2,late\n", "late");
  }

  @Test
  void rowsAndLettersMayCrossPieces() throws IOException {
    Path csv = save("a.csv", "n,text\r\n" + "1,\"ë\r\n\"\"€\"\r\n".repeat(70_001));
    Path json = save("a.json", "{\"n\":1,\"text\":\"ë\\r\\n\\\"€\"}".repeat(70_001));
    for (Path file : List.of(csv, json)) {
      assertEquals(
          List.of(List.of(70_001L, "ë\r\n\"€")),
          rows("SELECT sum(n), text FROM '" + file + "' GROUP BY text"));
    }
  }

  @Test
  void jsonIsJudgedByAllItsObjects() throws IOException {
    String early = "{'a':1,'b':[],'c':{'x':1},'d':null}\n".repeat(20_000);
    String late = "{'a':'one','b':[0.5],'c':{'y':true},'d':2}\n";
    Path file = save("a.json", (early + late).replace('\'', '"'));
    assertEquals(
        List.of(List.of("one", 0.5, 20_000L, 1L, 2L)),
        rows("SELECT max(a), max(b[1]), sum(c['x']), count(c['y']), sum(d) FROM '" + file + "'"));
    assertRefused("b.json", "{\"n\": 1}\n".repeat(50_000) + "{\"n\": }\n", "line 50001");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip:gz", "bzip2:bz2", "xz:xz", "zstd:zst"})
  void everyMemberOfACompressedFileIsRead(String codec) throws IOException {
    String[] names = codec.split(":", -1);
    Path file = folder.resolve("a.csv." + names[1]);
    String copy = "COPY (SELECT value AS a, -value AS b FROM range(1000)) TO '" + file + "'";
    sedona.sql(copy + " STORED AS CSV OPTIONS (compression " + names[0] + ")");
    byte[] member = Files.readAllBytes(file);
    Files.write(file, member, StandardOpenOption.APPEND);
    assertEquals(2000, sedona.sql("SELECT * FROM '" + file + "'").count());
    Files.write(file, Arrays.copyOf(member, member.length / 2), StandardOpenOption.APPEND);
    fails(InvalidDataException.class, () -> rows("SELECT * FROM '" + file + "'"), "truncated");
  }

  @Test
  void damageIsNamed() throws IOException {
    assertRefused("a.csv", "", "empty");
    assertRefused("a.csv", "id,name\n1,\"open\n2,b\n", "quote");
    assertRefused("a.csv", "id,name\n1,a\n2,b\n3,c, d\n", "3, c, d");
    assertRefused("a.csv", "id,n\n" + "1,2\n".repeat(300_000) + "2,many\n", "'many'");
    assertRefused("a.json", "[{\"n\": 1},", "truncated");
    assertRefused("a.json", "{\"n\": 1}\n{\"n\": }\n", "line 2");
    assertRefused("a.json", "[1, 2]", "object");
  }

  @Test
  void filesAreJoinedByColumnName() throws IOException {
    save("a.csv", "id,n\n1,10\n");
    save("b.csv", "n;id;note\n0.5;2;x\n");
    save("_SUCCESS", "");
    for (String location : List.of(folder.toString(), folder + "/*.csv")) {
      assertEquals(
          List.of(Arrays.asList(1L, 10.0, null), List.of(2L, 0.5, "x")),
          rows("SELECT * FROM '" + location + "' ORDER BY id"));
    }
  }

  @Test
  void partitionsAreReadAsAnyOtherText() throws IOException {
    save("year=2023/a.csv", "zip;area\n01234;1,5\n");
    save("year=2024/a.csv", "Sites\n\narea,zip\n2,04321\n");
    List<List<?>> both = List.of(List.of("01234", 1.5, "2023"), List.of("04321", 2.0, "2024"));
    assertEquals(both, rows("SELECT * FROM '" + folder + "' ORDER BY year"));
    assertEquals(both, rows("SELECT * FROM read_csv('" + folder + "') ORDER BY year"));

    var latest = sedona.sql("SELECT year FROM '" + folder + "' WHERE year > '2023'");
    save("year=2023/a.csv", "zip\n\"never closed");
    assertEquals("2024", latest.collect().get(0).getString(0));
    save("stray.csv", "zip\n1\n");
    fails(InvalidQueryException.class, () -> rows("SELECT * FROM '" + folder + "'"), "partitioned");
  }

  @Test
  void aLateColumnOrFractionInAPartitionIsNotLost() throws IOException {
    for (int day = 10; day < 50; day++) {
      save("csv/day=" + day + "/a.csv", day == 11 ? "n,note\n1,x\n" : "n\n1\n");
      save("json/day=" + day + "/a.json", "{\"n\": 1}\n".repeat(2000));
    }
    fails(InvalidDataException.class, () -> rows("SELECT n FROM '" + folder + "/csv'"), "'note'");
    assertEquals(List.of(List.of(1L)), rows("SELECT count(note) FROM '" + folder + "/csv/*/*'"));
    save("json/day=50/a.json", "{\"n\": 1}\n".repeat(2000) + "{\"n\": 0.5}");
    assertEquals(List.of(List.of(82_000.5)), rows("SELECT sum(n) FROM '" + folder + "/json'"));
  }

  private void assertRefused(String name, String text, String cause) throws IOException {
    Path file = save(name, text);
    fails(InvalidDataException.class, () -> rows("SELECT * FROM '" + file + "'"), name, cause);
  }

  private Path save(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text, UTF_8);
  }

  private List<?> rows(String sql) {
    return sedona.sql(sql).collect().stream().map(Row::values).toList();
  }
}
