package io.sedonaj.internal.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.StorageException;
import io.sedonaj.internal.values.ExportedBatch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;

/** Copies a reader's batches into the engine; a reader may refill the buffers of the last one. */
final class Tables {
  private Tables() {}

  static void register(Session session, String name, ArrowReader reader) {
    List<Long> batches = new ArrayList<>();
    try (reader) {
      VectorSchemaRoot root = reader.getVectorSchemaRoot();
      while (reader.loadNextBatch()) {
        if (root.getRowCount() > 0) {
          batches.add(stage(session, root, reader));
        }
      }
      try (var empty =
          new ExportedBatch(
              session.allocator,
              (array, schema) ->
                  Data.exportSchema(session.allocator, root.getSchema(), reader, schema))) {
        long[] ids = batches.stream().mapToLong(Long::longValue).toArray();
        Native.registerTable(session.id, name.getBytes(UTF_8), empty.schema(), ids);
      }
    } catch (IOException e) {
      throw new StorageException("cannot read the table '" + name + "': " + e.getMessage(), e);
    } finally {
      batches.forEach(batch -> Native.forget(session.id, batch));
    }
  }

  private static long stage(Session session, VectorSchemaRoot root, ArrowReader reader) {
    // Arrow exports only through an allocator that has the same root as the vectors'.
    BufferAllocator allocator =
        root.getFieldVectors().stream()
            .filter(vector -> !vector.getFieldBuffers().isEmpty())
            .map(vector -> vector.getAllocator())
            .findFirst()
            .orElse(session.allocator);
    long batch = Ids.next();
    try (var exported =
        new ExportedBatch(
            allocator,
            (array, schema) ->
                Data.exportVectorSchemaRoot(allocator, root, reader, array, schema))) {
      Native.stage(session.id, batch, exported.array(), exported.schema());
    }
    return batch;
  }
}
