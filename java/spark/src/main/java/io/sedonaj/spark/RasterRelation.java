package io.sedonaj.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.PrunedFilteredScan;
import org.apache.spark.sql.sources.StringContains;
import org.apache.spark.sql.sources.StringEndsWith;
import org.apache.spark.sql.sources.StringStartsWith;

/** Opens, on the executors, those of the listed rasters that a query needs. */
final class RasterRelation extends Relations.Internal implements PrunedFilteredScan {
  private final Dataset<Row> listed;
  private final Query reading;
  private final boolean isTiled;
  private final int leastPartitions;

  /** {@code opening} gives each listed row its {@code raster}. */
  RasterRelation(
      Dataset<Row> listed, Query opening, Optional<Integer> tileSize, int leastPartitions) {
    this(listed, reading(opening, tileSize), tileSize.isPresent(), leastPartitions);
  }

  private RasterRelation(Dataset<Row> listed, Query reading, boolean isTiled, int leastPartitions) {
    super(listed.sparkSession(), reading.schema(Map.of("input", listed.schema())));
    this.listed = listed;
    this.reading = reading;
    this.isTiled = isTiled;
    this.leastPartitions = leastPartitions;
  }

  private static Query reading(Query opening, Optional<Integer> tileSize) {
    String rasters = tileSize.map(size -> tiling(opening.sql(), size)).orElse(opening.sql());
    return new Query(
        "SELECT *, RS_ConvexHull(raster) AS " + Columns.FOOTPRINT + " FROM (" + rasters + ")",
        opening.parameters());
  }

  /**
   * Whole blocks, and about as many pixels as a square of the size, even where blocks are strips.
   */
  private static String tiling(String rasters, int size) {
    return String.format(
        Locale.ROOT,
        """
      WITH opened AS (%1$s),
      blocked AS (SELECT *, RS_BlockSize(raster) AS _block FROM opened),
      wide AS (SELECT *, ((%2$d - 1) / _block['width'] + 1) * _block['width'] AS _width FROM blocked),
      tiled AS (
        SELECT * EXCLUDE (raster, _block, _width), unnest(RS_Tile(raster, _width,
          ((%2$d * %2$d - 1) / (_width * _block['height']) + 1) * _block['height'])) AS _tile
        FROM wide)
      SELECT * EXCLUDE (_tile), _tile['x'] AS tile_x, _tile['y'] AS tile_y, _tile['tile'] AS raster
      FROM tiled""",
        rasters,
        size);
  }

  /** Spark applies all the filters again, so one that is not understood is just left out. */
  @Override
  public RDD<Row> buildScan(String[] columns, Filter[] filters) {
    Dataset<Row> rows = listed;
    if (Columns.has(listed.schema(), "path")) {
      for (Filter filter : filters) {
        if (Arrays.equals(filter.references(), new String[] {"path"})) {
          rows = rows.where(onPath(filter));
        }
      }
    }
    if (isTiled || !List.of(listed.columns()).containsAll(List.of(columns))) {
      rows = Queries.onPartitions(rows, Map.of(), reading);
    }
    rows = rows.select(Columns.named(List.of(columns)));
    JavaRDD<InternalRow> scan = Relations.rowsOf(rows);
    if (isTiled && scan.getNumPartitions() < leastPartitions) {
      scan = Relations.rowsOf(rows.repartition(leastPartitions));
    }
    return scanOf(scan);
  }

  private static Column onPath(Filter filter) {
    Column path = Columns.named("path");
    if (filter instanceof EqualTo equal) {
      return path.equalTo(equal.value());
    } else if (filter instanceof In in) {
      return path.isin(in.values());
    } else if (filter instanceof StringStartsWith prefix) {
      return path.startsWith(prefix.value());
    } else if (filter instanceof StringEndsWith suffix) {
      return path.endsWith(suffix.value());
    } else if (filter instanceof StringContains part) {
      return path.contains(part.value());
    }
    return functions.lit(true);
  }
}
