package io.sedonaj.benchmarks;

import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.SedonaContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** UInt8 rasters whose pixels all have one value, which follows from the number in the URI. */
final class FlatLoader {
  private static final int CHUNK_BYTES = 4096;

  private FlatLoader() {}

  static SedonaContext open(SedonaContext.Builder builder) {
    SedonaContext sedona = builder.build();
    sedona.registerLoader("flat", FlatLoader::load);
    return sedona;
  }

  /** Not a {@code BlockingLoader}, whose buffers are zeroed first. */
  private static CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    List<LoadResult> results = new ArrayList<>();
    for (LoadRequest request : requests) {
      ArrowBuf pixels = allocator.buffer(request.windowBytes());
      fill(request, pixels);
      results.add(LoadResult.window(pixels.writerIndex(request.windowBytes())));
    }
    return CompletableFuture.completedFuture(results);
  }

  static int value(long id) {
    return (int) (id % 200) + 1;
  }

  /** Returns a subquery of {@code id} from 0, and a square raster {@code r}. */
  static String rasters(long rows, long side) {
    return "(SELECT value AS id, RS_OutDb(CAST(value AS VARCHAR), 'flat', 'UInt8', %d, %d) AS r FROM range(%d))"
        .formatted(side, side, rows);
  }

  static void fill(LoadRequest request, ArrowBuf pixels) {
    fill(Long.parseLong(request.uri()), pixels, request.windowBytes());
  }

  static void fill(long id, ArrowBuf pixels, long bytes) {
    byte[] chunk = new byte[(int) Math.min(bytes, CHUNK_BYTES)];
    Arrays.fill(chunk, (byte) value(id));
    for (long offset = 0; offset < bytes; offset += chunk.length) {
      pixels.setBytes(offset, chunk, 0, Math.min(chunk.length, bytes - offset));
    }
  }
}
