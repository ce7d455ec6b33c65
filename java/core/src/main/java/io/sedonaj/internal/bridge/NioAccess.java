package io.sedonaj.internal.bridge;

import io.sedonaj.SedonaException;
import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.util.MemoryUtil;

/** Gives Arrow's C Data classes the access to {@code java.nio} that would otherwise take a flag. */
final class NioAccess {
  private static final String NIO = "java.nio";

  private NioAccess() {}

  static void grantToArrow() {
    Module base = ByteBuffer.class.getModule();
    try {
      Native.addOpens(base, NIO, MemoryUtil.class.getModule());
      if (!arrowHasAccess()) {
        // Arrow looks this constructor up once, and did so when the user made an allocator.
        Native.addOpens(base, NIO, NioAccess.class.getModule());
        Class<?> capacity = Runtime.version().feature() >= 21 ? long.class : int.class;
        Constructor<?> constructor =
            ByteBuffer.allocateDirect(0).getClass().getDeclaredConstructor(long.class, capacity);
        constructor.setAccessible(true);
        Native.setDirectBufferConstructor(MemoryUtil.class, constructor);
        MemoryUtil.directBuffer(0, 0);
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      throw new SedonaException(
          "Arrow cannot reach java.nio on this JVM; start it with "
              + "--add-opens=java.base/java.nio=org.apache.arrow.memory.core,ALL-UNNAMED",
          e);
    }
  }

  private static boolean arrowHasAccess() {
    try {
      MemoryUtil.directBuffer(0, 0);
      return true;
    } catch (UnsupportedOperationException e) {
      return false;
    }
  }
}
