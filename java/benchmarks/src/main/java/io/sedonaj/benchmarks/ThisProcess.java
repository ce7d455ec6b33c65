package io.sedonaj.benchmarks;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What Linux says of this process. */
final class ThisProcess {
  static final long MIB = 1 << 20;

  private static final Path SELF = Path.of("/proc/self");

  private ThisProcess() {}

  static long residentBytes() throws IOException {
    return status("VmRSS:") * 1024;
  }

  /** Starts a new peak, and returns what is resident now. */
  static long resetPeak() throws IOException {
    Files.writeString(SELF.resolve("clear_refs"), "5");
    return residentBytes();
  }

  static long peakBytes() throws IOException {
    return status("VmHWM:") * 1024;
  }

  /** Returns how far the process may grow while it holds {@code bytes} of pixels. */
  static long allowance(long bytes) {
    return bytes + bytes / 4 + 48 * MIB;
  }

  static long threads() throws IOException {
    return status("Threads:");
  }

  static long handles() throws IOException {
    try (Stream<Path> handles = Files.list(SELF.resolve("fd"))) {
      return handles.count();
    }
  }

  private static long status(String key) throws IOException {
    List<String> lines = Files.readAllLines(SELF.resolve("status"));
    String line = lines.stream().filter(text -> text.startsWith(key)).findFirst().orElseThrow();
    return Long.parseLong(line.replaceAll("\\D", ""));
  }

  /** Runs {@link Main} in a fresh JVM like this one, so that no case inherits another's memory. */
  static boolean fork(String... arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).inheritIO().start().waitFor() == 0;
  }
}
