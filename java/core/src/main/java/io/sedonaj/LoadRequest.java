package io.sedonaj;

import io.sedonaj.internal.values.Urls;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** A box of pixels that a query needs from one band. Axes are the source's, slowest first. */
public final class LoadRequest {
  private final String uri;
  private final List<String> dimNames;
  private final long[] sourceShape;
  private final PixelType pixelType;
  private final Window window;
  private final Map<String, String> storeOptions;

  /** Makes a request, as the engine does; a loader's own tests may too. */
  public LoadRequest(
      String uri,
      List<String> dimNames,
      long[] sourceShape,
      PixelType pixelType,
      Window window,
      Map<String, String> storeOptions) {
    this.uri = uri;
    this.dimNames = List.copyOf(dimNames);
    this.sourceShape = sourceShape.clone();
    this.pixelType = pixelType;
    this.window = window;
    this.storeOptions = Map.copyOf(storeOptions);
  }

  /** Returns where the band is. */
  public String uri() {
    return uri;
  }

  /** Returns the names of the axes, usually {@code [y, x]}. */
  public List<String> dimNames() {
    return dimNames;
  }

  /** Returns the extent of the whole source, usually {@code {height, width}}. */
  public long[] sourceShape() {
    return sourceShape.clone();
  }

  /** Returns the type that the band claims. Nothing converts pixels to it. */
  public PixelType pixelType() {
    return pixelType;
  }

  /** Returns the part of the source that is wanted. */
  public Window window() {
    return window;
  }

  /**
   * Returns the context's settings and credentials for the store that holds {@link #uri}, named as
   * after {@code sedona.s3.} and its like: {@code endpoint}, {@code access_key_id} and so on.
   */
  public Map<String, String> storeOptions() {
    return storeOptions;
  }

  /** Returns the size of a {@link LoadResult#window} result. */
  public long windowBytes() {
    long bytes = pixelType.byteSize();
    for (long length : window.shape) {
      bytes = Math.multiplyExact(bytes, length);
    }
    return bytes;
  }

  @Override
  public String toString() {
    return "LoadRequest[" + Urls.redact(uri) + ", " + pixelType + ", " + window + "]";
  }

  /** A box within a source. */
  public static final class Window {
    private final long[] start;
    private final long[] shape;

    /** Makes the box that begins at {@code start} and has the extent {@code shape}. */
    public Window(long[] start, long[] shape) {
      this.start = start.clone();
      this.shape = shape.clone();
    }

    /** Returns the first index on each axis, from 0. */
    public long[] start() {
      return start.clone();
    }

    /** Returns the length on each axis. */
    public long[] shape() {
      return shape.clone();
    }

    @Override
    public String toString() {
      return Arrays.toString(shape) + " at " + Arrays.toString(start);
    }
  }
}
