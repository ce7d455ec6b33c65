package io.sedonaj.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.IntStream;

/** A polygon with a wavy edge. */
final class Zone {
  private final double[] xs;
  private final double[] ys;

  Zone(double x, double y, double radius, int vertices) {
    xs = new double[vertices + 1];
    ys = new double[vertices + 1];
    for (int i = 0; i <= vertices; i++) {
      double angle = 2 * Math.PI * (i % vertices) / vertices;
      double reach = radius * (0.9 + 0.1 * Math.sin(37 * angle));
      xs[i] = x + reach * Math.cos(angle);
      ys[i] = y + reach * Math.sin(angle);
    }
  }

  String wkt() {
    var text = new StringJoiner(", ", "POLYGON ((", "))");
    IntStream.range(0, xs.length).forEach(i -> text.add(xs[i] + " " + ys[i]));
    return text.toString();
  }

  /** How many pixels have their centre in a zone, and the sum of their {@link Days#climate}. */
  record Inside(long pixels, long climate) {
    double sumOn(int day) {
      return (double) (pixels * Days.weather(day) + climate);
    }
  }

  /** The zone must lie within the days' grid. */
  Inside inside(Days days) {
    long pixels = 0;
    long climate = 0;
    for (int row = 0; row < days.height(); row++) {
      List<Double> crossings = crossings(days.height() - row - 0.5);
      for (int i = 0; i < crossings.size(); i += 2) {
        int end = (int) Math.round(crossings.get(i + 1));
        for (int column = (int) Math.round(crossings.get(i)); column < end; column++) {
          pixels++;
          climate += Days.climate(column, row);
        }
      }
    }
    return new Inside(pixels, climate);
  }

  private List<Double> crossings(double y) {
    List<Double> found = new ArrayList<>();
    for (int i = 1; i < xs.length; i++) {
      if ((ys[i - 1] < y) != (ys[i] < y)) {
        found.add(xs[i] + (y - ys[i]) * (xs[i - 1] - xs[i]) / (ys[i - 1] - ys[i]));
      }
    }
    found.sort(null);
    return found;
  }
}
