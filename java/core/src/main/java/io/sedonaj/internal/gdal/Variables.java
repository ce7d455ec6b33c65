package io.sedonaj.internal.gdal;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What {@code variable=} means: a subdataset of NetCDF or HDF, or some messages of GRIB. */
final class Variables {
  private static final int MOST_LISTED = 100;
  private static final Pattern SDS_DESCRIPTION = Pattern.compile("\\[[^]]*] (.*) \\([^(]*\\)");

  private Variables() {}

  /** Opens a dataset whose {@link Dataset#bands} are the variable's, or else the file's. */
  static Dataset open(String path, Optional<String> variable) {
    Dataset file = Dataset.open(path, Dataset.RASTER);
    Map<String, String> subdatasets = subdatasets(file);
    boolean hasBands = Gdal.api().GDALGetRasterCount(file.handle) > 0;
    if (hasBands && (variable.isEmpty() || subdatasets.isEmpty())) {
      try {
        return withBandsOf(variable, file);
      } catch (RuntimeException e) {
        file.close();
        throw e;
      }
    }
    // Closing it last spares the NetCDF driver opening the file again.
    try (file) {
      if (subdatasets.isEmpty()) {
        throw Gdal.invalid("it holds no raster");
      }
      List<String> found =
          subdatasets.keySet().stream()
              .filter(name -> variable.map(wanted -> matches(name, wanted)).orElse(true))
              .toList();
      String exact = subdatasets.get(variable.orElse(""));
      if (exact == null && found.size() != 1) {
        throw missing(variable, found.isEmpty() ? subdatasets.keySet().stream() : found.stream());
      }
      String name = exact == null ? subdatasets.getOrDefault(found.get(0), "") : exact;
      return withBandsOf(Optional.empty(), Dataset.open(name, Dataset.RASTER));
    }
  }

  /** A variable may be given without its groups, or with more of them than GDAL names. */
  private static boolean matches(String name, String wanted) {
    String own = "/" + name.replace(' ', '_');
    String other = "/" + wanted.replace(' ', '_');
    return own.endsWith(other) || other.endsWith(own);
  }

  /** Returns GDAL's name of each subdataset, by ours. */
  private static Map<String, String> subdatasets(Dataset file) {
    Map<String, String> stated = Gdal.metadata(file.handle, "SUBDATASETS");
    Map<String, String> names = new LinkedHashMap<>();
    String name;
    for (int number = 1; (name = stated.get("SUBDATASET_" + number + "_NAME")) != null; number++) {
      Matcher described =
          SDS_DESCRIPTION.matcher(stated.getOrDefault("SUBDATASET_" + number + "_DESC", ""));
      // HDF 4 numbers its plain arrays. Elsewhere the name follows the file's, which is quoted.
      String own =
          name.startsWith("HDF4_SDS:") && described.matches()
              ? described.group(1)
              : name.replaceFirst(name.contains("\":") ? "(?s).*?\":/*" : "(?s).*:", "");
      own = own.replace("\"", "").replace(':', '/');
      names.put(names.containsKey(own) ? own + "_" + number : own, name);
    }
    return names;
  }

  private static Dataset withBandsOf(Optional<String> variable, Dataset dataset) {
    GdalApi api = Gdal.api();
    List<Long> all =
        IntStream.rangeClosed(1, api.GDALGetRasterCount(dataset.handle))
            .mapToObj(number -> api.GDALGetRasterBand(dataset.handle, number))
            .toList();
    if (variable.isEmpty()) {
      return dataset.withBands(all);
    }
    List<Long> own =
        all.stream()
            .filter(band -> names(band).stream().anyMatch(name -> matches(name, variable.get())))
            .toList();
    if (own.isEmpty()) {
      throw missing(variable, all.stream().flatMap(band -> names(band).stream().limit(1)));
    }
    return dataset.withBands(own);
  }

  /** The names of a band's variable: NetCDF's, or GRIB's element without and with its level. */
  private static List<String> names(long band) {
    GdalApi api = Gdal.api();
    List<String> names = new ArrayList<>();
    Optional.ofNullable(api.GDALGetMetadataItem(band, "NETCDF_VARNAME", null))
        .ifPresent(names::add);
    String element = api.GDALGetMetadataItem(band, "GRIB_ELEMENT", null);
    if (element != null) {
      names.add(element);
      names.add(element + "_" + api.GDALGetMetadataItem(band, "GRIB_SHORT_NAME", null));
    }
    return names;
  }

  private static RuntimeException missing(Optional<String> variable, Stream<String> known) {
    List<String> names = known.distinct().toList();
    String list =
        names.stream().limit(MOST_LISTED).collect(Collectors.joining(", "))
            + (names.size() > MOST_LISTED ? " and more" : "");
    if (variable.isEmpty()) {
      return Gdal.refused("it holds several variables; choose with variable= among " + list);
    }
    String fault = "there is no one variable '" + variable.get() + "'; ";
    return Gdal.refused(fault + (names.isEmpty() ? "it has none" : "the variables are " + list));
  }
}
