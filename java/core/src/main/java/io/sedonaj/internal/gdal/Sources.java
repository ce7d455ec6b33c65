package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BlockingLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.arrow.memory.BufferAllocator;

/** One context's use of the workers and of the datasets that they keep open. */
final class Sources {
  private static final int MOST_REMOTE_VERSIONS = 4096;

  /** By path, the oldest first. */
  private static final Map<String, String> REMOTE_VERSIONS = new LinkedHashMap<>();

  private final boolean confined;
  private final Stores stores;

  /** Keeps a context from naming the mounts of another. */
  private final long salt = ThreadLocalRandom.current().nextLong();

  Sources(boolean confined, Stores stores) {
    this.confined = confined;
    this.stores = stores;
  }

  Location locate(String location, Map<String, String> storeOptions) {
    return Location.of(location, storeOptions, confined, this::mount);
  }

  private Mount mount(String location) {
    UUID id = UUID.nameUUIDFromBytes((salt + location).getBytes(UTF_8));
    return new Mount(id.toString(), location, stores);
  }

  /** Runs {@code work} on a worker that is set up to read {@code location}, and waits. */
  <T> T call(Location location, Supplier<T> work) {
    return Worker.forPath(location.path()).call(() -> reading(location, work));
  }

  /** As {@link #call}, for a caller that is on a worker already. */
  <T> T reading(Location location, Supplier<T> work) {
    try {
      return location.configured(work);
    } catch (RuntimeException e) {
      // A dataset that has failed once may answer the next read with zeros, and no error.
      Worker.current().close(key -> key.location().equals(location));
      throw e;
    }
  }

  /** Reads the requests of one file on one worker, which decodes its interleaved bands once. */
  CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests,
      BufferAllocator allocator,
      UnaryOperator<String> locationOfUri,
      BlockingLoader reader) {
    Map<String, Worker> chosen = new HashMap<>();
    Iterator<LoadRequest> next = requests.iterator();
    Executor byFile =
        task -> {
          LoadRequest request = next.next();
          chosen
              .computeIfAbsent(
                  locationOfUri.apply(request.uri()),
                  location -> Worker.forPath(locate(location, request.storeOptions()).path()))
              .execute(task);
        };
    return AsyncByteLoader.blocking(byFile, reader).load(requests, allocator);
  }

  /** Returns the current worker's dataset of a whole file. */
  Dataset dataset(Location location, int kind) {
    return dataset(location, "", kind, () -> Dataset.open(LocalCopy.pathOf(location), kind));
  }

  Dataset dataset(Location location, String name, int kind, Supplier<Dataset> open) {
    Dataset dataset = Worker.current().dataset(new Worker.Key(this, location, name, kind), open);
    Hdf4Turn.takeToUse(dataset);
    return dataset;
  }

  Optional<String> version(Location location, Dataset dataset) {
    if (!location.isRemote() || dataset.driver.equals("VRT")) {
      return dataset.version();
    }
    synchronized (REMOTE_VERSIONS) {
      return Optional.ofNullable(REMOTE_VERSIONS.get(location.path()));
    }
  }

  /**
   * Has GDAL drop what it holds of a location that may have changed.
   *
   * @param version as the engine's own stores see it
   */
  void refresh(Location location, Optional<String> version) {
    String path = location.path();
    if (path.toLowerCase(Locale.ROOT).endsWith(".vrt")) {
      // Its sources may be anywhere.
      forget(location);
      Worker.forPath(path).call(Sources::clearRemoteCache);
      return;
    }
    // The datasets of a gzipped file know only its copy.
    if (!location.isRemote() && !LocalCopy.exists(path) && !Gzip.isGzipped(location)) {
      Predicate<Worker> isCurrent =
          worker -> worker.holding(path).stream().allMatch(Dataset::isCurrent);
      if (!Worker.all().stream().allMatch(isCurrent)) {
        forget(location);
      }
      return;
    }
    synchronized (REMOTE_VERSIONS) {
      if (version.isPresent() && version.get().equals(REMOTE_VERSIONS.get(path))) {
        return;
      }
      REMOTE_VERSIONS.remove(path);
    }
    forget(location);
    synchronized (REMOTE_VERSIONS) {
      version.ifPresent(known -> REMOTE_VERSIONS.put(path, known));
      if (REMOTE_VERSIONS.size() > MOST_REMOTE_VERSIONS) {
        REMOTE_VERSIONS.remove(REMOTE_VERSIONS.keySet().iterator().next());
      }
    }
  }

  private static boolean clearRemoteCache() {
    Gdal.api().VSICurlClearCache();
    return true;
  }

  /** Closes a location, and waits: the NetCDF driver shares an open file, among contexts too. */
  void forget(Location location) {
    LocalCopy.forget(location.path());
    Predicate<Worker.Key> ofPath = key -> key.location().path().equals(location.path());
    for (Worker worker : Worker.all()) {
      if (!worker.holding(ofPath).isEmpty()) {
        worker.call(
            () -> {
              worker.close(ofPath);
              return true;
            });
      }
    }
  }

  /** Has this context's datasets closed, without waiting for a read that is stuck. */
  void close() {
    Predicate<Worker.Key> own = key -> key.owner() == this;
    for (Worker worker : Worker.all()) {
      if (!worker.holding(own).isEmpty()) {
        worker.execute(() -> worker.close(own));
      }
    }
  }
}
