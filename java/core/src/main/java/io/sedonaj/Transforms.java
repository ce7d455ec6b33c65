package io.sedonaj;

/** Affine transforms, as six numbers in GDAL's order. */
final class Transforms {
  private Transforms() {}

  /** Returns the transform of a raster without georeferencing. */
  static double[] none() {
    return new double[] {0, 1, 0, 0, 0, -1};
  }

  static double[] checkedCopy(double[] transform) {
    if (transform.length != 6) {
      throw new IllegalArgumentException("a transform has 6 numbers, not " + transform.length);
    }
    return transform.clone();
  }
}
