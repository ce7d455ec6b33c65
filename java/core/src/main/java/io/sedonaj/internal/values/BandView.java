package io.sedonaj.internal.values;

import io.sedonaj.Band;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Which of a band's source pixels are visible, and in what order. */
final class BandView {
  private final long[] shape;
  private final long[] strides;
  private final long offset;
  private final boolean identity;

  /** Takes the {@code source_shape} and {@code view} fields of the Arrow layout. */
  BandView(long[] sourceShape, @Nullable List<?> view) {
    identity = view == null;
    shape = sourceShape.clone();
    strides = new long[shape.length];
    long first = 0;
    for (int axis = 0; view != null && axis < shape.length; axis++) {
      Band.Axis entry = axis(view.get(axis));
      int sourceAxis = entry.sourceAxis();
      long stride = product(Arrays.copyOfRange(sourceShape, sourceAxis + 1, sourceShape.length));
      first += entry.start() * stride;
      strides[axis] = entry.step() * stride;
      shape[axis] = entry.steps();
    }
    offset = first;
  }

  static Band.Axis axis(Object struct) {
    Map<?, ?> entry = (Map<?, ?>) struct;
    return new Band.Axis(
        Math.toIntExact(number(entry, "source_axis")),
        number(entry, "start"),
        number(entry, "step"),
        number(entry, "steps"));
  }

  private static long number(Map<?, ?> entry, String name) {
    return (Long) Objects.requireNonNull(entry.get(name));
  }

  private static long product(long[] lengths) {
    return Arrays.stream(lengths).reduce(1, Math::multiplyExact);
  }

  long[] shape() {
    return shape;
  }

  boolean isEmpty() {
    return Arrays.stream(shape).anyMatch(length -> length == 0);
  }

  /** Returns the visible pixels in C order. */
  ByteBuffer visible(byte[] source, int pixelSize) {
    if (identity) {
      return ByteBuffer.wrap(source);
    }
    var out = ByteBuffer.allocate(Math.toIntExact(Math.multiplyExact(product(shape), pixelSize)));
    if (!isEmpty()) {
      copy(source, pixelSize, 0, offset, out);
    }
    return out.flip();
  }

  private void copy(byte[] source, int pixelSize, int axis, long pixel, ByteBuffer out) {
    if (axis == shape.length) {
      out.put(source, Math.toIntExact(pixel * pixelSize), pixelSize);
    } else if (axis == shape.length - 1 && strides[axis] == 1) {
      out.put(source, Math.toIntExact(pixel * pixelSize), (int) shape[axis] * pixelSize);
    } else {
      for (long i = 0; i < shape[axis]; i++) {
        copy(source, pixelSize, axis + 1, pixel + i * strides[axis], out);
      }
    }
  }
}
