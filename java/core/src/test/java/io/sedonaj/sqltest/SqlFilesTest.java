package io.sedonaj.sqltest;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class SqlFilesTest {
  static List<Arguments> runs() throws IOException {
    List<Arguments> runs = new ArrayList<>();
    for (SqlFile file : SqlFile.all()) {
      for (Settings settings : file.settings()) {
        runs.add(Arguments.argumentSet(file.name() + " " + settings, file, settings));
      }
    }
    return runs;
  }

  @ParameterizedTest
  @MethodSource("runs")
  void passes(SqlFile file, Settings settings) throws IOException {
    List<String> faults = file.run(settings);
    if (!faults.isEmpty()) {
      fail(String.join("\n", faults));
    }
  }

  @Test
  void theRunnerNoticesWrongAnswers() {
    try (SedonaContext sedona = SedonaContext.create()) {
      assertTrue(accepts(sedona, "query", "SELECT 1.0000000001", "1"));
      assertFalse(accepts(sedona, "query", "SELECT 1.00001", "1"));
      assertTrue(accepts(sedona, "query tolerance=1e-4", "SELECT 1.00001", "1"));
      assertFalse(accepts(sedona, "query", "SELECT 9007199254740993", "9007199254740992"));
      assertFalse(accepts(sedona, "query", "VALUES (1), (2)", "1"));
      assertFalse(accepts(sedona, "query", "SELECT 1, 2", "1 2"));
      assertFalse(accepts(sedona, "query typo", "SELECT 1", "1"));
      assertFalse(accepts(sedona, "error", "SELECT 1", "1"));
      assertFalse(accepts(sedona, "error", "SELECT nothing", "something"));
      assertFalse(accepts(sedona, "error StorageException", "SELECT nothing", "nothing"));
      assertFalse(accepts(sedona, "contains", "SELECT 'abc'", "!b"));
    }
  }

  private static boolean accepts(SedonaContext sedona, String header, String sql, String expected) {
    return SqlRecord.parse(1, List.of(header, sql, "----", expected)).check(sedona).isEmpty();
  }
}
