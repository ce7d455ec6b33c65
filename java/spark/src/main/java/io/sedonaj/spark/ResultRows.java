package io.sedonaj.spark;

import io.sedonaj.DataFrame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.IntFunction;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.util.TaskCompletionListener;

/** A running query's rows, copied to the heap. It closes at their end, or at that of its task. */
final class ResultRows implements Iterator<InternalRow>, AutoCloseable {
  private final PlannedQuery planned;
  private final Seal seal;
  private final BufferAllocator allocator;
  private final ArrowReader reader;
  private IntFunction<InternalRow> batch = index -> InternalRow.empty();
  private int rows;
  private int next;
  private boolean closed;

  private ResultRows(PlannedQuery planned, DataFrame frame, Seal seal) {
    this.planned = planned;
    this.seal = seal;
    allocator = new RootAllocator();
    try {
      reader = frame.toArrow(allocator);
    } catch (RuntimeException | Error e) {
      planned.close();
      throw e;
    }
  }

  /** The caller closes the result. */
  static ResultRows onDriver(Query query) {
    var planned = new PlannedQuery(query, Map.of());
    return new ResultRows(planned, planned.frame(), query.seal());
  }

  static ResultRows inTask(Query query, Map<String, Table> tables) {
    TaskContext task = TaskContext.get();
    var planned = new PlannedQuery(query, tables);
    // Spark interrupts a killed task's thread only on request; otherwise it just sets a flag.
    DataFrame killable =
        planned
            .frame()
            .onProgress(
                progress -> {
                  if (!progress.ended() && task.isInterrupted()) {
                    throw new TaskKilledException("the query was cancelled");
                  }
                });
    var result = new ResultRows(planned, killable, query.seal());
    task.addTaskCompletionListener((TaskCompletionListener) ended -> result.close());
    return result;
  }

  @Override
  public boolean hasNext() {
    try {
      while (!closed && next == rows) {
        if (reader.loadNextBatch()) {
          VectorSchemaRoot root = reader.getVectorSchemaRoot();
          batch = ArrowColumn.rowsOf(root.getFieldVectors(), seal);
          rows = root.getRowCount();
          next = 0;
        } else {
          close();
        }
      }
      return !closed;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return batch.apply(next++);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      try (planned;
          allocator) {
        reader.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
