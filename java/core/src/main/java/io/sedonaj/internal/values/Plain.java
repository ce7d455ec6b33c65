package io.sedonaj.internal.values;

import java.io.File;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Narrows the many Java types that mean one SQL type to one of them. */
final class Plain {
  private record Rule<T>(Class<T> from, Class<?> to, Function<T, @Nullable Object> change) {
    @Nullable Object apply(Object value) {
      return change.apply(from.cast(value));
    }
  }

  private static final List<Rule<?>> RULES =
      List.of(
          text(CharSequence.class),
          text(Character.class),
          text(Path.class),
          text(File.class),
          text(URI.class),
          text(UUID.class),
          new Rule<>(Enum.class, String.class, constant -> constant.name()),
          new Rule<>(Byte.class, Long.class, Number::longValue),
          new Rule<>(Short.class, Long.class, Number::longValue),
          new Rule<>(Integer.class, Long.class, Number::longValue),
          new Rule<>(Float.class, Double.class, Number::doubleValue),
          new Rule<>(BigInteger.class, Long.class, Plain::integer),
          new Rule<>(OffsetDateTime.class, Instant.class, Instant::from),
          new Rule<>(ZonedDateTime.class, Instant.class, Instant::from),
          new Rule<>(Optional.class, Object.class, held -> held.isEmpty() ? null : of(held.get())),
          new Rule<>(OptionalInt.class, Long.class, n -> n.isEmpty() ? null : of(n.getAsInt())),
          new Rule<>(OptionalLong.class, Long.class, n -> n.isEmpty() ? null : n.getAsLong()),
          new Rule<>(OptionalDouble.class, Double.class, n -> n.isEmpty() ? null : n.getAsDouble()),
          new Rule<>(List.class, List.class, items -> items),
          new Rule<>(Collection.class, List.class, items -> items(items.toArray())));

  private static final Rule<Object> ARRAY = new Rule<>(Object.class, List.class, Plain::items);

  private Plain() {}

  private static <T> Rule<T> text(Class<T> from) {
    return new Rule<>(from, String.class, Object::toString);
  }

  private static Object integer(BigInteger number) {
    return number.bitLength() < Long.SIZE ? (Object) number.longValue() : new BigDecimal(number);
  }

  private static List<?> items(Object array) {
    List<@Nullable Object> items = new ArrayList<>();
    for (int i = 0; i < Array.getLength(array); i++) {
      items.add(Array.get(array, i));
    }
    return items;
  }

  /** The items of a list are left as they are. */
  static @Nullable Object of(@Nullable Object value) {
    if (value == null || value instanceof Long || value instanceof Double) {
      return value;
    }
    Rule<?> rule = rule(value.getClass());
    return rule == null ? value : rule.apply(value);
  }

  /** Returns the class that {@link #of} usually gives for values of this one. */
  static Class<?> classOf(Class<?> type) {
    Rule<?> rule = rule(type);
    return rule == null ? type : rule.to;
  }

  private static @Nullable Rule<?> rule(Class<?> type) {
    for (Rule<?> rule : RULES) {
      if (rule.from.isAssignableFrom(type)) {
        return rule;
      }
    }
    return type.isArray() && type != byte[].class ? ARRAY : null;
  }
}
