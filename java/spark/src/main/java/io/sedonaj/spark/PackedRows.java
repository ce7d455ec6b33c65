package io.sedonaj.spark;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;

/** Rows in one array, which any of Spark's serializers moves at the speed of a copy. */
final class PackedRows implements Serializable {
  private static final long serialVersionUID = 1;

  private final int columns;

  /** Each row follows its length, a long, so that rows stay aligned. */
  private final byte[] bytes;

  PackedRows(int columns, List<UnsafeRow> rows) {
    this.columns = columns;
    long size = rows.stream().mapToLong(row -> Long.BYTES + (long) row.getSizeInBytes()).sum();
    var buffer = ByteBuffer.allocate(Math.toIntExact(size));
    for (UnsafeRow row : rows) {
      row.writeTo(buffer.putLong(row.getSizeInBytes()));
    }
    bytes = buffer.array();
  }

  /** Runs a job that brings all rows to the driver. */
  static List<UnsafeRow> collect(Dataset<?> dataset) {
    StructType schema = dataset.schema();
    List<PackedRows> partitions =
        Relations.rowsOf(dataset)
            .mapPartitions(
                rows ->
                    List.of(new PackedRows(schema.size(), copy(schema, rows, Long.MAX_VALUE)))
                        .iterator())
            .collect();
    return partitions.stream().flatMap(partition -> partition.rows().stream()).toList();
  }

  /** Takes rows, which Spark reuses, until their copies hold {@code bytes} or none is left. */
  static List<UnsafeRow> copy(StructType schema, Iterator<InternalRow> rows, long bytes) {
    UnsafeProjection toUnsafe = UnsafeProjection.create(schema);
    List<UnsafeRow> copies = new ArrayList<>();
    long size = 0;
    while (size < bytes && rows.hasNext()) {
      UnsafeRow copy = toUnsafe.apply(rows.next()).copy();
      copies.add(copy);
      size += copy.getSizeInBytes();
    }
    return copies;
  }

  int sizeInBytes() {
    return bytes.length;
  }

  List<UnsafeRow> rows() {
    List<UnsafeRow> rows = new ArrayList<>();
    var buffer = ByteBuffer.wrap(bytes);
    while (buffer.hasRemaining()) {
      int size = (int) buffer.getLong();
      var row = new UnsafeRow(columns);
      row.pointTo(bytes, (long) Platform.BYTE_ARRAY_OFFSET + buffer.position(), size);
      rows.add(row);
      buffer.position(buffer.position() + size);
    }
    return rows;
  }
}
