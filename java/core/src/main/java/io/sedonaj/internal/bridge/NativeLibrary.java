package io.sedonaj.internal.bridge;

import io.sedonaj.SedonaException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import org.apache.arrow.c.jni.JniLoader;

/**
 * Loads the engine. This is not a static initialiser, whose failure would leave later callers with
 * a bare {@code NoClassDefFoundError}.
 */
final class NativeLibrary {
  private static final String FOLDER_PROPERTY = "sedonaj.tmpdir";
  private static final String THREADS_PROPERTY = "sedonaj.threads";
  private static final String ARROW_FOLDER_PROPERTY = "arrow.cdata.library.path";

  private static final String FOLDER_PREFIX = "sedonaj-library-";

  private static boolean linked;
  private static boolean started;

  private NativeLibrary() {}

  static synchronized void load() {
    if (!linked) {
      linkEngine();
      linked = true;
    }
    if (!started) {
      NioAccess.grantToArrow();
      linkArrow();
      Native.start(threads(), NativeLog.level());
      started = true;
    }
  }

  private static int threads() {
    String text = System.getProperty(THREADS_PROPERTY);
    if (text == null) {
      return Runtime.getRuntime().availableProcessors();
    }
    if (!text.matches("[1-9][0-9]{0,3}")) {
      throw new SedonaException(THREADS_PROPERTY + " must be 1 to 9999, not '" + text + "'", null);
    }
    return Integer.parseInt(text);
  }

  private static void linkEngine() {
    URL library = Platform.current().library();
    if (!linkInPlace(library)) {
      unpack(library, System.mapLibraryName("sedonaj"), file -> System.load(file.toString()));
    }
  }

  /** Spares a build folder's library the copy, unless another class loader has that file. */
  private static boolean linkInPlace(URL library) {
    if (!library.getProtocol().equals("file") || System.getProperty(FOLDER_PROPERTY) != null) {
      return false;
    }
    try {
      System.load(Path.of(library.toURI()).toString());
      return true;
    } catch (URISyntaxException | UnsatisfiedLinkError e) {
      return false;
    }
  }

  /** Left alone, Arrow unpacks its JNI library to java.io.tmpdir, where a kill leaves it. */
  @SuppressWarnings("LockOnNonEnclosingClassLiteral")
  private static void linkArrow() {
    String name = System.mapLibraryName("arrow_cdata_jni");
    String folder =
        "arrow_cdata_jni/" + Platform.current().processor().replace("aarch64", "aarch_64") + "/";
    URL library = JniLoader.class.getResource("/" + folder + name);
    // The property is shared by all class loaders, and so is this lock.
    synchronized (System.class) {
      if (library != null && System.getProperty(ARROW_FOLDER_PROPERTY) == null) {
        unpack(library, name, NativeLibrary::linkArrowFrom);
      }
    }
  }

  private static void linkArrowFrom(Path file) {
    System.setProperty(ARROW_FOLDER_PROPERTY, String.valueOf(file.getParent()));
    try {
      JniLoader.get().ensureLoaded();
    } finally {
      System.clearProperty(ARROW_FOLDER_PROPERTY);
    }
  }

  /** Copies a library to a folder that only this user can enter, links it, and deletes both. */
  private static void unpack(URL library, String name, Consumer<Path> link) {
    String parent = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    try {
      Path folder = Files.createTempDirectory(Path.of(parent).toAbsolutePath(), FOLDER_PREFIX);
      Path file = folder.resolve(name);
      try (InputStream bytes = library.openStream()) {
        Files.copy(bytes, file);
        link.accept(file);
      } finally {
        if (!remove(file)) {
          removeLeftovers(file);
        }
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new SedonaException(
          "cannot load %s from %s (%s); if that folder is full, read-only or mounted noexec, name another with -D%s=FOLDER"
              .formatted(name, parent, e, FOLDER_PROPERTY),
          e);
    }
  }

  /** Deletes a library and its folder, and says whether that was allowed. */
  private static boolean remove(Path file) {
    try {
      Files.deleteIfExists(file);
      Files.delete(file.resolveSibling(""));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Windows keeps a loaded library from being deleted, so each JVM deletes those of ended ones. */
  private static void removeLeftovers(Path file) {
    // A younger one may be about to be loaded.
    Instant old = Instant.now().minus(Duration.ofMinutes(1));
    try (DirectoryStream<Path> folders =
        Files.newDirectoryStream(file.resolveSibling(".."), FOLDER_PREFIX + "*")) {
      for (Path folder : folders) {
        if (Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
            && Files.getLastModifiedTime(folder).toInstant().isBefore(old)) {
          remove(folder.resolve(file.getFileName()));
        }
      }
    } catch (IOException e) {
      // Another JVM is at it too, and a later one will finish.
    }
  }
}
