package io.sedonaj.internal.callbacks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BandDescription;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.OpenRequest;
import io.sedonaj.PixelType;
import io.sedonaj.RasterDescription;
import io.sedonaj.Row;
import io.sedonaj.SourceLayout;
import io.sedonaj.internal.values.Json;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.memory.BufferAllocator;

/** Answers the calls of {@code bridge/loader.rs}, which also fixes their columns and JSON. */
public final class LoaderAdapter {
  private final AsyncByteLoader loader;
  private final BufferAllocator allocator;

  public LoaderAdapter(AsyncByteLoader loader, BufferAllocator allocator) {
    this.loader = loader;
    this.allocator = allocator;
  }

  public boolean opens() {
    return overrides("describe", String.class) || overrides("open", OpenRequest.class);
  }

  public boolean hasLayouts() {
    return overrides("describe", String.class)
        || overrides("version", String.class)
        || overrides("layout", String.class, Map.class);
  }

  /** The engine spares a loader the calls that could only reach a default method. */
  private boolean overrides(String method, Class<?>... parameters) {
    try {
      Class<?> owner = loader.getClass().getMethod(method, parameters).getDeclaringClass();
      return owner != AsyncByteLoader.class;
    } catch (NoSuchMethodException e) {
      throw new LinkageError("AsyncByteLoader has no method " + method, e);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The stage reports its own failures.
  public void load(Call call) {
    List<LoadRequest> requests = call.arguments().stream().map(LoaderAdapter::request).toList();
    LoadEvent event = Recording.isOn() ? LoadEvent.start(requests) : null;
    CompletableFuture<List<LoadResult>> future = loader.load(requests, allocator);
    if (future == null) {
      throw new IllegalStateException("it returned null instead of a future");
    }
    call.continueIn(future);
    future.whenComplete(
        (results, failure) -> {
          if (event != null) {
            event.commit();
          }
          if (failure != null) {
            call.fail(failure);
            return;
          }
          try {
            call.answerResults(results, requests.size());
          } catch (RuntimeException | Error e) {
            call.fail(e);
          }
        });
  }

  private static LoadRequest request(Row row) {
    return new LoadRequest(
        row.getString(0),
        row.getList(2, String.class),
        longs(row, 3),
        PixelType.fromCode(row.getInt(4)),
        new LoadRequest.Window(longs(row, 5), longs(row, 6)),
        storeOptions(row));
  }

  private static long[] longs(Row row, int column) {
    List<Long> values = row.getList(column, Long.class);
    long[] array = new long[values.size()];
    Arrays.setAll(array, values::get);
    return array;
  }

  private static Map<String, String> storeOptions(Row row) {
    if (row.isNull(1)) {
      return Map.of();
    }
    Map<String, String> options = new HashMap<>();
    ((Map<?, ?>) Json.parse(row.getString(1).getBytes(UTF_8)))
        .forEach((key, value) -> options.put((String) key, (String) value));
    return options;
  }

  public void open(Call call) throws IOException {
    Row row = call.arguments().get(0);
    var request =
        new OpenRequest(
            row.getString(0),
            row.getInt(2),
            row.getBoolean(3),
            row.getBoolean(4),
            Optional.ofNullable((String) row.get(5)),
            storeOptions(row));
    call.answerJson(loader.open(request).map(LoaderAdapter::toJson));
  }

  private static Map<String, Object> toJson(RasterDescription raster) {
    return Map.of(
        "width", raster.width(),
        "height", raster.height(),
        "transform", Arrays.stream(raster.transform()).boxed().toList(),
        "crs", raster.crs(),
        "bands", raster.bands().stream().map(LoaderAdapter::toJson).toList(),
        "mask", raster.mask().map(LoaderAdapter::toJson));
  }

  /** JSON has no NaN, and a Float's own text would widen to another double. */
  static String exactText(Number number) {
    return number instanceof Float ? "" + number.doubleValue() : number.toString();
  }

  private static Map<String, Object> toJson(BandDescription band) {
    return Map.of(
        "pixel_type", band.pixelType().code(),
        "uri", band.uri(),
        "name", band.name(),
        "block_shape", band.blockShape(),
        "nodata", band.noData().map(LoaderAdapter::exactText));
  }

  /** The last column has the block shape, or an empty one, of a band that was just described. */
  public void layouts(Call call) throws IOException {
    List<Object> layouts = new ArrayList<>();
    boolean asksLoader = overrides("layout", String.class, Map.class);
    for (Row row : call.arguments()) {
      if (!asksLoader && row.get(2) instanceof List<?> known) {
        layouts.add(
            List.of(
                loader.version(row.getString(0)),
                Optional.of(known).filter(shape -> !shape.isEmpty())));
        continue;
      }
      SourceLayout layout = loader.layout(row.getString(0), storeOptions(row));
      layouts.add(List.of(layout.version(), layout.blockShape()));
    }
    call.answerJson(layouts);
  }
}
