package io.sedonaj.internal.gdal;

import io.sedonaj.MemoryLimitException;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import java.lang.System.Logger.Level;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What GDAL reported on this thread. A return code does not tell all: a VRT whose source has gone
 * reports an error, and then succeeds with zeros.
 */
final class Errors {
  private static final int FAILURE = 3;
  private static final int OUT_OF_MEMORY = 2;

  /** This code and those above it are of HTTP and of buckets. */
  private static final int HTTP_RESPONSE = 11;

  private static final int MOST_MESSAGES = 3;
  private static final ThreadLocal<Errors> CURRENT = ThreadLocal.withInitial(Errors::new);

  /** A constant, since the native code for a callback lasts only while its object is reachable. */
  static final GdalApi.ErrorHandler HANDLER =
      (severity, code, message) -> CURRENT.get().add(severity, code, Gdal.text(message).strip());

  private final Set<String> messages = new LinkedHashSet<>();
  private int firstCode;

  private void add(int severity, int code, String message) {
    if (severity < FAILURE) {
      System.getLogger("io.sedonaj.gdal").log(Level.DEBUG, () -> message.replaceAll("\\?\\S*", ""));
    } else if (messages.size() < MOST_MESSAGES) {
      firstCode = messages.isEmpty() ? code : firstCode;
      messages.add(RemoteFiles.withoutMounts(message));
    }
  }

  static void clear() {
    CURRENT.remove();
  }

  /** Throws if a call did not succeed, or if any failure was reported since {@link #clear}. */
  static void check(boolean succeeded, String otherwise) {
    if (!succeeded || !CURRENT.get().messages.isEmpty()) {
      throw failure(otherwise);
    }
  }

  /** Returns an exception with GDAL's messages, or with {@code otherwise} if it gave none. */
  static SedonaException failure(String otherwise) {
    Errors errors = CURRENT.get();
    clear();
    String message = errors.messages.isEmpty() ? otherwise : String.join("; ", errors.messages);
    if (errors.firstCode == OUT_OF_MEMORY) {
      return new MemoryLimitException(message, null);
    }
    return errors.firstCode >= HTTP_RESPONSE
        ? new StorageException(message, null)
        : Gdal.invalid(message);
  }

  /**
   * NetCDF probes for attributes, and stops HDF5 from printing each miss only on its first thread.
   */
  static void quietenHdf5() {
    try {
      Gdal.api().H5Eset_auto2(0, 0, 0);
    } catch (UnsatisfiedLinkError e) {
      // This GDAL has no HDF5.
    }
  }
}
