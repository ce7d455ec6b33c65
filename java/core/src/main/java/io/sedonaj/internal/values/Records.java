package io.sedonaj.internal.values;

import io.sedonaj.InvalidDataException;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A record class, opened for reading and making its instances. */
record Records(Constructor<?> constructor, List<Member> members) {
  private static final Pattern WORD_START =
      Pattern.compile("(?<=[\\p{Ll}\\d])(?=\\p{Lu})|(?<=\\p{Lu})(?=\\p{Lu}\\p{Ll})");

  private static final ClassValue<Records> KNOWN =
      new ClassValue<>() {
        @Override
        protected Records computeValue(Class<?> type) {
          return open(type);
        }
      };

  /** A component, and the name in snake_case that its column has. */
  record Member(String name, String column, Type type, Method accessor) {
    @Nullable Object of(Object record) {
      try {
        return accessor.invoke(record);
      } catch (ReflectiveOperationException e) {
        throw failure("cannot read " + name + " of " + record.getClass().getName(), e);
      }
    }
  }

  static Records of(Class<?> type) {
    return KNOWN.get(type);
  }

  private static Records open(Class<?> type) {
    RecordComponent[] components = type.getRecordComponents();
    try {
      Constructor<?> constructor =
          type.getDeclaredConstructor(
              Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
      constructor.setAccessible(true);
      return new Records(constructor, Arrays.stream(components).map(Records::member).toList());
    } catch (NoSuchMethodException e) {
      throw new LinkageError(type + " has no canonical constructor", e);
    }
  }

  private static Member member(RecordComponent component) {
    String name = component.getName();
    String column = WORD_START.matcher(name).replaceAll("_").toLowerCase(Locale.ROOT);
    Method accessor = component.getAccessor();
    accessor.setAccessible(true);
    return new Member(name, column, component.getGenericType(), accessor);
  }

  List<?> valuesOf(Object record) {
    return members.stream().map(member -> member.of(record)).toList();
  }

  Object make(@Nullable Object[] values) {
    try {
      return constructor.newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw failure(this + " refused a row", e);
    }
  }

  private static InvalidDataException failure(String what, ReflectiveOperationException e) {
    Throwable cause = e instanceof InvocationTargetException ? e.getCause() : e;
    return new InvalidDataException(what + ": " + cause, cause);
  }

  @Override
  public String toString() {
    return members.stream()
        .map(Member::name)
        .collect(
            Collectors.joining(", ", constructor.getDeclaringClass().getSimpleName() + "(", ")"));
  }
}
