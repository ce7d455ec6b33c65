package io.sedonaj.spark;

import io.sedonaj.DataFrame;
import io.sedonaj.SedonaContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/**
 * A query over tables of its own. All tasks share one catalogue, so each table gets a unique name
 * there, and {@code WITH} gives it the name that the query knows.
 */
final class PlannedQuery implements AutoCloseable {
  private static final AtomicLong TABLE_NUMBERS = new AtomicLong();

  private final SedonaContext context = Engine.context();
  private final List<String> registered = new ArrayList<>();
  private final DataFrame frame;

  PlannedQuery(Query query, Map<String, Table> tables) {
    try {
      var with = new StringJoiner(", ", "WITH ", " ").setEmptyValue("");
      tables.forEach(
          (name, table) -> with.add(name + " AS (SELECT * FROM " + add(table, query) + ")"));
      // The parentheses let the query have its own WITH; the line break ends a last comment.
      String body = "(" + query.sql().replaceFirst(";\\s*\\z", "") + "\n)";
      frame = context.sql(with + body, query.parameters().toArray());
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  private String add(Table table, Query query) {
    String name = "spark_table_" + TABLE_NUMBERS.incrementAndGet();
    try (BufferAllocator allocator = new RootAllocator()) {
      context.registerTable(name, table.toArrow(allocator, query.seal()));
    }
    registered.add(name);
    return name;
  }

  DataFrame frame() {
    return frame;
  }

  @Override
  public void close() {
    // A killed task's thread is interrupted, which would cancel these statements too.
    boolean interrupted = Thread.interrupted();
    try {
      for (String name : registered) {
        context.sql("DROP TABLE " + name);
      }
    } finally {
      registered.clear();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
