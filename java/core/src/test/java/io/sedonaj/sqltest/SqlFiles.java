package io.sedonaj.sqltest;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Runs SQL files without JUnit, for {@code scripts/sql-test}. */
public final class SqlFiles {
  private SqlFiles() {}

  /**
   * Takes {@code --defaults}, {@code --without-gdal}, and words of which a file's path must hold
   * one.
   */
  public static void main(String[] args) throws IOException {
    List<String> words = new ArrayList<>(List.of(args));
    boolean onlyDefaults = words.remove("--defaults");
    boolean lacksGdal = words.remove("--without-gdal");
    int passed = 0;
    int skipped = 0;
    int failed = 0;
    for (SqlFile file : SqlFile.all()) {
      if (words.isEmpty() || words.stream().anyMatch(file.path().toString()::contains)) {
        List<String> faults = List.of();
        for (Settings settings : onlyDefaults ? List.of(Settings.DEFAULTS) : file.settings()) {
          // The other settings would mostly repeat the same faults.
          faults = faults.isEmpty() ? file.run(settings) : faults;
        }
        // Later records may build on the one that needed it.
        if (lacksGdal && !faults.isEmpty() && faults.get(0).contains("GDAL 3 cannot be loaded")) {
          skipped++;
          continue;
        }
        faults.forEach(fault -> System.out.println("FAIL " + fault));
        passed += faults.isEmpty() ? 1 : 0;
        failed += faults.isEmpty() ? 0 : 1;
      }
    }
    System.out.println(
        passed
            + " passed, "
            + failed
            + " failed"
            + (lacksGdal ? ", " + skipped + " need GDAL" : ""));
    System.exit(failed > 0 || passed == 0 ? 1 : 0);
  }
}
