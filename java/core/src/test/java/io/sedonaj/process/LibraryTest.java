package io.sedonaj.process;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoaderProvider;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.testing.ChildJvm;
import io.sedonaj.testing.PatternLoader;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the native library is loaded, and what it does to its process. No JVM here has a flag. */
class LibraryTest {
  private static final String SUM =
      "SELECT RS_SummaryStats(RS_OutDb('7', 'pattern', 'UInt8', 8, 8), 'sum')";

  @TempDir Path folder;

  /** Uses a loader, Arrow's C Data classes, and PROJ with its database. */
  public static final class Job implements Runnable {
    @Override
    public void run() {
      try (var sedona = SedonaContext.create()) {
        sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
        assertEquals(PatternLoader.sum(7, 0, 0, 8, 8), row(sedona, SUM).getDouble(0));
        // A UTM zone's central meridian has the easting 500 km.
        String easting = "SELECT ST_X(ST_Transform(ST_Point($1, 50, 4326), 32633))";
        assertEquals(500_000, row(sedona, easting, 15).getDouble(0), 1e-6);
      }
      System.out.println("job done");
    }
  }

  @Test
  void arrowMayBeUsedBeforeUs() throws Exception {
    assertHolds(ChildJvm.run(ArrowFirst.class), "job done");
  }

  static final class ArrowFirst {
    public static void main(String[] args) {
      try (var allocator = new RootAllocator()) {
        allocator.buffer(8).setZero(0, 8).close();
        new Job().run();
      }
    }
  }

  @Test
  void twoClassLoadersHaveALibraryEach() throws Exception {
    assertHolds(ChildJvm.run(TwoClassLoaders.class), "job done\njob done\njob done");
  }

  static final class TwoClassLoaders {
    public static void main(String[] args) throws Exception {
      List<URL> path = new ArrayList<>();
      for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
        path.add(Path.of(entry).toUri().toURL());
      }
      List<Runnable> jobs = List.of(isolatedJob(path), isolatedJob(path));
      jobs.forEach(Runnable::run);
      jobs.get(0).run();
    }

    private static Runnable isolatedJob(List<URL> path) throws ReflectiveOperationException {
      var loader =
          new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
      var job = (Runnable) loader.loadClass(Job.class.getName()).getConstructor().newInstance();
      return () -> {
        Thread.currentThread().setContextClassLoader(loader);
        job.run();
      };
    }
  }

  @Test
  void aPluginsClassLoaderMayProvideALoader() throws IOException {
    String source =
        """
        public class Plugin implements %s {
          public String format() { return "pattern"; }
          public %s create() { return new %s() {}; }
        }"""
            .formatted(
                LoaderProvider.class.getName(),
                AsyncByteLoader.class.getName(),
                PatternLoader.class.getName());
    Path file = Files.writeString(folder.resolve("Plugin.java"), source);
    assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, file.toString()));
    Path services = Files.createDirectories(folder.resolve("META-INF/services"));
    Files.writeString(services.resolve(LoaderProvider.class.getName()), "Plugin");

    ClassLoader before = Thread.currentThread().getContextClassLoader();
    try (var plugin = new URLClassLoader(new URL[] {folder.toUri().toURL()}, before)) {
      Thread.currentThread().setContextClassLoader(plugin);
      try (var sedona = SedonaContext.create()) {
        assertEquals(PatternLoader.sum(7, 0, 0, 8, 8), row(sedona, SUM).getDouble(0));
      }
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aKillLeavesNoFile() throws Exception {
    Process process =
        ChildJvm.start(Waits.class, "-Dsedonaj.tmpdir=" + folder, "-Djava.io.tmpdir=" + folder);
    try {
      assertEquals("job done", process.inputReader(UTF_8).readLine());
      String mapped = Files.readString(Path.of("/proc/" + process.pid() + "/maps"));
      assertHolds(mapped, folder.toRealPath() + "/sedonaj-", "libsedonaj.so (deleted)");
    } finally {
      process.destroyForcibly().waitFor();
    }
    try (Stream<Path> left = Files.list(folder)) {
      assertEquals(List.of(), left.toList());
    }
  }

  static final class Waits {
    public static void main(String[] args) throws IOException {
      new Job().run();
      System.exit(System.in.read());
    }
  }

  @Test
  void aFolderThatWillNotDoIsNamedAndMayBeChanged() throws Exception {
    Path notAFolder = Files.createFile(folder.resolve("file"));
    String output =
        ChildJvm.run(Retries.class, "-Dsedonaj.tmpdir=" + notAFolder, folder.toString());
    assertHolds(output, "job done");
  }

  static final class Retries {
    public static void main(String[] args) {
      String bad = System.getProperty("sedonaj.tmpdir");
      for (int attempt = 0; attempt < 2; attempt++) {
        fails(SedonaException.class, SedonaContext::create, bad, "noexec", "-Dsedonaj.tmpdir");
      }
      System.setProperty("sedonaj.tmpdir", args[0]);
      new Job().run();
    }
  }

  @Test
  void anUnknownPlatformIsToldWhichThereAre() throws Exception {
    assertHolds(ChildJvm.run(OnAnotherProcessor.class), "-riscv64, only for [", "job done");
  }

  static final class OnAnotherProcessor {
    public static void main(String[] args) {
      String own = System.setProperty("os.arch", "riscv64");
      System.out.println(assertThrows(SedonaException.class, SedonaContext::create).getMessage());
      System.setProperty("os.arch", own);
      new Job().run();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"before", "after"})
  void gdalsOwnProjAndSqliteDoNotInterfere(String order) throws Exception {
    assertHolds(ChildJvm.run(BesideGdal.class, order), "job done");
  }

  /** The little of libgdal that opens PROJ's database. */
  public interface Gdal {
    Pointer OSRNewSpatialReference(String wkt);

    int OSRImportFromEPSG(Pointer reference, int code);

    String OSRGetName(Pointer reference);
  }

  static final class BesideGdal {
    public static void main(String[] args) {
      if (args[0].equals("after")) {
        new Job().run();
      }
      Gdal gdal = LibraryLoader.create(Gdal.class).failImmediately().load("gdal");
      Pointer reference = gdal.OSRNewSpatialReference("");
      assertEquals(0, gdal.OSRImportFromEPSG(reference, 32633));
      new Job().run();
      assertEquals(0, gdal.OSRImportFromEPSG(reference, 4326));
      assertEquals("WGS 84", gdal.OSRGetName(reference));
    }
  }

  private static String inspect(String... command) throws Exception {
    String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
    URL library = SedonaContext.class.getResource("lib/linux-" + machine + "/libsedonaj.so");
    assertNotNull(library);
    var builder = new ProcessBuilder(new ArrayList<>(List.of(command)));
    builder.command().add(Path.of(library.toURI()).toString());
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor());
    return output;
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void onlyJniEntriesAreExported() throws Exception {
    String symbols = inspect("nm", "--dynamic", "--defined-only", "--format=just-symbols");
    assertHolds(symbols, "Java_io_sedonaj_internal_bridge_Native_open");
    assertEquals(List.of(), symbols.lines().filter(name -> !name.startsWith("Java_")).toList());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void itNeedsNoStaticThreadLocalStorage() throws Exception {
    String dynamic = inspect("readelf", "--dynamic");
    assertHolds(dynamic, "NEEDED");
    assertFalse(dynamic.contains("STATIC_TLS"), dynamic);
  }
}
