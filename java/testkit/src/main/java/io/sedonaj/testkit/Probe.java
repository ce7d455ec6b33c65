package io.sedonaj.testkit;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.sedonaj.Band;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A window of a sample, which knows its right answer. */
record Probe(Sample sample, LoadRequest.Window window) {
  private static final int RANDOM_WINDOWS = 20;

  static Probe whole(Sample sample) {
    long[] shape = sample.pixels().shape();
    return new Probe(sample, new LoadRequest.Window(new long[shape.length], shape));
  }

  /** Returns the first pixel, the last, the far edge of each axis, and boxes at random. */
  static List<Probe> windows(Sample sample) {
    long[] size = sample.pixels().shape();
    long[] ones = Arrays.stream(size).map(length -> 1).toArray();
    long[] last = Arrays.stream(size).map(length -> length - 1).toArray();
    List<LoadRequest.Window> windows = new ArrayList<>();
    windows.add(new LoadRequest.Window(new long[size.length], ones));
    windows.add(new LoadRequest.Window(last, ones));
    long[] start = new long[size.length];
    long[] shape = new long[size.length];
    for (int edge = 0; edge < size.length; edge++) {
      for (int axis = 0; axis < size.length; axis++) {
        start[axis] = axis == edge ? last[axis] : 0;
        shape[axis] = size[axis] - start[axis];
      }
      windows.add(new LoadRequest.Window(start, shape));
    }
    var random = new Random(1);
    for (int i = 0; i < RANDOM_WINDOWS; i++) {
      for (int axis = 0; axis < size.length; axis++) {
        start[axis] = random.nextLong(size[axis]);
        shape[axis] = 1 + random.nextLong(size[axis] - start[axis]);
      }
      windows.add(new LoadRequest.Window(start, shape));
    }
    return windows.stream().map(window -> new Probe(sample, window)).toList();
  }

  LoadRequest request() {
    Band band = sample.pixels();
    return new LoadRequest(
        sample.uri(), band.dimNames(), band.shape(), band.pixelType(), window, Map.of());
  }

  void check(LoadResult result) {
    byte[] actual = new byte[Math.toIntExact(result.buffer().writerIndex())];
    result.buffer().getBytes(0, actual);
    assertArrayEquals(
        (result.isWhole() ? whole(sample) : this).expected(),
        actual,
        () -> "the bytes up to the writer index, for " + request());
  }

  private byte[] expected() {
    ByteBuffer source = sample.pixels().pixels();
    int pixelSize = sample.pixels().pixelType().byteSize();
    long[] size = sample.pixels().shape();
    long[] start = window.start();
    long[] shape = window.shape();
    byte[] bytes = new byte[Math.toIntExact(request().windowBytes())];
    for (int pixel = 0; pixel < bytes.length / pixelSize; pixel++) {
      long rest = pixel;
      long stride = pixelSize;
      long offset = 0;
      for (int axis = size.length - 1; axis >= 0; axis--) {
        offset += (start[axis] + rest % shape[axis]) * stride;
        rest /= shape[axis];
        stride *= size[axis];
      }
      source.get(Math.toIntExact(offset), bytes, pixel * pixelSize, pixelSize);
    }
    return bytes;
  }
}
