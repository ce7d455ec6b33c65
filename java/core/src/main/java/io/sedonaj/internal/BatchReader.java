package io.sedonaj.internal;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A cursor's batches, in the engine's own memory. */
final class BatchReader extends ArrowReader {
  private final Cursor cursor;
  private final VectorSchemaRoot root;
  private final AtomicLong bytesRead = new AtomicLong();
  private @Nullable Thread user;

  BatchReader(Cursor cursor, List<Field> fields, BufferAllocator allocator) {
    super(allocator);
    this.cursor = cursor;
    this.root = VectorSchemaRoot.create(new Schema(fields), allocator);
    this.dictionaries = Map.of();
  }

  @Override
  public VectorSchemaRoot getVectorSchemaRoot() {
    return root;
  }

  @Override
  protected Schema readSchema() {
    return root.getSchema();
  }

  @Override
  protected void ensureInitialized() {}

  @Override
  public boolean loadNextBatch() {
    // First, so that memory holds one batch and not two.
    release();
    return cursor.next(this::take) != null;
  }

  private synchronized VectorSchemaRoot take(NativeBatch batch) {
    user = Thread.currentThread();
    batch.moveTo(root.getFieldVectors(), allocator);
    root.setRowCount(batch.rows());
    bytesRead.addAndGet(batch.bytes());
    return root;
  }

  private synchronized void release() {
    root.clear();
  }

  /** Releases the batch, unless another thread may be reading it, which would crash the JVM. */
  synchronized void releaseIfUnused() {
    if (user == null || user.equals(Thread.currentThread()) || !user.isAlive()) {
      release();
    }
  }

  @Override
  public long bytesRead() {
    return bytesRead.get();
  }

  @Override
  public void close(boolean closeReadSource) {
    closeReadSource();
  }

  @Override
  protected void closeReadSource() {
    // Before the cursor too, since waiting for it also waits for the loaders' buffers to be freed.
    release();
    try {
      cursor.close();
    } finally {
      release();
    }
  }
}
