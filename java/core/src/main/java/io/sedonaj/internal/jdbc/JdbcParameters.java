package io.sedonaj.internal.jdbc;

import java.sql.ParameterMetaData;
import java.sql.Types;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A statement's parameters, each of which takes a value of any type. */
final class JdbcParameters extends Facade<ParameterMetaData> {
  /** A placeholder, or what may hide one: text, a quoted name or a comment. */
  private static final Pattern TOKEN =
      Pattern.compile("(\\?)|\\$([0-9]{1,9})|'[^']*'|\"[^\"]*\"|--[^\\n]*|(?s:/\\*.*?\\*/)");

  private final String sql;

  JdbcParameters(String sql) {
    super(ParameterMetaData.class);
    this.sql = sql;
  }

  public int getParameterCount() {
    int marks = 0;
    int highest = 0;
    for (Matcher token = TOKEN.matcher(sql); token.find(); ) {
      marks += token.group(1) == null ? 0 : 1;
      highest = Math.max(highest, token.group(2) == null ? 0 : Integer.parseInt(token.group(2)));
    }
    return Math.max(marks, highest);
  }

  public int getParameterType(int place) {
    return Types.OTHER;
  }

  public String getParameterTypeName(int place) {
    return "ANY";
  }

  public String getParameterClassName(int place) {
    return Object.class.getName();
  }

  public int getParameterMode(int place) {
    return ParameterMetaData.parameterModeIn;
  }

  public int isNullable(int place) {
    return ParameterMetaData.parameterNullable;
  }
}
