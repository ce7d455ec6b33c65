package io.sedonaj.sqltest;

import io.sedonaj.SedonaContext;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** One file of SQL tests; {@code src/test/sql/README.md} describes the format. */
record SqlFile(Path path) {
  static final Path ROOT = Path.of(System.getProperty("sedonaj.root")).toAbsolutePath().normalize();
  private static final Path FOLDER = ROOT.resolve("java/core/src/test/sql");
  private static final String ONLY_DEFAULTS = "only defaults";

  static List<SqlFile> all() throws IOException {
    try (Stream<Path> paths = Files.walk(FOLDER)) {
      return paths.filter(p -> p.toString().endsWith(".sql")).sorted().map(SqlFile::new).toList();
    }
  }

  String name() {
    return FOLDER.relativize(path).toString();
  }

  List<Settings> settings() throws IOException {
    boolean onlyDefaults = Files.readAllLines(path).contains(ONLY_DEFAULTS);
    return onlyDefaults ? List.of(Settings.DEFAULTS) : List.of(Settings.values());
  }

  /** Runs every record, and returns a message for each that fails. */
  List<String> run(Settings settings) throws IOException {
    Path tmp = Files.createTempDirectory("sql-test").toRealPath();
    try (SedonaContext sedona = settings.open()) {
      List<SqlRecord> records = records(tmp);
      List<String> faults = new ArrayList<>(records.isEmpty() ? List.of("no records") : List.of());
      for (SqlRecord record : records) {
        if (record.needsOptimizer() && settings == Settings.UNOPTIMIZED) {
          continue;
        }
        String place = name() + ":" + record.line() + " (" + settings + ")\n";
        record.check(sedona).ifPresent(fault -> faults.add(place + record.sql().indent(2) + fault));
      }
      return faults;
    } finally {
      try (Stream<Path> paths = Files.walk(tmp)) {
        for (Path made : paths.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(made);
        }
      }
    }
  }

  /** As the engine gives paths back. */
  private static String text(Path path) {
    return path.toString().replace(File.separatorChar, '/');
  }

  private List<SqlRecord> records(Path tmp) throws IOException {
    List<String> lines =
        Files.readString(path)
            .replace("{testdata}", text(ROOT.resolve("testdata")))
            .replace("{root}", text(ROOT))
            .replace("{tmp}", text(tmp))
            .lines()
            .toList();
    List<SqlRecord> records = new ArrayList<>();
    int next = 0;
    while (next < lines.size()) {
      int first = next++;
      String header = lines.get(first);
      if (!header.isBlank() && !header.startsWith("#") && !header.matches("only (defaults|java)")) {
        while (next < lines.size() && !lines.get(next).isBlank()) {
          next++;
        }
        records.add(SqlRecord.parse(first + 1, lines.subList(first, next)));
      }
    }
    return records;
  }
}
