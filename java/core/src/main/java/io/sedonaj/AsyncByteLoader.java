package io.sedonaj;

import io.sedonaj.internal.callbacks.BlockingLoad;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.arrow.memory.BufferAllocator;

/**
 * Supplies the pixels of one format; see {@link SedonaContext#registerLoader}.
 *
 * <p>Only {@link #load} is required. Override {@link #describe} and {@link #version} for more, or,
 * where a source needs options or credentials, {@link #open} and {@link #layout} in their place.
 *
 * <p>The engine calls every method on its own daemon threads, several at once. A method may block,
 * and may run queries; its thread is interrupted when the answer is no longer wanted. Whatever it
 * throws fails that query alone, as the cause of a {@link SedonaException}: an {@link IOException}
 * as one worth retrying, anything else as bad data.
 */
@FunctionalInterface
public interface AsyncByteLoader extends AutoCloseable {
  /**
   * Returns a loader that reads each request in a task of its own on {@code executor}, which the
   * caller shuts down. It looks after the buffers, failures and cancelling.
   */
  static AsyncByteLoader blocking(Executor executor, BlockingLoader loader) {
    return (requests, allocator) -> BlockingLoad.start(loader, executor, requests, allocator);
  }

  /**
   * Loads pixels. The engine cancels the future when it no longer wants it; a loader whose {@code
   * complete} then returns false should {@linkplain LoadResult#close close} its results.
   *
   * @param allocator for the results; a buffer from it that is lost, by a failure or a cancel, is
   *     freed by the garbage collector
   * @return one result per request, in order
   */
  CompletableFuture<List<LoadResult>> load(List<LoadRequest> requests, BufferAllocator allocator);

  /**
   * Reads the header of a source, which lets {@code RS_FromPath(uri, 'format=...')} open it and
   * states the shape of its blocks.
   *
   * @return empty if this loader describes nothing
   */
  default Optional<RasterDescription> describe(String uri) throws IOException {
    return Optional.empty();
  }

  /**
   * Returns text that changes whenever the pixels at {@code uri} do, such as a size and a time.
   * Each query asks once. Without a version, blocks are cached for one query only.
   */
  default Optional<String> version(String uri) throws IOException {
    return Optional.empty();
  }

  /**
   * Serves {@code RS_FromPath}. By default this calls {@link #describe}, and refuses the options
   * that it could not pass on.
   */
  default Optional<RasterDescription> open(OpenRequest request) throws IOException {
    if (request.overview() > 0 || request.unscale() || request.variable().isPresent()) {
      throw new IllegalArgumentException(
          "this format takes none of the options overview, unscale and variable");
    }
    return describe(request.uri());
  }

  /**
   * Says how the band at {@code uri} is stored. Each query asks once before it loads from that
   * band. By default this calls {@link #version} and {@link #describe}.
   *
   * @param storeOptions as {@link LoadRequest#storeOptions}
   */
  default SourceLayout layout(String uri, Map<String, String> storeOptions) throws IOException {
    return new SourceLayout(version(uri), describe(uri).flatMap(raster -> raster.blockShape(uri)));
  }

  /** Called once, when the context that this loader was registered with closes. */
  @Override
  default void close() {}
}
