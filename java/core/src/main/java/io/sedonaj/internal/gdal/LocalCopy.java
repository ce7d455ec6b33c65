package io.sedonaj.internal.gdal;

import io.sedonaj.StorageException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A remote file on local disk, since the libraries of NetCDF and HDF4 read only real files. So does
 * that of HDF5 when it lists a file's links.
 */
final class LocalCopy {
  private static final long KEPT_SECONDS = 60;
  private static final Map<String, LocalCopy> BY_PATH = new ConcurrentHashMap<>();

  private @Nullable File file;
  private long uses;

  private LocalCopy() {}

  /** Returns the path under which GDAL can open a location. Call it where that is configured. */
  static String pathOf(Location location) {
    String path = location.path();
    if (!location.isRemote() || !isNeeded(location)) {
      return path;
    }
    return BY_PATH.computeIfAbsent(path, key -> new LocalCopy()).use(path);
  }

  private static boolean isNeeded(Location location) {
    String driver = Dataset.identify(location.path()).orElse("");
    return driver.equals("netCDF")
        || driver.equals("HDF4")
        || (location.isConfined() && driver.startsWith("HDF5"));
  }

  /** Datasets that have the copy open go on reading it. */
  static void forget(String path) {
    LocalCopy copy = BY_PATH.get(path);
    if (copy != null) {
      copy.delete(path);
    }
  }

  private synchronized String use(String path) {
    long use = ++uses;
    try {
      file = file == null ? download(path) : file;
      return file.getPath();
    } finally {
      CompletableFuture.delayedExecutor(KEPT_SECONDS, TimeUnit.SECONDS)
          .execute(() -> deleteIfLast(path, use));
    }
  }

  private synchronized void deleteIfLast(String path, long use) {
    if (uses == use) {
      delete(path);
    }
  }

  private synchronized void delete(String path) {
    BY_PATH.remove(path, this);
    if (file != null) {
      file.delete();
      file = null;
    }
  }

  private static File download(String path) {
    File copy;
    try {
      copy = Files.createTempFile("sedonaj-", ".nc").toFile();
    } catch (IOException e) {
      throw new StorageException("cannot keep a temporary copy: " + e.getMessage(), e);
    }
    copy.deleteOnExit();
    Errors.clear();
    // GDAL takes a download that breaks off for the end of the file.
    if (Gdal.api().CPLCopyFile(copy.getPath(), path) != 0 || copy.length() != Stamps.size(path)) {
      copy.delete();
      throw new StorageException("it could not be copied whole to " + copy.getParent(), null);
    }
    return copy;
  }
}
