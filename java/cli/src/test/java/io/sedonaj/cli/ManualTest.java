package io.sedonaj.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the examples of each page in a JVM of its own, in a folder with copies of the data. */
class ManualTest {
  private static final Path ROOT = Path.of(System.getProperty("sedonaj.root")).normalize();

  @TempDir Path folder;

  static List<Path> pages() throws IOException {
    try (Stream<Path> top = Files.list(ROOT);
        Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(top, docs)
          .filter(file -> file.toString().endsWith(".md") && !ManualPage.examples(file).isEmpty())
          .sorted()
          .map(ROOT::relativize)
          .toList();
    }
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyExampleRuns(Path page) throws Exception {
    copy("examples");
    copy("testdata");
    int status = run(ROOT.resolve(page));
    assertEquals(0, status, Files.readString(folder.resolve("output.txt")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sql\nSELECT nothing",
        "java\nnothing();",
        "java\nsedona.sql(\"SELECT nothing\");"
      })
  void aBrokenExampleIsFound(String block) throws Exception {
    assertNotEquals(
        0, run(Files.writeString(folder.resolve("page.md"), "```" + block + "\n```\n")));
    assertTrue(Files.readString(folder.resolve("output.txt")).contains("nothing"));
  }

  @Test
  void aMarkedBlockIsSkipped() throws IOException {
    Path page =
        Files.writeString(folder.resolve("page.md"), "```sql skip\nA\n```\n```sql\nB\n```\n");
    assertEquals(List.of(new ManualPage.Example("sql", "B\n")), ManualPage.examples(page));
  }

  private void copy(String name) throws IOException {
    try (Stream<Path> files = Files.walk(ROOT.resolve(name))) {
      for (Path file : files.toList()) {
        Files.copy(file, folder.resolve(ROOT.relativize(file)));
      }
    }
  }

  private int run(Path page) throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                ManualPage.class.getName(),
                page.toString(),
                ROOT.resolve("java/cli/src/main/jshell/startup.jsh").toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("output.txt").toFile())
            .start();
    try {
      assertTrue(process.waitFor(4, TimeUnit.MINUTES), "the page did not end");
      return process.exitValue();
    } finally {
      process.destroyForcibly();
    }
  }
}
