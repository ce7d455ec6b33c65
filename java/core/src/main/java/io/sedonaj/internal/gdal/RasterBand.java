package io.sedonaj.internal.gdal;

import io.sedonaj.PixelType;
import io.sedonaj.QueryCancelledException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.arrow.memory.ArrowBuf;

/** A band or its mask, in a dataset that the current worker has open. */
final class RasterBand {
  private static final int ALPHA = 6;
  private static final int MASK_ALL_VALID = 0x01;
  private static final int MASK_OF_ALPHA = 0x04;
  private static final int MASK_OF_NODATA = 0x08;
  private static final int MASK_PER_DATASET = 0x02;

  /** About how many pixels one call of GDAL reads, and so how long a cancel waits. */
  private static final long STRIP_PIXELS = 1 << 20;

  private final GdalApi api = Gdal.api();
  private final Item.Band item;
  private final List<Long> siblings;

  /** At full resolution, which is where nodata, scale and tags are stated. */
  private final long full;

  /** What is read: that, an overview, or the mask of either. */
  private final long pixels;

  RasterBand(List<Long> bands, Item.Band item) {
    if (item.number() > bands.size()) {
      throw Gdal.invalid("band " + item.number() + " is out of range: it has " + bands.size());
    }
    this.item = item;
    siblings = bands;
    full = bands.get(item.number() - 1);
    if (!item.mask()) {
      pixels = level(full);
    } else if (hasOwnMask() || alpha().isEmpty()) {
      pixels = api.GDALGetMaskBand(level(full));
    } else {
      pixels = level(alpha().getAsLong());
    }
  }

  private long level(long band) {
    long level = item.overview() == 0 ? band : api.GDALGetOverview(band, item.overview() - 1);
    if (level == 0) {
      int count = api.GDALGetOverviewCount(band);
      throw Gdal.refused("there is no overview " + item.overview() + ": it has " + count);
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

  /** Returns the width and the height at full resolution. */
  List<Integer> fullSize() {
    return List.of(api.GDALGetRasterBandXSize(full), api.GDALGetRasterBandYSize(full));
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
                        "band "
                            + item.number()
                            + " has a pixel type, such as complex, that we lack"));
    // Before 3.7, GDAL had no type for these.
    return type == PixelType.UINT8
            && "SIGNEDBYTE".equals(api.GDALGetMetadataItem(full, "PIXELTYPE", "IMAGE_STRUCTURE"))
        ? PixelType.INT8
        : type;
  }

  /** As text, since JSON has no NaN, and a double would round 64 bits. */
  private Optional<String> noData() {
    // GDAL 3.6 finds the bitmap of a later GRIB message only once its metadata has been read.
    api.GDALGetMetadataItem(full, "GRIB_PDS_PDTN", null);
    int[] isSet = {0};
    String value =
        switch (storedType()) {
          case INT64 -> Long.toString(api.GDALGetRasterNoDataValueAsInt64(full, isSet));
          case UINT64 -> Long.toUnsignedString(api.GDALGetRasterNoDataValueAsUInt64(full, isSet));
          default -> Double.toString(api.GDALGetRasterNoDataValue(full, isSet));
        };
    return isSet[0] == 0 ? Optional.empty() : Optional.of(value);
  }

  /** Returns the band's name, and what its numbers mean. */
  Map<String, Object> describe() {
    int[] isSet = {0};
    return Map.of(
        "pixel_type", storedType().code(),
        "name", Optional.of(api.GDALGetDescription(full)).filter(text -> !text.isEmpty()),
        "is_alpha", alpha().equals(OptionalLong.of(full)),
        "nodata", noData(),
        "scale", Optional.of(api.GDALGetRasterScale(full, isSet)).filter(Double::isFinite),
        "offset", Optional.of(api.GDALGetRasterOffset(full, isSet)).filter(Double::isFinite));
  }

  /** Returns what the engine's {@code Metadata} holds. */
  Map<String, Object> metadata(Dataset dataset) {
    List<List<Short>> palette = new ArrayList<>();
    long table = item.mask() ? 0 : api.GDALGetRasterColorTable(full);
    short[] entry = new short[4];
    for (int index = 0; table != 0 && index < api.GDALGetColorEntryCount(table); index++) {
      api.GDALGetColorEntryAsRGB(table, index, entry);
      palette.add(List.of(entry[0], entry[1], entry[2], entry[3]));
    }
    List<List<Integer>> overviews = new ArrayList<>();
    for (int index = item.overview(); index < api.GDALGetOverviewCount(full); index++) {
      long level = api.GDALGetOverview(full, index);
      if (level == 0) {
        break;
      }
      overviews.add(List.of(api.GDALGetRasterBandXSize(level), api.GDALGetRasterBandYSize(level)));
    }
    return Map.of(
        "file_tags", Gdal.metadata(dataset.handle, null),
        "band_tags", Gdal.metadata(full, null),
        "band", describe(),
        "palette", palette,
        "overviews", overviews,
        "unit", api.GDALGetRasterUnitType(full),
        "crs", Gdal.wkt(api.GDALGetSpatialRef(dataset.handle)).filter(crs -> crs.contains("VERT")));
  }

  /** Reads a window into {@code buffer} from {@code offset} on, strip by strip. */
  void read(Claims window, ArrowBuf buffer, long offset) {
    window.check(item.mask() ? PixelType.UINT8 : storedType(), new long[] {height(), width()});
    long[] start = window.start();
    long[] shape = window.length();
    // Signed bytes cross unchanged under whichever type GDAL has for them.
    int type = item.mask() ? Gdal.dataType(PixelType.UINT8) : api.GDALGetRasterDataType(full);
    long blockRows = blockShape().get(0);
    long stripRows = Math.max(1, STRIP_PIXELS / Math.max(1, shape[1]) / blockRows) * blockRows;
    long rowBytes = shape[1] * window.type().byteSize();
    int width = (int) shape[1];
    Errors.clear();
    for (long row = start[0], end = start[0] + shape[0]; row < end && width > 0; ) {
      if (Thread.currentThread().isInterrupted()) {
        throw new QueryCancelledException("the query was cancelled", null);
      }
      int rows = (int) (Math.min(end, row / blockRows * blockRows + stripRows) - row);
      long address = buffer.memoryAddress() + offset + (row - start[0]) * rowBytes;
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
  }
}
