package io.sedonaj.internal.values;

import java.util.List;
import java.util.function.BiConsumer;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/**
 * A Java batch laid out for the C Data Interface. Native code copies it during one call, so Arrow's
 * release callback, which attaches its caller to the JVM, only ever runs on a Java thread.
 */
public final class ExportedBatch implements AutoCloseable {
  private final ArrowArray array;
  private final ArrowSchema schema;

  public ExportedBatch(BufferAllocator allocator, BiConsumer<ArrowArray, ArrowSchema> export) {
    array = ArrowArray.allocateNew(allocator);
    schema = ArrowSchema.allocateNew(allocator);
    // Unlike an array, a new schema struct is not marked as released.
    schema.save(new ArrowSchema.Snapshot());
    try {
      export.accept(array, schema);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Returns an empty struct vector to fill, and then pass to {@link #of}. */
  public static FieldVector newColumns(List<Field> fields, int rows, BufferAllocator allocator) {
    var struct = new Field("", FieldType.notNullable(ArrowType.Struct.INSTANCE), fields);
    var columns = (StructVector) struct.createVector(allocator);
    columns.setInitialCapacity(rows);
    columns.allocateNew();
    for (int row = 0; row < rows; row++) {
      columns.setIndexDefined(row);
    }
    return columns;
  }

  public static ExportedBatch of(FieldVector columns, BufferAllocator allocator) {
    return new ExportedBatch(
        allocator, (array, schema) -> Data.exportVector(allocator, columns, null, array, schema));
  }

  public long array() {
    return array.memoryAddress();
  }

  public long schema() {
    return schema.memoryAddress();
  }

  @Override
  public void close() {
    array.release();
    array.close();
    schema.release();
    schema.close();
  }
}
