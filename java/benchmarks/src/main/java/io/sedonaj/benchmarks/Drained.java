package io.sedonaj.benchmarks;

import io.sedonaj.DataFrame;
import java.io.IOException;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/** What came of reading a frame's batches and dropping them. */
record Drained(long batches, long rows, double seconds) {
  static Drained of(DataFrame frame) throws IOException {
    long start = System.nanoTime();
    long batches = 0;
    long rows = 0;
    try (var allocator = new RootAllocator();
        ArrowReader reader = frame.toArrow(allocator)) {
      for (; reader.loadNextBatch(); batches++) {
        rows += reader.getVectorSchemaRoot().getRowCount();
      }
    }
    return new Drained(batches, rows, (System.nanoTime() - start) / 1e9);
  }
}
