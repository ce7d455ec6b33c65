package io.sedonaj.sqltest;

import io.sedonaj.SedonaContext;
import io.sedonaj.testing.PatternLoader;
import java.io.File;

/** What {@code scripts/try-platform} runs before the SQL files. It needs no JUnit. */
public final class FirstSteps {
  private FirstSteps() {}

  public static void main(String[] args) {
    // With the system's own separators, and on Windows its drive.
    String examples = SqlFile.ROOT.resolve("examples") + File.separator;
    try (SedonaContext sedona = SedonaContext.create()) {
      sedona
          .sql(
              """
              SELECT f.name, RS_ZonalStats(RS_FromPath($1), f.geometry, 'mean') AS elevation
              FROM read_vector($2) f""",
              examples + "dem.tif",
              examples + "fields.geojson")
          .show();
      expect(sedona, 512, "SELECT RS_Width(raster) FROM read_raster($1)", examples + "de?.tif");
      String url = SqlFile.ROOT.resolve("examples/dem.tif").toUri().toString();
      expect(sedona, 384, "SELECT RS_Height(RS_FromPath($1))", url);

      sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
      String sum = "SELECT RS_SummaryStats(RS_OutDb('7', 'pattern', 'UInt8', 8, 8), 'sum')";
      expect(sedona, PatternLoader.sum(7, 0, 0, 8, 8), sum);

      // To be compared between platforms by eye or by diff.
      String kernels =
          """
          SELECT RS_SummaryStats(RS_Calc('exp(sin(b1)) + ln(b1) * pow(b2, 0.3)', r, RS_Slope(r)), 'sum'),
            RS_SummaryStats(RS_Transform(RS_Hillshade(r), 'EPSG:3857', 'Lanczos'), 'stddev')
          FROM (SELECT RS_FromPath($1) AS r)""";
      System.out.println(
          "to the last bit: "
              + sedona.sql(kernels, examples + "dem.tif").collect().get(0).values());
    }
  }

  private static void expect(SedonaContext sedona, double right, String sql, Object... parameters) {
    Object found = sedona.sql(sql, parameters).collect().get(0).values().get(0);
    if (((Number) found).doubleValue() != right) {
      throw new AssertionError(sql + " gave " + found + ", not " + right);
    }
  }
}
