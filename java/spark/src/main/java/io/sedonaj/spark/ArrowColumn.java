package io.sedonaj.spark;

import io.sedonaj.InvalidQueryException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt8Vector;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.complex.BaseListVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * How one of the engine's columns appears in Spark. Spark's own {@code ArrowColumnVector} reads
 * neither views nor unsigned integers, and a raster has both.
 */
record ArrowColumn(DataType type, BiFunction<FieldVector, Seal, Values> present) {
  private static final int UINT64_DIGITS = 20;

  ArrowColumn(DataType type, Function<FieldVector, Values> present) {
    this(type, (vector, seal) -> present.apply(vector));
  }

  /** A vector's values, as Spark holds them inside a row. */
  interface Values {
    @Nullable Object at(int index);
  }

  static StructType schemaOf(Schema schema) {
    return structOf(schema.getFields());
  }

  static IntFunction<InternalRow> rowsOf(List<FieldVector> vectors, Seal seal) {
    Values[] columns =
        vectors.stream().map(vector -> valuesOf(vector, seal)).toArray(Values[]::new);
    return index -> {
      @Nullable Object[] row = new Object[columns.length];
      for (int i = 0; i < row.length; i++) {
        row[i] = columns[i].at(index);
      }
      return new GenericInternalRow(row);
    };
  }

  private static Values valuesOf(FieldVector vector, Seal seal) {
    Values present = of(vector.getField()).present.apply(vector, seal);
    return index -> vector.isNull(index) ? null : present.at(index);
  }

  private static StructType structOf(List<Field> fields) {
    var struct = new StructType();
    for (Field field : fields) {
      struct = struct.add(field.getName(), of(field).type);
    }
    return struct;
  }

  private static ArrowColumn of(Field field) {
    ArrowType type = field.getType();
    return switch (type.getTypeID()) {
      case Null -> plain(DataTypes.NullType);
      case Bool -> plain(DataTypes.BooleanType);
      case Int -> integer((ArrowType.Int) type);
      case FloatingPoint ->
          switch (((ArrowType.FloatingPoint) type).getPrecision()) {
            case SINGLE -> plain(DataTypes.FloatType);
            case DOUBLE -> plain(DataTypes.DoubleType);
            case HALF -> throw unsupported(field);
          };
      case Decimal -> decimal(field, (ArrowType.Decimal) type);
      case Binary, BinaryView, LargeBinary, FixedSizeBinary -> plain(DataTypes.BinaryType);
      case Utf8, Utf8View, LargeUtf8 -> new ArrowColumn(DataTypes.StringType, ArrowColumn::texts);
      case Date -> date(field);
      case Timestamp -> timestamp((ArrowType.Timestamp) type);
      case Duration ->
          converted(
              DataTypes.createDayTimeIntervalType(),
              Duration.class,
              TimeUnit.MICROSECONDS::convert);
      case Struct ->
          new ArrowColumn(
              structOf(field.getChildren()),
              (vector, seal) -> rowsOf(vector.getChildrenFromFields(), seal)::apply);
      case List, FixedSizeList -> list(field.getChildren().get(0));
      case Map -> map(field.getChildren().get(0).getChildren());
      default -> throw unsupported(field);
    };
  }

  private static Values texts(FieldVector vector, Seal seal) {
    UnaryOperator<String> closer = seal.closer(vector.getName());
    return index -> UTF8String.fromString(closer.apply(String.valueOf(vector.getObject(index))));
  }

  private static ArrowColumn plain(DataType type) {
    return new ArrowColumn(type, vector -> vector::getObject);
  }

  private static <T> ArrowColumn converted(DataType type, Class<T> from, Function<T, Object> to) {
    return new ArrowColumn(type, vector -> index -> to.apply(from.cast(vector.getObject(index))));
  }

  /** An unsigned type becomes the next wider one, as it does in Spark's Parquet reader. */
  private static ArrowColumn integer(ArrowType.Int type) {
    return switch (type.getIsSigned() ? type.getBitWidth() : 2 * type.getBitWidth()) {
      case Byte.SIZE -> plain(DataTypes.ByteType);
      case Short.SIZE -> new ArrowColumn(DataTypes.ShortType, v -> i -> (short) longAt(v, i));
      case Integer.SIZE -> new ArrowColumn(DataTypes.IntegerType, v -> i -> (int) longAt(v, i));
      case Long.SIZE -> new ArrowColumn(DataTypes.LongType, v -> i -> longAt(v, i));
      default ->
          new ArrowColumn(
              DataTypes.createDecimalType(UINT64_DIGITS, 0),
              vector ->
                  index -> {
                    BigInteger value = ((UInt8Vector) vector).getObjectNoOverflow(index);
                    return Decimal.apply(new BigDecimal(value), UINT64_DIGITS, 0);
                  });
    };
  }

  private static long longAt(ValueVector vector, int index) {
    return ((BaseIntVector) vector).getValueAsLong(index);
  }

  private static ArrowColumn decimal(Field field, ArrowType.Decimal type) {
    if (type.getBitWidth() != 128 || type.getScale() < 0) {
      throw unsupported(field);
    }
    return converted(
        DataTypes.createDecimalType(type.getPrecision(), type.getScale()),
        BigDecimal.class,
        value -> Decimal.apply(value, type.getPrecision(), type.getScale()));
  }

  private static ArrowColumn date(Field field) {
    return switch (((ArrowType.Date) field.getType()).getUnit()) {
      case DAY -> new ArrowColumn(DataTypes.DateType, vector -> ((DateDayVector) vector)::get);
      case MILLISECOND -> throw unsupported(field);
    };
  }

  private static ArrowColumn timestamp(ArrowType.Timestamp type) {
    long perSecond =
        switch (type.getUnit()) {
          case SECOND -> 1;
          case MILLISECOND -> 1_000;
          case MICROSECOND -> 1_000_000;
          case NANOSECOND -> 1_000_000_000;
        };
    return new ArrowColumn(
        type.getTimezone() == null ? DataTypes.TimestampNTZType : DataTypes.TimestampType,
        vector ->
            index -> {
              long ticks = ((TimeStampVector) vector).get(index);
              return perSecond > 1_000_000
                  ? Math.floorDiv(ticks, 1_000)
                  : Math.multiplyExact(ticks, 1_000_000 / perSecond);
            });
  }

  private static ArrowColumn list(Field item) {
    return new ArrowColumn(
        DataTypes.createArrayType(of(item).type),
        (vector, seal) -> slices(vector, vector.getChildrenFromFields().get(0), seal)::apply);
  }

  private static ArrowColumn map(List<Field> entry) {
    return new ArrowColumn(
        DataTypes.createMapType(of(entry.get(0)).type, of(entry.get(1)).type),
        (vector, seal) -> {
          List<FieldVector> halves = vector.getChildrenFromFields().get(0).getChildrenFromFields();
          IntFunction<GenericArrayData> keys = slices(vector, halves.get(0), seal);
          IntFunction<GenericArrayData> values = slices(vector, halves.get(1), seal);
          return index -> new ArrayBasedMapData(keys.apply(index), values.apply(index));
        });
  }

  private static IntFunction<GenericArrayData> slices(
      FieldVector lists, FieldVector items, Seal seal) {
    IntUnaryOperator starts = ((BaseListVector) lists)::getElementStartIndex;
    IntUnaryOperator ends = ((BaseListVector) lists)::getElementEndIndex;
    Values values = valuesOf(items, seal);
    return index -> {
      int start = starts.applyAsInt(index);
      @Nullable Object[] slice = new Object[ends.applyAsInt(index) - start];
      for (int i = 0; i < slice.length; i++) {
        slice[i] = values.at(start + i);
      }
      return new GenericArrayData(slice);
    };
  }

  private static InvalidQueryException unsupported(Field field) {
    return new InvalidQueryException(
        "Spark has no type for '%s', which is %s; cast it in the query"
            .formatted(field.getName(), field.getType()),
        null);
  }
}
