package io.sedonaj.internal.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.GeometryCrs;
import io.sedonaj.InvalidDataException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.io.ByteOrderValues;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;

/** Converts between JTS and the two forms of a geometry column, keeping the CRS. */
final class Geometries {
  private static final String NAME = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME;
  private static final String METADATA = ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA;
  private static final String WKB = "geoarrow.wkb";
  private static final Pattern EPSG = Pattern.compile("(?i)(?:EPSG:)?([0-9]{1,9})");

  private Geometries() {}

  static boolean isWkb(Field field) {
    return WKB.equals(field.getMetadata().get(NAME));
  }

  static boolean hasItemCrs(Field field) {
    List<Field> children = field.getChildren();
    return ValueReader.names(children).equals(List.of("item", "crs")) && isWkb(children.get(0));
  }

  static ValueReader wkbReader(ValueVector vector) {
    String metadata = vector.getField().getMetadata().getOrDefault(METADATA, "");
    Object value =
        Json.parse(metadata.getBytes(UTF_8)) instanceof Map<?, ?> m ? m.get("crs") : null;
    String crs = value instanceof Map ? new String(Json.write(value), UTF_8) : text(value);
    int srid = srid(crs);
    var reader = new WKBReader();
    return index -> {
      try {
        return withCrs(reader.read((byte[]) vector.getObject(index)), crs, srid);
      } catch (ParseException | IllegalArgumentException e) {
        throw new InvalidDataException(
            "malformed geometry in column '" + vector.getName() + "': " + e.getMessage(), e);
      }
    };
  }

  static ValueReader itemReader(StructVector vector) {
    ValueReader items = ValueReader.of(vector.getChildByOrdinal(0));
    ValueReader crss = ValueReader.of(vector.getChildByOrdinal(1));
    Map<String, Integer> srids = new HashMap<>();
    return index -> {
      if (items.get(index) instanceof Geometry geometry) {
        String crs = text(crss.get(index));
        return withCrs(geometry, crs, srids.computeIfAbsent(crs, Geometries::srid));
      }
      return null;
    };
  }

  private static String text(@Nullable Object crs) {
    return crs == null ? "" : crs.toString();
  }

  private static Geometry withCrs(Geometry geometry, String crs, int srid) {
    if (srid != 0) {
      geometry.setSRID(srid);
    } else if (!crs.isEmpty() && !crs.equals("0")) {
      geometry.setUserData(new GeometryCrs(crs));
    }
    return geometry;
  }

  private static int srid(String crs) {
    String code = crs;
    if (crs.startsWith("{")
        && Json.parse(crs.getBytes(UTF_8)) instanceof Map<?, ?> projjson
        && projjson.get("id") instanceof Map<?, ?> id) {
      code = id.get("authority") + ":" + id.get("code");
    }
    Matcher epsg = EPSG.matcher(code.equalsIgnoreCase("OGC:CRS84") ? "4326" : code);
    return epsg.matches() ? Integer.parseInt(epsg.group(1)) : 0;
  }

  /** Returns the field of a column in which each geometry has its own CRS. */
  static Field itemField(String name) {
    var wkb = new FieldType(true, ArrowType.BinaryView.INSTANCE, null, Map.of(NAME, WKB));
    return new Field(
        name,
        FieldType.nullable(ArrowType.Struct.INSTANCE),
        List.of(new Field("item", wkb, null), Field.nullable("crs", ArrowType.Utf8View.INSTANCE)));
  }

  /** Returns a geometry as the fields of an {@link #itemField}. */
  static List<?> toFields(Geometry geometry) {
    Coordinate first = geometry.getCoordinate();
    int dimensions = first == null || Double.isNaN(first.getZ()) ? 2 : 3;
    byte[] wkb = new WKBWriter(dimensions, ByteOrderValues.LITTLE_ENDIAN).write(geometry);
    String other = geometry.getUserData() instanceof GeometryCrs crs ? crs.definition() : null;
    return Arrays.asList(wkb, geometry.getSRID() > 0 ? "EPSG:" + geometry.getSRID() : other);
  }
}
