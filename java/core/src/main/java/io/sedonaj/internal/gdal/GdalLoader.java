package io.sedonaj.internal.gdal;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BandDescription;
import io.sedonaj.InvalidDataException;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.OpenRequest;
import io.sedonaj.RasterDescription;
import io.sedonaj.SedonaException;
import io.sedonaj.SourceLayout;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** The loader of the format {@code gdal}: the 2-D bands of any raster driver. */
final class GdalLoader implements AsyncByteLoader {
  private final Sources sources;

  GdalLoader(Sources sources) {
    this.sources = sources;
  }

  private Dataset dataset(Location location, BandUri uri) {
    Optional<String> variable = uri.variable();
    return sources.dataset(
        location,
        variable.map(name -> "/" + name).orElse(""),
        Dataset.RASTER,
        () -> Variables.open(LocalCopy.pathOf(location), variable));
  }

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    return sources.load(requests, allocator, uri -> BandUri.parse(uri).location(), this::read);
  }

  private void read(LoadRequest request, ArrowBuf pixels) {
    BandUri uri = BandUri.parse(request.uri());
    Location location = sources.locate(uri.location(), request.storeOptions());
    sources.reading(
        location,
        () -> {
          Dataset dataset = dataset(location, uri);
          try {
            new RasterBand(dataset.bands(), uri).read(request, pixels);
          } catch (InvalidDataException e) {
            throw dataset.driver.equals("VRT") ? namingMissingSource(e, location) : e;
          }
          return pixels;
        });
  }

  /** GDAL's pool of sources remembers one that did not open, and then fails without a word. */
  private static SedonaException namingMissingSource(InvalidDataException failure, Location vrt) {
    try {
      return References.in(vrt.path()).stream()
          .filter(file -> !vrt.isRemote() && Stamps.of(file).isEmpty())
          .findFirst()
          .<SedonaException>map(
              file -> Gdal.invalid(failure.getMessage() + "; the source " + file + " is missing"))
          .orElse(failure);
    } catch (SedonaException unlisted) {
      return failure;
    }
  }

  @Override
  public Optional<RasterDescription> describe(String uri) {
    return open(OpenRequest.of(BandUri.parse(uri).location()));
  }

  @Override
  public Optional<RasterDescription> open(OpenRequest request) {
    var first =
        new BandUri(
            request.uri(), 1, request.overview(), request.unscale(), request.variable(), false);
    Location location = sources.locate(request.uri(), request.storeOptions());
    return Optional.of(
        sources.call(location, () -> description(dataset(location, first), first, request.mask())));
  }

  private static RasterDescription description(Dataset dataset, BandUri uri, boolean masked) {
    List<Long> bands = dataset.bands();
    var first = new RasterBand(bands, uri);
    BandDescription[] described =
        IntStream.rangeClosed(1, bands.size())
            .mapToObj(number -> new RasterBand(bands, uri.withBand(number)).describe())
            .toArray(BandDescription[]::new);
    double[] transform = new double[6];
    if (Gdal.api().GDALGetGeoTransform(dataset.handle, transform) != 0) {
      transform = new double[] {0, 1, 0, 0, 0, -1};
    }
    double[] reduction = first.reduction();
    for (int term : new int[] {1, 2, 4, 5}) {
      transform[term] *= reduction[term % 3 - 1];
    }
    RasterDescription raster =
        RasterDescription.of(first.width(), first.height(), described).withTransform(transform);
    Optional<String> crs = Gdal.wkt(Gdal.api().GDALGetSpatialRef(dataset.handle));
    raster = crs.isPresent() ? raster.withCrs(crs.get()) : raster;
    return masked && first.hasMask()
        ? raster.withMask(new RasterBand(bands, uri.ofMask()).describe())
        : raster;
  }

  @Override
  public SourceLayout layout(String uri, Map<String, String> storeOptions) {
    BandUri band = BandUri.parse(uri);
    Location location = sources.locate(band.location(), storeOptions);
    return sources.call(
        location,
        () -> {
          Dataset dataset = dataset(location, band);
          List<Long> blocks = new RasterBand(dataset.bands(), band).blockShape();
          return new SourceLayout(sources.version(location, dataset), Optional.of(blocks));
        });
  }

  /** Returns what {@code gdal/describe.rs} needs beside the description of a band's raster. */
  Map<String, Object> inspect(Location location, String uri) {
    return sources.call(
        location,
        () -> {
          Dataset dataset = dataset(location, BandUri.parse(uri));
          return Map.of(
              "scalings", dataset.bands().stream().map(RasterBand::scaling).toList(),
              "file_tags", Gdal.metadata(dataset.handle, null),
              "other_placement", otherPlacement(dataset.handle));
        });
  }

  /** Returns what a dataset has instead of a transform. */
  private static Optional<String> otherPlacement(long dataset) {
    if (Gdal.api().GDALGetGeoTransform(dataset, new double[6]) == 0) {
      return Optional.empty();
    }
    if (Gdal.api().GDALGetGCPCount(dataset) > 0) {
      return Optional.of("ground control points");
    }
    if (!Gdal.metadata(dataset, "RPC").isEmpty()) {
      return Optional.of("RPCs");
    }
    return Optional.of("a longitude and a latitude for each cell")
        .filter(placement -> !Gdal.metadata(dataset, "GEOLOCATION").isEmpty());
  }

  Map<String, Object> metadata(Location location, String uri) {
    BandUri band = BandUri.parse(uri);
    return sources.call(
        location,
        () -> {
          Dataset dataset = dataset(location, band);
          return new RasterBand(dataset.bands(), band).metadata(dataset);
        });
  }
}
