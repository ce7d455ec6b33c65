package io.sedonaj.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** What crosses the shuffle to one task: shapes, each once, and the rasters that each meets. */
final class Parcel implements Serializable {
  private static final long serialVersionUID = 1;

  final PackedRows shapes;
  private final long[] pairs;

  /** {@code pairs} are {@code pair(shape, raster)}, and the shapes count within {@code all}. */
  Parcel(List<UnsafeRow> all, long[] pairs) {
    this.pairs = Arrays.stream(pairs).sorted().toArray();
    List<UnsafeRow> kept = new ArrayList<>();
    int last = -1;
    for (int i = 0; i < pairs.length; i++) {
      int shape = first(this.pairs[i]);
      if (shape != last) {
        kept.add(all.get(shape));
        last = shape;
      }
      this.pairs[i] = pair(kept.size() - 1, second(this.pairs[i]));
    }
    shapes = new PackedRows(kept.get(0).numFields(), kept);
  }

  /** Two indices in one number, which sorts by the first. */
  static long pair(int first, int second) {
    return ((long) first << Integer.SIZE) | second;
  }

  static int first(long pair) {
    return (int) (pair >> Integer.SIZE);
  }

  static int second(long pair) {
    return (int) pair;
  }

  /** Returns each {@code pair(raster, shape)}, with {@code before} added to the shape. */
  long[] byRaster(int before) {
    return Arrays.stream(pairs).map(pair -> pair(second(pair), before + first(pair))).toArray();
  }

  long sizeInBytes() {
    return shapes.sizeInBytes() + (long) Long.BYTES * pairs.length;
  }
}
