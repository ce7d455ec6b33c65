package io.sedonaj.examples;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.Band;
import io.sedonaj.Raster;
import io.sedonaj.SedonaContext;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LandformsTest {
  private static final int WIDTH = 600;
  private static final int HEIGHT = 530;

  @Test
  void theModelGivesOneAnswerAcrossWindows(@TempDir Path folder) throws Exception {
    int[] heights = new Random(1).ints(WIDTH * HEIGHT, 0, 8).toArray();
    Path input = folder.resolve("heights.tif");
    Path output = folder.resolve("landforms.tif");
    try (SedonaContext sedona = SedonaContext.create()) {
      Raster raster = Raster.of(WIDTH, HEIGHT, List.of(Band.of(WIDTH, HEIGHT, heights)));
      sedona.sql("SELECT RS_Write(?, ?)", raster, input).collect();

      Landforms.write(input.toString(), output.toString());

      Band made =
          sedona.sql("SELECT RS_EnsureLoaded(RS_FromPath(?))", output).value(Raster.class).band(1);
      assertEquals(255, made.noData().orElseThrow().intValue());
      assertArrayEquals(
          IntStream.range(0, heights.length).mapToDouble(i -> landform(heights, i)).toArray(),
          made.toDoubleArray());
    }
  }

  private static int landform(int[] heights, int index) {
    int column = index % WIDTH;
    int row = index / WIDTH;
    if (Math.min(column, row) < 4 || column >= WIDTH - 4 || row >= HEIGHT - 4) {
      return 255;
    }
    int sum = 0;
    for (int i = 0; i < 81; i++) {
      sum += heights[(row - 4 + i / 9) * WIDTH + column - 4 + i % 9];
    }
    double rise = heights[index] - sum / 81.0;
    return rise > 1.5 ? 2 : rise < -1.5 ? 0 : 1;
  }
}
