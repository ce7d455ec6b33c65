package io.sedonaj.internal.bridge;

import io.sedonaj.LoadResult;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.ReferenceManager;
import org.jspecify.annotations.Nullable;

/** Lends a loader's buffers to the engine, each on its own, so that one never pins the others. */
final class LoadResults {
  private static final int FIELDS = 4;

  private LoadResults() {}

  /** Answers {@code call}, or releases every buffer. */
  static void handOver(@Nullable List<LoadResult> results, int expected, NativeCall call) {
    if (results == null) {
      throw new IllegalStateException("it returned null instead of a list of results");
    }
    List<LoadResult> owned = claim(results);
    long[] buffers = new long[owned.size() * FIELDS];
    for (int i = 0; i < owned.size(); i++) {
      ArrowBuf buffer = owned.get(i).buffer();
      buffers[i * FIELDS] = Leases.lend(buffer);
      buffers[i * FIELDS + 1] = buffer.memoryAddress();
      buffers[i * FIELDS + 2] = buffer.writerIndex();
      buffers[i * FIELDS + 3] = owned.get(i).isWhole() ? 1 : 0;
    }
    boolean taken = false;
    try {
      if (results.size() != expected) {
        throw new IllegalStateException(
            "it returned " + results.size() + " results for " + expected + " requests");
      }
      if (owned.size() != expected) {
        throw new IllegalStateException(
            "it returned a null result, or a buffer that it had closed");
      }
      taken = call.answerBuffers(buffers);
    } finally {
      for (int i = 0; !taken && i < buffers.length; i += FIELDS) {
        Leases.release(buffers[i]);
      }
    }
  }

  /**
   * Returns the results whose memory is alive, with a reference for each. Slices of one buffer
   * share its single reference, and releasing that for the first would free the rest while in use.
   */
  private static List<LoadResult> claim(List<LoadResult> results) {
    List<LoadResult> owned = new ArrayList<>(results.size());
    var claims = new IdentityHashMap<ReferenceManager, Integer>(results.size());
    for (LoadResult result : results) {
      if (result != null && result.buffer().refCnt() > 0) {
        ReferenceManager memory = result.buffer().getReferenceManager();
        if (claims.merge(memory, 1, Integer::sum) > memory.getRefCount()) {
          memory.retain();
        }
        owned.add(result);
      }
    }
    return owned;
  }
}
