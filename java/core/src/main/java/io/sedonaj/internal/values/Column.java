package io.sedonaj.internal.values;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.Raster;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.temporal.ChronoField;
import java.time.temporal.Temporal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.Types.MinorType;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.locationtech.jts.geom.Geometry;

/**
 * Java values that are to share one SQL type, as its literals would have. The declared type decides
 * only where all of them are null.
 *
 * @param origin says in an error where they come from
 */
record Column(String name, String origin, Type declared, Supplier<Stream<?>> values) {
  private static final int DECIMAL128_DIGITS = 38;
  private static final int LONGEST_ORIGIN = 2000;
  private static final Map<Class<?>, MinorType> SIMPLE =
      Map.of(
          Object.class, MinorType.NULL,
          Boolean.class, MinorType.BIT,
          Long.class, MinorType.BIGINT,
          Double.class, MinorType.FLOAT8,
          String.class, MinorType.VARCHAR,
          byte[].class, MinorType.VARBINARY,
          LocalDate.class, MinorType.DATEDAY,
          LocalTime.class, MinorType.TIMENANO,
          Duration.class, MinorType.INTERVALMONTHDAYNANO,
          Period.class, MinorType.INTERVALMONTHDAYNANO);

  Field field() {
    if (Generics.classOf(declared) == Optional.class) {
      return new Column(name, origin, Generics.argument(declared, 0), values).field();
    }
    Class<?> type = plainClass();
    if (Geometry.class.isAssignableFrom(type)) {
      return Geometries.itemField(name);
    } else if (type == Raster.class) {
      return Rasters.field(name);
    } else if (List.class.isAssignableFrom(type)) {
      return nested(ArrowType.List.INSTANCE, List.of(part("item", 0, list -> (List<?>) list)));
    } else if (Map.class.isAssignableFrom(type)) {
      return nested(new ArrowType.Map(false), List.of(entries()));
    } else if (type.isRecord()) {
      return nested(ArrowType.Struct.INSTANCE, members(Records.of(type)));
    }
    return Field.nullable(name, scalar(type));
  }

  private Stream<?> present() {
    return values.get().map(Plain::of).filter(Objects::nonNull);
  }

  private Class<?> plainClass() {
    Object first = present().findFirst().orElse(null);
    if (first instanceof Long) {
      // Whole numbers among others.
      Object wider = present().filter(value -> !(value instanceof Long)).findFirst().orElse(null);
      first = wider instanceof Number ? wider : first;
    }
    if (first != null && first.getClass() == Object.class) {
      throw unknown(Object.class);
    }
    return first == null ? Plain.classOf(Generics.classOf(declared)) : first.getClass();
  }

  private Field nested(ArrowType type, List<Field> children) {
    return new Field(name, FieldType.nullable(type), children);
  }

  private Field part(String part, int argument, Function<Object, Collection<?>> items) {
    Supplier<Stream<?>> all = () -> present().flatMap(value -> items.apply(value).stream());
    return new Column(part, origin, Generics.argument(declared, argument), all).field();
  }

  private Field entries() {
    Field key = part("key", 0, map -> ((Map<?, ?>) map).keySet());
    return new Field(
        "entries",
        FieldType.notNullable(ArrowType.Struct.INSTANCE),
        List.of(
            new Field("key", FieldType.notNullable(key.getType()), key.getChildren()),
            part("value", 1, map -> ((Map<?, ?>) map).values())));
  }

  private List<Field> members(Records record) {
    if (origin.length() > LONGEST_ORIGIN) {
      throw new InvalidQueryException(record + " holds itself, which no SQL type can", null);
    }
    return record.members().stream()
        .map(
            member ->
                new Column(
                        member.column(),
                        origin + "." + member.name(),
                        member.type(),
                        () -> present().map(member::of))
                    .field())
        .toList();
  }

  private ArrowType scalar(Class<?> type) {
    if (type == BigDecimal.class) {
      int scale = Math.max(0, decimals().mapToInt(BigDecimal::scale).max().orElse(0));
      int whole =
          decimals().mapToInt(number -> number.precision() - number.scale()).max().orElse(0);
      boolean wide = Math.max(whole, 0) + scale > DECIMAL128_DIGITS;
      return new ArrowType.Decimal(
          wide ? 2 * DECIMAL128_DIGITS : DECIMAL128_DIGITS, scale, wide ? 256 : 128);
    }
    if (type == Instant.class || type == LocalDateTime.class) {
      // Nanoseconds reach only from 1677 to 2262.
      boolean fine =
          present().anyMatch(time -> ((Temporal) time).get(ChronoField.NANO_OF_SECOND) % 1000 != 0);
      return new ArrowType.Timestamp(
          fine ? TimeUnit.NANOSECOND : TimeUnit.MICROSECOND,
          type == Instant.class ? "+00:00" : null);
    }
    MinorType simple = SIMPLE.get(type);
    if (simple == null) {
      throw unknown(type);
    }
    return simple.getType();
  }

  private Stream<BigDecimal> decimals() {
    return present().map(Conversions::decimal);
  }

  private InvalidQueryException unknown(Class<?> type) {
    return new InvalidQueryException(
        "%s is a %s; pass a number, text, bytes, a java.time value, a JTS geometry, a raster, a record or a list"
            .formatted(origin, type.getName()),
        null);
  }
}
