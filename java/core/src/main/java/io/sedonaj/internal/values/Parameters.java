package io.sedonaj.internal.values;

import io.sedonaj.InvalidQueryException;
import java.io.File;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** Lays a query's parameters out as a batch of one row, typed as SQL's literals would be. */
public final class Parameters {
  private static final int DECIMAL128_DIGITS = 38;

  private Parameters() {}

  public static ExportedBatch export(List<?> parameters, BufferAllocator allocator) {
    List<@Nullable Object> values = new ArrayList<>();
    List<Field> fields = new ArrayList<>();
    for (Object parameter : parameters) {
      Object value = plain(parameter);
      values.add(value);
      fields.add(field("$" + values.size(), value));
    }
    try (FieldVector columns = ExportedBatch.newColumns(fields, 1, allocator)) {
      ValueWriter.set(columns, 0, values);
      columns.setValueCount(1);
      return ExportedBatch.of(columns, allocator);
    } catch (ClassCastException | ArithmeticException | UnsupportedOperationException e) {
      throw new InvalidQueryException("a parameter has no SQL value: " + e.getMessage(), e);
    }
  }

  /** Narrows the many Java types that mean one SQL type to one of them. */
  private static @Nullable Object plain(@Nullable Object value) {
    if (value instanceof CharSequence
        || value instanceof Character
        || value instanceof Path
        || value instanceof File
        || value instanceof URI) {
      return value.toString();
    }
    if (value instanceof Byte || value instanceof Short || value instanceof Integer) {
      return ((Number) value).longValue();
    }
    if (value instanceof Float number) {
      return number.doubleValue();
    }
    if (value instanceof BigInteger number) {
      return number.bitLength() < Long.SIZE ? (Object) number.longValue() : new BigDecimal(number);
    }
    if (value instanceof BigDecimal number) {
      return number.setScale(Math.max(0, number.scale()));
    }
    if (value instanceof OffsetDateTime || value instanceof ZonedDateTime) {
      return Instant.from((Temporal) value);
    }
    if (value instanceof Collection<?> items) {
      return plain(items.toArray());
    }
    if (value != null && value.getClass().isArray() && !(value instanceof byte[])) {
      List<@Nullable Object> items = new ArrayList<>();
      for (int i = 0; i < Array.getLength(value); i++) {
        items.add(plain(Array.get(value, i)));
      }
      return items;
    }
    return value;
  }

  private static Field field(String name, @Nullable Object value) {
    if (value instanceof Geometry) {
      return Geometries.itemField(name);
    }
    if (value instanceof List<?> items) {
      Object first = items.stream().filter(Objects::nonNull).findFirst().orElse(null);
      return new Field(
          name, FieldType.nullable(ArrowType.List.INSTANCE), List.of(field("item", first)));
    }
    return Field.nullable(name, type(name, value));
  }

  private static ArrowType type(String name, @Nullable Object value) {
    if (value instanceof BigDecimal number) {
      boolean wide = Math.max(number.precision(), number.scale()) > DECIMAL128_DIGITS;
      return new ArrowType.Decimal(
          wide ? 2 * DECIMAL128_DIGITS : DECIMAL128_DIGITS, number.scale(), wide ? 256 : 128);
    }
    if (value instanceof Instant || value instanceof LocalDateTime) {
      // Nanoseconds reach only from 1677 to 2262.
      boolean fine = ((Temporal) value).get(ChronoField.NANO_OF_SECOND) % 1000 != 0;
      return new ArrowType.Timestamp(
          fine ? TimeUnit.NANOSECOND : TimeUnit.MICROSECOND,
          value instanceof Instant ? "+00:00" : null);
    }
    return minorType(name, value).getType();
  }

  private static MinorType minorType(String name, @Nullable Object value) {
    if (value == null) {
      return MinorType.NULL;
    } else if (value instanceof Boolean) {
      return MinorType.BIT;
    } else if (value instanceof Long) {
      return MinorType.BIGINT;
    } else if (value instanceof Double) {
      return MinorType.FLOAT8;
    } else if (value instanceof String) {
      return MinorType.VARCHAR;
    } else if (value instanceof byte[]) {
      return MinorType.VARBINARY;
    } else if (value instanceof LocalDate) {
      return MinorType.DATEDAY;
    } else if (value instanceof LocalTime) {
      return MinorType.TIMENANO;
    } else if (value instanceof Duration || value instanceof Period) {
      return MinorType.INTERVALMONTHDAYNANO;
    }
    throw new InvalidQueryException(
        "parameter %s is a %s; pass a number, text, bytes, a java.time value, a JTS geometry or a list"
            .formatted(name, value.getClass().getName()),
        null);
  }
}
