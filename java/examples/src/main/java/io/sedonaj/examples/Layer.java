package io.sedonaj.examples;

import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.locationtech.jts.geom.Envelope;

/** The queries of {@link MapServer}. Any number of threads share them, and their one context. */
final class Layer {
  private final SedonaContext sedona;
  private final String location;
  private final Envelope bounds;
  private final double low;
  private final double high;

  Layer(SedonaContext sedona, String location) {
    this.sedona = sedona;
    this.location = location;
    String sql =
        """
        SELECT ST_Transform(RS_ConvexHull(raster), 4326), RS_Quantiles(raster, [0.02, 0.98])
        FROM (SELECT RS_FromPath($1) AS raster)""";
    Row row = sedona.sql(sql, location).collect().get(0);
    bounds = row.getGeometry(0).getEnvelopeInternal();
    low = row.getList(1, Double.class).get(0);
    high = Math.max(row.getList(1, Double.class).get(1), Math.nextUp(low));
  }

  /** Returns the corners in degrees, and the values at the ends of the colour scale. */
  Map<String, Double> description() {
    return Map.of(
        "west", bounds.getMinX(),
        "south", bounds.getMinY(),
        "east", bounds.getMaxX(),
        "north", bounds.getMaxY(),
        "low", low,
        "high", high);
  }

  /** Returns a PNG, unless the tile lies off the raster. */
  Optional<byte[]> tile(int zoom, int x, int y) {
    String sql =
        """
        SELECT RS_AsPNG(RS_Colorize(
          RS_TileXYZ(RS_FromPath($1), $2, $3, $4, 'Bilinear'), 'viridis', $5, $6))""";
    Row row = sedona.sql(sql, location, zoom, x, y, low, high).collect().get(0);
    return row.isNull(0) ? Optional.empty() : Optional.of(row.getBytes(0));
  }

  /** The zone is WKT in degrees. As a parameter, it cannot change the query. */
  Object statistics(String zone) {
    String sql = "SELECT RS_CoverageStats(RS_FromPath($1), ST_GeomFromText($2, 4326))";
    return Objects.requireNonNull(sedona.sql(sql, location, zone).collect().get(0).get(0));
  }
}
