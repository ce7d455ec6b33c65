package io.sedonaj.gdal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.Raster;
import io.sedonaj.SedonaContext;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Vector;
import org.gdal.gdal.Dataset;
import org.gdal.gdal.gdal;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the bindings write, each of our readers must read, and the reverse. */
class BindingsAsOracleTest {
  private static final int WIDTH = 700;
  private static final int HEIGHT = 530;
  private static final int BANDS = 3;
  private static final double[] TRANSFORM = {10, 0.25, 0, 50, 0, -0.125};

  private static SedonaContext sedona;
  @TempDir Path folder;

  @BeforeAll
  static void open() {
    gdal.AllRegister();
    sedona = SedonaContext.create();
  }

  @AfterAll
  static void close() {
    sedona.close();
  }

  private static Dataset noise(String type) {
    Dataset dataset =
        gdal.GetDriverByName("MEM").Create("", WIDTH, HEIGHT, BANDS, gdal.GetDataTypeByName(type));
    dataset.SetGeoTransform(TRANSFORM);
    var random = new Random(type.hashCode());
    for (int band = 1; band <= BANDS; band++) {
      double[] values = random.doubles(WIDTH * HEIGHT, -100, 250).toArray();
      dataset.GetRasterBand(band).WriteRaster(0, 0, WIDTH, HEIGHT, values);
    }
    return dataset;
  }

  private static ByteBuffer pixels(Dataset dataset, int number) {
    var band = dataset.GetRasterBand(number);
    return band.ReadRaster_Direct(0, 0, WIDTH, HEIGHT, band.getDataType());
  }

  @ParameterizedTest
  @SuppressWarnings("JdkObsolete") // The bindings take a Vector.
  @CsvSource({
    "Byte, GTiff, tiff, COMPRESS=LZW PREDICTOR=2",
    "Int16, GTiff, tiff, COMPRESS=DEFLATE PREDICTOR=2 TILED=YES ENDIANNESS=BIG",
    "UInt16, GTiff, tiff, COMPRESS=PACKBITS INTERLEAVE=BAND",
    "Int32, GTiff, tiff, COMPRESS=LERC TILED=YES",
    "Float32, COG, tiff, COMPRESS=ZSTD PREDICTOR=YES",
    "Float64, GTiff, tiff, COMPRESS=LZMA PREDICTOR=3 BIGTIFF=YES",
    "UInt32, GTiff, gdal, COMPRESS=DEFLATE TILED=YES",
    "Float32, HFA, gdal, COMPRESSED=NO",
    "UInt16, PNG, gdal, ZLEVEL=1"
  })
  void weReadWhatGdalWrites(String type, String driver, String format, String options) {
    String path = folder.resolve("noise").toString();
    Dataset source = noise(type);
    var creation = new Vector<>(List.of(options.split(" ", -1)));
    gdal.GetDriverByName(driver).CreateCopy(path, source, creation).delete();
    String sql = "SELECT RS_EnsureLoaded(RS_FromPath($1, 'format=' || $2))";
    Raster raster = sedona.sql(sql, path, format).collect().get(0).getRaster(0);
    assertArrayEquals(TRANSFORM, raster.transform(), 1e-12);
    for (int band = 1; band <= BANDS; band++) {
      assertEquals(pixels(source, band), raster.band(band).pixels(), "band " + band);
    }
    source.delete();
  }

  @ParameterizedTest
  @CsvSource({"Byte, deflate", "Int16, lzw", "Float32, zstd", "Float64, none"})
  void gdalReadsOurCog(String type, String compression) {
    String path = folder.resolve("ours.tif").toString();
    Dataset source = noise(type);
    try (var shared = SharedDataset.of(source)) {
      String sql = "SELECT RS_Write(RS_FromPath($1, 'format=gdal-dataset'), $2, $3)";
      sedona.sql(sql, shared.uri(), path, "compression=" + compression).collect();
    }
    Dataset written = gdal.Open(path);
    assertEquals("COG", written.GetMetadataItem("LAYOUT", "IMAGE_STRUCTURE"));
    assertTrue(written.GetRasterBand(1).GetOverviewCount() > 0);
    assertArrayEquals(TRANSFORM, written.GetGeoTransform(), 1e-12);
    for (int band = 1; band <= BANDS; band++) {
      assertEquals(pixels(source, band), pixels(written, band), "band " + band);
    }
    written.delete();
    source.delete();
  }
}
