package io.sedonaj.internal.gdal;

import io.sedonaj.BandDescription;
import io.sedonaj.LoadRequest;
import io.sedonaj.PixelType;
import io.sedonaj.QueryCancelledException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.arrow.memory.ArrowBuf;

/** The band that a URI stands for, in a dataset that the current worker has open. */
final class RasterBand {
  private static final int ALPHA = 6;
  private static final int MASK_ALL_VALID = 0x01;
  private static final int MASK_OF_ALPHA = 0x04;
  private static final int MASK_OF_NODATA = 0x08;
  private static final int MASK_PER_DATASET = 0x02;

  /** About how many pixels one call of GDAL reads, and so how long a cancel waits. */
  private static final long STRIP_PIXELS = 1 << 20;

  private final GdalApi api = Gdal.api();
  private final BandUri uri;
  private final List<Long> siblings;

  /** At full resolution, which is where nodata, scale and tags are stated. */
  private final long full;

  /** What is read: that, an overview, or the mask of either. */
  private final long pixels;

  RasterBand(List<Long> bands, BandUri uri) {
    if (uri.band() > bands.size()) {
      throw Gdal.invalid("band " + uri.band() + " is out of range: it has " + bands.size());
    }
    this.uri = uri;
    siblings = bands;
    full = bands.get(uri.band() - 1);
    if (!uri.mask()) {
      pixels = level(full);
    } else if (hasOwnMask() || alpha().isEmpty()) {
      pixels = api.GDALGetMaskBand(level(full));
    } else {
      pixels = level(alpha().getAsLong());
    }
  }

  private long level(long band) {
    long level = uri.overview() == 0 ? band : api.GDALGetOverview(band, uri.overview() - 1);
    if (level == 0) {
      int count = api.GDALGetOverviewCount(band);
      throw Gdal.refused("there is no overview " + uri.overview() + ": it has " + count);
    }
    return level;
  }

  private boolean hasOwnMask() {
    int flags = api.GDALGetMaskFlags(full);
    boolean isStored = (flags & (MASK_ALL_VALID | MASK_OF_ALPHA | MASK_OF_NODATA)) == 0;
    // With both flags, a pixel is invalid where all bands have their nodata value at once.
    return flags == (MASK_PER_DATASET | MASK_OF_NODATA)
        || (isStored && (flags == MASK_PER_DATASET || siblings.size() == 1));
  }

  /** GDAL's own mask ignores the alpha band of a file that has nodata too. */
  private OptionalLong alpha() {
    long last = siblings.get(siblings.size() - 1);
    boolean isAlpha = siblings.size() > 1 && api.GDALGetRasterColorInterpretation(last) == ALPHA;
    return isAlpha ? OptionalLong.of(last) : OptionalLong.empty();
  }

  boolean hasMask() {
    return hasOwnMask() || alpha().isPresent();
  }

  int width() {
    return api.GDALGetRasterBandXSize(pixels);
  }

  int height() {
    return api.GDALGetRasterBandYSize(pixels);
  }

  /** Returns how many pixels of full resolution one of these spans, across and down. */
  double[] reduction() {
    return new double[] {
      (double) api.GDALGetRasterBandXSize(full) / width(),
      (double) api.GDALGetRasterBandYSize(full) / height()
    };
  }

  /** Returns {@code [height, width]}. */
  List<Long> blockShape() {
    int[] width = {1};
    int[] height = {1};
    api.GDALGetBlockSize(pixels, width, height);
    return List.of(Math.max(1L, height[0]), Math.max(1L, width[0]));
  }

  private PixelType storedType() {
    PixelType type =
        Gdal.pixelType(api.GDALGetRasterDataType(full))
            .orElseThrow(
                () ->
                    Gdal.invalid(
                        "band " + uri.band() + " has a pixel type, such as complex, that we lack"));
    // Before 3.7, GDAL had no type for these.
    return type == PixelType.UINT8
            && "SIGNEDBYTE".equals(api.GDALGetMetadataItem(full, "PIXELTYPE", "IMAGE_STRUCTURE"))
        ? PixelType.INT8
        : type;
  }

  private PixelType pixelType() {
    return uri.mask() ? PixelType.UINT8 : uri.unscale() ? PixelType.FLOAT64 : storedType();
  }

  private Optional<Number> storedNoData() {
    // GDAL 3.6 finds the bitmap of a later GRIB message only once its metadata has been read.
    api.GDALGetMetadataItem(full, "GRIB_PDS_PDTN", null);
    int[] isSet = {0};
    Number value =
        switch (storedType()) {
          case INT64 -> (Number) api.GDALGetRasterNoDataValueAsInt64(full, isSet);
          case UINT64 ->
              new BigInteger(
                  Long.toUnsignedString(api.GDALGetRasterNoDataValueAsUInt64(full, isSet)));
          default -> (Number) api.GDALGetRasterNoDataValue(full, isSet);
        };
    return isSet[0] == 0 ? Optional.empty() : Optional.of(value);
  }

  BandDescription describe() {
    BandDescription band = BandDescription.of(pixelType()).withUri(uri.toString());
    if (uri.mask()) {
      return band;
    }
    boolean isAlpha = alpha().equals(OptionalLong.of(full));
    String name = isAlpha ? BandDescription.ALPHA : api.GDALGetDescription(full);
    band = name.isEmpty() ? band : band.withName(name);
    Optional<Number> noData = uri.unscale() ? Optional.of(Double.NaN) : storedNoData();
    return noData.isPresent() ? band.withNoData(noData.get()) : band;
  }

  /** Returns what the engine's {@code Metadata} holds. */
  Map<String, Object> metadata(Dataset dataset) {
    List<List<Short>> palette = new ArrayList<>();
    long table = uri.mask() || uri.unscale() ? 0 : api.GDALGetRasterColorTable(full);
    short[] entry = new short[4];
    for (int index = 0; table != 0 && index < api.GDALGetColorEntryCount(table); index++) {
      api.GDALGetColorEntryAsRGB(table, index, entry);
      palette.add(List.of(entry[0], entry[1], entry[2], entry[3]));
    }
    List<List<Integer>> overviews = new ArrayList<>();
    for (int index = uri.overview(); index < api.GDALGetOverviewCount(full); index++) {
      long level = api.GDALGetOverview(full, index);
      if (level == 0) {
        break;
      }
      overviews.add(List.of(api.GDALGetRasterBandXSize(level), api.GDALGetRasterBandYSize(level)));
    }
    return Map.of(
        "file_tags", Gdal.metadata(dataset.handle, null),
        "band_tags", Gdal.metadata(full, null),
        "description", Optional.of(api.GDALGetDescription(full)).filter(text -> !text.isEmpty()),
        "palette", palette,
        "overviews", overviews,
        "scaling", uri.mask() || uri.unscale() ? Map.of() : scaling(full),
        "unit", api.GDALGetRasterUnitType(full),
        "crs", Gdal.wkt(api.GDALGetSpatialRef(dataset.handle)).filter(crs -> crs.contains("VERT")));
  }

  /** Returns the scale and the offset of one of GDAL's bands, as far as they are numbers. */
  static Map<String, Object> scaling(long band) {
    int[] isSet = {0};
    return Map.of(
        "scale", Optional.of(Gdal.api().GDALGetRasterScale(band, isSet)).filter(Double::isFinite),
        "offset",
            Optional.of(Gdal.api().GDALGetRasterOffset(band, isSet)).filter(Double::isFinite));
  }

  /** Reads a request's window into {@code buffer}, strip by strip. */
  void read(LoadRequest request, ArrowBuf buffer) {
    List<String> axes = request.dimNames();
    if (axes.size() != 2 || axes.get(0).matches("(?i)x|lon|longitude")) {
      throw Gdal.invalid("GDAL's bands have the axes [y, x], but the band says " + axes);
    }
    Claims.check(request, pixelType(), new long[] {height(), width()});
    long[] start = request.window().start();
    long[] shape = request.window().shape();
    // Signed bytes cross unchanged under whichever type GDAL has for them.
    boolean converts = uri.mask() || uri.unscale();
    int type = converts ? Gdal.dataType(pixelType()) : api.GDALGetRasterDataType(full);
    long blockRows = blockShape().get(0);
    long stripRows = Math.max(1, STRIP_PIXELS / Math.max(1, shape[1]) / blockRows) * blockRows;
    long rowBytes = shape[1] * request.pixelType().byteSize();
    int width = (int) shape[1];
    Errors.clear();
    for (long row = start[0], end = start[0] + shape[0]; row < end && width > 0; ) {
      if (Thread.currentThread().isInterrupted()) {
        throw new QueryCancelledException("the query was cancelled", null);
      }
      int rows = (int) (Math.min(end, row / blockRows * blockRows + stripRows) - row);
      long address = buffer.memoryAddress() + (row - start[0]) * rowBytes;
      int outcome =
          api.GDALRasterIOEx(
              pixels,
              0,
              (int) start[1],
              (int) row,
              width,
              rows,
              address,
              width,
              rows,
              type,
              0,
              0,
              0);
      Errors.check(outcome == 0, "GDAL cannot read the pixels at " + Arrays.toString(start));
      row += rows;
    }
    if (uri.unscale() && !uri.mask()) {
      unscale(buffer, request.windowBytes());
    }
  }

  private void unscale(ArrowBuf values, long bytes) {
    int[] isSet = {0};
    double scale = api.GDALGetRasterScale(full, isSet);
    double offset = api.GDALGetRasterOffset(full, isSet);
    PixelType type = storedType();
    double stated = storedNoData().map(Number::doubleValue).orElse(Double.NaN);
    double noData = type == PixelType.FLOAT32 ? (float) stated : stated;
    for (long at = 0; at < bytes; at += Double.BYTES) {
      double read = values.getDouble(at);
      double stored = type == PixelType.INT8 ? (byte) (int) read : read;
      values.setDouble(at, stored == noData ? Double.NaN : stored * scale + offset);
    }
  }
}
