package io.sedonaj;

/**
 * What a {@link BlockFunction} gets: one window of all the bands of all its arguments, in their
 * order and on the grid of the first. An invalid pixel is NaN, and so is one beyond the raster.
 *
 * <p>Bands count from 1. Columns and rows count from the window's corner, so those of the halo
 * begin at {@code -halo()}.
 */
public interface Block {
  /** Returns the window's columns, without the halo. */
  int width();

  /** Returns the window's rows, without the halo. */
  int height();

  /** Returns the pixels that lie on each side of the window. */
  int halo();

  /** Returns the number of bands. */
  int bandCount();

  /** Returns the raster's column at which the window begins. */
  long column();

  /** Returns the raster's row at which the window begins. */
  long row();

  /** Returns the window's own transform, in GDAL's order. */
  double[] transform();

  /** Returns a pixel, or NaN. */
  double get(int band, int column, int row);

  /** Returns whether a pixel is valid. */
  default boolean isValid(int band, int column, int row) {
    return !Double.isNaN(get(band, column, row));
  }

  /**
   * Returns all pixels with the halo, band after band and row after row: a tensor of the shape
   * {@code [bandCount, height + 2 * halo, width + 2 * halo]}. It may be the block's own array.
   */
  float[] floats();

  /** Returns the same as {@link #floats}, exactly for types that a float does not hold. */
  double[] doubles();
}
