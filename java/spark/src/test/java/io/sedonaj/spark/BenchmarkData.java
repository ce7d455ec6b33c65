package io.sedonaj.spark;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.SedonaContext;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.ForkJoinPool;
import org.apache.arrow.memory.ArrowBuf;

/** Scenes side by side, which compress about as imagery does, and round zones in random order. */
final class BenchmarkData {
  private static final int SIDE = 4096;
  private static final int ZONES_ACROSS = 40;
  static final int BLOCKS_PER_SCENE = (SIDE / 512) * (SIDE / 512);

  private BenchmarkData() {}

  /** Returns a folder with {@code scenes} and {@code zones.parquet}, made unless it is there. */
  static Path write(Path parent, int scenes) {
    Path folder = parent.resolve(scenes + "-scenes").toAbsolutePath();
    Path zones = folder.resolve("zones.parquet");
    if (Files.exists(zones)) {
      return folder;
    }
    try (SedonaContext sedona = SedonaContext.create()) {
      sedona.registerLoader(
          "waves", AsyncByteLoader.blocking(ForkJoinPool.commonPool(), BenchmarkData::waves));
      sedona
          .sql(
              """
              SELECT RS_Write(
                RS_SetSRID(RS_SetGeoReference(RS_OutDb(value::text, 'waves', 'uint16', $2, $2),
                  concat('10 0 0 -10 ', 300000 + value % 8 * $2 * 10, ' ', 5600000 - value / 8 * $2 * 10)),
                  32633),
                concat($3, '/scenes/', value, '.tif'), 'compression=deflate;overwrite=true')
              FROM range($1)""",
              scenes, SIDE, folder)
          .collect();
      sedona.sql(
          """
          COPY (
            SELECT value AS id, ST_Buffer(ST_Point(
              300000 + (value / ($3 * $3) %% 8 * $3 + value %% $3 + 0.5) * $2 * 10 / $3,
              5600000 - (value / ($3 * $3) / 8 * $3 + value / $3 %% $3 + 0.5) * $2 * 10 / $3,
              32633), 4.7 * $2 / $3) AS geometry
            FROM range($1) ORDER BY value * 2654435761 %% 4294967296
          ) TO '%s'"""
              .formatted(zones.toString().replace("'", "''")),
          scenes * ZONES_ACROSS * ZONES_ACROSS,
          SIDE,
          ZONES_ACROSS);
    }
    return folder;
  }

  private static void waves(LoadRequest request, ArrowBuf pixels) {
    long[] start = request.window().start();
    long[] shape = request.window().shape();
    int phase = Integer.parseInt(request.uri());
    for (long row = start[0]; row < start[0] + shape[0]; row++) {
      double height = 1500 * Math.cos(row / 270.0);
      for (long column = start[1]; column < start[1] + shape[1]; column++) {
        int noise = new SplittableRandom(row * SIDE + column).nextInt(200);
        long index = (row - start[0]) * shape[1] + column - start[1];
        pixels.setShort(
            2 * index, (int) (3000 + height * Math.sin(column / 310.0 + phase)) + noise);
      }
    }
  }
}
