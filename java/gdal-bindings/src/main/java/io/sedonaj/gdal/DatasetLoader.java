package io.sedonaj.gdal;

import static org.gdal.gdalconst.gdalconstConstants.CE_None;
import static org.gdal.gdalconst.gdalconstConstants.GCI_AlphaBand;
import static org.gdal.gdalconst.gdalconstConstants.GDT_Byte;
import static org.gdal.gdalconst.gdalconstConstants.GMF_PER_DATASET;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BandDescription;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.OpenRequest;
import io.sedonaj.PixelType;
import io.sedonaj.RasterDescription;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.gdal.gdal.Band;
import org.gdal.gdal.Dataset;
import org.gdal.gdal.gdal;

/**
 * Reads {@code <uri>#<band>} and {@code <uri>#mask}. It states no version, since the owner may
 * change a dataset between queries.
 */
final class DatasetLoader implements AsyncByteLoader {
  private static final String MASK = "mask";

  /** About how many pixels one call of GDAL reads, and so how long a cancel waits. */
  private static final long STRIP_PIXELS = 1 << 20;

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    // One thread at a time can use a dataset, so the engine's own will do.
    return AsyncByteLoader.blocking(Runnable::run, DatasetLoader::read).load(requests, allocator);
  }

  @Override
  public Optional<RasterDescription> describe(String uri) {
    return Optional.of(description(location(uri), true));
  }

  @Override
  public Optional<RasterDescription> open(OpenRequest request) throws IOException {
    // The default refuses the options that a dataset does not have.
    return AsyncByteLoader.super
        .open(request)
        .map(masked -> request.mask() ? masked : description(location(request.uri()), false));
  }

  private static String location(String uri) {
    return uri.split("#", 2)[0];
  }

  private static RasterDescription description(String uri, boolean masked) {
    return SharedDataset.use(
        uri,
        dataset -> {
          BandDescription[] bands =
              IntStream.rangeClosed(1, dataset.getRasterCount())
                  .mapToObj(number -> describe(dataset.GetRasterBand(number), uri + "#" + number))
                  .toArray(BandDescription[]::new);
          var raster =
              RasterDescription.of(dataset.getRasterXSize(), dataset.getRasterYSize(), bands);
          // GDAL's stand-in for "none", which would put the image upside down.
          double[] transform = dataset.GetGeoTransform();
          if (!Arrays.equals(transform, new double[] {0, 1, 0, 0, 0, 1})) {
            raster = raster.withTransform(transform);
          }
          if (dataset.GetSpatialRef() != null) {
            raster = raster.withCrs(dataset.GetProjection());
          }
          Optional<Band> mask = masked ? mask(dataset) : Optional.empty();
          return mask.isEmpty()
              ? raster
              : raster.withMask(blocks(mask.get(), PixelType.UINT8, uri + "#" + MASK));
        });
  }

  /** GDAL's own mask ignores the alpha band of a dataset that has nodata too. */
  private static Optional<Band> mask(Dataset dataset) {
    int count = dataset.getRasterCount();
    if (count > 0 && (dataset.GetRasterBand(1).GetMaskFlags() & GMF_PER_DATASET) != 0) {
      return Optional.of(dataset.GetRasterBand(1).GetMaskBand());
    }
    return Optional.ofNullable(count > 1 ? dataset.GetRasterBand(count) : null)
        .filter(DatasetLoader::isAlpha);
  }

  private static boolean isAlpha(Band band) {
    return band.GetColorInterpretation() == GCI_AlphaBand;
  }

  private static BandDescription blocks(Band band, PixelType type, String uri) {
    return BandDescription.of(type)
        .withUri(uri)
        .withBlockSize(band.GetBlockXSize(), band.GetBlockYSize());
  }

  private static BandDescription describe(Band band, String uri) {
    BandDescription described = blocks(band, pixelType(band), uri);
    String name = isAlpha(band) ? BandDescription.ALPHA : band.GetDescription();
    described = name.isEmpty() ? described : described.withName(name);
    Double[] noData = new Double[1];
    band.GetNoDataValue(noData);
    return noData[0] == null ? described : described.withNoData(noData[0]);
  }

  private static PixelType pixelType(Band band) {
    String name = gdal.GetDataTypeName(band.getDataType());
    if (name.equals("Byte")) {
      // Before 3.7, GDAL had no type for signed bytes.
      boolean signed = "SIGNEDBYTE".equals(band.GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE"));
      return signed ? PixelType.INT8 : PixelType.UINT8;
    }
    return Arrays.stream(PixelType.values())
        .filter(type -> type.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() -> new IllegalArgumentException(name + " pixels are not supported"));
  }

  private static void read(LoadRequest request, ArrowBuf pixels) throws InterruptedException {
    long height = request.window().shape()[0];
    long stripRows = Math.max(1, STRIP_PIXELS / Math.max(1, request.window().shape()[1]));
    long rowBytes = request.windowBytes() / Math.max(1, height);
    for (long row = 0; row < height; row += stripRows) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      int first = (int) row;
      int rows = (int) Math.min(stripRows, height - row);
      ByteBuffer strip = pixels.nioBuffer(row * rowBytes, Math.toIntExact(rows * rowBytes));
      int outcome =
          SharedDataset.use(
              location(request.uri()), dataset -> readRows(dataset, request, first, rows, strip));
      if (outcome != CE_None) {
        throw new IllegalStateException("GDAL cannot read the pixels: " + gdal.GetLastErrorMsg());
      }
    }
  }

  private static int readRows(
      Dataset dataset, LoadRequest request, int first, int rows, ByteBuffer strip) {
    String name = request.uri().substring(request.uri().indexOf('#') + 1);
    boolean isMask = name.equals(MASK);
    Band band = isMask ? mask(dataset).orElse(null) : dataset.GetRasterBand(Integer.parseInt(name));
    if (band == null
        || request.pixelType() != (isMask ? PixelType.UINT8 : pixelType(band))
        || !Arrays.equals(request.sourceShape(), new long[] {band.getYSize(), band.getXSize()})) {
      throw new IllegalArgumentException("the dataset has no band that suits " + request);
    }
    long[] start = request.window().start();
    int width = (int) request.window().shape()[1];
    int type = isMask ? GDT_Byte : band.getDataType();
    return band.ReadRaster_Direct(
        (int) start[1], (int) start[0] + first, width, rows, width, rows, type, strip);
  }
}
