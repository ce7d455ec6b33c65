package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.Row;
import io.sedonaj.internal.values.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;

/** One context's GDAL: its two loaders, and the answers to the requests of {@code gdal.rs}. */
public final class GdalService implements AutoCloseable {
  private static final byte[] DONE = "null".getBytes(UTF_8);

  private record Pinned(Worker worker, OpenLayer layer) {}

  private final Sources sources;
  private final GdalLoader bands;
  private final ArrayLoader arrays;

  /** Never closed, since a worker may still be using it when the context ends. */
  private final BufferAllocator allocator = new RootAllocator();

  private final Map<Long, Pinned> layers = new HashMap<>();
  private boolean closed;

  /** Loads nothing yet. {@code confined} says whether the context has allowed locations. */
  public GdalService(boolean confined, Stores stores) {
    sources = new Sources(confined, stores);
    bands = new GdalLoader(sources);
    arrays = new ArrayLoader(sources);
  }

  /** Returns the loader of the format {@code gdal}. */
  public AsyncByteLoader bandLoader() {
    return bands;
  }

  /** Returns the loader of the format {@code gdal-array}. */
  public AsyncByteLoader arrayLoader() {
    return arrays;
  }

  private record Request(Map<?, ?> members) {
    Optional<String> optional(String key) {
      return Optional.ofNullable((String) members.get(key));
    }

    Object get(String key) {
      return Objects.requireNonNull(members.get(key), key);
    }

    String text(String key) {
      return (String) get(key);
    }

    long number(String key) {
      return ((Number) get(key)).longValue();
    }
  }

  /** Answers the request in the first value of {@code rows}. This blocks. */
  public byte[] answer(List<Row> rows) {
    var request = new Request((Map<?, ?>) Json.parse(rows.get(0).getString(0).getBytes(UTF_8)));
    String op = request.text("op");
    return switch (op) {
      case "create" -> create(request);
      case "schema" -> on(request, LayerCursor.class, LayerCursor::schema);
      case "next" -> on(request, LayerCursor.class, LayerCursor::next);
      case "write" -> write(request, writer -> writer.write(rows));
      case "finish" -> write(request, PackageWriter::finish);
      case "close" -> release(request.number("id"));
      default -> answerAbout(locate(request), op, request);
    };
  }

  private Location locate(Request request) {
    Map<String, String> options = new HashMap<>();
    ((Map<?, ?>) request.get("options"))
        .forEach((key, value) -> options.put((String) key, (String) value));
    return sources.locate(request.text("location"), options);
  }

  private byte[] answerAbout(Location location, String op, Request request) {
    String path = location.path();
    return switch (op) {
      case "identify" ->
          Json.write(
              List.of(sources.call(location, () -> Dataset.identify(LocalCopy.pathOf(location)))));
      case "overview_file" ->
          Json.write(
              List.of(
                  sources.call(location, () -> Dataset.overviewFile(LocalCopy.pathOf(location)))));
      case "references" -> Json.write(sources.call(location, () -> References.in(path)));
      case "package_tables" -> Json.write(sources.call(location, () -> PackageWriter.tables(path)));
      case "links" -> Json.write(sources.call(location, () -> links(location)));
      case "metadata" -> Json.write(bands.metadata(location, request.text("uri")));
      case "inspect" -> Json.write(bands.inspect(location, request.text("uri")));
      case "arrays" -> Json.write(arrays.contents(location));
      case "values" -> arrays.values(location, request.text("array"), allocator);
      case "layer" -> {
        pin(request, path, new LayerCursor(location, allocator));
        yield on(
            request,
            LayerCursor.class,
            cursor -> Json.write(cursor.open(request.optional("layer"))));
      }
      case "refresh" -> {
        limitCache(request.number("cache_bytes"));
        sources.refresh(location, request.optional("version"));
        yield DONE;
      }
      case "forget" -> {
        sources.forget(location);
        yield DONE;
      }
      default -> throw new IllegalArgumentException("GDAL has no answer to " + op);
    };
  }

  /** Returns the file that GDAL will really read, and the files that it names inside. */
  private static List<Object> links(Location location) {
    String path = LocalCopy.pathOf(location);
    if (Dataset.identify(path).orElse("").equals("GPKG")) {
      VirtualTables.refuseIn(path);
    }
    return List.of(path, Hdf5Links.in(path));
  }

  /** The process has one cache, so it is as small as the tightest context needs. */
  private static synchronized void limitCache(long bytes) {
    if (Gdal.api().GDALGetCacheMax64() > bytes) {
      Gdal.api().GDALSetCacheMax64(bytes);
    }
  }

  private byte[] create(Request request) {
    List<PackageWriter.Column> columns =
        ((List<?>) request.get("fields"))
            .stream()
                .map(field -> (List<?>) field)
                .map(
                    field ->
                        new PackageWriter.Column(
                            (String) field.get(0),
                            PackageWriter.Kind.valueOf((String) field.get(1))))
                .toList();
    pin(request, "", new PackageWriter());
    return write(
        request,
        writer ->
            writer.create(
                request.text("file"),
                request.text("layer"),
                request.text("geometry"),
                request.optional("crs"),
                columns));
  }

  private byte[] write(Request request, Consumer<PackageWriter> step) {
    return on(
        request,
        PackageWriter.class,
        writer -> {
          step.accept(writer);
          return DONE;
        });
  }

  private synchronized void pin(Request request, String path, OpenLayer layer) {
    if (closed || Thread.currentThread().isInterrupted()) {
      throw cancelled();
    }
    layers.put(request.number("id"), new Pinned(Worker.forPath(path), layer));
  }

  private synchronized Pinned pinned(long id) {
    Pinned pinned = layers.get(id);
    if (pinned == null) {
      throw cancelled();
    }
    return pinned;
  }

  private <T> byte[] on(Request request, Class<T> kind, Function<T, byte[]> step) {
    long id = request.number("id");
    // Looked up again on the worker, where a release may have got in first.
    return pinned(id).worker().call(() -> step.apply(kind.cast(pinned(id).layer())));
  }

  private synchronized byte[] release(long id) {
    Pinned pinned = layers.remove(id);
    if (pinned != null) {
      pinned.worker().execute(pinned.layer()::close);
    }
    return DONE;
  }

  private static QueryCancelledException cancelled() {
    return new QueryCancelledException("the query was cancelled", null);
  }

  @Override
  public synchronized void close() {
    closed = true;
    List.copyOf(layers.keySet()).forEach(this::release);
    sources.close();
  }
}
