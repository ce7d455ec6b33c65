import io.sedonaj.Band;
import io.sedonaj.Raster;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Runs SQL through the public API.
 *
 * <p>A line of input is one statement, and an empty one starts a fresh context. The answer to a
 * statement is a line of JSON with its rows or its error.
 */
public final class Runner {
  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = ""; line != null; ) {
      try (SedonaContext sedona = SedonaContext.create()) {
        while ((line = in.readLine()) != null && !line.isEmpty()) {
          System.out.println(answer(sedona, line));
        }
      }
    }
  }

  private static String answer(SedonaContext sedona, String statement) {
    try {
      return json(Map.of("rows", sedona.sql(statement).collect()));
    } catch (RuntimeException e) {
      return json(Map.of("error", e.toString()));
    }
  }

  private static String json(Object value) {
    if (value instanceof Float number) {
      return Double.toString(number);
    }
    if (value == null || value instanceof Boolean || value instanceof Number) {
      return String.valueOf(value);
    }
    if (value instanceof Row row) {
      return json(row.values());
    }
    if (value instanceof Raster raster) {
      return json(members(raster));
    }
    if (value instanceof byte[] bytes) {
      return '"' + Base64.getEncoder().encodeToString(bytes) + '"';
    }
    if (value instanceof List<?> list) {
      return list.stream().map(Runner::json).collect(Collectors.joining(",", "[", "]"));
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(member -> json(member.getKey()) + ":" + json(member.getValue()))
          .collect(Collectors.joining(",", "{", "}"));
    }
    var text = new StringBuilder("\"");
    for (char c : value.toString().toCharArray()) {
      text.append(c < ' ' || c > '~' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : c);
    }
    return text.append('"').toString();
  }

  /** The pixels of a loaded raster are big-endian doubles, with NaN where one is invalid. */
  private static Map<String, Object> members(Raster raster) {
    int bands = raster.bands().size();
    var pixels = ByteBuffer.allocate(Math.toIntExact(Double.BYTES * bands * raster.width() * raster.height()));
    for (int number = 1; number <= bands; number++) {
      Band band = raster.band(number);
      for (long row = 0; row < raster.height(); row++) {
        for (long column = 0; column < raster.width(); column++) {
          pixels.putDouble(raster.isValid(number, column, row) ? band.getDouble(column, row) : Double.NaN);
        }
      }
    }
    return Map.of(
        "shape", List.of(bands, raster.height(), raster.width()),
        "transform", Arrays.stream(raster.transform()).boxed().toList(),
        "pixels", pixels.array());
  }
}
