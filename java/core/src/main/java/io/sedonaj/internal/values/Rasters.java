package io.sedonaj.internal.values;

import static org.apache.arrow.vector.types.Types.MinorType.BIGINT;
import static org.apache.arrow.vector.types.Types.MinorType.FLOAT8;
import static org.apache.arrow.vector.types.Types.MinorType.UINT4;
import static org.apache.arrow.vector.types.Types.MinorType.VARBINARY;
import static org.apache.arrow.vector.types.Types.MinorType.VARCHAR;

import io.sedonaj.Band;
import io.sedonaj.InvalidDataException;
import io.sedonaj.PixelType;
import io.sedonaj.Raster;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;

/** Reads and writes the Arrow raster layout; {@code docs/stored.md} specifies it. */
final class Rasters {
  private static final String MASK_NAME = "sedonaj:mask";
  private static final List<String> FIELDS =
      List.of("crs", "transform", "spatial_dims", "spatial_shape", "bands");

  private Rasters() {}

  static boolean isRaster(Field field) {
    return ValueReader.names(field.getChildren()).equals(FIELDS);
  }

  /** The engine goes by the names, and casts to the layout's own types. */
  static Field field(String name) {
    Field axis =
        struct(
            "item",
            leaf("source_axis", BIGINT),
            leaf("start", BIGINT),
            leaf("step", BIGINT),
            leaf("steps", BIGINT));
    Field band =
        struct(
            "item",
            leaf("name", VARCHAR),
            list("dim_names", leaf("item", VARCHAR)),
            list("source_shape", leaf("item", BIGINT)),
            leaf("data_type", UINT4),
            leaf("nodata", VARBINARY),
            list("view", axis),
            leaf("outdb_uri", VARCHAR),
            leaf("outdb_format", VARCHAR),
            leaf("data", VARBINARY));
    return struct(
        name,
        leaf("crs", VARCHAR),
        list("transform", leaf("item", FLOAT8)),
        list("spatial_dims", leaf("item", VARCHAR)),
        list("spatial_shape", leaf("item", BIGINT)),
        list("bands", band));
  }

  private static Field leaf(String name, MinorType type) {
    return Field.nullable(name, type.getType());
  }

  private static Field list(String name, Field item) {
    return new Field(name, FieldType.nullable(ArrowType.List.INSTANCE), List.of(item));
  }

  private static Field struct(String name, Field... fields) {
    return new Field(name, FieldType.nullable(ArrowType.Struct.INSTANCE), List.of(fields));
  }

  static ValueReader reader(StructVector vector) {
    List<ValueReader> fields =
        vector.getChildrenFromFields().stream().map(ValueReader::of).toList();
    return index -> {
      try {
        long[] size = longs(fields.get(3).get(index));
        double[] transform =
            numbers(fields.get(1).get(index)).mapToDouble(Number::doubleValue).toArray();
        List<Band> bands = new ArrayList<>();
        if (fields.get(4).get(index) instanceof List<?> structs) {
          structs.forEach(struct -> bands.add(band((Map<?, ?>) struct)));
        }
        int counted = bands.size();
        while (counted > 0 && bands.get(counted - 1).name().orElse("").startsWith(MASK_NAME)) {
          counted--;
        }
        List<?> axes = (List<?>) required(fields.get(2).get(index));
        Raster raster =
            Raster.of(size[0], size[1], bands.subList(0, counted))
                .withTransform(transform)
                .withSpatialDims((String) axes.get(0), (String) axes.get(1))
                .withMasks(bands.subList(counted, bands.size()));
        return fields.get(0).get(index) instanceof String crs && !crs.isEmpty() && !crs.equals("0")
            ? raster.withCrs(crs)
            : raster;
      } catch (IllegalArgumentException
          | IndexOutOfBoundsException
          | ArithmeticException
          | ClassCastException e) {
        throw new InvalidDataException(
            "cannot read the raster in column '" + vector.getName() + "': " + e.getMessage(), e);
      }
    };
  }

  private static Band band(Map<?, ?> fields) {
    PixelType type = PixelType.fromCode(((Number) required(fields.get("data_type"))).intValue());
    List<String> dimNames =
        ((List<?>) required(fields.get("dim_names"))).stream().map(String.class::cast).toList();
    BandView view = new BandView(longs(fields.get("source_shape")), (List<?>) fields.get("view"));
    byte[] data = (byte[]) required(fields.get("data"));
    Band band =
        data.length > 0 || view.isEmpty()
            ? Band.of(type, dimNames, view.shape(), view.visible(data, type.byteSize()))
            : Band.unloaded(type, dimNames, view.shape());
    if (!band.isLoaded() && fields.get("view") instanceof List<?> axes) {
      List<Long> sourceShape = numbers(fields.get("source_shape")).map(Number::longValue).toList();
      band = band.withView(new Band.View(sourceShape, axes.stream().map(BandView::axis).toList()));
    }
    if (fields.get("name") instanceof String name) {
      band = band.withName(name);
    }
    if (fields.get("outdb_uri") instanceof String uri) {
      band = band.withSource(uri, (String) fields.get("outdb_format"));
    }
    return fields.get("nodata") instanceof byte[] noData
        ? band.withNoData(Band.of(type, 1, 1, ByteBuffer.wrap(noData)).get(0, 0))
        : band;
  }

  /** Returns a raster as the values of the layout's fields. */
  static List<?> toFields(Raster raster) {
    List<List<?>> bands = new ArrayList<>();
    raster.bands().forEach(band -> bands.add(toFields(band, band.name().orElse(null))));
    for (Band mask : raster.masks()) {
      bands.add(toFields(mask, mask.name().filter(n -> n.startsWith(MASK_NAME)).orElse(MASK_NAME)));
    }
    return Arrays.asList(
        raster.crs().orElse(null),
        raster.transform(),
        raster.spatialDims(),
        List.of(raster.width(), raster.height()),
        bands);
  }

  private static List<?> toFields(Band band, @Nullable String name) {
    boolean loaded = band.isLoaded();
    if (!loaded && band.uri().isEmpty()) {
      throw new IllegalArgumentException("a band has neither pixels nor a source");
    }
    ByteBuffer pixels = loaded ? band.pixels() : ByteBuffer.allocate(0);
    byte[] data = new byte[pixels.remaining()];
    pixels.get(data);
    // Loaded pixels are the visible ones, which the source no longer describes.
    Band.View view = loaded ? null : band.view().orElse(null);
    return Arrays.asList(
        name,
        band.dimNames(),
        view == null ? band.shape() : view.sourceShape(),
        band.pixelType().code(),
        band.noData().map(value -> pixel(value, band.pixelType())).orElse(null),
        view == null ? null : view.axes(),
        loaded ? null : band.uri(),
        loaded ? null : band.format(),
        data);
  }

  private static byte[] pixel(Number value, PixelType type) {
    var bytes = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    switch (type) {
      case FLOAT32 -> bytes.putFloat(value.floatValue());
      case FLOAT64 -> bytes.putDouble(value.doubleValue());
      default -> bytes.putLong(value.longValue());
    }
    byte[] pixel = Arrays.copyOf(bytes.array(), type.byteSize());
    double held = Band.of(type, 1, 1, ByteBuffer.wrap(pixel)).getDouble(0, 0);
    if (type != PixelType.FLOAT32 && type != PixelType.FLOAT64 && held != value.doubleValue()) {
      throw new IllegalArgumentException("a " + type + " band cannot have the nodata " + value);
    }
    return pixel;
  }

  private static Object required(@Nullable Object value) {
    return Objects.requireNonNull(value, "the raster layout has no null here");
  }

  private static Stream<Number> numbers(@Nullable Object list) {
    return ((List<?>) required(list)).stream().map(Number.class::cast);
  }

  private static long[] longs(@Nullable Object list) {
    return numbers(list).mapToLong(Number::longValue).toArray();
  }
}
