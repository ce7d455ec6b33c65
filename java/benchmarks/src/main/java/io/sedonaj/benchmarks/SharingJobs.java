package io.sedonaj.benchmarks;

import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Jobs whose many rows share one large value: a polygon, a list of bands or a recipe. */
final class SharingJobs {
  static final List<String> NAMES = List.of("series", "tiles", "bands", "anomalies");

  private SharingJobs() {}

  /**
   * A query of so many rows, whose last column must be what {@code expected} makes of the others.
   */
  record Job(String sql, long rows, ToDoubleFunction<Row> expected) {
    boolean isRightIn(SedonaContext sedona) {
      long right = 0;
      try (var results = sedona.sql(sql).stream()) {
        for (var all = results.iterator(); all.hasNext(); right++) {
          Row row = all.next();
          double wanted = expected.applyAsDouble(row);
          if (!(Math.abs(row.getDouble(row.size() - 1) - wanted) < 1e-6)) {
            System.err.println(row + " should end in " + wanted);
            return false;
          }
        }
      }
      return right == rows;
    }
  }

  /** Returns the number of days, tiles or bands in the job. */
  static int usualSize(String name) {
    return switch (name) {
      case "series" -> 500;
      case "tiles" -> 2000;
      case "bands" -> 5000;
      default -> 30 * 365 + 7;
    };
  }

  /** Writes the job's files into the folder. */
  static Job prepare(String name, int size, Path folder) throws IOException {
    return switch (name) {
      case "series" -> series(Days.write(folder, size, 256, 256), folder);
      case "tiles" -> tiles(Days.write(folder, 1, 50 * 64, Math.max(size / 50, 1) * 64), folder);
      case "bands" -> bands(Days.write(folder, size, 64, 64));
      default -> anomalies(Days.write(folder, size, 64, 64));
    };
  }

  /** Each day in each of 50 polygons of 5,000 vertices. */
  private static Job series(Days days, Path folder) {
    List<Zone> zones =
        IntStream.range(0, 50)
            .mapToObj(i -> new Zone(20.3 + i % 10 * 24, 30.3 + (i - i % 10) * 4.8, 15, 5000))
            .toList();
    List<Zone.Inside> inside = zones.stream().map(zone -> zone.inside(days)).toList();
    String sql =
        """
        SELECT d.day, z.id, RS_ZonalStats(d.raster, z.geometry, 'sum')
        FROM %s d CROSS JOIN %s z""";
    return new Job(
        sql.formatted(days.table(), table(zones, folder)),
        50L * days.count(),
        row -> inside.get(row.getInt(1)).sumOn((int) row.getDouble(0)));
  }

  /** Tiles of 64 by 64 pixels, joined to one polygon of 100,000 vertices. */
  private static Job tiles(Days day, Path folder) {
    double radius = Math.min(day.width(), day.height()) / 2.0 - 1;
    var zone = new Zone(day.width() / 2.0 + 0.3, day.height() / 2.0 + 0.3, radius, 100_000);
    double sum = zone.inside(day).sumOn(0);
    String sql =
        """
        WITH tiles AS (SELECT unnest(RS_Tile(raster, 64, 64)) AS t FROM %s)
        SELECT z.id, sum(RS_ZonalStats(t['tile'], z.geometry, 'sum'))
        FROM tiles JOIN %s z ON RS_Intersects(t['tile'], z.geometry) GROUP BY z.id""";
    return new Job(sql.formatted(day.table(), table(List.of(zone), folder)), 1, row -> sum);
  }

  /** A time series at one point, from a column whose raster has a band for each day. */
  private static Job bands(Days days) {
    String sql =
        """
        SELECT band, RS_Value(r, ST_Point(10.5, 60.5), band)
        FROM (SELECT RS_FromPath(path, 'variable=rain') AS r FROM (VALUES ('%s')) files(path))
        CROSS JOIN generate_series(1, %d) bands(band)""";
    return new Job(
        sql.formatted(days.store(), days.count()),
        days.count(),
        row -> Days.weather(row.getInt(0) - 1) + Days.climate(10, 3));
  }

  /** How far each day lies from the mean of all. */
  private static Job anomalies(Days days) {
    double mean = IntStream.range(0, days.count()).map(Days::weather).average().orElseThrow();
    String sql =
        """
        WITH normal AS (SELECT RS_Reduce_Aggr(raster, 'mean') AS mean FROM %1$s)
        SELECT day, RS_SummaryStats(RS_Calc('b1 - b2', raster, mean), 'mean')
        FROM %1$s CROSS JOIN normal""";
    return new Job(
        sql.formatted(days.table()),
        days.count(),
        row -> Days.weather((int) row.getDouble(0)) - mean);
  }

  /** Returns a GeoParquet table of {@code id} and {@code geometry}. */
  private static String table(List<Zone> zones, Path folder) {
    Path file = folder.resolve("zones.parquet");
    List<String> rows = new ArrayList<>();
    for (Zone zone : zones) {
      rows.add("(%d, '%s')".formatted(rows.size(), zone.wkt()));
    }
    try (SedonaContext writer = SedonaContext.create()) {
      writer.sql(
          "COPY (SELECT id, ST_GeomFromText(wkt) AS geometry FROM (VALUES %s) z(id, wkt)) TO '%s'"
              .formatted(String.join(", ", rows), file));
    }
    return "read_vector('" + file + "')";
  }
}
