package io.sedonaj;

import io.sedonaj.internal.values.Urls;
import java.util.Map;
import java.util.Optional;

/**
 * A call of {@code RS_FromPath}, as {@link AsyncByteLoader#open} gets it.
 *
 * @param uri the location as the query gave it
 * @param overview 0 for full resolution, 1 for the first reduced level, and so on
 * @param unscale whether the query says {@code unscale=true}, and so wants Float64 bands with scale
 *     and offset applied and nodata NaN
 * @param mask whether the source's mask or alpha band counts
 * @param variable which array of a NetCDF or HDF file to open
 * @param storeOptions as {@link LoadRequest#storeOptions}
 */
public record OpenRequest(
    String uri,
    int overview,
    boolean unscale,
    boolean mask,
    Optional<String> variable,
    Map<String, String> storeOptions) {

  /** Returns a request with no options and no credentials. */
  public static OpenRequest of(String uri) {
    return new OpenRequest(uri, 0, false, true, Optional.empty(), Map.of());
  }

  /** Leaves out the credentials. */
  @Override
  public String toString() {
    return "OpenRequest[" + Urls.redact(uri) + "]";
  }
}
