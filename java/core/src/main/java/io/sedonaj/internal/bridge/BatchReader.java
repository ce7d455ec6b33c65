package io.sedonaj.internal.bridge;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** A cursor's batches, in the engine's own memory. */
final class BatchReader extends ArrowReader {
  private static final int MOST_MILLIS_TO_PAUSE = 100;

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
    user = null;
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
    releaseIfUnused();
    try {
      cursor.close();
    } finally {
      releaseOnClose();
    }
  }

  /**
   * A thread that is waiting will find empty vectors. One that runs on may be inside the batch, so
   * its own next call frees that, or else the collector.
   */
  private void releaseOnClose() {
    for (int tries = 0; tries < MOST_MILLIS_TO_PAUSE; tries++) {
      synchronized (this) {
        if (user == null
            || user.equals(Thread.currentThread())
            || user.getState() != Thread.State.RUNNABLE) {
          release();
          return;
        }
      }
      LockSupport.parkNanos(1_000_000);
    }
    Cleanup.whenUnreachable(this, root::clear);
  }
}
