package io.sedonaj.gdal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.util.stream.IntStream;
import org.gdal.gdal.Band;
import org.gdal.gdal.Dataset;
import org.gdal.gdal.gdal;
import org.gdal.gdalconst.gdalconstConstants;
import org.gdal.osr.SpatialReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class SharedDatasetTest {
  private static final int SIDE = 1200;

  private final SedonaContext sedona = SedonaContext.create();
  private Dataset dataset;
  private Band band;

  /** Each pixel is its own index, and that of the first is nodata. */
  @BeforeEach
  void makeDataset() {
    gdal.AllRegister();
    dataset = gdal.GetDriverByName("MEM").Create("", SIDE, SIDE, 1, gdalconstConstants.GDT_Int32);
    dataset.SetGeoTransform(new double[] {500_000, 10, 0, 4_000_000, 0, -10});
    var crs = new SpatialReference();
    crs.ImportFromEPSG(32633);
    dataset.SetSpatialRef(crs);
    band = dataset.GetRasterBand(1);
    band.WriteRaster(0, 0, SIDE, SIDE, IntStream.range(0, SIDE * SIDE).toArray());
    band.SetNoDataValue(0);
  }

  @AfterEach
  void close() {
    sedona.close();
    dataset.delete();
  }

  private Row first(String sql, Object... parameters) {
    return sedona.sql(sql, parameters).collect().get(0);
  }

  @Test
  void aDatasetIsARasterInItsPlace() {
    try (var shared = SharedDataset.of(dataset)) {
      shared.createView(sedona, "My \"grid\"");
      Row row =
          first(
              """
              SELECT RS_SRID(raster), RS_Count(raster), RS_Value(raster, ST_Point(500035, 3999975)),
                RS_SummaryStats(RS_EnsureLoaded(raster), 'sum')
              FROM "My ""grid\"""
              """);
      long pixels = (long) SIDE * SIDE;
      assertEquals(32633, row.getLong(0));
      assertEquals(pixels - 1, row.getLong(1));
      assertEquals(2 * SIDE + 3, row.getDouble(2));
      assertEquals(pixels * (pixels - 1) / 2.0, row.getDouble(3));
    }
  }

  @Test
  void theNextQuerySeesNewPixelsAndANewMask() {
    try (var shared = SharedDataset.of(dataset)) {
      String sql = "SELECT RS_SummaryStats(RS_FromPath($1, 'format=gdal-dataset' || $2), 'max')";
      assertEquals(SIDE * SIDE - 1, first(sql, shared.uri(), "").getDouble(0));
      band.Fill(7);
      band.WriteRaster(5, 5, 1, 1, new int[] {9});
      assertEquals(9, first(sql, shared.uri(), "").getDouble(0));
      dataset.CreateMaskBand(gdalconstConstants.GMF_PER_DATASET);
      band.GetMaskBand().Fill(255);
      band.GetMaskBand().WriteRaster(5, 5, 1, 1, new byte[] {0});
      assertEquals(7, first(sql, shared.uri(), "").getDouble(0));
      assertEquals(9, first(sql, shared.uri(), ";mask=false").getDouble(0));
    }
  }

  @Test
  void aRasterOfAClosedDatasetIsAnError() {
    try (var shared = SharedDataset.of(dataset)) {
      shared.createView(sedona, "grid");
      sedona.sql("CREATE TABLE kept AS SELECT * FROM grid");
    }
    var error =
        assertThrows(SedonaException.class, () -> first("SELECT RS_Count(raster) FROM kept"));
    assertTrue(error.getMessage().contains("no open SharedDataset"), error.getMessage());
  }
}
