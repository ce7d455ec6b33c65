package io.sedonaj.internal.gdal;

import io.sedonaj.StorageException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A remote file on local disk, since the libraries of NetCDF and HDF4 read only real files. So does
 * that of HDF5 when it lists a file's links. A gzipped file is copied too, and inflated.
 */
final class LocalCopy {
  private static final long KEPT_SECONDS = 60;
  private static final List<String> SIDECARS = List.of(".aux.xml", ".hdr", ".prj", ".tfw", ".wld");
  private static final Map<Key, LocalCopy> COPIES = new ConcurrentHashMap<>();

  /** A confined context's copy has no sidecars, and so is not shared with others. */
  private record Key(String path, boolean isConfined) {
    static Stream<Key> of(String path) {
      return Stream.of(new Key(path, false), new Key(path, true));
    }
  }

  private final Key key;

  /** Alone in a folder with its sidecars. */
  private @Nullable File file;

  private long uses;

  private LocalCopy(Key key) {
    this.key = key;
  }

  /** Returns the path under which GDAL can open a location. Call it where that is configured. */
  static String pathOf(Location location) {
    String path = location.path();
    // A few drivers read gzip by themselves.
    boolean inflates = Gzip.isGzipped(location) && Dataset.identify(path).isEmpty();
    if (!inflates && !(location.isRemote() && isNeeded(location))) {
      return path;
    }
    var key = new Key(path, location.isConfined());
    String copy = COPIES.computeIfAbsent(key, LocalCopy::new).use(location, inflates);
    // The sources of a VRT are looked for in the original, where gzip would hide them.
    if (inflates && location.isConfined() && Dataset.identify(copy).orElse("").equals("VRT")) {
      throw Gdal.refused("with allowLocations, a VRT must not be gzipped");
    }
    return copy;
  }

  static boolean exists(String path) {
    return Key.of(path).anyMatch(COPIES::containsKey);
  }

  private static boolean isNeeded(Location location) {
    String driver = Dataset.identify(location.path()).orElse("");
    return driver.equals("netCDF")
        || driver.equals("HDF4")
        || (location.isConfined() && driver.startsWith("HDF5"));
  }

  /** Datasets that have the copy open go on reading it. */
  static void forget(String path) {
    Key.of(path).map(COPIES::get).filter(Objects::nonNull).forEach(LocalCopy::delete);
  }

  private synchronized String use(Location location, boolean inflates) {
    long use = ++uses;
    try {
      file = file == null ? copy(location, inflates) : file;
      return file.getPath();
    } finally {
      CompletableFuture.delayedExecutor(KEPT_SECONDS, TimeUnit.SECONDS)
          .execute(() -> deleteIfLast(use));
    }
  }

  private synchronized void deleteIfLast(long use) {
    if (uses == use) {
      delete();
    }
  }

  private synchronized void delete() {
    COPIES.remove(key, this);
    if (file != null) {
      deleteFolderOf(file);
      file = null;
    }
  }

  private static void deleteFolderOf(File copy) {
    File folder = copy.getAbsoluteFile().getParentFile();
    for (File inside : Objects.requireNonNullElse(folder.listFiles(), new File[0])) {
      inside.delete();
    }
    folder.delete();
  }

  private static File copy(Location location, boolean inflates) {
    // Some drivers go by the name, and SRTM's takes the place from it.
    String original = inflates ? location.path().replaceFirst("(?i)\\.gz$", "") : location.path();
    String name = original.substring(original.lastIndexOf('/') + 1);
    try {
      File folder = Files.createTempDirectory("sedonaj-").toFile();
      folder.deleteOnExit();
      File copy = new File(folder, name.replaceAll("[^\\w.-]", "_").replaceFirst("^\\.*$", "_"));
      copy.deleteOnExit();
      boolean isWhole = false;
      try {
        if (inflates) {
          Gzip.inflate(location.path(), copy.toPath());
        } else {
          download(original, copy);
        }
        // These sidecars are not among those that were checked against the allowed locations.
        if (inflates && !location.isConfined()) {
          copySidecars(original, copy.getPath());
        }
        isWhole = true;
        return copy;
      } finally {
        if (!isWhole) {
          deleteFolderOf(copy);
        }
      }
    } catch (IOException e) {
      throw new StorageException("cannot keep a temporary copy: " + e.getMessage(), e);
    }
  }

  /** Those of {@code a.asc.gz} are named as if it were {@code a.asc}. */
  private static void copySidecars(String original, String copy) {
    for (String ending : SIDECARS) {
      String replaced = ending.equals(".aux.xml") ? "$" : "(\\.[^./]*)?$";
      String sidecar = original.replaceFirst(replaced, ending);
      if (Stamps.size(sidecar) > 0) {
        File target = new File(copy.replaceFirst(replaced, ending));
        target.deleteOnExit();
        download(sidecar, target);
      }
    }
  }

  private static void download(String path, File copy) {
    Errors.clear();
    // GDAL takes a download that breaks off for the end of the file.
    if (Gdal.api().CPLCopyFile(copy.getPath(), path) != 0 || copy.length() != Stamps.size(path)) {
      throw new StorageException("it could not be copied whole to " + copy.getParent(), null);
    }
  }
}
