package io.sedonaj.cli;

import io.sedonaj.DataFrame;
import io.sedonaj.Row;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Envelope;

/** A line for each column after the first, which runs along the bottom. A NULL breaks its line. */
final class Chart {
  private static final int MOST_ROWS = 100_000;
  private static final int WIDTH = 640;
  private static final int HEIGHT = 320;
  private static final int MARGIN = 80;
  private static final int TOP = 20;
  private static final int TICKS = 4;
  private static final List<String> COLOURS =
      List.of("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9");

  private Chart() {}

  static Svg draw(DataFrame frame) {
    List<Row> rows;
    try (Stream<Row> all = frame.stream()) {
      rows =
          new ArrayList<>(
              all.filter(row -> Double.isFinite(at(row, 0))).limit(MOST_ROWS + 1).toList());
    }
    if (rows.size() > MOST_ROWS) {
      throw new IllegalArgumentException("a chart takes at most " + MOST_ROWS + " rows");
    }
    rows.sort(Comparator.comparingDouble(row -> at(row, 0)));
    List<String> names = frame.columnNames();
    Envelope range = new Envelope();
    for (Row row : rows) {
      for (int column = 1; column < names.size(); column++) {
        if (Double.isFinite(at(row, column))) {
          range.expandToInclude(at(row, 0), at(row, column));
        }
      }
    }
    if (range.isNull()) {
      throw new IllegalArgumentException(
          "a chart needs a column of times or numbers, and values in another");
    }
    range.expandBy(range.getWidth() == 0 ? 1 : 0, range.getHeight() == 0 ? 1 : 0);

    Svg svg = new Svg(WIDTH + 3 * MARGIN, HEIGHT + TOP + 40);
    for (int tick = 0; tick <= TICKS; tick++) {
      double value = range.getMinY() + range.getHeight() * tick / TICKS;
      Coordinate left = place(range, range.getMinX(), value);
      svg.line(svg.root, new Coordinate[] {left, place(range, range.getMaxX(), value)}, "#dddddd");
      svg.label(Svg.number(value), MARGIN - 6, left.y + 4, "end", "black");
    }
    for (Row end : List.of(rows.get(0), rows.get(rows.size() - 1))) {
      double x = Math.max(MARGIN, Math.min(MARGIN + WIDTH, place(range, at(end, 0), 0).x));
      svg.label(String.valueOf(end.get(0)), x, TOP + HEIGHT + 18, "middle", "black");
    }
    svg.label(names.get(0), MARGIN + WIDTH / 2.0, TOP + HEIGHT + 34, "middle", "black");
    for (int column = 1; column < names.size(); column++) {
      String colour = COLOURS.get((column - 1) % COLOURS.size());
      svg.label(names.get(column), MARGIN + WIDTH + 10, TOP + 16 * column, "start", colour);
      List<Coordinate> run = new ArrayList<>();
      for (int row = 0; row <= rows.size(); row++) {
        double value = row < rows.size() ? at(rows.get(row), column) : Double.NaN;
        if (Double.isFinite(value)) {
          run.add(place(range, at(rows.get(row), 0), value));
        } else if (!run.isEmpty()) {
          svg.line(svg.root, run.toArray(Coordinate[]::new), colour);
          run.clear();
        }
      }
    }
    return svg;
  }

  private static Coordinate place(Envelope range, double x, double y) {
    return new Coordinate(
        MARGIN + WIDTH * (x - range.getMinX()) / range.getWidth(),
        TOP + HEIGHT * (range.getMaxY() - y) / range.getHeight());
  }

  private static double at(Row row, int column) {
    Object value = row.get(column);
    if (value == null) {
      return Double.NaN;
    } else if (value instanceof Number number) {
      return number.doubleValue();
    } else if (value instanceof LocalDate date) {
      return (double) date.toEpochDay();
    } else if (value instanceof LocalDateTime time) {
      return (double) time.toInstant(ZoneOffset.UTC).toEpochMilli();
    } else if (value instanceof TemporalAccessor time
        && time.isSupported(ChronoField.INSTANT_SECONDS)) {
      return (double) Instant.from(time).toEpochMilli();
    }
    throw new IllegalArgumentException(
        "column '" + row.columnNames().get(column) + "' holds neither numbers nor times");
  }
}
