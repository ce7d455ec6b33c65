package io.sedonaj;

import io.sedonaj.internal.values.TextTable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/**
 * One row of a result, in plain Java values that outlive the query and the context.
 *
 * <p>A value is {@code null}, a {@code Boolean}, a {@code Number} (an unsigned type comes as the
 * next wider one, so it is never negative), a {@code String}, a {@code byte[]}, a {@code java.time}
 * type, a {@code List}, a {@code Map} (a struct's is in field order), a JTS {@code Geometry} or a
 * {@link Raster}.
 *
 * <p>Columns count from 0. A name matches exactly or, failing that, in any case. The typed getters
 * throw {@link NullPointerException} for a NULL, and {@link ClassCastException} for another type.
 */
public final class Row {
  private final List<String> names;
  private final @Nullable Object[] values;

  private Row(List<String> names, @Nullable Object[] values) {
    this.names = names;
    this.values = values;
  }

  /** Returns a row with these column names and values. */
  public static Row of(List<String> names, List<?> values) {
    if (names.size() != values.size()) {
      throw new IllegalArgumentException(names.size() + " names for " + values.size() + " values");
    }
    return new Row(List.copyOf(names), values.toArray());
  }

  /** Returns the number of columns. */
  public int size() {
    return values.length;
  }

  /** Returns the columns' names. */
  public List<String> columnNames() {
    return names;
  }

  /** Returns all the values. */
  public List<@Nullable Object> values() {
    return Collections.unmodifiableList(Arrays.asList(values));
  }

  /** Returns a value. */
  public @Nullable Object get(int column) {
    return values[column];
  }

  /** Returns a value. */
  public @Nullable Object get(String column) {
    return values[indexOf(column)];
  }

  /** Returns whether a value is NULL. */
  public boolean isNull(int column) {
    return get(column) == null;
  }

  /** Returns whether a value is NULL. */
  public boolean isNull(String column) {
    return get(column) == null;
  }

  /** Returns a BOOLEAN. */
  public boolean getBoolean(int column) {
    return require(column, Boolean.class);
  }

  /** Returns a BOOLEAN. */
  public boolean getBoolean(String column) {
    return getBoolean(indexOf(column));
  }

  /** Returns a number that an int holds exactly. */
  public int getInt(int column) {
    return Math.toIntExact(getLong(column));
  }

  /** Returns a number that an int holds exactly. */
  public int getInt(String column) {
    return getInt(indexOf(column));
  }

  /** Returns a number that a long holds exactly. */
  public long getLong(int column) {
    Number number = require(column, Number.class);
    return number instanceof Long exact
        ? exact
        : new BigDecimal(number.toString()).longValueExact();
  }

  /** Returns a number that a long holds exactly. */
  public long getLong(String column) {
    return getLong(indexOf(column));
  }

  /** Returns any number, as the nearest double. */
  public double getDouble(int column) {
    return require(column, Number.class).doubleValue();
  }

  /** Returns any number, as the nearest double. */
  public double getDouble(String column) {
    return getDouble(indexOf(column));
  }

  /** Returns text. */
  public String getString(int column) {
    return require(column, String.class);
  }

  /** Returns text. */
  public String getString(String column) {
    return getString(indexOf(column));
  }

  /** Returns a binary value. */
  public byte[] getBytes(int column) {
    return require(column, byte[].class);
  }

  /** Returns a binary value. */
  public byte[] getBytes(String column) {
    return getBytes(indexOf(column));
  }

  /** Returns a geometry. */
  public Geometry getGeometry(int column) {
    return require(column, Geometry.class);
  }

  /** Returns a geometry. */
  public Geometry getGeometry(String column) {
    return getGeometry(indexOf(column));
  }

  /** Returns a raster. */
  public Raster getRaster(int column) {
    return require(column, Raster.class);
  }

  /** Returns a raster. */
  public Raster getRaster(String column) {
    return getRaster(indexOf(column));
  }

  /** Returns a list whose items are all of {@code itemType}, or null. */
  public <T> List<T> getList(int column, Class<T> itemType) {
    List<?> items = require(column, List.class);
    return items.stream().map(itemType::cast).toList();
  }

  /** Returns a list whose items are all of {@code itemType}, or null. */
  public <T> List<T> getList(String column, Class<T> itemType) {
    return getList(indexOf(column), itemType);
  }

  private <T> T require(int column, Class<T> type) {
    Object value = values[column];
    if (value == null) {
      throw new NullPointerException("column '" + names.get(column) + "' is NULL");
    }
    if (!type.isInstance(value)) {
      throw new ClassCastException(
          "column '%s' holds a %s, not a %s"
              .formatted(
                  names.get(column), value.getClass().getSimpleName(), type.getSimpleName()));
    }
    return type.cast(value);
  }

  private int indexOf(String name) {
    int exact = names.indexOf(name);
    if (exact >= 0) {
      return exact;
    }
    int[] matches =
        IntStream.range(0, size()).filter(i -> names.get(i).equalsIgnoreCase(name)).toArray();
    if (matches.length != 1) {
      throw new IllegalArgumentException("no column is named '" + name + "' among " + names);
    }
    return matches[0];
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Row row
        && names.equals(row.names)
        && Arrays.deepEquals(values, row.values);
  }

  @Override
  public int hashCode() {
    return Arrays.deepHashCode(values);
  }

  @Override
  public String toString() {
    return IntStream.range(0, size())
        .mapToObj(i -> names.get(i) + ": " + TextTable.cell(values[i]))
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
