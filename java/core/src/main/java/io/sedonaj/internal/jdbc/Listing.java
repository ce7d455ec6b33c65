package io.sedonaj.internal.jdbc;

import io.sedonaj.Row;
import java.sql.ResultSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of the tables that describe a database, with the columns that JDBC prescribes. */
final class Listing {
  private final List<JdbcColumns.Column> columns;
  private final List<String> names;
  private final List<Row> rows = new ArrayList<>();

  /** Takes names parted by spaces. One that ends in # is a number, and one in ? a truth. */
  Listing(String header) {
    columns = Arrays.stream(header.strip().split("\\s+", -1)).map(Listing::column).toList();
    names = columns.stream().map(JdbcColumns.Column::name).toList();
  }

  private static JdbcColumns.Column column(String word) {
    JdbcType type =
        word.endsWith("#")
            ? JdbcType.INTEGER
            : word.endsWith("?") ? JdbcType.BOOLEAN : JdbcType.VARCHAR;
    return new JdbcColumns.Column(word.replaceAll("[#?]", ""), type, true);
  }

  /** The columns that are left over are NULL. */
  void add(@Nullable Object... values) {
    List<@Nullable Object> row = new ArrayList<>();
    Collections.addAll(row, Arrays.copyOf(values, names.size()));
    rows.add(Row.of(names, row));
  }

  ResultSet results() {
    return new JdbcResults(new JdbcColumns(columns), rows.stream(), null).face();
  }
}
