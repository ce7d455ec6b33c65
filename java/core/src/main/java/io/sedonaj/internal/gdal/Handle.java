package io.sedonaj.internal.gdal;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * All that it takes to open a file, so that any worker can, whenever it is asked.
 *
 * @param path what GDAL is given
 * @param options those of GDAL's configuration that hold while it reads the file
 * @param mount through which GDAL reads a remote file
 * @param reachesHdf4 whether reading it may call the HDF4 library
 */
record Handle(
    String path, Map<String, String> options, Optional<Mount> mount, boolean reachesHdf4) {

  static Handle parse(Members handle, Stores stores) {
    Map<String, String> options = new HashMap<>();
    handle.object("options").all().forEach((key, value) -> options.put("" + key, "" + value));
    return new Handle(
        handle.text("path"),
        options,
        handle.optionalText("mount").map(id -> new Mount(id, stores)),
        handle.flag("reaches_hdf4"));
  }

  /** Runs {@code work} with this thread set up to read the file. */
  <T> T configured(Supplier<T> work) {
    GdalApi api = Gdal.api();
    if (reachesHdf4) {
      Hdf4Turn.take();
    }
    options.forEach(api::CPLSetThreadLocalConfigOption);
    try {
      return mount.isPresent() ? mount.get().during(work) : work.get();
    } finally {
      options.keySet().forEach(key -> api.CPLSetThreadLocalConfigOption(key, null));
    }
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return path;
  }
}
