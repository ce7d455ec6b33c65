package io.sedonaj.internal.callbacks;

import io.sedonaj.LoadResult;
import io.sedonaj.Row;
import io.sedonaj.internal.values.Json;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** One request from the engine to Java. An answer that comes after a cancel is dropped. */
public interface Call {
  /** Returns the arguments. They can be taken once. */
  List<Row> arguments();

  List<Field> argumentFields();

  /** Loads the arguments into {@code vectors}, in place of {@link #arguments}; returns the rows. */
  int moveArgumentsTo(List<FieldVector> vectors);

  BufferAllocator allocator();

  /** Has {@code future} cancelled along with this call. */
  void continueIn(Future<?> future);

  default void answerJson(Object value) {
    answerBytes(Json.write(value));
  }

  void answerBytes(byte[] bytes);

  /** Answers with a copy of the columns of a struct vector. */
  void answerBatch(FieldVector columns);

  /** Lends {@code expected} results to the engine, or else releases every buffer. */
  void answerResults(@Nullable List<LoadResult> results, int expected);

  void fail(Throwable thrown);
}
