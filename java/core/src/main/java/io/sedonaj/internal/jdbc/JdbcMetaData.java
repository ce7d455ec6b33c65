package io.sedonaj.internal.jdbc;

import io.sedonaj.DataFrame;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** What a database browser shows: the tables, their columns, the types and the functions. */
final class JdbcMetaData extends Facade<DatabaseMetaData> {
  private final JdbcConnection connection;

  private record Table(String catalog, String schema, String name, String type) {}

  JdbcMetaData(JdbcConnection connection) {
    super(DatabaseMetaData.class);
    this.connection = connection;
  }

  @Override
  @Nullable Object otherwise(Method method, @Nullable Object[] arguments) throws Throwable {
    Object fact = JdbcFacts.of(method);
    return fact == null ? super.otherwise(method, arguments) : fact;
  }

  public Connection getConnection() {
    return connection.face();
  }

  public String getURL() {
    return connection.url;
  }

  public boolean supportsResultSetType(int type) {
    return type == ResultSet.TYPE_FORWARD_ONLY;
  }

  public boolean supportsResultSetConcurrency(int type, int concurrency) {
    return supportsResultSetType(type) && concurrency == ResultSet.CONCUR_READ_ONLY;
  }

  public boolean supportsResultSetHoldability(int holdability) {
    return holdability == connection.getHoldability();
  }

  public boolean supportsTransactionIsolationLevel(int level) {
    return level == Connection.TRANSACTION_NONE;
  }

  private DataFrame sql(String sql, @Nullable Object... parameters) {
    return connection.database.context().sql(sql, parameters);
  }

  private static String pattern(@Nullable String given) {
    return Objects.requireNonNullElse(given, "%");
  }

  private static ResultSet listed(String header, List<Row> rows) {
    var listing = new Listing(header);
    rows.forEach(row -> listing.add(row.values().toArray()));
    return listing.results();
  }

  public ResultSet getCatalogs() {
    String sql = "SELECT DISTINCT catalog_name FROM information_schema.schemata ORDER BY 1";
    return listed("TABLE_CAT", sql(sql).collect());
  }

  public ResultSet getSchemas() {
    return getSchemas(null, null);
  }

  public ResultSet getSchemas(@Nullable String catalog, @Nullable String schemas) {
    String sql =
        """
        SELECT schema_name, catalog_name FROM information_schema.schemata
        WHERE catalog_name = coalesce(?, catalog_name) AND schema_name LIKE ? ORDER BY 2, 1""";
    return listed("TABLE_SCHEM TABLE_CATALOG", sql(sql, catalog, pattern(schemas)).collect());
  }

  public ResultSet getTableTypes() {
    var listing = new Listing("TABLE_TYPE");
    listing.add("TABLE");
    listing.add("VIEW");
    return listing.results();
  }

  private List<Table> tables(
      @Nullable String catalog, @Nullable String schemas, @Nullable String tables) {
    String sql =
        """
        SELECT table_catalog AS catalog, table_schema AS schema, table_name AS name,
          CASE table_type WHEN 'VIEW' THEN 'VIEW' ELSE 'TABLE' END AS type
        FROM information_schema.tables
        WHERE table_catalog = coalesce(?, table_catalog) AND table_schema LIKE ?
          AND table_name LIKE ? AND table_schema <> 'information_schema'
        ORDER BY 1, 2, 3""";
    return sql(sql, catalog, pattern(schemas), pattern(tables)).collect(Table.class);
  }

  public ResultSet getTables(
      @Nullable String catalog,
      @Nullable String schemas,
      @Nullable String tables,
      String @Nullable [] types) {
    var listing =
        new Listing(
            """
            TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME
            SELF_REFERENCING_COL_NAME REF_GENERATION""");
    tables(catalog, schemas, tables).stream()
        .filter(table -> types == null || List.of(types).contains(table.type))
        .sorted(Comparator.comparing(Table::type))
        .forEach(table -> listing.add(table.catalog, table.schema, table.name, table.type));
    return listing.results();
  }

  public ResultSet getColumns(
      @Nullable String catalog,
      @Nullable String schemas,
      @Nullable String tables,
      @Nullable String columns) {
    var listing =
        new Listing(
            """
            TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE# TYPE_NAME COLUMN_SIZE#
            BUFFER_LENGTH# DECIMAL_DIGITS# NUM_PREC_RADIX# NULLABLE# REMARKS COLUMN_DEF
            SQL_DATA_TYPE# SQL_DATETIME_SUB# CHAR_OCTET_LENGTH# ORDINAL_POSITION# IS_NULLABLE
            SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE SOURCE_DATA_TYPE# IS_AUTOINCREMENT
            IS_GENERATEDCOLUMN""");
    for (Table table : tables(catalog, schemas, tables)) {
      List<Field> fields = fieldsOf(table);
      List<String> names = fields.stream().map(Field::getName).toList();
      String sql = "SELECT name FROM (SELECT unnest(?) AS name) WHERE name LIKE ?";
      List<String> wanted =
          columns == null || names.isEmpty()
              ? names
              : sql(sql, names, columns).collect(String.class);
      for (String name : wanted) {
        Field field = fields.get(names.indexOf(name));
        JdbcType type = JdbcType.of(field);
        listing.add(
            table.catalog,
            table.schema,
            table.name,
            name,
            type.code(),
            type.name(),
            type.precision(),
            null,
            type.scale(),
            10,
            field.isNullable() ? 1 : 0,
            null,
            null,
            null,
            null,
            null,
            names.indexOf(name) + 1,
            field.isNullable() ? "YES" : "NO",
            null,
            null,
            null,
            null,
            "NO",
            "NO");
      }
    }
    return listing.results();
  }

  private List<Field> fieldsOf(Table table) {
    String name =
        Stream.of(table.catalog, table.schema, table.name)
            .map(part -> '"' + part.replace("\"", "\"\"") + '"')
            .collect(Collectors.joining("."));
    try {
      return sql("SELECT * FROM " + name).schema().getFields();
    } catch (InvalidQueryException droppedMeanwhile) {
      return List.of();
    }
  }

  public ResultSet getTypeInfo() {
    var listing =
        new Listing(
            """
            TYPE_NAME DATA_TYPE# PRECISION# LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS NULLABLE#
            CASE_SENSITIVE? SEARCHABLE# UNSIGNED_ATTRIBUTE? FIXED_PREC_SCALE? AUTO_INCREMENT?
            LOCAL_TYPE_NAME MINIMUM_SCALE# MAXIMUM_SCALE# SQL_DATA_TYPE# SQL_DATETIME_SUB#
            NUM_PREC_RADIX#""");
    for (JdbcType type :
        JdbcType.NAMED.stream().sorted(Comparator.comparingInt(JdbcType::code)).toList()) {
      boolean isText = type.equals(JdbcType.VARCHAR);
      int scale = type.equals(JdbcType.DECIMAL) ? type.precision() : 0;
      String quote = isText ? "'" : null;
      listing.add(
          type.name(),
          type.code(),
          type.precision(),
          quote,
          quote,
          null,
          DatabaseMetaData.typeNullable,
          isText,
          DatabaseMetaData.typeSearchable,
          false,
          false,
          false,
          null,
          0,
          scale,
          null,
          null,
          10);
    }
    return listing.results();
  }

  public ResultSet getFunctions(
      @Nullable String catalog, @Nullable String schemas, @Nullable String functions) {
    String sql =
        """
        SELECT routine_catalog, routine_schema, routine_name, min(description), 1::INT,
          routine_name AS specific
        FROM information_schema.routines
        WHERE routine_catalog = coalesce(?, routine_catalog) AND routine_schema LIKE ?
          AND routine_name ILIKE ?
        GROUP BY 1, 2, 3 ORDER BY 1, 2, 3""";
    return listed(
        "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE# SPECIFIC_NAME",
        sql(sql, catalog, pattern(schemas), pattern(functions)).collect());
  }
}
