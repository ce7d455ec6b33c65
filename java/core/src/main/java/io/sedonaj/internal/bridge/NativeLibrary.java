package io.sedonaj.internal.bridge;

import io.sedonaj.SedonaException;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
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
    String platform = System.getProperty("os.name").toLowerCase(Locale.ROOT) + "-" + machine();
    String name = System.mapLibraryName("sedonaj");
    URL library = NativeLibrary.class.getResource("/io/sedonaj/lib/" + platform + "/" + name);
    if (library == null) {
      throw new SedonaException(
          "this sedonaj jar has no native library for "
              + platform
              + "; run `mvn package` in a checkout on such a machine to build one that has",
          null);
    }
    if (!linkInPlace(library)) {
      unpack(library, name, file -> System.load(file.toString()));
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
    String folder = "arrow_cdata_jni/" + machine().replace("aarch64", "aarch_64") + "/";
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

  private static String machine() {
    return System.getProperty("os.arch").replace("amd64", "x86_64");
  }

  /** Copies a library to a folder that only this user can enter, links it, and deletes both. */
  private static void unpack(URL library, String name, Consumer<Path> link) {
    String parent = System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir"));
    try {
      Path folder = Files.createTempDirectory(Path.of(parent).toAbsolutePath(), "sedonaj-");
      Path file = folder.resolve(name);
      try (InputStream bytes = library.openStream()) {
        Files.copy(bytes, file);
        link.accept(file);
      } finally {
        Files.deleteIfExists(file);
        Files.delete(folder);
      }
    } catch (IOException | UnsatisfiedLinkError e) {
      throw new SedonaException(
          "cannot load %s from %s (%s); if that folder is full, read-only or mounted noexec, name another with -D%s=FOLDER"
              .formatted(name, parent, e, FOLDER_PROPERTY),
          e);
    }
  }
}
