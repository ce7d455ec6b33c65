package io.sedonaj.internal.bridge;

import io.sedonaj.QueryStats;
import io.sedonaj.internal.values.ValueReader;
import java.lang.ref.Reference;
import java.util.List;
import java.util.function.Consumer;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** A native plan, dropped when this object is collected or its session closes. */
public final class Frame {
  /** What to run. The codes are those of {@code bridge/queries.rs}. */
  public enum Mode {
    ROWS(0),
    COUNT(1),
    EXPLAIN(2),
    /** The first row, or all the rows where fewer would not do what the query says. */
    FIRST(3);

    private final int code;

    Mode(int code) {
      this.code = code;
    }
  }

  // As in bridge/queries.rs.
  private static final int WRITES = 1;
  private static final int IS_OUTCOME = 2;

  private final Session session;
  private final long id;
  private final List<Field> fields;

  Frame(Session session, long id) {
    this.session = session;
    this.id = id;
    long sessionId = session.id;
    Cleanup.whenUnreachable(this, () -> Native.forget(sessionId, id));
    this.fields = Schemas.of(sessionId, id);
  }

  /** Returns the columns. */
  public List<Field> fields() {
    return fields;
  }

  /** Returns the columns' names. */
  public List<String> columnNames() {
    return ValueReader.names(fields);
  }

  /** Returns whether a run that ends early may leave rasters unwritten. */
  public boolean writes() {
    return has(WRITES);
  }

  /** Returns whether this only holds the outcome of a statement: nothing, or a count of rows. */
  public boolean isOutcome() {
    return has(IS_OUTCOME);
  }

  private boolean has(int trait) {
    try {
      return (Native.traits(session.id, id) & trait) != 0;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Starts an execution. */
  public Cursor execute(Mode mode, Watch watch, @Nullable Consumer<QueryStats> listener) {
    try {
      var report = new QueryReport(watch, listener);
      long cursor =
          session.run(task -> Native.execute(session.id, task, id, mode.code), watch, report::tick);
      boolean keepsColumns = mode == Mode.ROWS || mode == Mode.FIRST;
      List<Field> columns = keepsColumns ? fields : Schemas.of(session.id, cursor);
      var opened = new Cursor(session, cursor, columns, watch, report);
      session.adopt(opened);
      return opened;
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
