package io.sedonaj.internal.gdal;

import io.sedonaj.PixelType;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All groups and variables of a file, with their attributes, as {@code gdal/arrays.rs} reads. */
final class Contents {
  private static final int DEEPEST_GROUP = 8;
  private static final int MOST_NODES = 100_000;

  /** The NetCDF driver otherwise hides the attributes that CF gives a meaning. */
  private static final List<String> SHOW_ALL = List.of("SHOW_ALL=YES");

  private final GdalApi api = Gdal.api();
  private final boolean isCf;
  private final Map<String, Object> groups = new LinkedHashMap<>();
  private final Map<String, Object> arrays = new LinkedHashMap<>();

  private Contents(boolean isCf) {
    this.isCf = isCf;
  }

  static Map<String, Object> of(Dataset dataset) {
    var contents = new Contents(dataset.driver.equals("netCDF"));
    contents.addAndRelease(Gdal.api().GDALDatasetGetRootGroup(dataset.handle), "", 0);
    return Map.of("groups", contents.groups, "arrays", contents.arrays);
  }

  private void addAndRelease(long group, String path, int depth) {
    if (group == 0) {
      return;
    }
    try {
      String prefix = path.isEmpty() ? "" : path + "/";
      groups.put(path, attributes(api::GDALGroupGetAttributes, group));
      long names = Gdal.withOptions(SHOW_ALL, all -> api.GDALGroupGetMDArrayNames(group, all));
      for (String name : Gdal.takeStrings(names)) {
        long handle = api.GDALGroupOpenMDArray(group, name, 0);
        if (handle != 0) {
          try (var array = new MdArray(handle)) {
            arrays.put(prefix + name, array.describe(isCf));
          }
        }
      }
      if (groups.size() + arrays.size() > MOST_NODES) {
        throw Gdal.invalid("it has more than the limit of " + MOST_NODES + " variables and groups");
      }
      if (depth < DEEPEST_GROUP) {
        for (String name : Gdal.takeStrings(api.GDALGroupGetGroupNames(group, 0))) {
          addAndRelease(api.GDALGroupOpenGroup(group, name, 0), prefix + name, depth + 1);
        }
      }
    } finally {
      api.GDALGroupRelease(group);
    }
  }

  /** The function that lists the attributes of a group, or that of an array. */
  interface Lister {
    long list(long owner, long[] count, long options);
  }

  static Map<String, Object> attributes(Lister lister, long owner) {
    GdalApi api = Gdal.api();
    long[] count = {0};
    long list = Gdal.withOptions(SHOW_ALL, all -> lister.list(owner, count, all));
    Map<String, Object> attributes = new LinkedHashMap<>();
    for (long attribute : Gdal.longs(list, count[0])) {
      List<?> values = values(attribute);
      attributes.put(
          api.GDALAttributeGetName(attribute), values.size() == 1 ? values.get(0) : values);
    }
    api.GDALReleaseAttributes(list, count[0]);
    return attributes;
  }

  private static List<?> values(long attribute) {
    GdalApi api = Gdal.api();
    long type = api.GDALAttributeGetDataType(attribute);
    int kind = api.GDALExtendedDataTypeGetClass(type);
    Optional<PixelType> number = Gdal.pixelType(api.GDALExtendedDataTypeGetNumericDataType(type));
    api.GDALExtendedDataTypeRelease(type);
    if (kind == MdArray.TEXT) {
      return Gdal.takeStrings(api.GDALAttributeReadAsStringArray(attribute));
    }
    if (kind != MdArray.NUMERIC || number.isEmpty()) {
      return List.of();
    }
    if (number.get() != PixelType.FLOAT32 && number.get() != PixelType.FLOAT64) {
      // As text, since a double would round the fill value of a 64-bit type.
      List<String> digits = Gdal.takeStrings(api.GDALAttributeReadAsStringArray(attribute));
      return digits.stream().map(BigInteger::new).toList();
    }
    long[] count = {0};
    long list = api.GDALAttributeReadAsDoubleArray(attribute, count);
    long[] bits = Gdal.longs(list, count[0]);
    api.VSIFree(list);
    return Arrays.stream(bits).mapToObj(Double::longBitsToDouble).toList();
  }
}
