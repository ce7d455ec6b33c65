package io.sedonaj.internal.gdal;

import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.SedonaContext;
import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class Hdf4TurnTest {
  private static final Path TESTDATA = Path.of(System.getProperty("sedonaj.root"), "testdata");

  private static void writeVrt(Path file, String source) throws IOException {
    Files.writeString(
        file,
        """
        <VRTDataset rasterXSize="6" rasterYSize="4"><VRTRasterBand dataType="Int16" band="1">
        <SimpleSource><SourceFilename relativeToVRT="%d">%s</SourceFilename></SimpleSource>
        </VRTRasterBand></VRTDataset>"""
            .formatted(source.contains("/") ? 0 : 1, source));
  }

  private static boolean aThreadWaitsForTheTurn() {
    return Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getClassName().equals(Hdf4Turn.class.getName()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"granule", "whole.vrt", "part.vrt", "nested.vrt"})
  void whatLeadsToHdf4WaitsForItsTurn(String name, @TempDir Path folder) throws Exception {
    Files.copy(TESTDATA.resolve("gdal/plane.hdf"), folder.resolve("granule"));
    writeVrt(folder.resolve("whole.vrt"), "granule");
    writeVrt(folder.resolve("part.vrt"), "HDF4_SDS:UNKNOWN:\"" + folder + "/granule\":0");
    writeVrt(folder.resolve("nested.vrt"), "whole.vrt");
    String sql = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum')";
    try (SedonaContext sedona = SedonaContext.create()) {
      Hdf4Turn.take();
      Background<Double> read;
      try {
        read = Background.start(() -> row(sedona, sql, folder + "/" + name).getDouble(0));
        Await.until("a worker waits", Hdf4TurnTest::aThreadWaitsForTheTurn);
      } finally {
        Hdf4Turn.end();
      }
      assertEquals(420, read.result());
    }
  }
}
