package io.sedonaj.internal.gdal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.PixelType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Pointer;
import jnr.ffi.Runtime;
import org.jspecify.annotations.Nullable;

/** The library, which is loaded when it is first needed, and its ways of passing values. */
final class Gdal {
  /** How a GeoPackage says that it has none. */
  private static final Pattern NO_CRS =
      Pattern.compile("(?i)\\w+\\[\"Undefined (geographic |Cartesian )?SRS\"");

  private static final String LIBRARY_PROPERTY = "sedonaj.gdal.library";

  private static volatile @Nullable GdalApi api;

  private Gdal() {}

  static GdalApi api() {
    GdalApi loaded = api;
    return loaded == null ? load() : loaded;
  }

  private static synchronized GdalApi load() {
    GdalApi loaded = api;
    if (loaded != null) {
      return loaded;
    }
    String name = System.getProperty(LIBRARY_PROPERTY, "gdal");
    try {
      loaded = LibraryLoader.create(GdalApi.class).failImmediately().load(name);
    } catch (LinkageError e) {
      throw new InvalidQueryException(
          "this is no format that is built in, and GDAL 3 cannot be loaded to try others; install"
              + " it (on Debian 12: apt-get install libgdal32), or set the system property "
              + LIBRARY_PROPERTY
              + " to the path of libgdal",
          e);
    }
    // At exit GDAL would close datasets that our daemon threads may still be reading.
    loaded.CPLSetConfigOption("GDAL_DESTROY", "NO");
    // Its way to remote NetCDF hangs for good, holding the library's lock, if one request fails.
    loaded.CPLSetConfigOption("CPL_ENABLE_USERFAULTFD", "NO");
    loaded.GDALAllRegister();
    RemoteFiles.install(loaded);
    api = loaded;
    return loaded;
  }

  /** Returns whether the library is at least of this version. */
  static boolean isAtLeast(int major, int minor) {
    return Integer.parseInt(api().GDALVersionInfo("VERSION_NUM")) >= (major * 100 + minor) * 10_000;
  }

  static Pointer at(long address) {
    return Pointer.wrap(Runtime.getSystemRuntime(), address);
  }

  static String text(long address) {
    return address == 0 ? "" : at(address).getString(0, Integer.MAX_VALUE, UTF_8);
  }

  static long[] longs(long address, long count) {
    long[] values = new long[Math.toIntExact(count)];
    if (count > 0) {
      at(address).get(0, values, 0, values.length);
    }
    return values;
  }

  /** Copies a list of strings that GDAL keeps. */
  static List<String> strings(long list) {
    List<String> texts = new ArrayList<>();
    for (long item = list; item != 0 && at(item).getAddress(0) != 0; item += Long.BYTES) {
      texts.add(text(at(item).getAddress(0)));
    }
    return texts;
  }

  /** Copies and frees a list of strings that GDAL gave us. */
  static List<String> takeStrings(long list) {
    List<String> texts = strings(list);
    api().CSLDestroy(list);
    return texts;
  }

  /** Calls {@code use} with {@code KEY=VALUE} options as a list of GDAL's. */
  static <T> T withOptions(List<String> options, LongFunction<T> use) {
    long list = 0;
    try {
      for (String option : options) {
        list = api().CSLAddString(list, option);
      }
      return use.apply(list);
    } finally {
      api().CSLDestroy(list);
    }
  }

  static Map<String, String> metadata(long object, @Nullable String domain) {
    Map<String, String> items = new LinkedHashMap<>();
    for (String item : strings(api().GDALGetMetadata(object, domain))) {
      int equals = item.indexOf('=');
      if (equals > 0) {
        items.put(item.substring(0, equals), item.substring(equals + 1));
      }
    }
    return items;
  }

  static Optional<String> wkt(long crs) {
    long[] text = {0};
    if (crs != 0) {
      withOptions(
          List.of("FORMAT=WKT2_2018", "MULTILINE=NO"),
          options -> api().OSRExportToWktEx(crs, text, options));
    }
    String wkt = text(text[0]);
    api().VSIFree(text[0]);
    return Optional.of(wkt).filter(found -> !found.isEmpty() && !NO_CRS.matcher(found).lookingAt());
  }

  /** Returns our type for a {@code GDALDataType}; none for complex numbers. */
  static Optional<PixelType> pixelType(int type) {
    for (PixelType candidate : PixelType.values()) {
      if (dataType(candidate) == type) {
        return Optional.of(candidate);
      }
    }
    return Optional.empty();
  }

  static int dataType(PixelType type) {
    return switch (type) {
      case UINT8 -> 1;
      case UINT16 -> 2;
      case INT16 -> 3;
      case UINT32 -> 4;
      case INT32 -> 5;
      case FLOAT32 -> 6;
      case FLOAT64 -> 7;
      case UINT64 -> 12;
      case INT64 -> 13;
      case INT8 -> 14;
    };
  }

  static InvalidDataException invalid(String message) {
    return new InvalidDataException(message, null);
  }

  static InvalidQueryException refused(String message) {
    return new InvalidQueryException(message, null);
  }
}
