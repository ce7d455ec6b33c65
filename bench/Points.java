import io.sedonaj.SedonaContext;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Times a point query whose parameters are new each time.
 *
 * <p>It takes a raster, and the west, north and side of a square in its CRS. It prints the median
 * milliseconds of one client, and the queries a second of one client and of two.
 */
public final class Points {
  private static final String SQL = "SELECT RS_Value(RS_FromPath(?), ST_Point(?, ?, 32633))";
  private static final int QUERIES = 20_000;

  public static void main(String[] args) {
    try (SedonaContext sedona = SedonaContext.create()) {
      rate(2, sedona, args);
      long[] nanos = ask(sedona, args, 0);
      Arrays.sort(nanos);
      double median = nanos[QUERIES / 2] / 1e6;
      System.out.println(median + " " + rate(1, sedona, args) + " " + rate(2, sedona, args));
    }
  }

  private static double rate(int clients, SedonaContext sedona, String[] args) {
    long start = System.nanoTime();
    IntStream.range(0, clients)
        .mapToObj(
            seed ->
                CompletableFuture.runAsync(
                    () -> ask(sedona, args, seed), work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);
    return 1e9 * clients * QUERIES / (System.nanoTime() - start);
  }

  private static long[] ask(SedonaContext sedona, String[] args, int seed) {
    double[] square = Arrays.stream(args).skip(1).mapToDouble(Double::parseDouble).toArray();
    var random = new Random(seed);
    long[] nanos = new long[QUERIES];
    for (int query = 0; query < QUERIES; query++) {
      double x = square[0] + random.nextDouble(square[2]);
      double y = square[1] - random.nextDouble(square[2]);
      long start = System.nanoTime();
      sedona.sql(SQL, args[0], x, y).value(Double.class);
      nanos[query] = System.nanoTime() - start;
    }
    return nanos;
  }
}
