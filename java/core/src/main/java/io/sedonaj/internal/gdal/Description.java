package io.sedonaj.internal.gdal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import jnr.ffi.Pointer;

/** A dataset's grid and bands, as {@code gdal/describe.rs} reads them. */
final class Description {
  /** A {@code GDAL_GCP} is two pointers, and then a column, a row, an x, a y and a z. */
  private static final int POINT_BYTES = 56;

  private static final int FIRST_NUMBER = 16;

  private Description() {}

  /** Describes the variable and the overview that {@code band} is of. */
  static Map<String, Object> of(Dataset dataset, Item.Band band) {
    GdalApi api = Gdal.api();
    List<Long> bands = dataset.bands();
    var first = new RasterBand(bands, band);
    double[] transform = new double[6];
    boolean isPlaced = api.GDALGetGeoTransform(dataset.handle, transform) == 0;
    return Map.of(
        "size", List.of(first.width(), first.height()),
        "full_size", first.fullSize(),
        "transform", Optional.of(Arrays.stream(transform).boxed().toList()).filter(t -> isPlaced),
        "control", isPlaced ? Optional.empty() : control(dataset.handle),
        "crs", Gdal.wkt(api.GDALGetSpatialRef(dataset.handle)),
        "tags", Gdal.metadata(dataset.handle, null),
        "bands",
            IntStream.rangeClosed(1, bands.size())
                .mapToObj(number -> new RasterBand(bands, band.sibling(number)).describe())
                .toList(),
        "has_mask", first.hasMask());
  }

  /** Returns what a dataset has instead of a transform. */
  private static Optional<Map<String, Object>> control(long dataset) {
    GdalApi api = Gdal.api();
    int count = api.GDALGetGCPCount(dataset);
    if (count > 0) {
      Pointer all = api.GDALGetGCPs(dataset);
      List<List<Double>> points = IntStream.range(0, count).mapToObj(i -> point(all, i)).toList();
      Optional<String> crs = Gdal.wkt(api.GDALGetGCPSpatialRef(dataset));
      return Optional.of(Map.of("points", Map.of("points", points, "crs", crs)));
    }
    Map<String, String> rpcs = Gdal.metadata(dataset, "RPC");
    if (!rpcs.isEmpty()) {
      return Optional.of(Map.of("rpcs", rpcs));
    }
    return Gdal.metadata(dataset, "GEOLOCATION").isEmpty()
        ? Optional.empty()
        : Optional.of(Map.of("other", "a longitude and a latitude for each cell"));
  }

  private static List<Double> point(Pointer all, long index) {
    long first = index * POINT_BYTES + FIRST_NUMBER;
    return IntStream.range(0, 4)
        .mapToObj(number -> all.getDouble(first + (long) number * Double.BYTES))
        .toList();
  }
}
