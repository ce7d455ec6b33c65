package io.sedonaj.internal.gdal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A dataset's grid and bands, as {@code gdal/describe.rs} reads them. */
final class Description {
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
        "other_placement", isPlaced ? Optional.empty() : otherPlacement(dataset.handle),
        "crs", Gdal.wkt(api.GDALGetSpatialRef(dataset.handle)),
        "tags", Gdal.metadata(dataset.handle, null),
        "bands",
            IntStream.rangeClosed(1, bands.size())
                .mapToObj(number -> new RasterBand(bands, band.sibling(number)).describe())
                .toList(),
        "has_mask", first.hasMask());
  }

  /** Returns what a dataset has instead of a transform. */
  private static Optional<String> otherPlacement(long dataset) {
    if (Gdal.api().GDALGetGCPCount(dataset) > 0) {
      return Optional.of("ground control points");
    }
    if (!Gdal.metadata(dataset, "RPC").isEmpty()) {
      return Optional.of("RPCs");
    }
    return Optional.of("a longitude and a latitude for each cell")
        .filter(placement -> !Gdal.metadata(dataset, "GEOLOCATION").isEmpty());
  }
}
