package io.sedonaj.internal.callbacks;

import io.sedonaj.BatchFunction;
import io.sedonaj.Raster;
import io.sedonaj.Row;
import io.sedonaj.RowFunction;
import io.sedonaj.SqlFunction;
import io.sedonaj.SqlType;
import io.sedonaj.internal.values.ExportedBatch;
import io.sedonaj.internal.values.Json;
import io.sedonaj.internal.values.ValueReader;
import io.sedonaj.internal.values.ValueWriter;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** Answers the calls of {@code bridge/function.rs}. */
public final class FunctionAdapter {
  private FunctionAdapter() {}

  public static byte[] declaration(SqlFunction function) {
    return Json.write(
        Map.of(
            "name", function.name(),
            "description", function.description(),
            "arguments", function.arguments().stream().map(SqlType::name).toList(),
            "returns", function.returns().name(),
            "needs_pixels", function.needsPixels()));
  }

  /** The call's last column only gives the type of the result. */
  public static void answer(Call call, BatchFunction body) throws Exception {
    List<Field> fields = call.argumentFields();
    int count = fields.size() - 1;
    List<FieldVector> vectors = fields.stream().map(f -> f.createVector(call.allocator())).toList();
    try {
      int rows = call.moveArgumentsTo(vectors);
      var arguments =
          new VectorSchemaRoot(fields.subList(0, count), vectors.subList(0, count), rows);
      try (FieldVector result =
          ExportedBatch.newColumns(List.of(fields.get(count)), rows, call.allocator())) {
        body.apply(arguments, result.getChildrenFromFields().get(0));
        result.setValueCount(rows);
        call.answerBatch(result);
      }
    } finally {
      vectors.forEach(FieldVector::close);
    }
  }

  /** Returns a body that calls {@code body} for each row whose arguments are not NULL. */
  public static BatchFunction perRow(SqlFunction function, RowFunction body) {
    Objects.requireNonNull(body, "body");
    return (arguments, result) -> {
      List<String> names = ValueReader.names(arguments.getSchema().getFields());
      List<ValueReader> columns =
          arguments.getFieldVectors().stream().map(ValueReader::of).toList();
      for (int row = 0; row < arguments.getRowCount(); row++) {
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
        Row values = ValueReader.row(names, columns, row);
        if (!values.values().contains(null)) {
          ValueWriter.set(result, row, checked(body.apply(values), function.returns()));
        }
      }
    };
  }

  private static @Nullable Object checked(@Nullable Object value, SqlType type) {
    boolean suits =
        switch (type) {
          case BOOLEAN -> value instanceof Boolean;
          case BIGINT -> value instanceof Long || value instanceof Integer;
          case DOUBLE -> value instanceof Number;
          case VARCHAR -> value instanceof String;
          case BINARY -> value instanceof byte[];
          case GEOMETRY -> value instanceof Geometry;
          case RASTER -> value instanceof Raster;
        };
    if (value != null && !suits) {
      throw new ClassCastException("it returned a " + value.getClass().getName() + " for " + type);
    }
    return value;
  }
}
