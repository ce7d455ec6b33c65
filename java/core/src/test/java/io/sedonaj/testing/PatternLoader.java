package io.sedonaj.testing;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** Computes UInt8 pixels from their place and the number in their URI, and records its calls. */
public class PatternLoader implements AsyncByteLoader {
  public static final String FORMAT = "pattern";

  private final List<List<LoadRequest>> calls = new CopyOnWriteArrayList<>();

  /** Returns a subquery of {@code id} from 1, and a square raster {@code r} with that number. */
  public static String rasters(int rows, long side) {
    return "(SELECT value AS id, RS_OutDb('tile' || value, 'pattern', 'UInt8', %d, %d) AS r FROM generate_series(1, %d))"
        .formatted(side, side, rows);
  }

  public static int pixel(long number, long column, long row) {
    return (int) ((number + column + 3 * row) % 251);
  }

  public static double sum(long number, long column, long row, long width, long height) {
    double sum = 0;
    for (long i = 0; i < width * height; i++) {
      sum += pixel(number, column + i % width, row + i / width);
    }
    return sum;
  }

  public static ArrowBuf pixels(String uri, long[] start, long[] shape, BufferAllocator allocator) {
    long number = Long.parseLong("0" + uri.replaceAll("\\D", ""));
    ArrowBuf buffer = allocator.buffer(shape[0] * shape[1]);
    byte[] line = new byte[Math.toIntExact(shape[1])];
    for (long row = 0; row < shape[0]; row++) {
      for (int column = 0; column < line.length; column++) {
        line[column] = (byte) pixel(number, start[1] + column, start[0] + row);
      }
      buffer.writeBytes(line);
    }
    return buffer;
  }

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    calls.add(requests);
    return CompletableFuture.completedFuture(
        requests.stream().map(request -> read(request, allocator)).toList());
  }

  protected LoadResult read(LoadRequest request, BufferAllocator allocator) {
    LoadRequest.Window window = request.window();
    return LoadResult.window(pixels(request.uri(), window.start(), window.shape(), allocator));
  }

  public List<Integer> callSizes() {
    return calls.stream().map(List::size).toList();
  }

  public List<LoadRequest> requests() {
    return calls.stream().flatMap(List::stream).toList();
  }

  public long requestedBytes() {
    return requests().stream().mapToLong(LoadRequest::windowBytes).sum();
  }
}
