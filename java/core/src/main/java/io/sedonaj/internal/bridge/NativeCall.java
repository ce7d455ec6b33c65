package io.sedonaj.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.LoadResult;
import io.sedonaj.Row;
import io.sedonaj.internal.callbacks.Call;
import io.sedonaj.internal.values.ExportedBatch;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** A call whose arguments and answer cross JNI. */
final class NativeCall implements Call {
  private final long session;
  private final long id;
  private final BufferAllocator allocator;
  private final Runnable onAnswer;

  private boolean cancelled;
  private @Nullable Thread thread;
  private @Nullable Future<?> work;

  NativeCall(long session, long id, BufferAllocator allocator, Runnable onAnswer) {
    this.session = session;
    this.id = id;
    this.allocator = allocator;
    this.onAnswer = onAnswer;
  }

  void run(Callbacks.Callback callback) {
    synchronized (this) {
      if (cancelled) {
        return;
      }
      thread = Thread.currentThread();
    }
    try {
      callback.answer(this);
    } catch (Throwable thrown) {
      fail(thrown);
    } finally {
      synchronized (this) {
        thread = null;
      }
    }
  }

  @Override
  public List<Row> arguments() {
    return new NativeBatch(session, id).toRows(argumentFields(), allocator);
  }

  @Override
  public List<Field> argumentFields() {
    return Schemas.of(session, id);
  }

  @Override
  public int moveArgumentsTo(List<FieldVector> vectors) {
    var batch = new NativeBatch(session, id);
    batch.moveTo(vectors, allocator);
    return batch.rows();
  }

  @Override
  public BufferAllocator allocator() {
    return allocator;
  }

  @Override
  public void continueIn(Future<?> future) {
    synchronized (this) {
      if (!cancelled) {
        work = future;
        return;
      }
    }
    future.cancel(true);
  }

  void cancel() {
    Future<?> future;
    synchronized (this) {
      cancelled = true;
      future = work;
      if (thread != null) {
        thread.interrupt();
      }
    }
    if (future != null) {
      future.cancel(true);
    }
  }

  @Override
  public void answerBytes(byte[] bytes) {
    Native.answerJson(session, id, bytes);
    onAnswer.run();
  }

  @Override
  public void answerBatch(FieldVector columns) {
    try (ExportedBatch batch = ExportedBatch.of(columns, allocator)) {
      Native.answerBatch(session, id, batch.array(), batch.schema());
    }
    onAnswer.run();
  }

  @Override
  public void answerResults(@Nullable List<LoadResult> results, int expected) {
    LoadResults.handOver(results, expected, this);
  }

  /** Returns whether the engine took the leases; see {@link Native#answerBuffers}. */
  boolean answerBuffers(long[] buffers) {
    onAnswer.run();
    return Native.answerBuffers(session, id, buffers);
  }

  @Override
  public void fail(Throwable thrown) {
    Throwable cause = thrown;
    while ((cause instanceof CompletionException || cause instanceof ExecutionException)
        && cause.getCause() != null) {
      cause = cause.getCause();
    }
    String message = cause.getMessage();
    boolean speaksForItself = message != null && cause instanceof Exception;
    byte[] text = String.valueOf(speaksForItself ? message : cause).getBytes(UTF_8);
    onAnswer.run();
    long lease = Leases.lend(cause);
    if (!Native.answerFailure(session, id, FailureKind.of(cause).code, text, lease)) {
      Leases.release(lease);
    }
  }
}
