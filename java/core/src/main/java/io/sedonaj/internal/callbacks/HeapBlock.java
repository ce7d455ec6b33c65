package io.sedonaj.internal.callbacks;

import io.sedonaj.Block;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** A copy of the engine's pixels, so that a body that keeps it never reads freed memory. */
final class HeapBlock implements Block {
  private final long column;
  private final long row;
  private final int width;
  private final int height;
  private final int halo;
  private final double[] transform;
  // One of the two is empty.
  private final float[] narrow;
  private final double[] wide;

  /** {@code place} is the list that {@code bridge/blocks.rs} writes. */
  HeapBlock(List<?> place, int halo, ByteBuffer pixels) {
    this.column = number(place.get(0)).longValue();
    this.row = number(place.get(1)).longValue();
    this.width = number(place.get(2)).intValue();
    this.height = number(place.get(3)).intValue();
    this.halo = halo;
    this.transform =
        ((List<?>) place.get(5)).stream().mapToDouble(n -> number(n).doubleValue()).toArray();
    boolean isNarrow = number(place.get(4)).intValue() == Float.BYTES;
    this.narrow = new float[isNarrow ? pixels.remaining() / Float.BYTES : 0];
    this.wide = new double[isNarrow ? 0 : pixels.remaining() / Double.BYTES];
    pixels.asFloatBuffer().get(narrow);
    pixels.asDoubleBuffer().get(wide);
  }

  private static Number number(Object value) {
    return (Number) value;
  }

  @Override
  public int width() {
    return width;
  }

  @Override
  public int height() {
    return height;
  }

  @Override
  public int halo() {
    return halo;
  }

  @Override
  public int bandCount() {
    return (narrow.length + wide.length) / ((width + 2 * halo) * (height + 2 * halo));
  }

  @Override
  public long column() {
    return column;
  }

  @Override
  public long row() {
    return row;
  }

  @Override
  public double[] transform() {
    return transform.clone();
  }

  @Override
  public double get(int band, int column, int row) {
    int columns = width + 2 * halo;
    int rows = height + 2 * halo;
    int index =
        ((band - 1) * rows + Objects.checkIndex(row + halo, rows)) * columns
            + Objects.checkIndex(column + halo, columns);
    return wide.length == 0 ? narrow[index] : wide[index];
  }

  @Override
  public float[] floats() {
    if (wide.length == 0) {
      return narrow;
    }
    float[] values = new float[wide.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) wide[i];
    }
    return values;
  }

  @Override
  public double[] doubles() {
    if (narrow.length == 0) {
      return wide;
    }
    double[] values = new double[narrow.length];
    Arrays.setAll(values, i -> narrow[i]);
    return values;
  }
}
