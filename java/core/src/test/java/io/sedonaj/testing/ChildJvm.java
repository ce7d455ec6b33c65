package io.sedonaj.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a class's {@code main} in a JVM of its own, for what could kill or hang this one. */
public final class ChildJvm {
  private static final long PATIENCE_SECONDS = 240;

  private ChildJvm() {}

  /** An argument that starts with a dash goes to the JVM, and any other to {@code main}. */
  public static Process start(Class<?> main, String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xcheck:jni", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    List.of(arguments).stream().filter(a -> a.startsWith("-")).forEach(command::add);
    command.add(main.getName());
    List.of(arguments).stream().filter(a -> !a.startsWith("-")).forEach(command::add);
    return new ProcessBuilder(command).redirectErrorStream(true).start();
  }

  /** Asserts that the JVM ends by itself with status 0, and returns all that it printed. */
  public static String run(Class<?> main, String... arguments) throws Exception {
    Process process = start(main, arguments);
    try {
      var printed = Background.start(() -> process.getInputStream().readAllBytes());
      boolean ended = process.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS);
      process.toHandle().destroyForcibly();
      String output = new String(printed.result(), UTF_8);
      assertTrue(ended, () -> "the JVM did not exit:\n" + output);
      assertEquals(0, process.exitValue(), output);
      // What -Xcheck:jni says of a misused call, and of a replaced signal handler.
      assertFalse(
          output.contains("in native method") || output.contains("handler modified"), output);
      return output;
    } finally {
      process.destroyForcibly();
    }
  }
}
