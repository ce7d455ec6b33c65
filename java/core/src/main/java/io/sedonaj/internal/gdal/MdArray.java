package io.sedonaj.internal.gdal;

import io.sedonaj.PixelType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** One variable, as GDAL's multidimensional interface shows it. */
final class MdArray implements AutoCloseable {
  static final int NUMERIC = 0;
  static final int TEXT = 1;

  private final GdalApi api = Gdal.api();
  private final long handle;
  private final long type;
  private final List<String> dimensions = new ArrayList<>();
  private final long[] shape;

  MdArray(long handle) {
    this.handle = handle;
    type = api.GDALMDArrayGetDataType(handle);
    long[] count = {0};
    long list = api.GDALMDArrayGetDimensions(handle, count);
    long[] axes = Gdal.longs(list, count[0]);
    Arrays.stream(axes).forEach(axis -> dimensions.add(api.GDALDimensionGetName(axis)));
    shape = Arrays.stream(axes).map(api::GDALDimensionGetSize).toArray();
    api.GDALReleaseDimensions(list, count[0]);
  }

  /** Opens the variable at a path whose parts are between slashes. */
  static MdArray open(Dataset dataset, String path) {
    GdalApi api = Gdal.api();
    String[] names = path.split("/", -1);
    long group = api.GDALDatasetGetRootGroup(dataset.handle);
    for (int depth = 0; group != 0 && depth < names.length - 1; depth++) {
      long parent = group;
      group = api.GDALGroupOpenGroup(parent, names[depth], 0);
      api.GDALGroupRelease(parent);
    }
    long array = 0;
    if (group != 0) {
      array = api.GDALGroupOpenMDArray(group, names[names.length - 1], 0);
      if (array == 0) {
        // The coordinates of an HDF-EOS grid exist only once the group has been listed.
        api.CSLDestroy(api.GDALGroupGetMDArrayNames(group, 0));
        array = api.GDALGroupOpenMDArray(group, names[names.length - 1], 0);
      }
      api.GDALGroupRelease(group);
    }
    if (array == 0) {
      throw Gdal.invalid("there is no variable '" + path + "'");
    }
    return new MdArray(array);
  }

  /** Returns none unless it holds real numbers. */
  private Optional<PixelType> pixelType() {
    return api.GDALExtendedDataTypeGetClass(type) == NUMERIC
        ? Gdal.pixelType(api.GDALExtendedDataTypeGetNumericDataType(type))
        : Optional.empty();
  }

  /** Returns none unless it is stored in chunks. */
  Optional<List<Long>> chunkShape() {
    long[] count = {0};
    long list = api.GDALMDArrayGetBlockSize(handle, count);
    List<Long> lengths = Arrays.stream(Gdal.longs(list, count[0])).boxed().toList();
    api.VSIFree(list);
    return Optional.of(lengths).filter(chunk -> !chunk.isEmpty() && !chunk.contains(0L));
  }

  /**
   * Returns its axes, type and attributes.
   *
   * @param isCf whether the attributes say all; other drivers know more than theirs do
   */
  Map<String, Object> describe(boolean isCf) {
    Map<String, Object> attributes = Contents.attributes(api::GDALMDArrayGetAttributes, handle);
    if (!isCf && pixelType().isPresent()) {
      addAsAttributes(attributes);
    }
    return Map.of(
        "dimensions",
        dimensions,
        "shape",
        Arrays.stream(shape).boxed().toList(),
        "pixel_type",
        pixelType().map(PixelType::code),
        "attributes",
        attributes);
  }

  private void addAsAttributes(Map<String, Object> attributes) {
    attributes.putIfAbsent("units", api.GDALMDArrayGetUnit(handle));
    putIfSet(attributes, "_FillValue", api::GDALMDArrayGetNoDataValueAsDouble);
    putIfSet(attributes, "scale_factor", api::GDALMDArrayGetScale);
    putIfSet(attributes, "add_offset", api::GDALMDArrayGetOffset);
    long crs = api.GDALMDArrayGetSpatialRef(handle);
    if (crs != 0) {
      Gdal.wkt(crs).ifPresent(wkt -> attributes.putIfAbsent("crs_wkt", wkt));
      api.OSRRelease(crs);
    }
  }

  private interface Property {
    double of(long array, int[] isSet);
  }

  private void putIfSet(Map<String, Object> attributes, String key, Property property) {
    int[] isSet = {0};
    double value = property.of(handle, isSet);
    if (isSet[0] != 0) {
      attributes.put(key, value);
    }
  }

  void read(Claims window, ArrowBuf buffer) {
    window.check(pixelType().orElseThrow(() -> Gdal.invalid("it holds no real numbers")), shape);
    read(window.start(), window.length(), buffer);
  }

  /** Reads a box that lies inside it, in its own type, into a buffer that has room for that. */
  private void read(long[] start, long[] count, ArrowBuf buffer) {
    if (Arrays.stream(count).anyMatch(length -> length == 0)) {
      return;
    }
    long address = buffer.memoryAddress();
    Errors.clear();
    int succeeded =
        api.GDALMDArrayRead(handle, start, count, 0, 0, type, address, address, buffer.capacity());
    Errors.check(succeeded != 0, "GDAL cannot read the values at " + Arrays.toString(start));
  }

  /** Reads all of a variable of text with one axis; nothing of any other. */
  List<String> labels(BufferAllocator allocator) {
    if (api.GDALExtendedDataTypeGetClass(type) != TEXT || shape.length != 1) {
      return List.of();
    }
    int bytes = Math.multiplyExact(Math.toIntExact(shape[0]), Long.BYTES);
    try (ArrowBuf addresses = allocator.buffer(bytes).setZero(0, bytes)) {
      read(new long[1], shape, addresses);
      List<String> labels = new ArrayList<>();
      for (long text : Gdal.longs(addresses.memoryAddress(), shape[0])) {
        labels.add(Gdal.text(text));
        api.VSIFree(text);
      }
      return labels;
    }
  }

  @Override
  public void close() {
    api.GDALExtendedDataTypeRelease(type);
    api.GDALMDArrayRelease(handle);
  }
}
