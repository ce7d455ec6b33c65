package io.sedonaj.internal.jdbc;

import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.apache.arrow.vector.types.pojo.Field;

/** The columns of a result. They do not know the table that they came from. */
final class JdbcColumns extends Facade<ResultSetMetaData> {
  private static final int WIDEST_DISPLAY = 80;

  record Column(String name, JdbcType type, boolean nullable) {}

  private final List<Column> columns;
  private final List<String> names;

  JdbcColumns(List<Column> columns) {
    super(ResultSetMetaData.class);
    this.columns = columns;
    this.names = columns.stream().map(Column::name).toList();
  }

  static JdbcColumns of(List<Field> fields) {
    return new JdbcColumns(
        fields.stream()
            .map(field -> new Column(field.getName(), JdbcType.of(field), field.isNullable()))
            .toList());
  }

  Column at(int place) throws SQLException {
    if (place < 1 || place > columns.size()) {
      throw Failures.noSuchPlace("there is no column " + place + " among " + names);
    }
    return columns.get(place - 1);
  }

  /** A name matches exactly or, failing that, in any case. */
  int placeOf(String name) throws SQLException {
    int index = names.indexOf(name);
    for (int i = 0; index < 0 && i < names.size(); i++) {
      index = names.get(i).equalsIgnoreCase(name) ? i : index;
    }
    if (index < 0) {
      throw new SQLException("no column is named '" + name + "' among " + names, "42703");
    }
    return index + 1;
  }

  public int getColumnCount() {
    return columns.size();
  }

  public String getColumnName(int place) throws SQLException {
    return at(place).name;
  }

  public String getColumnLabel(int place) throws SQLException {
    return at(place).name;
  }

  public int getColumnType(int place) throws SQLException {
    return at(place).type.code();
  }

  public String getColumnTypeName(int place) throws SQLException {
    return at(place).type.name();
  }

  public String getColumnClassName(int place) throws SQLException {
    return at(place).type.javaClass().getName();
  }

  public int getPrecision(int place) throws SQLException {
    return at(place).type.precision();
  }

  public int getScale(int place) throws SQLException {
    return at(place).type.scale();
  }

  public int getColumnDisplaySize(int place) throws SQLException {
    int precision = getPrecision(place);
    // With room for a sign, a point and an exponent.
    return precision == 0 || precision > WIDEST_DISPLAY ? WIDEST_DISPLAY : precision + 7;
  }

  public int isNullable(int place) throws SQLException {
    return at(place).nullable ? ResultSetMetaData.columnNullable : ResultSetMetaData.columnNoNulls;
  }

  public boolean isSigned(int place) throws SQLException {
    return at(place).type.isNumber();
  }

  public boolean isCaseSensitive(int place) throws SQLException {
    return at(place).type.equals(JdbcType.VARCHAR);
  }

  public boolean isSearchable(int place) {
    return true;
  }

  public boolean isReadOnly(int place) {
    return true;
  }

  public boolean isWritable(int place) {
    return false;
  }

  public boolean isDefinitelyWritable(int place) {
    return false;
  }

  public boolean isAutoIncrement(int place) {
    return false;
  }

  public boolean isCurrency(int place) {
    return false;
  }

  public String getTableName(int place) {
    return "";
  }

  public String getSchemaName(int place) {
    return "";
  }

  public String getCatalogName(int place) {
    return "";
  }
}
