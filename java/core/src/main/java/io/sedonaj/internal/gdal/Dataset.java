package io.sedonaj.internal.gdal;

import java.util.List;
import java.util.Optional;

/** An open dataset, which only one thread at a time may use. */
final class Dataset implements AutoCloseable {
  static final int RASTER = 0x02;
  static final int VECTOR = 0x04;
  static final int ARRAYS = 0x10;
  private static final int VERBOSE_ERRORS = 0x40;

  final long handle;
  final String driver;

  /** The local files that it is read from; none if those do not tell all. */
  private final List<String> files;

  private final Optional<Long> stamp;

  /** Changes when a sidecar appears. */
  private final Optional<Long> folderStamp;

  private List<Long> bands = List.of();

  private Dataset(long handle, String path) {
    GdalApi api = Gdal.api();
    this.handle = handle;
    driver = api.GDALGetDriverShortName(api.GDALGetDatasetDriver(handle));
    // A VRT's list lacks subdatasets, remote sources and the sources of a source.
    boolean isListed = !path.contains("/vsi") && !driver.equals("VRT");
    files = isListed ? Gdal.takeStrings(api.GDALGetFileList(handle)) : List.of();
    stamp = Stamps.ofAll(files);
    folderStamp = folderStamp();
  }

  /** Opens {@code path} as one of {@link #RASTER}, {@link #VECTOR} and {@link #ARRAYS}. */
  static Dataset open(String path, int kind) {
    Hdf4Turn.takeToOpen(path);
    Errors.clear();
    long handle = Gdal.api().GDALOpenEx(path, kind | VERBOSE_ERRORS, 0, 0, 0);
    if (handle == 0) {
      throw Errors.failure("GDAL cannot open it");
    }
    var dataset = new Dataset(handle, path);
    Errors.clear();
    return dataset;
  }

  /** Returns the name of the driver that takes {@code path} for its own. */
  static Optional<String> identify(String path) {
    long driver = Gdal.api().GDALIdentifyDriver(path, 0);
    return driver == 0 ? Optional.empty() : Optional.of(Gdal.api().GDALGetDriverShortName(driver));
  }

  /** Returns the file that a raster's metadata names for its overviews, without opening that. */
  static Optional<String> overviewFile(String path) {
    GdalApi api = Gdal.api();
    Hdf4Turn.takeToOpen(path);
    long handle = api.GDALOpenEx(path, RASTER, 0, 0, 0);
    if (handle == 0) {
      return Optional.empty();
    }
    try {
      return Optional.ofNullable(api.GDALGetMetadataItem(handle, "OVERVIEW_FILE", "OVERVIEWS"));
    } finally {
      api.GDALClose(handle);
    }
  }

  /** Returns the bands of the variable that it was opened for. */
  List<Long> bands() {
    return bands;
  }

  Dataset withBands(List<Long> chosen) {
    bands = chosen;
    return this;
  }

  private Optional<Long> folderStamp() {
    String first = files.isEmpty() ? "" : files.get(0);
    return Stamps.of(first.substring(0, first.lastIndexOf('/') + 1) + ".");
  }

  /** Returns the state of its local files when it was opened, where that can be told. */
  Optional<String> version() {
    return stamp.map(Long::toHexString);
  }

  /** Returns whether opening its local files again would give the same. Any thread may ask. */
  boolean isCurrent() {
    return stamp.isPresent()
        && stamp.equals(Stamps.ofAll(files))
        && folderStamp.equals(folderStamp());
  }

  @Override
  public void close() {
    Hdf4Turn.takeToUse(this);
    Gdal.api().GDALClose(handle);
  }
}
