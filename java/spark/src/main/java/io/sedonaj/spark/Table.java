package io.sedonaj.spark;

import java.io.IOException;
import java.util.Iterator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;

/** Spark's rows on their way into the engine. They can be read once. */
record Table(StructType schema, Iterator<? extends InternalRow> rows) {
  private static final int BATCH_ROWS = 8192;
  private static final int BATCH_BYTES = 16 << 20;

  ArrowReader toArrow(BufferAllocator allocator, Seal seal) {
    return new ArrowReader(allocator) {
      @Override
      protected Schema readSchema() {
        return ArrowUtils.toArrowSchema(schema, "+00:00", true, false);
      }

      @Override
      public boolean loadNextBatch() throws IOException {
        ArrowWriter writer = ArrowWriter.create(getVectorSchemaRoot());
        writer.reset();
        // Measuring a nested column costs more than writing a row, so it is done ever more rarely.
        int count = 0;
        while (count < BATCH_ROWS
            && rows.hasNext()
            && (Integer.bitCount(count) != 1 || writer.sizeInBytes() < BATCH_BYTES)) {
          writer.write(rows.next());
          count++;
        }
        writer.finish();
        seal.open(getVectorSchemaRoot().getFieldVectors());
        return count > 0;
      }

      @Override
      public long bytesRead() {
        return 0;
      }

      @Override
      protected void closeReadSource() {}
    };
  }
}
