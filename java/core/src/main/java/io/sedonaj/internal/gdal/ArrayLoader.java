package io.sedonaj.internal.gdal;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.PixelType;
import io.sedonaj.SourceLayout;
import io.sedonaj.internal.values.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** The loader of the format {@code gdal-array}: whole variables, with all their axes. */
final class ArrayLoader implements AsyncByteLoader {
  private static final String FRAGMENT = "#array=";
  private static final String GRIB_LONGITUDES = "GRIB_ADJUST_LONGITUDE_RANGE";

  private final Sources sources;

  ArrayLoader(Sources sources) {
    this.sources = sources;
  }

  private static String locationOf(String uri) {
    if (!uri.contains(FRAGMENT)) {
      throw Gdal.invalid("the URI is not of the form <location>#array=<path>");
    }
    return uri.substring(0, uri.lastIndexOf(FRAGMENT));
  }

  private static String pathOf(String uri) {
    return uri.substring(uri.lastIndexOf(FRAGMENT) + FRAGMENT.length());
  }

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    return sources.load(requests, allocator, ArrayLoader::locationOf, this::read);
  }

  private void read(LoadRequest request, ArrowBuf pixels) {
    Location location = sources.locate(locationOf(request.uri()), request.storeOptions());
    sources.reading(
        location,
        () -> {
          try (MdArray array = MdArray.open(dataset(location), pathOf(request.uri()))) {
            PixelType type =
                array.pixelType().orElseThrow(() -> Gdal.invalid("it holds no real numbers"));
            Claims.check(request, type, array.shape);
            array.read(request.window().start(), request.window().shape(), pixels);
            return pixels;
          }
        });
  }

  @Override
  public SourceLayout layout(String uri, Map<String, String> storeOptions) {
    Location location = sources.locate(locationOf(uri), storeOptions);
    return sources.call(
        location,
        () -> {
          Dataset dataset = dataset(location);
          try (MdArray array = MdArray.open(dataset, pathOf(uri))) {
            return new SourceLayout(sources.version(location, dataset), array.chunkShape());
          }
        });
  }

  private Dataset dataset(Location location) {
    return sources.dataset(location, "", Dataset.ARRAYS, () -> open(LocalCopy.pathOf(location)));
  }

  private static Dataset open(String path) {
    GdalApi api = Gdal.api();
    Optional<String> driver = Dataset.identify(path);
    if (driver.isPresent()
        && api.GDALGetMetadataItem(
                api.GDALGetDriverByName(driver.get()), "DCAP_MULTIDIM_RASTER", null)
            == null) {
      throw Gdal.refused("the format " + driver.get() + " has no variables; use RS_FromPath");
    }
    // GDAL would move the longitudes of a global GRIB by half a turn, but not its values.
    api.CPLSetThreadLocalConfigOption(GRIB_LONGITUDES, "NO");
    try {
      return Dataset.open(path, Dataset.ARRAYS);
    } finally {
      api.CPLSetThreadLocalConfigOption(GRIB_LONGITUDES, null);
    }
  }

  Map<String, Object> contents(Location location) {
    return sources.call(location, () -> Contents.of(dataset(location)));
  }

  /** Returns all of a variable with one axis: its numbers as they are stored, or text in JSON. */
  byte[] values(Location location, String path, BufferAllocator allocator) {
    return sources.call(
        location,
        () -> {
          try (MdArray array = MdArray.open(dataset(location), path)) {
            if (array.shape.length != 1) {
              throw Gdal.invalid("the variable '" + path + "' does not have one axis");
            }
            int size = array.pixelType().map(PixelType::byteSize).orElse(Long.BYTES);
            byte[] bytes = new byte[Math.toIntExact(array.shape[0] * size)];
            try (ArrowBuf room = allocator.buffer(bytes.length).setZero(0, bytes.length)) {
              if (array.pixelType().isEmpty()) {
                return Json.write(array.labels(room));
              }
              array.read(new long[1], array.shape, room);
              room.getBytes(0, bytes);
              return bytes;
            }
          }
        });
  }
}
