package io.sedonaj.internal.bridge;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.Row;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** One execution of a frame. One thread reads it; any thread may close it. */
public final class Cursor {
  private final Session session;
  private final long id;
  private final Watch watch;
  private final QueryReport report;
  private final List<Field> fields;
  private final AtomicBoolean finished = new AtomicBoolean();

  private volatile boolean exhausted;
  private volatile @Nullable BatchReader reader;

  Cursor(Session session, long id, List<Field> fields, Watch watch, QueryReport report) {
    this.session = session;
    this.id = id;
    this.watch = watch;
    this.report = report;
    this.fields = fields;
  }

  /** Returns the rows; closing the stream closes this. */
  public Stream<Row> rows() {
    var rows = new RowSpliterator(this);
    Cleanup.whenUnreachable(rows, this::abandon);
    return StreamSupport.stream(rows, false).onClose(this::close);
  }

  /** Returns the batches; closing the reader closes this. */
  public ArrowReader batches(BufferAllocator allocator) {
    var batches = new BatchReader(this, fields, allocator);
    reader = batches;
    return batches;
  }

  @Nullable List<Row> nextRows() {
    return next(batch -> batch.toRows(fields, session.allocator));
  }

  /** Runs the query up to its next batch, and returns what {@code take} makes of it, or null. */
  <T> @Nullable T next(Function<NativeBatch, T> take) {
    if (exhausted) {
      return null;
    }
    long fetched = 0;
    try {
      checkOpen();
      fetched = session.run(task -> Native.fetch(session.id, task, id), watch, this::tick);
      var batch = new NativeBatch(session.id, fetched);
      if (batch.isEnd()) {
        exhausted = true;
        abandon();
        return null;
      }
      report.addRows(batch.rows());
      synchronized (this) {
        checkOpen();
        return take.apply(batch);
      }
    } catch (RuntimeException | Error e) {
      abandon();
      throw e;
    } finally {
      Native.forget(session.id, fetched);
    }
  }

  private void tick() {
    report.refresh(session.id, id);
    report.tick();
  }

  void checkOpen() {
    if (finished.get() && !exhausted) {
      throw new QueryCancelledException("the query was cancelled: it is closed", null);
    }
  }

  /** Ends the execution without waiting for the engine. */
  private void abandon() {
    finish(false);
  }

  /** Ends the execution, and waits until neither the engine nor the reading thread works on it. */
  void close() {
    finish(true);
    synchronized (this) {
      session.disown(this);
    }
  }

  void closeWithContext() {
    BatchReader batches = reader;
    close();
    if (batches != null) {
      batches.releaseIfUnused();
    }
  }

  private void finish(boolean wait) {
    if (finished.getAndSet(true)) {
      return;
    }
    report.refresh(session.id, id);
    if (wait) {
      session.runToEnd(task -> Native.stop(session.id, task, id));
    } else {
      session.disown(this);
    }
    Native.forget(session.id, id);
    report.finish(exhausted);
  }
}
