package io.sedonaj.internal.bridge;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** Buffers and throwables that native code refers to, each kept until it sends a release. */
final class Leases {
  private static final Map<Long, Object> HELD = new ConcurrentHashMap<>();

  private Leases() {}

  static long lend(Object bufferOrThrowable) {
    long id = Ids.next();
    HELD.put(id, bufferOrThrowable);
    return id;
  }

  static @Nullable Throwable cause(long id) {
    return HELD.get(id) instanceof Throwable cause ? cause : null;
  }

  static void release(long id) {
    if (HELD.remove(id) instanceof ArrowBuf buffer) {
      buffer.close();
    }
  }
}
