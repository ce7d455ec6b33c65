package io.sedonaj;

import java.awt.image.BufferedImage;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A raster, copied to the heap. Immutable: each {@code with} method gives a copy.
 *
 * <p>It has pixels only if the query loaded them; see {@link Band}.
 */
public final class Raster {
  private static final String LISTING_MASK = "sedonaj:mask:";
  private static final int SHOWN_CRS_CHARACTERS = 24;

  private final long width;
  private final long height;
  private final double[] transform;
  private final @Nullable String crs;
  private final List<Band> bands;
  private final List<Band> masks;
  private final List<String> spatialDims;

  private Raster(
      long width,
      long height,
      double[] transform,
      @Nullable String crs,
      List<Band> bands,
      List<Band> masks,
      List<String> spatialDims) {
    this.spatialDims = spatialDims;
    this.width = width;
    this.height = height;
    this.transform = transform;
    this.crs = crs;
    this.bands = List.copyOf(bands);
    this.masks = List.copyOf(masks);
  }

  /** Returns a raster with the transform {@code [0, 1, 0, 0, 0, -1]} and no CRS. */
  public static Raster of(long width, long height, List<Band> bands) {
    return new Raster(width, height, Transforms.none(), null, bands, List.of(), lastAxes(bands));
  }

  /** Sets the transform, in GDAL's order: originX, scaleX, skewX, originY, skewY, scaleY. */
  public Raster withTransform(double... transform) {
    return new Raster(
        width, height, Transforms.checkedCopy(transform), crs, bands, masks, spatialDims);
  }

  /** Sets the CRS: {@code AUTHORITY:CODE}, WKT or PROJJSON. */
  public Raster withCrs(String crs) {
    return new Raster(width, height, transform, crs, bands, masks, spatialDims);
  }

  /** Puts other bands on the same grid, without masks. */
  public Raster withBands(List<Band> bands) {
    return new Raster(width, height, transform, crs, bands, List.of(), lastAxes(bands));
  }

  /** Sets the {@linkplain #masks masks}. */
  public Raster withMasks(List<Band> masks) {
    return new Raster(width, height, transform, crs, bands, masks, spatialDims);
  }

  /** Names the bands' axes that are x and y, where those are not the last and the last but one. */
  public Raster withSpatialDims(String x, String y) {
    return new Raster(width, height, transform, crs, bands, masks, List.of(x, y));
  }

  private static List<String> lastAxes(List<Band> bands) {
    List<String> axes = bands.isEmpty() ? List.of() : bands.get(0).dimNames();
    int rank = axes.size();
    return rank < 2 ? List.of("x", "y") : List.of(axes.get(rank - 1), axes.get(rank - 2));
  }

  /** Returns the names of the x axis and the y axis. */
  public List<String> spatialDims() {
    return spatialDims;
  }

  /** Returns the number of columns. */
  public long width() {
    return width;
  }

  /** Returns the number of rows. */
  public long height() {
    return height;
  }

  /** Returns the transform, in GDAL's order. */
  public double[] transform() {
    return transform.clone();
  }

  /** Returns the CRS as it is stored. */
  public Optional<String> crs() {
    return Optional.ofNullable(crs);
  }

  /** Returns the bands, without the masks. */
  public List<Band> bands() {
    return bands;
  }

  /** Returns a band by its number, which counts from 1 as in SQL. */
  public Band band(int number) {
    if (number < 1 || number > bands.size()) {
      throw new IndexOutOfBoundsException("no band " + number + " among 1 to " + bands.size());
    }
    return bands.get(number - 1);
  }

  /** Returns the bands that are 0 where pixels are invalid; SQL does not count them. */
  public List<Band> masks() {
    return masks;
  }

  /** Returns whether SQL would count a pixel of {@link #band}: not nodata, NaN or masked. */
  public boolean isValid(int band, long column, long row) {
    if (!band(band).isValid(column, row)) {
      return false;
    }
    for (Band mask : masks) {
      if (covers(mask, band) && mask.getDouble(column, row) == 0) {
        return false;
      }
    }
    return true;
  }

  /** A mask covers the bands that its name lists, or else all but an alpha band. */
  private boolean covers(Band mask, int band) {
    String name = mask.name().orElse("");
    return name.startsWith(LISTING_MASK)
        ? List.of(name.substring(LISTING_MASK.length()).split(",", -1)).contains("" + band)
        : !band(band).name().orElse("").equals(BandDescription.ALPHA);
  }

  /**
   * Draws the first three bands as red, green and blue, or else the first as grey, with north up.
   * Invalid pixels are transparent; a band that is not UInt8 is stretched from its least to its
   * greatest value.
   *
   * @throws IllegalStateException if there is no band, or the pixels were not loaded
   */
  public BufferedImage toImage() {
    return Pictures.draw(this);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Raster raster
        && width == raster.width
        && height == raster.height
        && Arrays.equals(transform, raster.transform)
        && Objects.equals(crs, raster.crs)
        && bands.equals(raster.bands)
        && masks.equals(raster.masks)
        && spatialDims.equals(raster.spatialDims);
  }

  @Override
  public int hashCode() {
    return Objects.hash(width, height, Arrays.hashCode(transform), crs, bands);
  }

  @Override
  public String toString() {
    var text = new StringBuilder("Raster[" + width + " x " + height + ", " + bands.size());
    text.append(bands.size() == 1 ? " band" : " bands");
    if (!bands.isEmpty()) {
      text.append(
          bands.stream()
              .map(band -> band.pixelType().name())
              .distinct()
              .collect(Collectors.joining("/", " of ", "")));
    }
    if (crs != null) {
      text.append(", ").append(crs.length() > SHOWN_CRS_CHARACTERS ? "custom CRS" : crs);
    }
    return text + (bands.stream().allMatch(Band::isLoaded) ? "]" : ", not loaded]");
  }
}
