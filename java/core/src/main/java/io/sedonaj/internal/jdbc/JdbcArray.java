package io.sedonaj.internal.jdbc;

import io.sedonaj.Row;
import java.sql.Array;
import java.sql.ResultSet;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A list. */
final class JdbcArray extends Facade<Array> {
  private final JdbcType itemType;
  private final List<?> items;

  JdbcArray(JdbcType itemType, List<?> items) {
    super(Array.class);
    this.itemType = itemType;
    this.items = items;
  }

  public Object getArray() {
    boolean suit = items.stream().allMatch(i -> i == null || itemType.javaClass().isInstance(i));
    Class<?> type = suit ? itemType.javaClass() : Object.class;
    return items.toArray((Object[]) java.lang.reflect.Array.newInstance(type, 0));
  }

  public ResultSet getResultSet() {
    List<String> names = List.of("INDEX", "VALUE");
    var columns =
        new JdbcColumns(
            List.of(
                new JdbcColumns.Column(names.get(0), JdbcType.INTEGER, false),
                new JdbcColumns.Column(names.get(1), itemType, true)));
    Stream<Row> rows =
        IntStream.range(0, items.size())
            .mapToObj(i -> Row.of(names, Arrays.asList(i + 1, items.get(i))));
    return new JdbcResults(columns, rows, null).face();
  }

  public int getBaseType() {
    return itemType.code();
  }

  public String getBaseTypeName() {
    return itemType.name();
  }

  public void free() {}
}
