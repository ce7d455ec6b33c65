package io.sedonaj.cli;

import io.sedonaj.Raster;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Envelope;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryComponentFilter;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.geom.LineString;
import org.locationtech.jts.geom.Point;
import org.locationtech.jts.geom.util.AffineTransformation;
import org.w3c.dom.Element;

/** A raster's first band with north up, its legend, and outlines over it. */
final class RasterMap {
  private static final int SIDE = 800;
  private static final int LEGEND_HEIGHT = 50;
  private static final int LEGEND_WIDTH = 300;
  private static final List<String> COLOURS =
      List.of("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725");

  private static final String SHRUNK =
      """
      SELECT RS_EnsureLoaded(CASE WHEN step > 1 THEN RS_Resample(
        r, ceil(RS_Width(r) / step), ceil(RS_Height(r) / step), false, 'NearestNeighbor') ELSE r END) AS r
      FROM (SELECT RS_Band(r, [1]) AS r, greatest(RS_Width(r), RS_Height(r)) / %d.0 AS step FROM (%s) LIMIT 1)
      WHERE r IS NOT NULL""";
  private static final String COLOURED =
      """
      SELECT RS_EnsureLoaded(RS_Colorize(r, $1, low, CASE WHEN high > low THEN high ELSE low + 1 END)), low, high
      FROM (SELECT r, coalesce(s['min'], 0) AS low, coalesce(s['max'], 0) AS high
            FROM (SELECT r, RS_SummaryStatsAll(r) AS s FROM (%s)))""";

  private RasterMap() {}

  static Svg draw(SedonaContext sedona, String rasterSql, @Nullable String outlinesSql) {
    String shrunk = SHRUNK.formatted(SIDE, firstColumn(sedona, rasterSql, "r"));
    List<Row> rows = sedona.sql(COLOURED.formatted(shrunk), String.join(",", COLOURS)).collect();
    if (rows.isEmpty()) {
      throw new IllegalArgumentException("the query gives no raster");
    }
    Raster raster = rows.get(0).getRaster(0);
    double[] t = raster.transform();
    var toWorld = new AffineTransformation(t[1], t[2], t[0], t[4], t[5], t[3]);
    Geometry pixels =
        new GeometryFactory()
            .toGeometry(new Envelope(0, (double) raster.width(), 0, (double) raster.height()));
    Envelope world = toWorld.transform(pixels).getEnvelopeInternal();
    double scale = SIDE / world.maxExtent();
    double width = world.getWidth() * scale;
    double height = world.getHeight() * scale;
    var toView =
        AffineTransformation.translationInstance(-world.getMinX(), -world.getMaxY())
            .scale(scale, -scale);

    Svg svg = new Svg(Math.max(width, LEGEND_WIDTH + 20), height + LEGEND_HEIGHT);
    Element view = svg.add(svg.root, "svg", "width", width, "height", height);
    double[] m = new AffineTransformation(toWorld).compose(toView).getMatrixEntries();
    svg.add(
        view,
        "image",
        "width",
        raster.width(),
        "height",
        raster.height(),
        "style",
        "image-rendering:pixelated",
        "transform",
        "matrix(%s %s %s %s %s %s)".formatted(m[0], m[3], m[1], m[4], m[2], m[5]),
        "href",
        "data:image/png;base64," + png(raster));
    if (outlinesSql != null) {
      String moved =
          "SELECT CASE WHEN ST_CRS(g) IS NULL OR $1 = '' THEN ST_AsBinary(g) ELSE ST_AsBinary(ST_Transform(g, $1)) END AS g FROM (%s) WHERE g IS NOT NULL";
      String outlines =
          "SELECT ST_GeomFromWKB(g) FROM ("
              + moved.formatted(firstColumn(sedona, outlinesSql, "g"))
              + ")";
      try (Stream<Row> shapes = sedona.sql(outlines, raster.crs().orElse("")).stream()) {
        shapes
            .map(row -> row.getGeometry(0))
            .filter(shape -> shape.getEnvelopeInternal().intersects(world))
            .forEach(shape -> outline(svg, view, toView.transform(shape)));
      }
    }
    legend(svg, height, rows.get(0).getDouble(1), rows.get(0).getDouble(2));
    return svg;
  }

  private static String firstColumn(SedonaContext sedona, String sql, String alias) {
    String column = sedona.sql(sql).columnNames().get(0).replace("\"", "\"\"");
    return "SELECT \"%s\" AS %s FROM (%s\n)".formatted(column, alias, Scripts.split(sql).get(0));
  }

  private static void outline(Svg svg, Element view, Geometry shape) {
    shape.apply(
        (GeometryComponentFilter)
            part -> {
              if ((part instanceof LineString || part instanceof Point) && !part.isEmpty()) {
                svg.line(view, part.getCoordinates(), "#e4002b");
              }
            });
  }

  private static void legend(Svg svg, double top, double low, double high) {
    Element gradient = svg.add(svg.root, "linearGradient", "id", "colours");
    for (int i = 0; i < COLOURS.size(); i++) {
      svg.add(gradient, "stop", "offset", i / (COLOURS.size() - 1.0), "stop-color", COLOURS.get(i));
    }
    svg.add(
        svg.root,
        "rect",
        "x",
        10,
        "y",
        top + 10,
        "width",
        LEGEND_WIDTH,
        "height",
        14,
        "fill",
        "url(#colours)");
    svg.label(Svg.number(low), 10, top + 40, "start", "black");
    svg.label(Svg.number(high), 10 + LEGEND_WIDTH, top + 40, "end", "black");
  }

  /** In the raster's own order of rows, since the transform places it. */
  private static String png(Raster coloured) {
    int width = (int) coloured.width();
    int height = (int) coloured.height();
    var image = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
    for (int band = 0; band < 4; band++) {
      image
          .getRaster()
          .setSamples(0, 0, width, height, band, coloured.band(band + 1).toDoubleArray());
    }
    var bytes = new ByteArrayOutputStream();
    try {
      ImageIO.write(image, "png", bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
