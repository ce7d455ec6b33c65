package io.sedonaj.internal.values;

import io.sedonaj.InvalidDataException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** Records as the batches of a table. */
public final class RecordBatches extends ArrowReader {
  private static final int MOST_ROWS = 8192;
  private static final long USUAL_BYTES = 16 << 20;

  private final Records record;
  private final List<Object> rows = new ArrayList<>();
  private final Schema schema;
  private int next;

  public RecordBatches(Class<?> type, Iterable<?> records, BufferAllocator allocator) {
    super(allocator.newChildAllocator("records", 0, Long.MAX_VALUE));
    this.record = Records.of(type);
    // The types of decimals and times follow from all the values, and an iterable may serve once.
    records.forEach(rows::add);
    if (rows.contains(null)) {
      throw new InvalidDataException(
          "row " + (rows.indexOf(null) + 1) + " is null, not a " + record, null);
    }
    var whole = new Column("", type.getSimpleName(), type, rows::stream);
    this.schema = new Schema(whole.field().getChildren());
  }

  @Override
  protected Schema readSchema() {
    return schema;
  }

  @Override
  public boolean loadNextBatch() throws IOException {
    VectorSchemaRoot root = getVectorSchemaRoot();
    root.clear();
    root.allocateNew();
    long most = allocator.getAllocatedMemory() + USUAL_BYTES;
    int count = 0;
    while (next < rows.size() && count < MOST_ROWS && allocator.getAllocatedMemory() < most) {
      write(rows.get(next++), root.getFieldVectors(), count++);
    }
    root.setRowCount(count);
    return count > 0;
  }

  private void write(Object row, List<FieldVector> vectors, int index) {
    for (int i = 0; i < vectors.size(); i++) {
      Records.Member member = record.members().get(i);
      try {
        ValueWriter.set(vectors.get(i), index, member.of(row));
      } catch (ClassCastException
          | ArithmeticException
          | IllegalArgumentException
          | UnsupportedOperationException e) {
        throw new InvalidDataException(
            "%s in row %d of %s has no SQL value: %s"
                .formatted(member.name(), next, record, e.getMessage()),
            e);
      }
    }
  }

  @Override
  public long bytesRead() {
    return 0;
  }

  @Override
  protected void closeReadSource() {
    allocator.close();
  }
}
