package io.sedonaj.internal.values;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import java.lang.reflect.Type;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** Makes records of rows and structs, by the names of their columns. Other columns are left out. */
public final class RowMapper {
  private final Records record;
  private final List<String> names;
  private final int[] places;

  RowMapper(Class<?> type, List<String> names) {
    this.record = Records.of(type);
    this.names = names;
    this.places = record.members().stream().mapToInt(member -> place(member, names)).toArray();
  }

  /** Takes a record class, or the class of the only column. */
  @SuppressWarnings("unchecked") // Class.cast would refuse a primitive's box.
  public static <T> Function<Row, T> of(Class<T> type, List<Field> fields) {
    List<String> names = ValueReader.names(fields);
    if (type.isRecord()) {
      var mapper = new RowMapper(type, names);
      boolean oneStruct = fields.size() == 1 && fields.get(0).getType() instanceof ArrowType.Struct;
      if (!oneStruct || mapper.fits()) {
        mapper.checkFit();
        return row -> (T) mapper.map(row.values());
      }
    } else if (names.size() != 1) {
      throw new InvalidQueryException(
          "a " + type.getSimpleName() + " takes one column, but there are " + names, null);
    }
    return row -> (T) converted(row.get(0), type, names.get(0), "the result");
  }

  /** An exact name wins; failing that, neither case nor underscores count. */
  private static int place(Records.Member member, List<String> names) {
    String letters = member.name().replace("_", "");
    return Stream.<Predicate<String>>of(
            member.name()::equals,
            member.column()::equals,
            name -> name.replace("_", "").equalsIgnoreCase(letters))
        .map(
            rule -> IntStream.range(0, names.size()).filter(i -> rule.test(names.get(i))).toArray())
        .filter(matches -> matches.length > 0)
        .findFirst()
        .map(matches -> matches.length == 1 ? matches[0] : -1)
        .orElse(-1);
  }

  private boolean fits() {
    return IntStream.of(places).allMatch(place -> place >= 0);
  }

  RowMapper checkFit() {
    for (int i = 0; i < places.length; i++) {
      if (places[i] < 0) {
        throw new InvalidQueryException(
            "the record %s does not fit the columns %s: it needs one named %s"
                .formatted(record, names, record.members().get(i).column()),
            null);
      }
    }
    return this;
  }

  Object map(List<?> values) {
    @Nullable Object[] arguments = new Object[places.length];
    for (int i = 0; i < places.length; i++) {
      Type type = record.members().get(i).type();
      arguments[i] = converted(values.get(places[i]), type, names.get(places[i]), record);
    }
    return record.make(arguments);
  }

  private static @Nullable Object converted(
      @Nullable Object value, Type type, String column, Object target) {
    try {
      return Conversions.to(type, value);
    } catch (ClassCastException e) {
      throw new InvalidQueryException(
          "the column '%s' does not fit %s: %s".formatted(column, target, e.getMessage()), e);
    }
  }
}
