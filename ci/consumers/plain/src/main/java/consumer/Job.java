package consumer;

import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.nio.file.Path;
import java.util.Locale;

/** Prints what ci/consumers/expected.txt holds, given the folder of the manual's data. */
public final class Job {
  private Job() {}

  public static void main(String[] arguments) {
    try (SedonaContext sedona = SedonaContext.create()) {
      run(sedona, Path.of(arguments[0]));
    }
  }

  public static void run(SedonaContext sedona, Path examples) {
    String sql =
        """
        SELECT name, RS_ZonalStats(RS_FromPath($1), geometry, 'mean'),
          RS_ZonalStats(RS_FromPath($1, 'format=gdal'), geometry, 'max'),
          RS_Count(RS_OutDb(name, 'zeros', 'uint8', 3, 2))
        FROM read_vector($2) ORDER BY name""";
    for (Row row :
        sedona.sql(sql, examples.resolve("dem.tif"), examples.resolve("fields.geojson")).collect()) {
      System.out.printf(Locale.ROOT, "%s %.3f %.2f %d%n", row.values().toArray());
    }
  }
}
