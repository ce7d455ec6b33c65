package io.sedonaj.internal.bridge;

import io.sedonaj.MemoryLimitException;
import io.sedonaj.Row;
import io.sedonaj.internal.values.ValueReader;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.pojo.Field;

/** A record batch that the engine holds for Java to take, once. */
final class NativeBatch {
  private final long session;
  private final long id;
  private final int rows;
  private final long bytes;

  NativeBatch(long session, long id) {
    this.session = session;
    this.id = id;
    long[] size = Native.measure(session, id);
    this.rows = Math.toIntExact(size[0]);
    this.bytes = size[1];
  }

  /** Returns whether this only marks the end of a cursor. */
  boolean isEnd() {
    return rows < 0;
  }

  int rows() {
    return rows;
  }

  long bytes() {
    return bytes;
  }

  /** Loads the columns into {@code vectors}, which {@code allocator} made, without copying. */
  void moveTo(List<FieldVector> vectors, BufferAllocator allocator) {
    // Arrow leaks the array if the allocator's limit stops an import midway.
    if (bytes > allocator.getHeadroom()) {
      throw new MemoryLimitException(
          "a batch needs %d bytes, but its allocator has room for %d; raise the allocator's limit or lower sedona.raster.max_batch_bytes"
              .formatted(bytes, allocator.getHeadroom()),
          null);
    }
    List<ArrowArray> arrays = new ArrayList<>();
    try {
      long[] addresses = new long[vectors.size()];
      for (int i = 0; i < addresses.length; i++) {
        arrays.add(ArrowArray.allocateNew(allocator));
        addresses[i] = arrays.get(i).memoryAddress();
      }
      Native.export(session, id, addresses);
      for (int i = 0; i < addresses.length; i++) {
        Data.importIntoVector(allocator, arrays.get(i), vectors.get(i), null, false);
      }
    } finally {
      for (ArrowArray array : arrays) {
        // This does nothing to an array that was imported.
        array.release();
        array.close();
      }
    }
  }

  /** Copies the batch to the heap. */
  List<Row> toRows(List<Field> fields, BufferAllocator allocator) {
    List<FieldVector> vectors = fields.stream().map(f -> f.createVector(allocator)).toList();
    try {
      moveTo(vectors, allocator);
      return ValueReader.rows(ValueReader.names(fields), vectors, rows);
    } finally {
      vectors.forEach(FieldVector::close);
    }
  }
}
