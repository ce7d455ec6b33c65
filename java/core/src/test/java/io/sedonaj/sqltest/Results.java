package io.sedonaj.sqltest;

import io.sedonaj.Row;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.io.WKTWriter;

/** Prints rows as SQL files hold them, and compares such text within a tolerance. */
record Results(double relative, double absolute) {
  private static final Pattern NUMBER = Pattern.compile("-?\\d++(\\.\\d+)?([eE][-+]?\\d+)?");
  private static final Pattern INTEGER = Pattern.compile("-?\\d+");
  private static final Pattern TOKEN = Pattern.compile(NUMBER + "(?!\\w)|\\w+|\\S");

  static String render(Row row) {
    return row.values().stream().map(Results::cell).collect(Collectors.joining(" | "));
  }

  private static String cell(@Nullable Object value) {
    if (value instanceof List<?> items) {
      return items.stream().map(Results::cell).collect(Collectors.joining(", ", "[", "]"));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> entry.getKey() + ": " + cell(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof byte[] bytes) {
      return cell(HexFormat.of().formatHex(bytes));
    } else if (value instanceof Geometry geometry) {
      return new WKTWriter(4).write(geometry);
    }
    return value == null ? "NULL" : value.equals("") ? "(empty)" : value.toString();
  }

  boolean agree(List<String> expected, List<String> rows) {
    return pairwise(expected, rows, (a, b) -> pairwise(tokens(a), tokens(b), this::sameToken));
  }

  private static boolean pairwise(
      List<String> left, List<String> right, BiPredicate<String, String> same) {
    return left.size() == right.size()
        && IntStream.range(0, left.size()).allMatch(i -> same.test(left.get(i), right.get(i)));
  }

  private static List<String> tokens(String row) {
    return TOKEN.matcher(row).results().map(MatchResult::group).toList();
  }

  private boolean sameToken(String wanted, String got) {
    boolean numbers = NUMBER.matcher(wanted).matches() && NUMBER.matcher(got).matches();
    boolean integers = INTEGER.matcher(wanted).matches() && INTEGER.matcher(got).matches();
    if (!numbers || integers || wanted.equals(got)) {
      return wanted.equals(got);
    }
    double expected = Double.parseDouble(wanted);
    double error = Math.abs(expected - Double.parseDouble(got));
    return Double.isFinite(error) && error <= Math.max(absolute, relative * Math.abs(expected));
  }
}
