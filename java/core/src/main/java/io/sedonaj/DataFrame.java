package io.sedonaj;

import io.sedonaj.internal.bridge.Cursor;
import io.sedonaj.internal.bridge.Daemons;
import io.sedonaj.internal.bridge.Frame;
import io.sedonaj.internal.bridge.Watch;
import io.sedonaj.internal.values.RowMapper;
import io.sedonaj.internal.values.TextTable;
import java.io.PrintStream;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A planned query, or the outcome of a statement. It is a value: there is nothing to close, and any
 * thread may run it any number of times while its context is open and its tables are not dropped.
 *
 * <p>Interrupting a thread that waits for it cancels that run alone, with a {@link
 * QueryCancelledException}; the thread's interrupt status stays set.
 */
public final class DataFrame {
  private static final int SHOWN_ROWS = 20;
  private static final Executor WAITERS = Daemons.pool("sedonaj-query");

  private final Frame frame;
  private final @Nullable Duration timeout;
  private final @Nullable Consumer<QueryStats> listener;

  DataFrame(Frame frame, @Nullable Duration timeout, @Nullable Consumer<QueryStats> listener) {
    this.frame = frame;
    this.timeout = timeout;
    this.listener = listener;
  }

  /** Returns a frame whose runs are cancelled if they have not ended after {@code timeout}. */
  public DataFrame withTimeout(Duration timeout) {
    return new DataFrame(frame, checkTimeout(timeout), listener);
  }

  static Duration checkTimeout(Duration timeout) {
    if (timeout.isNegative() || timeout.isZero()) {
      throw new IllegalArgumentException("a time-out must be positive, not " + timeout);
    }
    return timeout;
  }

  /**
   * Returns a frame whose runs call {@code listener} on the thread that waits for them: five times
   * a second, when rows arrive after such a wait, and once more when they end.
   */
  public DataFrame onProgress(Consumer<QueryStats> listener) {
    return new DataFrame(frame, timeout, Objects.requireNonNull(listener, "listener"));
  }

  /** Runs the query and returns all its rows. */
  public List<Row> collect() {
    return all(stream());
  }

  /**
   * Runs the query and returns all its rows as a type.
   *
   * @param type a record class, whose component {@code fieldName} takes the column {@code
   *     field_name}; or the class of the only column
   * @throws InvalidQueryException if the columns or their values do not fit it
   */
  public <T> List<T> collect(Class<T> type) {
    return all(stream(type));
  }

  /** Runs the query on a thread of its own. Cancelling the future cancels the query. */
  public CompletableFuture<List<Row>> collectAsync() {
    return collectAsync(row -> row);
  }

  /** Does as {@link #collectAsync()}, with the rows of {@link #collect(Class)}. */
  public <T> CompletableFuture<List<T>> collectAsync(Class<T> type) {
    return collectAsync(RowMapper.of(type, frame.fields()));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The stage only cancels.
  private <T> CompletableFuture<List<T>> collectAsync(Function<Row, T> mapper) {
    var watch = new Watch(timeout);
    CompletableFuture<List<T>> rows =
        CompletableFuture.supplyAsync(
            () -> all(frame.execute(Frame.Mode.ROWS, watch, listener).rows().map(mapper)), WAITERS);
    rows.whenComplete((result, failure) -> watch.cancel());
    return rows;
  }

  /** Returns the first row, and computes no other, unless the query writes. */
  public Optional<Row> first() {
    return all(execute(Frame.Mode.FIRST).rows()).stream().findFirst();
  }

  /** Returns {@link #first()} as {@link #collect(Class)} would; a lone NULL gives nothing. */
  public <T> Optional<T> first(Class<T> type) {
    Function<Row, T> mapper = RowMapper.of(type, frame.fields());
    return first().map(mapper);
  }

  /**
   * Returns the only row as {@link #collect(Class)} would. NULL gives null, or is an error if the
   * type is a primitive one.
   *
   * @throws InvalidQueryException if there is no row, or more than one
   */
  public <T> @Nullable T value(Class<T> type) {
    List<T> rows = all(stream(type).limit(2));
    if (rows.size() != 1) {
      String found = rows.isEmpty() ? "none" : "several";
      throw new InvalidQueryException("one row was wanted, but the query gave " + found, null);
    }
    return rows.get(0);
  }

  /**
   * Runs the query as its rows are consumed. Close the stream to cancel what is left; one that is
   * dropped unfinished holds its memory until the garbage collector finds it.
   */
  public Stream<Row> stream() {
    return execute(Frame.Mode.ROWS).rows();
  }

  /** Does as {@link #stream()}, with the rows of {@link #collect(Class)}. */
  public <T> Stream<T> stream(Class<T> type) {
    Function<Row, T> mapper = RowMapper.of(type, frame.fields());
    return stream().map(mapper);
  }

  /**
   * Runs the query batch by batch, without copying pixels. The caller closes the reader, which
   * cancels what is left; its failures are unchecked {@link SedonaException}s.
   *
   * <p>A batch lives until the next {@code loadNextBatch} or the reader's close, unless its vectors
   * are transferred. Closing the context frees it too, unless another thread is reading it.
   *
   * @param allocator is charged for each batch while Java holds it
   */
  public ArrowReader toArrow(BufferAllocator allocator) {
    Objects.requireNonNull(allocator, "allocator");
    return execute(Frame.Mode.ROWS).batches(allocator);
  }

  /**
   * Prints the first 20 rows as a table, with rasters, geometry and bytes abbreviated. A query that
   * calls {@code RS_Write} still runs to its end.
   */
  public void show() {
    show(SHOWN_ROWS, System.out);
  }

  /** Prints the first {@code maxRows} rows to {@code out}, as {@link #show()} does. */
  public void show(long maxRows, PrintStream out) {
    try (Stream<Row> rows = stream()) {
      Iterator<Row> remaining = rows.iterator();
      TextTable.print(columnNames(), remaining, maxRows, out);
      if (frame.writes()) {
        remaining.forEachRemaining(unshown -> {});
      }
    }
  }

  /** Returns the number of rows, computing only the columns that affect it or that write. */
  public long count() {
    return all(execute(Frame.Mode.COUNT).rows()).get(0).getLong(0);
  }

  /** Returns the columns, without running the query. */
  public Schema schema() {
    return new Schema(frame.fields());
  }

  /** Returns the columns' names, without running the query. */
  public List<String> columnNames() {
    return frame.columnNames();
  }

  /** Returns the logical and physical plans, without running the query. */
  public String explain() {
    return all(execute(Frame.Mode.EXPLAIN).rows()).stream()
        .map(plan -> plan.getString(0) + "\n" + plan.getString(1).indent(2))
        .collect(Collectors.joining());
  }

  private static <T> List<T> all(Stream<T> rows) {
    try (rows) {
      return rows.toList();
    }
  }

  private Cursor execute(Frame.Mode mode) {
    return frame.execute(mode, new Watch(timeout), listener);
  }

  /** Names the columns, without running the query. */
  @Override
  public String toString() {
    return "DataFrame" + columnNames();
  }
}
