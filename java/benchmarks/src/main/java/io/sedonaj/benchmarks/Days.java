package io.sedonaj.benchmarks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntToDoubleFunction;

/** A Zarr store with a plane of bytes for each day. Its pixels are unit squares, from (0, 0) up. */
record Days(Path store, int count, int width, int height) {
  private static final int CHUNK_SIDE = 256;

  /** The part of a pixel's value that is the same everywhere. */
  static int weather(int day) {
    return day * 7 % 100 + 1;
  }

  /** The part that is the same on all days. */
  static int climate(int column, int row) {
    return (column + 2 * row) % 100;
  }

  static Days write(Path folder, int count, int width, int height) throws IOException {
    var days = new Days(folder.resolve("days.zarr"), count, width, height);
    Files.writeString(
        Files.createDirectories(days.store).resolve(".zgroup"), "{\"zarr_format\": 2}");
    days.writeAxis("day", count, day -> day);
    days.writeAxis("y", height, row -> height - row - 0.5);
    days.writeAxis("x", width, column -> column + 0.5);
    days.writeRain();
    return days;
  }

  /** Returns a table of {@code day} and {@code raster}. */
  String table() {
    return "read_cube('%s', 'rain')".formatted(store);
  }

  private void writeAxis(String name, int length, IntToDoubleFunction value) throws IOException {
    ByteBuffer values = ByteBuffer.allocate(8 * length).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < length; i++) {
      values.putDouble(value.applyAsDouble(i));
    }
    Path array = describe(name, "<f8", "" + length, "" + length, '"' + name + '"');
    Files.write(array.resolve("0"), values.array());
  }

  private void writeRain() throws IOException {
    int side = Math.min(width, CHUNK_SIDE);
    String shape = "%d, %d, %d".formatted(count, height, width);
    Path array =
        describe("rain", "|u1", shape, "1, %1$d, %1$d".formatted(side), "\"day\", \"y\", \"x\"");
    byte[] chunk = new byte[side * side];
    for (int day = 0; day < count; day++) {
      for (int top = 0; top < height; top += side) {
        for (int left = 0; left < width; left += side) {
          for (int i = 0; i < chunk.length; i++) {
            chunk[i] = (byte) (weather(day) + climate(left + i % side, top + i / side));
          }
          Files.write(array.resolve(day + "." + top / side + "." + left / side), chunk);
        }
      }
    }
  }

  private Path describe(String name, String type, String shape, String chunks, String axes)
      throws IOException {
    Path array = Files.createDirectories(store.resolve(name));
    Files.writeString(
        array.resolve(".zarray"),
        """
        {"zarr_format": 2, "dtype": "%s", "shape": [%s], "chunks": [%s], "order": "C",
         "compressor": null, "filters": null, "fill_value": null}"""
            .formatted(type, shape, chunks));
    Files.writeString(array.resolve(".zattrs"), "{\"_ARRAY_DIMENSIONS\": [" + axes + "]}");
    return array;
  }
}
