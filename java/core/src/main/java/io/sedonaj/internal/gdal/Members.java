package io.sedonaj.internal.gdal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** An object of a request's JSON. */
record Members(Map<?, ?> all) {
  private Object get(String key) {
    return Objects.requireNonNull(all.get(key), key);
  }

  String text(String key) {
    return (String) get(key);
  }

  Optional<String> optionalText(String key) {
    return Optional.ofNullable((String) all.get(key));
  }

  List<String> texts(String key) {
    return ((List<?>) get(key)).stream().map(String.class::cast).toList();
  }

  boolean flag(String key) {
    return (Boolean) get(key);
  }

  long number(String key) {
    return ((Number) get(key)).longValue();
  }

  long[] numbers(String key) {
    return ((List<?>) get(key)).stream().mapToLong(item -> ((Number) item).longValue()).toArray();
  }

  Members object(String key) {
    return new Members((Map<?, ?>) get(key));
  }

  List<Members> objects(String key) {
    return ((List<?>) get(key)).stream().map(item -> new Members((Map<?, ?>) item)).toList();
  }

  /** Leaves out the members, among which may be credentials. */
  @Override
  public String toString() {
    return "Members";
  }
}
