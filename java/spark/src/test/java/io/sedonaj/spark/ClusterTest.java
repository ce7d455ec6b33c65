package io.sedonaj.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.function.Executable;

/** One cluster for all tests, and the embedded engine whose answers it must give. */
abstract class ClusterTest {
  private static final Path EXAMPLES =
      Path.of(System.getProperty("sedonaj.root"), "examples").toAbsolutePath().normalize();

  /** 512 by 384 pixels, in blocks of 128. */
  static final String DEM = EXAMPLES.resolve("dem.tif").toString();

  static final String FIELDS = EXAMPLES.resolve("fields.geojson").toString();
  static final SedonaContext EMBEDDED = SedonaContext.create();
  static final SparkSession SPARK =
      LocalCluster.builder(1024)
          .config("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
          .config("spark.sql.datetime.java8API.enabled", true)
          .config("spark.sedonaj.raster.max_batch_bytes", "3m")
          .config("spark.sedonaj.s3.region", "eu-north-1")
          .getOrCreate();

  static DataFrameReader reader() {
    return SPARK.read().format("sedonaj");
  }

  static Dataset<Row> fields() {
    return SedonaSpark.query(SPARK, "SELECT * FROM read_vector($1)", FIELDS);
  }

  /** Writes the terrain as six files. */
  static String writeMosaic(Path folder) {
    EMBEDDED
        .sql(
            """
            SELECT RS_Write(t['tile'], concat($2, '/', t['y'], '_', t['x'], '.tif'))
            FROM (SELECT unnest(RS_Tile(RS_FromPath($1), 200, 230)) AS t)""",
            DEM,
            folder)
        .collect();
    return folder.toString();
  }

  /** Rows are matched up by their first column. */
  static void assertSameRows(io.sedonaj.DataFrame embedded, Dataset<Row> actual) {
    Comparator<List<?>> order = Comparator.comparing(row -> String.valueOf(row.get(0)));
    var expected = embedded.collect().stream().map(row -> row.values()).sorted(order).toList();
    var rows = actual.collectAsList().stream().map(ClusterTest::valuesOf).sorted(order).toList();
    assertFalse(expected.isEmpty());
    assertEquals(expected.size(), rows.size());
    for (int row = 0; row < rows.size(); row++) {
      assertEquals(expected.get(row).size(), rows.get(row).size());
      for (int column = 0; column < rows.get(row).size(); column++) {
        String place = actual.columns()[column] + " of " + rows.get(row);
        Object value = rows.get(row).get(column);
        if (expected.get(row).get(column) instanceof Number a && value instanceof Number b) {
          assertEquals(a.doubleValue(), b.doubleValue(), 1e-10 * Math.abs(a.doubleValue()), place);
        } else {
          assertEquals(expected.get(row).get(column), value, place);
        }
      }
    }
  }

  static List<Object> valuesOf(Row row) {
    return IntStream.range(0, row.size()).mapToObj(row::get).toList();
  }

  static void assertFails(String expected, Executable action) {
    String message = String.valueOf(assertThrows(Exception.class, action).getMessage());
    assertTrue(message.contains(expected), message);
  }
}
