package io.sedonaj.cli;

import io.sedonaj.DataFrame;
import io.sedonaj.SedonaContext;
import java.awt.Desktop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The shell's {@code map} and {@code chart}. Each writes an SVG file, and opens it on a desktop.
 */
public final class Pictures {
  private Pictures() {}

  /** Draws the first raster of one query, and the geometries of another. Both are first columns. */
  public static Path map(SedonaContext sedona, String rasterSql, @Nullable String outlinesSql)
      throws IOException {
    return show(RasterMap.draw(sedona, rasterSql, outlinesSql));
  }

  /** Draws the other columns over the first. */
  public static Path chart(DataFrame series) throws IOException {
    return show(Chart.draw(series));
  }

  private static Path show(Svg svg) throws IOException {
    Path file = Files.writeString(Files.createTempFile("sedonaj-", ".svg"), svg.toString());
    if (Boolean.getBoolean(Progress.TERMINAL_PROPERTY)
        && Desktop.isDesktopSupported()
        && Desktop.getDesktop().isSupported(Desktop.Action.BROWSE)) {
      Desktop.getDesktop().browse(file.toUri());
    }
    return file;
  }
}
