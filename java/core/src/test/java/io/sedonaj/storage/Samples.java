package io.sedonaj.storage;

import static io.sedonaj.testing.Checks.row;

import io.sedonaj.SedonaContext;
import io.sedonaj.testing.PatternLoader;

/** Files whose pixels follow from arithmetic. */
final class Samples {
  static final int SIDE = 1024;
  static final int TILE_BYTES = 512 * 512;
  static final String SUM = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum')";

  private Samples() {}

  /** Returns SQL for a raster of a {@link PatternLoader}. */
  static String pattern(int number, long width, long height) {
    return "RS_OutDb('%d', '%s', 'uint8', %d, %d)"
        .formatted(number, PatternLoader.FORMAT, width, height);
  }

  static SedonaContext withPatterns(SedonaContext.Builder builder) {
    SedonaContext sedona = builder.build();
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    return sedona;
  }

  /** Returns an uncompressed COG of four tiles. */
  static byte[] cog(int number) {
    try (var sedona = withPatterns(SedonaContext.builder())) {
      return row(sedona, "SELECT RS_AsCOG(" + pattern(number, SIDE, SIDE) + ", 'none')")
          .getBytes(0);
    }
  }

  /** Returns SQL for one pixel of the file that is the first parameter. */
  static String pixel(int column, int row) {
    return "SELECT RS_Value(RS_FromPath($1), ST_Point(%d.5, -%d.5))".formatted(column, row);
  }

  static double sum(int number) {
    return PatternLoader.sum(number, 0, 0, SIDE, SIDE);
  }
}
