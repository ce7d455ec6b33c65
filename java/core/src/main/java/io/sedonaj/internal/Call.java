package io.sedonaj.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.Row;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** One request from the engine to Java. An answer that comes after a cancel is dropped. */
final class Call {
  private final long session;
  private final long id;
  private final BufferAllocator allocator;
  private final Runnable onAnswer;

  private boolean cancelled;
  private @Nullable Thread thread;
  private @Nullable Future<?> work;

  Call(long session, long id, BufferAllocator allocator, Runnable onAnswer) {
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

  /** Returns the arguments. They can be taken once. */
  List<Row> arguments() {
    return new NativeBatch(session, id).toRows(argumentFields(), allocator);
  }

  List<Field> argumentFields() {
    return Schemas.of(session, id);
  }

  /** Loads the arguments into {@code vectors}, in place of {@link #arguments}; returns the rows. */
  int moveArgumentsTo(List<FieldVector> vectors) {
    var batch = new NativeBatch(session, id);
    batch.moveTo(vectors, allocator);
    return batch.rows();
  }

  BufferAllocator allocator() {
    return allocator;
  }

  /** Has {@code future} cancelled along with this call. */
  void continueIn(Future<?> future) {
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

  void answerJson(Object value) {
    answerBytes(Json.write(value));
  }

  void answerBytes(byte[] bytes) {
    Native.answerJson(session, id, bytes);
    onAnswer.run();
  }

  /** Answers with a copy of the columns of a struct vector. */
  void answerBatch(FieldVector columns) {
    try (ExportedBatch batch = ExportedBatch.of(columns, allocator)) {
      Native.answerBatch(session, id, batch.array(), batch.schema());
    }
    onAnswer.run();
  }

  /** Returns whether the engine took the leases; see {@link Native#answerBuffers}. */
  boolean answerBuffers(long[] buffers) {
    onAnswer.run();
    return Native.answerBuffers(session, id, buffers);
  }

  void fail(Throwable thrown) {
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
