package io.sedonaj.internal.bridge;

import io.sedonaj.QueryStats;
import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;

/** Leaves out the SQL, which may hold a signed URL; the stack trace says which query it was. */
@Name("io.sedonaj.Query")
@Label("Query")
@Category("sedonaj")
@Description("One run of a data frame")
final class QueryEvent extends Event {
  @Label("Rows")
  long rows;

  @Label("Completed")
  @Description("False if it failed, was cancelled, or was closed early")
  boolean completed;

  @Label("Counters")
  String counters = "";

  static QueryEvent start() {
    var event = new QueryEvent();
    event.begin();
    return event;
  }

  void finish(QueryStats stats, boolean completed) {
    this.rows = stats.rows();
    this.completed = completed;
    this.counters = stats.counters().toString();
    commit();
  }
}
