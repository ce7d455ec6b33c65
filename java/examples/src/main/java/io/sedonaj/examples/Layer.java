package io.sedonaj.examples;

import io.sedonaj.SedonaContext;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The queries of {@link MapServer}. Any number of threads share them, and their one context. */
final class Layer {
  /** The corners in degrees, and the values at the ends of the colour scale. */
  record Description(
      double west, double south, double east, double north, double low, double high) {}

  /** Those of no pixel are null. */
  record Statistics(
      double count,
      @Nullable Double sum,
      @Nullable Double mean,
      @Nullable Double stddev,
      @Nullable Double min,
      @Nullable Double max) {}

  private final SedonaContext sedona;
  private final String location;
  private final Description description;

  Layer(SedonaContext sedona, String location) {
    this.sedona = sedona;
    this.location = location;
    String sql =
        """
        SELECT ST_XMin(hull) AS west, ST_YMin(hull) AS south, ST_XMax(hull) AS east,
          ST_YMax(hull) AS north, ends[1] AS low, greatest(ends[2], ends[1] + 1e-6) AS high
        FROM (
          SELECT ST_Transform(RS_ConvexHull(raster), 4326) AS hull,
            RS_Quantiles(raster, [0.02, 0.98]) AS ends
          FROM (SELECT RS_FromPath(?) AS raster))""";
    description = sedona.sql(sql, location).first(Description.class).orElseThrow();
  }

  Description description() {
    return description;
  }

  /** Returns a PNG, unless the tile lies off the raster. */
  Optional<byte[]> tile(int zoom, int x, int y) {
    String sql =
        """
        SELECT RS_AsPNG(RS_Colorize(
          RS_TileXYZ(RS_FromPath(?), ?, ?, ?, 'Bilinear'), 'viridis', ?, ?))""";
    return sedona
        .sql(sql, location, zoom, x, y, description.low, description.high)
        .first(byte[].class);
  }

  /** The zone is GeoJSON, or WKT in degrees. As a parameter, it cannot change the query. */
  Optional<Statistics> statistics(String zone) {
    String geometry =
        zone.strip().startsWith("{") ? "ST_GeomFromGeoJSON(:zone)" : "ST_GeomFromText(:zone, 4326)";
    String sql = "SELECT RS_CoverageStats(RS_FromPath(:raster), " + geometry + ")";
    return sedona.sql(sql, Map.of("raster", location, "zone", zone)).first(Statistics.class);
  }
}
