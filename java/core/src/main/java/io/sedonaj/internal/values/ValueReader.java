package io.sedonaj.internal.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float2Vector;
import org.apache.arrow.vector.UInt1Vector;
import org.apache.arrow.vector.UInt2Vector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.complex.DenseUnionVector;
import org.apache.arrow.vector.complex.LargeListVector;
import org.apache.arrow.vector.complex.MapVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Copies a vector's values out as the plain Java that {@link Row} promises. */
@FunctionalInterface
public interface ValueReader {
  @Nullable Object get(int index);

  static List<String> names(List<Field> fields) {
    return List.copyOf(fields.stream().map(Field::getName).toList());
  }

  static boolean isRaster(Field field) {
    return Rasters.isRaster(field);
  }

  static boolean isGeometry(Field field) {
    return Geometries.isWkb(field) || Geometries.hasItemCrs(field);
  }

  static List<Row> rows(List<String> names, List<FieldVector> vectors, int count) {
    List<ValueReader> columns = vectors.stream().map(ValueReader::of).toList();
    return IntStream.range(0, count).mapToObj(index -> row(names, columns, index)).toList();
  }

  static Row row(List<String> names, List<ValueReader> columns, int index) {
    List<@Nullable Object> values = new ArrayList<>(columns.size());
    for (ValueReader column : columns) {
      values.add(column.get(index));
    }
    return Row.of(names, values);
  }

  static ValueReader of(ValueVector vector) {
    ValueReader valid = ofValid(vector);
    return index -> vector.isNull(index) ? null : valid.get(index);
  }

  private static ValueReader ofValid(ValueVector vector) {
    return switch (vector.getField().getType().getTypeID()) {
      case Null, Bool, Decimal, FixedSizeBinary -> vector::getObject;
      case Int, FloatingPoint -> number(vector);
      case Utf8, LargeUtf8, Utf8View ->
          index -> new String(((VariableWidthFieldVector) vector).get(index), UTF_8);
      case Binary, LargeBinary, BinaryView ->
          Geometries.isWkb(vector.getField()) ? Geometries.wkbReader(vector) : vector::getObject;
      case Date, Time, Timestamp, Duration, Interval -> Times.reader(vector);
      case List, FixedSizeList, LargeList -> list((FieldVector) vector);
      case Map -> map((MapVector) vector);
      case Struct -> struct((StructVector) vector);
      case Union -> vector instanceof DenseUnionVector union ? union(union) : refuse(vector);
      default -> refuse(vector);
    };
  }

  private static ValueReader refuse(ValueVector vector) {
    throw new InvalidQueryException(
        "a Row cannot hold the type of " + vector.getField() + "; cast it, or use toArrow", null);
  }

  private static ValueReader number(ValueVector vector) {
    return switch (vector.getMinorType()) {
      case UINT1 -> ((UInt1Vector) vector)::getObjectNoOverflow;
      case UINT2 -> index -> (int) ((UInt2Vector) vector).get(index);
      case UINT4 -> ((UInt4Vector) vector)::getObjectNoOverflow;
      case UINT8 -> ((UInt8Vector) vector)::getObjectNoOverflow;
      case FLOAT2 -> ((Float2Vector) vector)::getValueAsFloat;
      default -> vector::getObject;
    };
  }

  private static ValueReader list(FieldVector vector) {
    ValueReader items = of(vector.getChildrenFromFields().get(0));
    if (vector instanceof LargeListVector large) {
      return i -> slice(items, large.getElementStartIndex(i), large.getElementEndIndex(i));
    }
    var lists = (BaseListVector) vector;
    return i -> slice(items, lists.getElementStartIndex(i), lists.getElementEndIndex(i));
  }

  private static List<@Nullable Object> slice(ValueReader items, long start, long end) {
    List<@Nullable Object> list = new ArrayList<>(Math.toIntExact(end - start));
    for (int item = Math.toIntExact(start); item < end; item++) {
      list.add(items.get(item));
    }
    return Collections.unmodifiableList(list);
  }

  private static ValueReader map(MapVector vector) {
    List<FieldVector> entries = vector.getDataVector().getChildrenFromFields();
    ValueReader keys = of(entries.get(0));
    ValueReader values = of(entries.get(1));
    return index -> {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = vector.getElementStartIndex(index); i < vector.getElementEndIndex(index); i++) {
        map.put(keys.get(i), values.get(i));
      }
      return Collections.unmodifiableMap(map);
    };
  }

  private static ValueReader struct(StructVector vector) {
    if (Rasters.isRaster(vector.getField())) {
      return Rasters.reader(vector);
    }
    if (Geometries.hasItemCrs(vector.getField())) {
      return Geometries.itemReader(vector);
    }
    List<String> names = names(vector.getField().getChildren());
    List<ValueReader> fields =
        vector.getChildrenFromFields().stream().map(ValueReader::of).toList();
    return index -> {
      Map<String, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = 0; i < fields.size(); i++) {
        map.put(names.get(i), fields.get(i).get(index));
      }
      return Collections.unmodifiableMap(map);
    };
  }

  private static ValueReader union(DenseUnionVector vector) {
    Map<Byte, ValueReader> members = new LinkedHashMap<>();
    return index ->
        members
            .computeIfAbsent(vector.getTypeId(index), type -> of(vector.getVectorByType(type)))
            .get(vector.getOffset(index));
  }
}
