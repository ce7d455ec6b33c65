package io.sedonaj.internal.bridge;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * Reads the engine's schemas. They cross as Arrow's flatbuffer, because an expression's name may
 * hold a NUL or be longer than the 32 KiB that Arrow Java reads through the C Data Interface.
 */
final class Schemas {
  private Schemas() {}

  static List<Field> of(long session, long id) {
    Schema schema = Schema.getRootAsSchema(ByteBuffer.wrap(Native.schema(session, id)));
    return IntStream.range(0, schema.fieldsLength())
        .mapToObj(i -> Field.convertField(schema.fields(i)))
        .toList();
  }
}
