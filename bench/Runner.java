import com.sun.management.OperatingSystemMXBean;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;

/**
 * Times SQL through the public API.
 *
 * <p>A line of input holds, parted by tabs, a number of repeats and some statements. They run in a
 * fresh context, the last one repeatedly. The answer is a line with its median wall time and mean
 * processor time in milliseconds, and the last column of its first row.
 */
public final class Runner {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<String> words = List.of(line.split("\t"));
      try (SedonaContext sedona = SedonaContext.create()) {
        words.subList(1, words.size() - 1).forEach(sedona::sql);
        time(sedona, words.get(words.size() - 1), Integer.parseInt(words.get(0)));
      }
    }
  }

  private static void time(SedonaContext sedona, String sql, int repeats) {
    long[] nanos = new long[repeats];
    Object value = null;
    long processor = SYSTEM.getProcessCpuTime();
    for (int repeat = 0; repeat < repeats; repeat++) {
      long start = System.nanoTime();
      Row row = sedona.sql(sql).collect().get(0);
      nanos[repeat] = System.nanoTime() - start;
      value = row.get(row.size() - 1);
    }
    double processorMillis = (SYSTEM.getProcessCpuTime() - processor) / 1e6 / repeats;
    Arrays.sort(nanos);
    String text = String.valueOf(value).replace('\n', ' ');
    System.out.println(nanos[repeats / 2] / 1e6 + "\t" + processorMillis + "\t" + text);
  }
}
