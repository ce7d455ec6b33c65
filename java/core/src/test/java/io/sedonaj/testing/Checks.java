package io.sedonaj.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.DataFrame;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.function.Executable;

/** Assertions and short cuts that many tests share. */
public final class Checks {
  private Checks() {}

  /** Returns a builder with one partition and no cache, so that loads can be counted. */
  public static SedonaContext.Builder serial() {
    return SedonaContext.builder()
        .set("datafusion.execution.target_partitions", 1)
        .set("sedona.raster.cache_max_bytes", 0);
  }

  /** Returns the only row of a query. */
  public static Row row(SedonaContext sedona, String sql, @Nullable Object... parameters) {
    List<Row> rows = sedona.sql(sql, parameters).collect();
    assertEquals(1, rows.size(), sql);
    return rows.get(0);
  }

  /** Asserts that {@code work} throws with a message that holds all the {@code words}. */
  public static <E extends Throwable> E fails(Class<E> type, Executable work, String... words) {
    E thrown = assertThrows(type, work);
    assertHolds(String.valueOf(thrown.getMessage()), words);
    return thrown;
  }

  public static void assertHolds(String text, String... words) {
    for (String word : words) {
      assertTrue(text.contains(word), () -> "'" + word + "' is not in: " + text);
    }
  }

  /** Asserts that a failure has left no memory reserved, and the context working. */
  public static void assertRecovers(SedonaContext sedona) {
    Await.until("the memory is given back", () -> sedona.memory().reserved() == 0);
    assertEquals(2, row(sedona, "SELECT 1 + 1").getLong(0));
  }

  /** Returns the rows in each batch; closing the allocator checks that nothing leaks. */
  public static List<Integer> batchSizes(DataFrame frame) throws IOException {
    List<Integer> sizes = new ArrayList<>();
    try (var allocator = new RootAllocator();
        ArrowReader reader = frame.toArrow(allocator)) {
      while (reader.loadNextBatch()) {
        sizes.add(reader.getVectorSchemaRoot().getRowCount());
      }
    }
    return sizes;
  }
}
