package io.sedonaj.internal.gdal;

import io.sedonaj.PixelType;
import java.util.Arrays;

/**
 * A window of an item, with the type and the shape that a band claims for the item. They are
 * checked against the file, since GDAL writes wherever these numbers say.
 *
 * @param siblings the numbers of further bands of which the same window is wanted
 */
@SuppressWarnings("ArrayRecordComponent") // GDAL takes arrays, and claims are never compared.
record Claims(
    Item item, long[] siblings, PixelType type, long[] shape, long[] start, long[] length) {
  static Claims parse(Members window) {
    return new Claims(
        Item.parse(window.object("item")),
        window.numbers("siblings"),
        PixelType.fromCode((int) window.number("pixel_type")),
        window.numbers("shape"),
        window.numbers("start"),
        window.numbers("length"));
  }

  long bytes() {
    return Arrays.stream(length).reduce(type.byteSize(), Math::multiplyExact);
  }

  void check(PixelType realType, long[] realShape) {
    if (type != realType) {
      throw Gdal.invalid("it holds " + realType + " pixels, but the band says " + type);
    }
    if (!Arrays.equals(shape, realShape)) {
      throw Gdal.invalid(
          "its shape is %s, but the band says %s"
              .formatted(Arrays.toString(realShape), Arrays.toString(shape)));
    }
    boolean fits = start.length == shape.length && length.length == shape.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      fits = start[axis] >= 0 && length[axis] >= 0 && length[axis] <= shape[axis] - start[axis];
    }
    if (!fits) {
      throw Gdal.invalid(
          "the window of %s at %s leaves %s"
              .formatted(Arrays.toString(length), Arrays.toString(start), Arrays.toString(shape)));
    }
  }
}
