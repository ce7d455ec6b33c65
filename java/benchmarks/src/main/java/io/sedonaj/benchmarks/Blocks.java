package io.sedonaj.benchmarks;

import io.sedonaj.Band;
import io.sedonaj.BlockFunction;
import io.sedonaj.PixelType;
import io.sedonaj.SedonaContext;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.LongStream;

/** A block function over 4 GiB under a limit of 256 MiB, beside its body alone on all cores. */
final class Blocks {
  private static final int SIDE = 512;
  private static final int PADDED = SIDE + 4;
  private static final long WINDOWS = 128 * 128;
  private static final long LIMIT = 256 * ThisProcess.MIB;

  private Blocks() {}

  /** The greatest of each square of 5 by 5, found the plain way: as light as a model gets. */
  private static Band dilate(float[] pixels) {
    byte[] made = new byte[SIDE * SIDE];
    for (int row = 0; row < SIDE; row++) {
      for (int column = 0; column < SIDE; column++) {
        float most = 0;
        for (int y = row; y < row + 5; y++) {
          for (int x = column; x < column + 5; x++) {
            most = pixels[y * PADDED + x] > most ? pixels[y * PADDED + x] : most;
          }
        }
        made[row * SIDE + column] = (byte) most;
      }
    }
    return Band.of(SIDE, SIDE, made);
  }

  /** Returns windows a second. */
  private static double alone(long windows) {
    float[] pixels = new float[PADDED * PADDED];
    Arrays.fill(pixels, 1);
    long start = System.nanoTime();
    long done =
        LongStream.range(0, windows).parallel().map(n -> dilate(pixels).getLong(0, 0)).sum();
    return 1e9 * (double) done / (double) (System.nanoTime() - start);
  }

  static boolean run() throws IOException {
    String sql = "SELECT RS_SummaryStats(dilate(RS_OutDb('0', 'flat', 'UInt8', 65536, ?)), 'sum')";
    try (SedonaContext sedona = FlatLoader.open(SedonaContext.builder().memoryLimit(LIMIT))) {
      sedona.registerFunction(
          BlockFunction.of("dilate", PixelType.UINT8).withSize(SIDE).withHalo(2),
          block -> dilate(block.floats()));
      sedona.sql(sql, 2 * SIDE).collect();
      double before = alone(WINDOWS / 16);
      long resident = ThisProcess.resetPeak();
      long start = System.nanoTime();
      long sum = sedona.sql(sql, 65536).first(long.class).orElseThrow();
      double rate = 1e9 * WINDOWS / (double) (System.nanoTime() - start);
      long growth = ThisProcess.peakBytes() - resident;
      double share = rate / ((before + alone(WINDOWS / 16)) / 2);
      System.out.printf(
          "%.0f million pixels a second, %.0f %% of the body alone (wanted 80); the pool's peak %d MiB, growth %d MiB%n",
          rate * SIDE * SIDE / 1e6,
          100 * share,
          sedona.memory().peak() / ThisProcess.MIB,
          growth / ThisProcess.MIB);
      return sum == WINDOWS * SIDE * SIDE && share >= 0.8 && growth <= ThisProcess.allowance(LIMIT);
    }
  }
}
