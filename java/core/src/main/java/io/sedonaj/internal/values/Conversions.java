package io.sedonaj.internal.values;

import java.io.File;
import java.lang.reflect.Array;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a row's value into the type that a caller asks for. Only a float may lose anything. */
public final class Conversions {
  private static final Map<Class<?>, Function<Number, Object>> FROM_NUMBER =
      Map.of(
          Byte.class, number -> decimal(number).byteValueExact(),
          Short.class, number -> decimal(number).shortValueExact(),
          Integer.class, number -> decimal(number).intValueExact(),
          Long.class, number -> decimal(number).longValueExact(),
          BigInteger.class, number -> decimal(number).toBigIntegerExact(),
          BigDecimal.class, Conversions::decimal,
          Float.class, Number::floatValue,
          Double.class, Number::doubleValue,
          OptionalDouble.class, number -> OptionalDouble.of(number.doubleValue()),
          OptionalLong.class, number -> OptionalLong.of(decimal(number).longValueExact()));

  private static final Map<Class<?>, Function<String, @Nullable Object>> FROM_TEXT =
      Map.of(
          UUID.class, UUID::fromString,
          Path.class, Path::of,
          File.class, File::new,
          URI.class, URI::create,
          Character.class, text -> text.length() == 1 ? text.charAt(0) : null);

  private static final Map<Class<?>, Function<OffsetDateTime, @Nullable Object>> FROM_TIME =
      Map.of(
          Instant.class, OffsetDateTime::toInstant,
          OffsetDateTime.class, time -> time,
          ZonedDateTime.class, OffsetDateTime::toZonedDateTime,
          LocalDateTime.class, OffsetDateTime::toLocalDateTime,
          LocalDate.class,
              time -> time.toLocalTime().equals(LocalTime.MIDNIGHT) ? time.toLocalDate() : null);

  private static final Map<Class<?>, Object> EMPTY =
      Map.of(
          Optional.class, Optional.empty(),
          OptionalInt.class, OptionalInt.empty(),
          OptionalLong.class, OptionalLong.empty(),
          OptionalDouble.class, OptionalDouble.empty());

  private Conversions() {}

  /** Throws {@link ClassCastException} if the value does not suit the type. */
  public static @Nullable Object to(Type type, @Nullable Object value) {
    Class<?> target = Generics.classOf(type);
    if (value == null) {
      if (type instanceof Class<?> primitive && primitive.isPrimitive()) {
        throw new ClassCastException(
            "NULL is no %s; ask for a %s".formatted(primitive, target.getSimpleName()));
      }
      return EMPTY.get(target);
    }
    Object made;
    try {
      made = present(type, target, value);
    } catch (ArithmeticException | IllegalArgumentException | DateTimeException e) {
      made = null;
    }
    if (!target.isInstance(made)) {
      throw new ClassCastException(
          "%s, a %s, is no %s"
              .formatted(
                  TextTable.cell(value), value.getClass().getSimpleName(), type.getTypeName()));
    }
    return made;
  }

  private static @Nullable Object present(Type type, Class<?> target, Object value) {
    if (target == Optional.class) {
      return Optional.ofNullable(to(Generics.argument(type, 0), value));
    } else if (target == OptionalInt.class && value instanceof Number number) {
      return OptionalInt.of(decimal(number).intValueExact());
    } else if (value instanceof List<?> items) {
      return collection(Generics.argument(type, 0), target, items);
    } else if (value instanceof Map<?, ?> map) {
      return target.isRecord() ? record(target, map) : map(type, map);
    } else if (target.isInstance(value)) {
      return value;
    } else if (value instanceof Number number) {
      return FROM_NUMBER.getOrDefault(target, same -> same).apply(number);
    } else if (value instanceof String text) {
      return target.isEnum()
          ? constant(target, text)
          : FROM_TEXT.getOrDefault(target, same -> same).apply(text);
    } else if (value.equals(Duration.ZERO)) {
      return Period.ZERO;
    }
    OffsetDateTime time = time(value);
    return time == null ? null : FROM_TIME.getOrDefault(target, same -> same).apply(time);
  }

  static BigDecimal decimal(Object number) {
    return number instanceof BigDecimal decimal ? decimal : new BigDecimal(number.toString());
  }

  /** A time without a zone is in UTC, as in SQL. */
  private static @Nullable OffsetDateTime time(Object value) {
    if (value instanceof LocalDate date) {
      return date.atStartOfDay().atOffset(ZoneOffset.UTC);
    } else if (value instanceof LocalDateTime local) {
      return local.atOffset(ZoneOffset.UTC);
    }
    return value instanceof OffsetDateTime time ? time : null;
  }

  /** A name matches exactly or, failing that, in any case. */
  private static @Nullable Object constant(Class<?> type, String name) {
    List<? extends Enum<?>> matches =
        Arrays.stream(type.getEnumConstants())
            .map(constant -> (Enum<?>) constant)
            .filter(constant -> constant.name().equalsIgnoreCase(name))
            .toList();
    return matches.stream()
        .filter(constant -> matches.size() == 1 || constant.name().equals(name))
        .findFirst()
        .orElse(null);
  }

  private static Object collection(Type itemType, Class<?> target, List<?> items) {
    List<?> made = items.stream().map(item -> to(itemType, item)).toList();
    if (!target.isArray()) {
      return target == Set.class ? Collections.unmodifiableSet(new LinkedHashSet<>(made)) : made;
    }
    Object array = Array.newInstance(target.getComponentType(), made.size());
    for (int i = 0; i < made.size(); i++) {
      Array.set(array, i, made.get(i));
    }
    return array;
  }

  private static Object record(Class<?> target, Map<?, ?> struct) {
    List<String> names = struct.keySet().stream().map(String::valueOf).toList();
    return new RowMapper(target, names).checkFit().map(new ArrayList<>(struct.values()));
  }

  private static Map<?, ?> map(Type type, Map<?, ?> entries) {
    Map<@Nullable Object, @Nullable Object> made = new LinkedHashMap<>();
    entries.forEach(
        (key, value) ->
            made.put(to(Generics.argument(type, 0), key), to(Generics.argument(type, 1), value)));
    return Collections.unmodifiableMap(made);
  }
}
