package io.sedonaj.internal.values;

import io.sedonaj.InvalidQueryException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** A query's parameters, under the names that the engine knows them by. */
public final class Parameters {
  private Parameters() {}

  /** Takes the names from a lone map, and otherwise numbers the values. */
  public static Map<String, ?> named(List<?> values) {
    if (values.size() != 1 || !(values.get(0) instanceof Map<?, ?> map)) {
      return numbered(values);
    }
    Map<String, @Nullable Object> named = new LinkedHashMap<>();
    map.forEach((name, value) -> named.put("$" + name, value));
    return named;
  }

  public static Map<String, ?> numbered(List<?> values) {
    Map<String, @Nullable Object> named = new LinkedHashMap<>();
    values.forEach(value -> named.put("$" + (named.size() + 1), value));
    return named;
  }

  /** Lays them out as a batch of one row. */
  public static ExportedBatch export(Map<String, ?> parameters, BufferAllocator allocator) {
    List<Field> fields = new ArrayList<>();
    parameters.forEach(
        (name, value) ->
            fields.add(
                new Column(name, "parameter " + name, Object.class, () -> Stream.ofNullable(value))
                    .field()));
    try (FieldVector columns = ExportedBatch.newColumns(fields, 1, allocator)) {
      ValueWriter.set(columns, 0, new ArrayList<>(parameters.values()));
      columns.setValueCount(1);
      return ExportedBatch.of(columns, allocator);
    } catch (ClassCastException
        | ArithmeticException
        | IllegalArgumentException
        | UnsupportedOperationException e) {
      throw new InvalidQueryException("a parameter has no SQL value: " + e.getMessage(), e);
    }
  }
}
