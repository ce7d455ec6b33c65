package io.sedonaj.internal.values;

import io.sedonaj.Row;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** Prints rows for people to read, a page at a time, so that a long result streams. */
public final class TextTable {
  private static final int PAGE_ROWS = 1000;
  private static final int GEOMETRY_CHARACTERS = 60;
  private static final int SHOWN_BYTES = 16;
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}&&[^\\n]]");

  private final PrintStream out;
  private final int[] widths;

  private TextTable(PrintStream out, int columns) {
    this.out = out;
    this.widths = new int[columns];
  }

  /** Prints up to {@code maxRows}; a result without columns prints nothing. */
  public static void print(List<String> names, Iterator<Row> rows, long maxRows, PrintStream out) {
    var table = new TextTable(out, names.size());
    long left = maxRows;
    List<List<String>> page = nextPage(rows, left);
    if (names.isEmpty()) {
      return;
    }
    List<String> header = names.stream().map(TextTable::printable).toList();
    table.widen(List.of(header));
    table.widen(page);
    table.rule();
    table.row(header);
    table.rule();
    while (!page.isEmpty() && !out.checkError()) {
      table.widen(page);
      page.forEach(table::row);
      left -= page.size();
      page = nextPage(rows, left);
    }
    table.rule();
    if (left == 0 && rows.hasNext()) {
      out.println("(the first " + maxRows + " rows)");
    }
    out.flush();
  }

  private static List<List<String>> nextPage(Iterator<Row> rows, long left) {
    List<List<String>> page = new ArrayList<>();
    while (page.size() < Math.min(left, PAGE_ROWS) && rows.hasNext()) {
      page.add(rows.next().values().stream().map(TextTable::cell).toList());
    }
    return page;
  }

  /** Returns a value's text, with geometry and bytes cut short. */
  public static String cell(@Nullable Object value) {
    if (value instanceof Geometry geometry) {
      String text = geometry.toText();
      return text.length() > GEOMETRY_CHARACTERS
          ? text.substring(0, GEOMETRY_CHARACTERS) + "..."
          : text;
    }
    if (value instanceof byte[] bytes) {
      String hex = HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, SHOWN_BYTES));
      return bytes.length > SHOWN_BYTES ? hex + "... (" + bytes.length + " bytes)" : hex;
    }
    if (value instanceof List<?> items) {
      return items.stream().map(TextTable::cell).collect(Collectors.joining(", ", "[", "]"));
    }
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> cell(entry.getKey()) + ": " + cell(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    }
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    if (value instanceof Double || value instanceof Float) {
      // Java would write a northing of ten million as 1.0E7.
      double size = Math.abs(((Number) value).doubleValue());
      return size >= 1e7 && size < 1e15 ? cell(new BigDecimal(value.toString())) : value.toString();
    }
    return value == null ? "NULL" : printable(value.toString());
  }

  /** A terminal would obey a control character from a file, instead of showing it. */
  private static String printable(String text) {
    return CONTROL.matcher(text).replaceAll(c -> "\\\\x%02x".formatted((int) c.group().charAt(0)));
  }

  private void widen(List<List<String>> rows) {
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = row.get(i).lines().mapToInt(TextTable::width).reduce(widths[i], Math::max);
      }
    }
  }

  private static int width(String line) {
    return line.codePointCount(0, line.length());
  }

  private void rule() {
    var rule = new StringBuilder("+");
    for (int width : widths) {
      rule.append("-".repeat(width + 2)).append('+');
    }
    out.println(rule);
  }

  private void row(List<String> cells) {
    List<List<String>> lines = cells.stream().map(cell -> cell.lines().toList()).toList();
    int height = lines.stream().mapToInt(List::size).reduce(1, Math::max);
    for (int line = 0; line < height; line++) {
      var text = new StringBuilder("|");
      for (int i = 0; i < widths.length; i++) {
        String part = line < lines.get(i).size() ? lines.get(i).get(line) : "";
        text.append(' ').append(part).append(" ".repeat(widths[i] - width(part))).append(" |");
      }
      out.println(text);
    }
  }
}
