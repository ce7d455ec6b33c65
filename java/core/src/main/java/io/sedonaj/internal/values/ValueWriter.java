package io.sedonaj.internal.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.Raster;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.Decimal256Vector;
import org.apache.arrow.vector.DecimalVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.IntervalMonthDayNanoVector;
import org.apache.arrow.vector.TimeNanoVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.UInt4Vector;
import org.apache.arrow.vector.VariableWidthFieldVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** Writes Java values into vectors, in rising order of index. A list may stand for a struct. */
public final class ValueWriter {
  private ValueWriter() {}

  /** Throws {@link ClassCastException} if the value does not suit the vector. */
  public static void set(FieldVector vector, int index, @Nullable Object given) {
    Object value = Plain.of(given);
    if (value == null) {
      // A slot is null until it is set.
      return;
    }
    switch (vector.getMinorType()) {
      case BIT -> ((BitVector) vector).setSafe(index, (Boolean) value ? 1 : 0);
      case UINT4 -> ((UInt4Vector) vector).setSafe(index, Math.toIntExact((Long) value));
      case BIGINT -> ((BigIntVector) vector).setSafe(index, (Long) value);
      case FLOAT8 -> ((Float8Vector) vector).setSafe(index, ((Number) value).doubleValue());
      case DECIMAL -> ((DecimalVector) vector).setSafe(index, scaled(value, vector));
      case DECIMAL256 -> ((Decimal256Vector) vector).setSafe(index, scaled(value, vector));
      case VARCHAR, VIEWVARCHAR -> setBytes(vector, index, ((String) value).getBytes(UTF_8));
      case VARBINARY, VIEWVARBINARY -> setBytes(vector, index, (byte[]) value);
      case DATEDAY ->
          ((DateDayVector) vector)
              .setSafe(index, Math.toIntExact(((LocalDate) value).toEpochDay()));
      case TIMENANO -> ((TimeNanoVector) vector).setSafe(index, ((LocalTime) value).toNanoOfDay());
      case TIMESTAMPMICRO, TIMESTAMPMICROTZ -> setTimestamp(vector, index, value, 1000);
      case TIMESTAMPNANO, TIMESTAMPNANOTZ -> setTimestamp(vector, index, value, 1);
      case INTERVALMONTHDAYNANO -> setInterval((IntervalMonthDayNanoVector) vector, index, value);
      case LIST -> setList((ListVector) vector, index, (List<?>) value);
      case MAP -> setList((ListVector) vector, index, entries((Map<?, ?>) value));
      case STRUCT -> setStruct((StructVector) vector, index, fields(value));
      default -> throw new ClassCastException(value.getClass() + " is not " + vector.getField());
    }
  }

  private static BigDecimal scaled(Object number, FieldVector vector) {
    return Conversions.decimal(number)
        .setScale(((ArrowType.Decimal) vector.getField().getType()).getScale());
  }

  private static List<?> entries(Map<?, ?> map) {
    return map.entrySet().stream()
        .map(entry -> Arrays.asList(entry.getKey(), entry.getValue()))
        .toList();
  }

  private static void setBytes(FieldVector vector, int index, byte[] bytes) {
    ((VariableWidthFieldVector) vector).setSafe(index, bytes);
  }

  private static void setTimestamp(FieldVector vector, int index, Object value, int nanosPerUnit) {
    Instant instant =
        value instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : (Instant) value;
    long whole = Math.multiplyExact(instant.getEpochSecond(), 1_000_000_000L / nanosPerUnit);
    ((TimeStampVector) vector)
        .setSafe(index, Math.addExact(whole, instant.getNano() / nanosPerUnit));
  }

  @SuppressWarnings("JavaPeriodGetDays") // The months are set too.
  private static void setInterval(IntervalMonthDayNanoVector vector, int index, Object value) {
    if (value instanceof Period period) {
      vector.setSafe(index, Math.toIntExact(period.toTotalMonths()), period.getDays(), 0);
    } else {
      vector.setSafe(index, 0, 0, ((Duration) value).toNanos());
    }
  }

  private static void setList(ListVector vector, int index, List<?> items) {
    int start = vector.startNewValue(index);
    for (Object item : items) {
      set(vector.getDataVector(), start++, item);
    }
    vector.endValue(index, items.size());
  }

  private static List<?> fields(Object value) {
    if (value instanceof Geometry geometry) {
      return Geometries.toFields(geometry);
    }
    if (value instanceof Record) {
      return Records.of(value.getClass()).valuesOf(value);
    }
    return value instanceof Raster raster ? Rasters.toFields(raster) : (List<?>) value;
  }

  private static void setStruct(StructVector vector, int index, List<?> fields) {
    vector.setIndexDefined(index);
    List<FieldVector> children = vector.getChildrenFromFields();
    for (int i = 0; i < children.size(); i++) {
      set(children.get(i), index, fields.get(i));
    }
  }
}
