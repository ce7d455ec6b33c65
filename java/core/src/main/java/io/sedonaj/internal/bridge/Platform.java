package io.sedonaj.internal.bridge;

import io.sedonaj.SedonaException;
import java.io.IOException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A system with its C library, such as {@code linux-musl}, and a processor. */
record Platform(String system, String processor) {
  private static final List<String> SYSTEMS = List.of("linux", "linux-musl", "macos", "windows");
  private static final List<String> PROCESSORS = List.of("x86_64", "aarch64");

  static Platform current() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String system =
        switch (name.split(" ", 2)[0]) {
          case "linux" -> usesMusl() ? "linux-musl" : "linux";
          case "mac" -> "macos";
          case "windows" -> "windows";
          default -> name;
        };
    return new Platform(system, System.getProperty("os.arch").replace("amd64", "x86_64"));
  }

  /** What this JVM has loaded counts, since a system may have both C libraries. */
  private static boolean usesMusl() {
    try {
      String maps = Files.readString(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1);
      return maps.contains("/ld-musl-") || maps.contains("-linux-musl/libc.so");
    } catch (IOException e) {
      return false;
    }
  }

  /** The engine for this platform, on the class path. */
  URL library() {
    URL library = find();
    if (library == null) {
      List<Platform> others =
          SYSTEMS.stream().flatMap(Platform::allOf).filter(other -> other.find() != null).toList();
      throw new SedonaException(
          "this sedonaj jar has no native library for %s, only for %s; depend on sedonaj without a classifier, or run `mvn package` in a checkout on such a machine"
              .formatted(this, others),
          null);
    }
    return library;
  }

  private static Stream<Platform> allOf(String system) {
    return PROCESSORS.stream().map(processor -> new Platform(system, processor));
  }

  private @Nullable URL find() {
    String name =
        switch (system) {
          case "windows" -> "sedonaj.dll";
          case "macos" -> "libsedonaj.dylib";
          default -> "libsedonaj.so";
        };
    return Platform.class.getResource("/io/sedonaj/lib/" + this + "/" + name);
  }

  @Override
  public String toString() {
    return system + "-" + processor;
  }
}
