package io.sedonaj.internal.jdbc;

import static java.util.Map.entry;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.RowIdLifetime;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The answers of {@link DatabaseMetaData} that are the same for every context. */
final class JdbcFacts {
  private static final String VERSION = Databases.MAJOR_VERSION + "." + Databases.MINOR_VERSION;

  static final Set<String> TRUE =
      Set.of(
          """
          allTablesAreSelectable isCatalogAtStart nullPlusNonNullIsNull nullsAreSortedHigh
          storesLowerCaseIdentifiers usesLocalFiles supportsANSI92EntryLevelSQL supportsBatchUpdates
          supportsCatalogsInDataManipulation supportsCatalogsInTableDefinitions
          supportsColumnAliasing supportsCorrelatedSubqueries supportsExpressionsInOrderBy
          supportsFullOuterJoins supportsGroupBy supportsGroupByBeyondSelect
          supportsGroupByUnrelated supportsLikeEscapeClause supportsLimitedOuterJoins
          supportsMinimumSQLGrammar supportsMixedCaseQuotedIdentifiers supportsNonNullableColumns
          supportsOrderByUnrelated supportsOuterJoins supportsSchemasInDataManipulation
          supportsSchemasInTableDefinitions supportsSubqueriesInComparisons
          supportsSubqueriesInExists supportsSubqueriesInIns supportsTableCorrelationNames
          supportsUnion supportsUnionAll"""
              .split("\\s+"));

  static final Map<String, Object> VALUES =
      Map.ofEntries(
          entry("getDatabaseProductName", "sedonaj"),
          entry("getDatabaseProductVersion", VERSION),
          entry("getDatabaseMajorVersion", Databases.MAJOR_VERSION),
          entry("getDatabaseMinorVersion", Databases.MINOR_VERSION),
          entry("getDriverName", "sedonaj"),
          entry("getDriverVersion", VERSION),
          entry("getDriverMajorVersion", Databases.MAJOR_VERSION),
          entry("getDriverMinorVersion", Databases.MINOR_VERSION),
          entry("getJDBCMajorVersion", 4),
          entry("getJDBCMinorVersion", 3),
          entry("getIdentifierQuoteString", "\""),
          entry("getSearchStringEscape", "\\"),
          entry("getSQLKeywords", "COPY,EXPLAIN,ILIKE,LIMIT,OFFSET,QUALIFY,SHOW"),
          entry("getCatalogSeparator", "."),
          entry("getCatalogTerm", "catalog"),
          entry("getSchemaTerm", "schema"),
          entry("getProcedureTerm", "procedure"),
          entry("getDefaultTransactionIsolation", Connection.TRANSACTION_NONE),
          entry("getResultSetHoldability", ResultSet.HOLD_CURSORS_OVER_COMMIT),
          entry("getSQLStateType", DatabaseMetaData.sqlStateSQL),
          entry("getRowIdLifetime", RowIdLifetime.ROWID_UNSUPPORTED));

  private static final String KEYS =
      """
      PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME
      FKCOLUMN_NAME KEY_SEQ# UPDATE_RULE# DELETE_RULE# FK_NAME PK_NAME DEFERRABILITY#""";
  private static final String ROW_COLUMNS =
      """
      SCOPE# COLUMN_NAME DATA_TYPE# TYPE_NAME COLUMN_SIZE# BUFFER_LENGTH# DECIMAL_DIGITS#
      PSEUDO_COLUMN#""";
  private static final String TABLE = "TABLE_CAT TABLE_SCHEM TABLE_NAME ";
  private static final String GRANT = "GRANTOR GRANTEE PRIVILEGE IS_GRANTABLE";

  /** The columns of the lists that a browser asks for, and that are always empty here. */
  static final Map<String, String> EMPTY =
      Map.ofEntries(
          entry("getPrimaryKeys", TABLE + "COLUMN_NAME KEY_SEQ# PK_NAME"),
          entry("getImportedKeys", KEYS),
          entry("getExportedKeys", KEYS),
          entry("getCrossReference", KEYS),
          entry("getBestRowIdentifier", ROW_COLUMNS),
          entry("getVersionColumns", ROW_COLUMNS),
          entry("getTablePrivileges", TABLE + GRANT),
          entry("getColumnPrivileges", TABLE + "COLUMN_NAME " + GRANT),
          entry("getSuperTables", TABLE + "SUPERTABLE_NAME"),
          entry("getClientInfoProperties", "NAME MAX_LEN# DEFAULT_VALUE DESCRIPTION"),
          entry(
              "getIndexInfo",
              TABLE
                  + """
                  NON_UNIQUE? INDEX_QUALIFIER INDEX_NAME TYPE# ORDINAL_POSITION# COLUMN_NAME
                  ASC_OR_DESC CARDINALITY# PAGES# FILTER_CONDITION"""),
          entry(
              "getProcedures",
              """
              PROCEDURE_CAT PROCEDURE_SCHEM PROCEDURE_NAME RESERVED1 RESERVED2 RESERVED3 REMARKS
              PROCEDURE_TYPE# SPECIFIC_NAME"""),
          entry(
              "getUDTs", "TYPE_CAT TYPE_SCHEM TYPE_NAME CLASS_NAME DATA_TYPE# REMARKS BASE_TYPE#"));

  private JdbcFacts() {}

  /** What is not listed is false, has no limit, or has no text; null if it is none of those. */
  static @Nullable Object of(Method method) {
    String name = method.getName();
    Class<?> type = method.getReturnType();
    if (EMPTY.containsKey(name)) {
      return new Listing(EMPTY.get(name)).results();
    }
    Map<Class<?>, Object> defaults =
        Map.of(boolean.class, TRUE.contains(name), int.class, 0, long.class, 0L, String.class, "");
    return VALUES.getOrDefault(name, defaults.get(type));
  }
}
