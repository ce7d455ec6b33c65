package io.sedonaj.internal.gdal;

import java.util.List;
import java.util.Optional;

/** An open dataset, which only one thread at a time may use. */
final class Dataset implements AutoCloseable {
  static final int RASTER = 0x02;
  static final int VECTOR = 0x04;
  static final int ARRAYS = 0x10;
  private static final int VERBOSE_ERRORS = 0x40;
  private static final String GRIB_LONGITUDES = "GRIB_ADJUST_LONGITUDE_RANGE";

  final long handle;
  final String driver;

  /** The local files that it is read from; none if those do not tell all. */
  final List<String> files;

  private List<Long> bands = List.of();

  private Dataset(long handle, String path) {
    GdalApi api = Gdal.api();
    this.handle = handle;
    driver = api.GDALGetDriverShortName(api.GDALGetDatasetDriver(handle));
    // A VRT's list lacks subdatasets, remote sources and the sources of a source.
    boolean isListed = !path.contains("/vsi") && !driver.equals("VRT");
    files = isListed ? Gdal.takeStrings(api.GDALGetFileList(handle)) : List.of();
  }

  /** Opens {@code path} as one of {@link #RASTER}, {@link #VECTOR} and {@link #ARRAYS}. */
  static Dataset open(String path, int kind) {
    Errors.clear();
    long handle = Gdal.api().GDALOpenEx(path, kind | VERBOSE_ERRORS, 0, 0, 0);
    if (handle == 0) {
      throw Errors.failure("GDAL cannot open it");
    }
    var dataset = new Dataset(handle, path);
    Errors.clear();
    return dataset;
  }

  static Dataset openArrays(String path) {
    GdalApi api = Gdal.api();
    Optional<String> driver = identify(path);
    if (driver.isPresent()
        && api.GDALGetMetadataItem(
                api.GDALGetDriverByName(driver.get()), "DCAP_MULTIDIM_RASTER", null)
            == null) {
      throw Gdal.refused("the format " + driver.get() + " has no variables; use RS_FromPath");
    }
    // GDAL would move the longitudes of a global GRIB by half a turn, but not its values.
    api.CPLSetThreadLocalConfigOption(GRIB_LONGITUDES, "NO");
    try {
      return open(path, ARRAYS);
    } finally {
      api.CPLSetThreadLocalConfigOption(GRIB_LONGITUDES, null);
    }
  }

  /** Returns the name of the driver that takes {@code path} for its own. */
  static Optional<String> identify(String path) {
    long driver = Gdal.api().GDALIdentifyDriver(path, 0);
    return driver == 0 ? Optional.empty() : Optional.of(Gdal.api().GDALGetDriverShortName(driver));
  }

  /** Returns the file that a raster's metadata names for its overviews, without opening that. */
  static Optional<String> overviewFile(String path) {
    GdalApi api = Gdal.api();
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

  /** Returns how many bands are decoded for the sake of one. */
  int interleavedBands() {
    String order = Gdal.api().GDALGetMetadataItem(handle, "INTERLEAVE", "IMAGE_STRUCTURE");
    return "PIXEL".equals(order) ? bands.size() : 1;
  }

  Dataset withBands(List<Long> chosen) {
    bands = chosen;
    return this;
  }

  /** Waits for the HDF4 library, if that reads it. */
  void takeTurn() {
    if (driver.startsWith("HDF4")) {
      Hdf4Turn.take();
    }
  }

  @Override
  public void close() {
    takeTurn();
    Gdal.api().GDALClose(handle);
  }
}
