package io.sedonaj;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One band of a {@link Raster}. Immutable: each {@code with} method gives a copy.
 *
 * <p>A band has pixels only if the query loaded them, as {@code RS_EnsureLoaded} does; the pixel
 * getters throw {@link IllegalStateException} otherwise. Columns and rows count from 0.
 */
public final class Band {
  /** Index {@code i} of a band's axis is index {@code start + i * step} of a source's axis. */
  public record Axis(int sourceAxis, long start, long step, long steps) {}

  /** The part of its source that a band without pixels shows, with an entry for each axis. */
  public record View(List<Long> sourceShape, List<Axis> axes) {
    /** Copies the lists. */
    public View {
      sourceShape = List.copyOf(sourceShape);
      axes = List.copyOf(axes);
    }
  }

  private final PixelType pixelType;
  private final List<String> dimNames;
  private final long[] shape;
  private final @Nullable ByteBuffer pixels;
  private @Nullable String name;
  private @Nullable Number noData;
  private @Nullable String uri;
  private @Nullable String format;
  private @Nullable View view;

  private Band(
      PixelType pixelType, List<String> dimNames, long[] shape, @Nullable ByteBuffer pixels) {
    if (shape.length == 0 || dimNames.size() != shape.length) {
      throw new IllegalArgumentException(
          "the axes " + dimNames + " do not match the shape " + Arrays.toString(shape));
    }
    this.pixelType = pixelType;
    this.dimNames = List.copyOf(dimNames);
    this.shape = shape.clone();
    this.pixels = pixels;
  }

  /** Returns a band of {@code height} rows. It shares {@code pixels}, which are little-endian. */
  public static Band of(PixelType pixelType, long width, long height, ByteBuffer pixels) {
    return of(pixelType, List.of("y", "x"), new long[] {height, width}, pixels);
  }

  /** Returns a band with any axes. It shares {@code pixels}: little-endian, in C order. */
  public static Band of(
      PixelType pixelType, List<String> dimNames, long[] shape, ByteBuffer pixels) {
    long bytes = Arrays.stream(shape).reduce(pixelType.byteSize(), Math::multiplyExact);
    if (bytes != pixels.remaining()) {
      throw new IllegalArgumentException(
          "%s pixels of the shape %s take %d bytes, not %d"
              .formatted(pixelType, Arrays.toString(shape), bytes, pixels.remaining()));
    }
    return new Band(pixelType, dimNames, shape, pixels.slice().order(ByteOrder.LITTLE_ENDIAN));
  }

  /** Returns a Float64 band with a copy of {@code values}, row after row. */
  public static Band of(long width, long height, double[] values) {
    ByteBuffer pixels = allocate(values.length, Double.BYTES);
    pixels.asDoubleBuffer().put(values);
    return of(PixelType.FLOAT64, width, height, pixels);
  }

  /** Returns a Float32 band with a copy of {@code values}, row after row. */
  public static Band of(long width, long height, float[] values) {
    ByteBuffer pixels = allocate(values.length, Float.BYTES);
    pixels.asFloatBuffer().put(values);
    return of(PixelType.FLOAT32, width, height, pixels);
  }

  /** Returns an Int32 band with a copy of {@code values}, row after row. */
  public static Band of(long width, long height, int[] values) {
    ByteBuffer pixels = allocate(values.length, Integer.BYTES);
    pixels.asIntBuffer().put(values);
    return of(PixelType.INT32, width, height, pixels);
  }

  /** Returns an Int16 band with a copy of {@code values}, row after row. */
  public static Band of(long width, long height, short[] values) {
    ByteBuffer pixels = allocate(values.length, Short.BYTES);
    pixels.asShortBuffer().put(values);
    return of(PixelType.INT16, width, height, pixels);
  }

  /** Returns a UInt8 band with a copy of {@code values}, row after row. */
  public static Band of(long width, long height, byte[] values) {
    return of(PixelType.UINT8, width, height, ByteBuffer.wrap(values.clone()));
  }

  private static ByteBuffer allocate(int count, int size) {
    return ByteBuffer.allocate(Math.multiplyExact(count, size)).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns a band without pixels. */
  public static Band unloaded(PixelType pixelType, List<String> dimNames, long[] shape) {
    return new Band(pixelType, dimNames, shape, null);
  }

  private Band copy() {
    var copy = new Band(pixelType, dimNames, shape, pixels);
    copy.name = name;
    copy.noData = noData;
    copy.uri = uri;
    copy.format = format;
    copy.view = view;
    return copy;
  }

  /** Sets the name. */
  public Band withName(String name) {
    Band copy = copy();
    copy.name = name;
    return copy;
  }

  /** Sets the nodata value. */
  public Band withNoData(Number noData) {
    Band copy = copy();
    copy.noData = noData;
    return copy;
  }

  /** Sets where the pixels come from. */
  public Band withSource(String uri, @Nullable String format) {
    Band copy = copy();
    copy.uri = uri;
    copy.format = format;
    return copy;
  }

  /** Sets the part of the source that is shown. */
  public Band withView(View view) {
    Band copy = copy();
    copy.view = view;
    return copy;
  }

  /** Returns the part of the source that is shown, unless that is all of it, as it is. */
  public Optional<View> view() {
    return Optional.ofNullable(view);
  }

  /** Returns the type of the pixels. */
  public PixelType pixelType() {
    return pixelType;
  }

  /** Returns the names of the axes, slowest first: usually {@code [y, x]}. */
  public List<String> dimNames() {
    return dimNames;
  }

  /** Returns the length of each axis: usually {@code {height, width}}. */
  public long[] shape() {
    return shape.clone();
  }

  /** Returns the name. */
  public Optional<String> name() {
    return Optional.ofNullable(name);
  }

  /** Returns the nodata value. */
  public Optional<Number> noData() {
    return Optional.ofNullable(noData);
  }

  /** Returns where the pixels come from. */
  public Optional<String> uri() {
    return Optional.ofNullable(uri);
  }

  /** Returns the format of the loader that reads {@link #uri}. */
  public Optional<String> format() {
    return Optional.ofNullable(format);
  }

  /** Returns whether this has pixels. */
  public boolean isLoaded() {
    return pixels != null;
  }

  /** Returns a read-only view of the pixels, little-endian and in C order over {@link #shape}. */
  public ByteBuffer pixels() {
    return loaded().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
  }

  /**
   * Returns a pixel of the first plane exactly: as a {@code Long}, a {@code BigInteger} for UInt64,
   * a {@code Float} or a {@code Double}.
   */
  public Number get(long column, long row) {
    int index = index(column, row);
    return switch (pixelType) {
      case FLOAT32 -> Float.valueOf((float) doubleAt(index));
      case FLOAT64 -> Double.valueOf(doubleAt(index));
      case UINT64 -> new BigInteger(Long.toUnsignedString(longAt(index)));
      default -> Long.valueOf(longAt(index));
    };
  }

  /** Returns a pixel of the first plane, nodata included, as the nearest double. */
  public double getDouble(long column, long row) {
    return doubleAt(index(column, row));
  }

  /** Returns a pixel of the first plane: a fraction is cut off, and a UInt64 keeps its bits. */
  public long getLong(long column, long row) {
    return longAt(index(column, row));
  }

  /** Returns whether a pixel is neither nodata nor NaN; see also {@link Raster#isValid}. */
  public boolean isValid(long column, long row) {
    int index = index(column, row);
    double value = doubleAt(index);
    if (Double.isNaN(value) || noData == null) {
      return !Double.isNaN(value);
    }
    return switch (pixelType) {
      case FLOAT32 -> value != noData.floatValue();
      case INT64, UINT64 -> longAt(index) != noData.longValue();
      default -> value != noData.doubleValue();
    };
  }

  /** Returns every pixel, nodata included, in C order. */
  public double[] toDoubleArray() {
    double[] values = new double[loaded().limit() / pixelType.byteSize()];
    Arrays.setAll(values, this::doubleAt);
    return values;
  }

  private ByteBuffer loaded() {
    if (pixels == null) {
      throw new IllegalStateException("this band is not loaded; select RS_EnsureLoaded(raster)");
    }
    return pixels;
  }

  private int index(long column, long row) {
    long width = shape[shape.length - 1];
    long height = shape.length > 1 ? shape[shape.length - 2] : 1;
    return (int) (Objects.checkIndex(row, height) * width + Objects.checkIndex(column, width));
  }

  private long longAt(int index) {
    ByteBuffer bytes = loaded();
    int at = index * pixelType.byteSize();
    return switch (pixelType) {
      case UINT8 -> Byte.toUnsignedLong(bytes.get(at));
      case INT8 -> bytes.get(at);
      case UINT16 -> Short.toUnsignedLong(bytes.getShort(at));
      case INT16 -> bytes.getShort(at);
      case UINT32 -> Integer.toUnsignedLong(bytes.getInt(at));
      case INT32 -> bytes.getInt(at);
      case UINT64, INT64 -> bytes.getLong(at);
      case FLOAT32, FLOAT64 -> (long) doubleAt(index);
    };
  }

  private double doubleAt(int index) {
    return switch (pixelType) {
      case FLOAT32 -> loaded().getFloat(index * Float.BYTES);
      case FLOAT64 -> loaded().getDouble(index * Double.BYTES);
      case UINT64 -> {
        long bits = longAt(index);
        // Halving keeps the last bit, so that the result is still rounded correctly.
        yield bits >= 0 ? (double) bits : (double) ((bits >>> 1) | (bits & 1)) * 2;
      }
      default -> (double) longAt(index);
    };
  }

  private List<?> metadata() {
    return Arrays.asList(
        pixelType, dimNames, Arrays.toString(shape), name, noData, uri, format, view);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Band band
        && metadata().equals(band.metadata())
        && Objects.equals(pixels, band.pixels);
  }

  @Override
  public int hashCode() {
    return metadata().hashCode();
  }

  @Override
  public String toString() {
    return "Band["
        + (name == null ? "" : name + ", ")
        + pixelType
        + " "
        + Arrays.toString(shape)
        + (noData == null ? "" : ", nodata " + noData)
        + (isLoaded() ? "]" : ", not loaded]");
  }
}
