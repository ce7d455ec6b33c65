package io.sedonaj.internal.gdal;

import io.sedonaj.LoadRequest;
import io.sedonaj.PixelType;
import java.util.Arrays;

/** Checks a request against its file, since GDAL writes wherever the request's numbers say. */
final class Claims {
  private Claims() {}

  static void check(LoadRequest request, PixelType type, long[] shape) {
    if (request.pixelType() != type) {
      throw Gdal.invalid("it holds " + type + " pixels, but the band says " + request.pixelType());
    }
    if (!Arrays.equals(request.sourceShape(), shape)) {
      throw Gdal.invalid(
          "its shape is "
              + Arrays.toString(shape)
              + ", but the band says "
              + Arrays.toString(request.sourceShape()));
    }
    long[] start = request.window().start();
    long[] length = request.window().shape();
    boolean fits = start.length == shape.length && length.length == shape.length;
    for (int axis = 0; fits && axis < shape.length; axis++) {
      fits = start[axis] >= 0 && length[axis] >= 0 && length[axis] <= shape[axis] - start[axis];
    }
    if (!fits) {
      throw Gdal.invalid("the window " + request.window() + " leaves " + Arrays.toString(shape));
    }
  }
}
