package io.sedonaj;

/** A live view of a context's memory pool. It can still be read after the context closes. */
public interface MemoryUsage {
  /** Returns the bytes that queries, the cache and batches held by Java take now. */
  long reserved();

  /** Returns the most that {@link #reserved} has been. */
  long peak();
}
