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
import java.util.List;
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
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** Writes plain Java values into vectors, in rising order of index. A struct's value is a list. */
public final class ValueWriter {
  private ValueWriter() {}

  /** Throws {@link ClassCastException} if the value does not suit the vector. */
  public static void set(FieldVector vector, int index, @Nullable Object value) {
    if (value == null) {
      // A slot is null until it is set.
      return;
    }
    switch (vector.getMinorType()) {
      case BIT -> ((BitVector) vector).setSafe(index, (Boolean) value ? 1 : 0);
      case UINT4 -> ((UInt4Vector) vector).setSafe(index, (Integer) value);
      case BIGINT ->
          ((BigIntVector) vector).setSafe(index, value instanceof Integer i ? i : (Long) value);
      case FLOAT8 -> ((Float8Vector) vector).setSafe(index, ((Number) value).doubleValue());
      case DECIMAL -> ((DecimalVector) vector).setSafe(index, (BigDecimal) value);
      case DECIMAL256 -> ((Decimal256Vector) vector).setSafe(index, (BigDecimal) value);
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
      case STRUCT -> setStruct((StructVector) vector, index, fields(value));
      default -> throw new ClassCastException(value.getClass() + " is not " + vector.getField());
    }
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
    for (int i = 0; i < items.size(); i++) {
      set(vector.getDataVector(), start + i, items.get(i));
    }
    vector.endValue(index, items.size());
  }

  private static List<?> fields(Object value) {
    if (value instanceof Geometry geometry) {
      return Geometries.toFields(geometry);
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
