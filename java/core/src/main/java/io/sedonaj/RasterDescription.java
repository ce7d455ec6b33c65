package io.sedonaj;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a source's header says; see {@link AsyncByteLoader#describe}. Immutable: each {@code with}
 * method gives a copy.
 *
 * <pre>{@code
 * RasterDescription.of(4096, 4096, BandDescription.of(PixelType.INT16).withBlockSize(256, 256))
 *     .withTransform(500_000, 10, 0, 4_650_000, 0, -10)
 *     .withCrs("EPSG:32633")
 * }</pre>
 */
public final class RasterDescription {
  private final long width;
  private final long height;
  private final List<BandDescription> bands;
  private final double[] transform;
  private final @Nullable String crs;
  private final @Nullable BandDescription mask;

  private RasterDescription(
      long width,
      long height,
      List<BandDescription> bands,
      double[] transform,
      @Nullable String crs,
      @Nullable BandDescription mask) {
    this.width = width;
    this.height = height;
    this.bands = bands;
    this.transform = transform;
    this.crs = crs;
    this.mask = mask;
  }

  /** Returns a raster with the transform {@code [0, 1, 0, 0, 0, -1]}, no CRS and no mask. */
  public static RasterDescription of(long width, long height, BandDescription... bands) {
    if (width < 0 || height < 0) {
      throw new IllegalArgumentException("a raster cannot be " + width + " x " + height);
    }
    return new RasterDescription(width, height, List.of(bands), Transforms.none(), null, null);
  }

  /** Sets the transform, in GDAL's order: originX, scaleX, skewX, originY, skewY, scaleY. */
  public RasterDescription withTransform(double... transform) {
    return new RasterDescription(
        width, height, bands, Transforms.checkedCopy(transform), crs, mask);
  }

  /** Sets the CRS: {@code AUTHORITY:CODE}, WKT or PROJJSON. */
  public RasterDescription withCrs(String crs) {
    return new RasterDescription(width, height, bands, transform, crs, mask);
  }

  /** Sets a band, with its own URI, that is 0 wherever the other bands are invalid. */
  public RasterDescription withMask(BandDescription mask) {
    return new RasterDescription(width, height, bands, transform, crs, mask);
  }

  /** Returns the number of columns. */
  public long width() {
    return width;
  }

  /** Returns the number of rows. */
  public long height() {
    return height;
  }

  /** Returns the bands, without the mask. */
  public List<BandDescription> bands() {
    return bands;
  }

  /** Returns the transform, in GDAL's order. */
  public double[] transform() {
    return transform.clone();
  }

  /** Returns the CRS. */
  public Optional<String> crs() {
    return Optional.ofNullable(crs);
  }

  /** Returns the mask. */
  public Optional<BandDescription> mask() {
    return Optional.ofNullable(mask);
  }

  /** Returns the block shape of the band at {@code uri}, the URI that this describes. */
  Optional<List<Long>> blockShape(String uri) {
    return Stream.concat(bands.stream(), mask().stream())
        .filter(band -> band.uri().orElse(uri).equals(uri))
        .findFirst()
        .flatMap(BandDescription::blockShape);
  }
}
