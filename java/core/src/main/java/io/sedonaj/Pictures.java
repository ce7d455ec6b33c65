package io.sedonaj;

import java.awt.image.BufferedImage;
import java.util.DoubleSummaryStatistics;

/** Draws rasters. Apart from {@link Raster}, so that a runtime without AWT can load that. */
final class Pictures {
  private static final int OPAQUE = 0xff;

  private Pictures() {}

  static BufferedImage draw(Raster raster) {
    if (raster.bands().isEmpty() || !raster.band(1).isLoaded()) {
      throw new IllegalStateException(raster + " has no pixels; select RS_EnsureLoaded(raster)");
    }
    int[] bands = raster.bands().size() >= 3 ? new int[] {1, 2, 3} : new int[] {1, 1, 1};
    Stretch[] stretches = {
      Stretch.of(raster, bands[0]), Stretch.of(raster, bands[1]), Stretch.of(raster, bands[2])
    };
    Orientation orientation = Orientation.of(raster.transform());
    int width = Math.toIntExact(orientation.isTransposed() ? raster.height() : raster.width());
    int height = Math.toIntExact(orientation.isTransposed() ? raster.width() : raster.height());
    var image = new BufferedImage(width, height, BufferedImage.TYPE_INT_ARGB);
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        int across = orientation.flipsAcross() ? width - 1 - x : x;
        int down = orientation.flipsDown() ? height - 1 - y : y;
        int column = orientation.isTransposed() ? down : across;
        int row = orientation.isTransposed() ? across : down;
        int colour = OPAQUE;
        boolean anyValid = false;
        for (int channel = 0; channel < bands.length; channel++) {
          double value = raster.band(bands[channel]).getDouble(column, row);
          colour = (colour << Byte.SIZE) | stretches[channel].level(value);
          anyValid |= raster.isValid(bands[channel], column, row);
        }
        image.setRGB(x, y, anyValid ? colour : 0);
      }
    }
    return image;
  }

  /** The flips and the quarter turn that bring north nearest to the top, and east to the right. */
  private record Orientation(boolean isTransposed, boolean flipsAcross, boolean flipsDown) {
    static Orientation of(double[] transform) {
      double scaleX = transform[1];
      double skewX = transform[2];
      double skewY = transform[4];
      double scaleY = transform[5];
      return Math.abs(skewX * skewY) > Math.abs(scaleX * scaleY)
          ? new Orientation(true, skewX < 0, skewY > 0)
          : new Orientation(false, scaleX < 0, scaleY > 0);
    }
  }

  private record Stretch(double low, double high) {
    static Stretch of(Raster raster, int number) {
      Band band = raster.band(number);
      if (band.pixelType() == PixelType.UINT8) {
        return new Stretch(0, 255);
      }
      var range = new DoubleSummaryStatistics();
      for (long row = 0; row < raster.height(); row++) {
        for (long column = 0; column < raster.width(); column++) {
          double value = band.getDouble(column, row);
          if (Double.isFinite(value) && raster.isValid(number, column, row)) {
            range.accept(value);
          }
        }
      }
      return new Stretch(range.getMin(), range.getMax());
    }

    int level(double value) {
      return (int) Math.max(0, Math.min(255, Math.round((value - low) / (high - low) * 255)));
    }
  }
}
