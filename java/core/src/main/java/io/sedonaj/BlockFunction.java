package io.sedonaj;

import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Declares a function that computes a raster window by window, for {@link
 * SedonaContext#registerFunction(BlockFunction, Body)}. Immutable.
 *
 * <p>In SQL it takes one or more rasters, and gives a lazy raster of one band on the grid of the
 * first. The body runs only for the windows that a query reads.
 */
public final class BlockFunction {
  private static final int LARGEST_HALO = 500;
  private static final int LARGEST_SIZE = 4096;

  /** Computes one window. The engine calls it on its own daemon threads, several at once. */
  @FunctionalInterface
  public interface Body {
    /**
     * Returns the window's pixels in the declared type, with or without the halo. The same block
     * must always give the same pixels. What this throws fails the query, as the exception's cause.
     */
    Band apply(Block block) throws Exception;
  }

  private final String name;
  private final PixelType pixelType;
  private int halo;
  private @Nullable Integer size;
  private @Nullable Number noData;
  private String description = "A Java block function.";

  private BlockFunction(String name, PixelType pixelType) {
    this.name = name;
    this.pixelType = pixelType;
  }

  /** Declares a function without a halo, whose result has pixels of this type. */
  public static BlockFunction of(String name, PixelType pixelType) {
    return new BlockFunction(SqlFunction.checkName(name), pixelType);
  }

  private BlockFunction copy() {
    var copy = new BlockFunction(name, pixelType);
    copy.halo = halo;
    copy.size = size;
    copy.noData = noData;
    copy.description = description;
    return copy;
  }

  private static int within(int least, int most, int pixels, String what) {
    if (pixels < least || pixels > most) {
      throw new IllegalArgumentException(
          "%s must be from %d to %d pixels, not %d".formatted(what, least, most, pixels));
    }
    return pixels;
  }

  /** Gives the body this many more pixels on each side of its window, up to 500. */
  public BlockFunction withHalo(int pixels) {
    BlockFunction copy = copy();
    copy.halo = within(0, LARGEST_HALO, pixels, "a halo");
    return copy;
  }

  /**
   * Makes every window a square of this side, up to 4096 and not counting the halo, as a model may
   * need. Those at the raster's edge are filled up with invalid pixels.
   */
  public BlockFunction withSize(int pixels) {
    BlockFunction copy = copy();
    copy.size = within(1, LARGEST_SIZE, pixels, "a window's side");
    return copy;
  }

  /** Makes this value of the result invalid. NaN always is. */
  public BlockFunction withNoData(Number noData) {
    BlockFunction copy = copy();
    copy.noData = noData;
    return copy;
  }

  /** Sets the text that {@code SHOW FUNCTIONS} gives. */
  public BlockFunction withDescription(String description) {
    BlockFunction copy = copy();
    copy.description = description;
    return copy;
  }

  /** Returns the name, which SQL matches in any case. */
  public String name() {
    return name;
  }

  /** Returns the type of the result's pixels. */
  public PixelType pixelType() {
    return pixelType;
  }

  /** Returns the pixels that are added on each side of a window. */
  public int halo() {
    return halo;
  }

  /** Returns the side of every window, unless the engine chooses it. */
  public OptionalInt size() {
    return size == null ? OptionalInt.empty() : OptionalInt.of(size);
  }

  /** Returns the result's nodata value. */
  public Optional<Number> noData() {
    return Optional.ofNullable(noData);
  }

  /** Returns the description. */
  public String description() {
    return description;
  }
}
