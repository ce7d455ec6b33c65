package io.sedonaj;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One band of a {@link RasterDescription}. Immutable: each {@code with} method gives a copy. */
public final class BandDescription {
  /** The name of an alpha band, which is counted like any other but which no mask covers. */
  public static final String ALPHA = "sedonaj:alpha";

  private final PixelType pixelType;
  private final @Nullable String uri;
  private final @Nullable String name;
  private final @Nullable Number noData;
  private final @Nullable List<Long> blockShape;

  private BandDescription(
      PixelType pixelType,
      @Nullable String uri,
      @Nullable String name,
      @Nullable Number noData,
      @Nullable List<Long> blockShape) {
    this.pixelType = pixelType;
    this.uri = uri;
    this.name = name;
    this.noData = noData;
    this.blockShape = blockShape;
  }

  /** Returns an unnamed band without nodata or blocks, at the URI that is being described. */
  public static BandDescription of(PixelType pixelType) {
    return new BandDescription(pixelType, null, null, null, null);
  }

  /** Sets the URI that this band's requests carry. Each band of a raster needs its own. */
  public BandDescription withUri(String uri) {
    return new BandDescription(pixelType, uri, name, noData, blockShape);
  }

  /** Sets the name. */
  public BandDescription withName(String name) {
    return new BandDescription(pixelType, uri, name, noData, blockShape);
  }

  /**
   * Sets the nodata value. A {@code Long} or {@code BigInteger} keeps all 64 bits; a value that the
   * pixel type cannot hold means none.
   */
  public BandDescription withNoData(Number noData) {
    return new BandDescription(pixelType, uri, name, noData, blockShape);
  }

  /** Sets the size of the tiles or strips, along which the engine then cuts its windows. */
  public BandDescription withBlockSize(long width, long height) {
    if (width < 1 || height < 1) {
      throw new IllegalArgumentException("a block cannot be " + width + " x " + height);
    }
    return new BandDescription(pixelType, uri, name, noData, List.of(height, width));
  }

  /** Returns the type of the pixels. */
  public PixelType pixelType() {
    return pixelType;
  }

  /** Returns the band's own URI; empty means the one being described. */
  public Optional<String> uri() {
    return Optional.ofNullable(uri);
  }

  /** Returns the name. */
  public Optional<String> name() {
    return Optional.ofNullable(name);
  }

  /** Returns the nodata value. */
  public Optional<Number> noData() {
    return Optional.ofNullable(noData);
  }

  /** Returns the extent of a block as {@code [height, width]}. */
  public Optional<List<Long>> blockShape() {
    return Optional.ofNullable(blockShape);
  }
}
