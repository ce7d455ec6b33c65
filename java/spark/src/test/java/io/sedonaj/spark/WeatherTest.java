package io.sedonaj.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.Band;
import io.sedonaj.BlockFunction;
import io.sedonaj.FunctionProvider;
import io.sedonaj.PixelType;
import io.sedonaj.SedonaContext;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Test;

/** In these files step t holds 100 t + 10 y + x, on 3 rows and 4 columns from 10° E and 53° N. */
class WeatherTest extends ClusterTest {
  private static final Path WEATHER =
      Path.of(System.getProperty("sedonaj.root"), "testdata/weather").toAbsolutePath().normalize();

  /** Registered in every JVM, through {@code META-INF/services}. */
  public static final class Functions implements FunctionProvider {
    @Override
    public void register(SedonaContext context) {
      context.registerFunction(
          BlockFunction.of("eastward", PixelType.FLOAT32).withHalo(1),
          block -> {
            float[] rise = new float[block.width() * block.height()];
            for (int i = 0; i < rise.length; i++) {
              int column = i % block.width();
              int row = i / block.width();
              rise[i] = (float) (block.get(1, column + 1, row) - block.get(1, column, row));
            }
            return Band.of(block.width(), block.height(), rise);
          });
      context.registerFunction(
          BlockFunction.of("executor", PixelType.INT32),
          block -> {
            int[] ids = new int[block.width() * block.height()];
            Arrays.fill(ids, Integer.parseInt(SparkEnv.get().executorId()));
            return Band.of(block.width(), block.height(), ids);
          });
    }
  }

  private static Dataset<Row> cube(String name, String variable) {
    return reader().option("cube", variable).load(WEATHER.resolve(name).toString());
  }

  @Test
  void aFolderOfNetcdfFilesIsSplitAmongTheExecutors() {
    Dataset<Row> days = cube("days", "t");

    assertSameRows(
        EMBEDDED.sql("VALUES (1, 138), (2, 1338), (3, 2538)"),
        SedonaSpark.sql(days, "SELECT day(time), RS_SummaryStats(raster, 'sum') FROM input"));
    String readers = "SELECT RS_SummaryStats(executor(raster), 'max') FROM input";
    assertEquals(2, SedonaSpark.sql(days, readers).collectAsList().stream().distinct().count());
  }

  @Test
  void readsGrib() {
    assertSameRows(
        EMBEDDED.sql("SELECT 23 + 100 * value FROM range(6)"),
        SedonaSpark.sql(
            cube("packings.grib2", ""),
            "SELECT CAST(RS_SummaryStats(raster, 'max') AS BIGINT) FROM input"));
  }

  @Test
  void aTrendStaysLazyThroughAShuffle() {
    Dataset<Row> trend =
        SedonaSpark.sql(
            cube("days", "t").repartition(1),
            "SELECT RS_Calc_Aggr('regr_slope(b1, t)', raster, day(time)) AS slope FROM input");

    assertSameRows(
        EMBEDDED.sql("VALUES (100, 100)"),
        SedonaSpark.sql(
            trend.repartition(2, functions.rand(1)),
            "SELECT RS_SummaryStats(slope, 'min'), RS_SummaryStats(slope, 'max') FROM input"));
  }

  @Test
  void aBlockFunctionOfOneTaskIsComputedInAnother() {
    Dataset<Row> rises =
        SedonaSpark.sql(cube("days", "t"), "SELECT eastward(raster) AS rise FROM input");

    assertSameRows(
        EMBEDDED.sql("VALUES (9), (9), (9)"),
        SedonaSpark.sql(rises.repartition(3), "SELECT RS_SummaryStats(rise, 'sum') FROM input"));
  }

  @Test
  void geometryIsComputedNativelyAndByJts() {
    String measures =
        """
        SELECT name, ST_AreaSpheroid(geometry), ST_H3Cell(ST_Centroid(geometry), 7),
          ST_AsText(ST_Intersection(ST_Boundary(geometry), ST_Envelope(geometry))),
          ST_Area(ST_ConcaveHull(geometry, 0.5))
        FROM\s""";

    assertSameRows(
        EMBEDDED.sql(measures + "read_vector($1)", FIELDS),
        SedonaSpark.sql(fields().repartition(2), measures + "input"));
  }
}
