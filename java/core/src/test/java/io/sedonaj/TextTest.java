package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** JNI's own strings mangle both of these characters, and a C string ends at the second. */
class TextTest {
  private static final String ODD = "a🌋b\0c";

  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  @Test
  void inSqlParametersAndNames() {
    Row row =
        row(sedona, "SELECT '" + ODD + "' AS \"" + ODD + "\", $1 AS p, octet_length($1) AS n", ODD);
    assertEquals(List.of(ODD, ODD, 8), row.values());
    assertEquals(List.of(ODD, "p", "n"), row.columnNames());
  }

  @Test
  void inTheEnginesErrors() {
    fails(SedonaException.class, () -> row(sedona, "SELECT CAST($1 AS INT)", ODD), ODD);
  }

  @Test
  void inUrisAndALoadersErrors() {
    sedona.registerLoader(
        "echo",
        (requests, allocator) -> {
          throw new IllegalStateException("<" + requests.get(0).uri() + ">");
        });
    fails(
        InvalidDataException.class,
        () -> row(sedona, "SELECT RS_EnsureLoaded(RS_OutDb($1, 'echo', 'UInt8', 1, 1))", ODD),
        "<" + ODD + ">");
  }

  @Test
  void aParameterIsNeverSql() {
    String text = "'; DROP TABLE t; -- $2";
    assertEquals(text, row(sedona, "SELECT $1", text).get(0));
  }
}
