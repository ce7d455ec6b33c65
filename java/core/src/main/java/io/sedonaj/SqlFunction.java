package io.sedonaj;

import java.util.List;

/**
 * Declares a scalar function for {@link SedonaContext#registerFunction}. Immutable.
 *
 * <p>The engine calls the body on its own daemon threads, several at once, and may merge calls with
 * equal arguments. Whatever the body throws fails that query alone, as the exception's cause.
 */
public final class SqlFunction {
  private final String name;
  private final SqlType returns;
  private final List<SqlType> arguments;
  private final boolean needsPixels;
  private final String description;

  private SqlFunction(
      String name,
      SqlType returns,
      List<SqlType> arguments,
      boolean needsPixels,
      String description) {
    this.name = name;
    this.returns = returns;
    this.arguments = arguments;
    this.needsPixels = needsPixels;
    this.description = description;
  }

  /** Declares a function whose raster arguments come as they are, perhaps without pixels. */
  public static SqlFunction of(String name, SqlType returns, SqlType... arguments) {
    return new SqlFunction(checkName(name), returns, List.of(arguments), false, "A Java function.");
  }

  static String checkName(String name) {
    if (!name.matches("[A-Za-z_]\\w*")) {
      throw new IllegalArgumentException("'" + name + "' is not a name that SQL can call");
    }
    return name;
  }

  /** Has every raster argument loaded first, a budget's worth of rows at a time. */
  public SqlFunction withPixels() {
    return new SqlFunction(name, returns, arguments, true, description);
  }

  /** Sets the text that {@code SHOW FUNCTIONS} gives. */
  public SqlFunction withDescription(String description) {
    return new SqlFunction(name, returns, arguments, needsPixels, description);
  }

  /** Returns the name, which SQL matches in any case. */
  public String name() {
    return name;
  }

  /** Returns the type of the result. */
  public SqlType returns() {
    return returns;
  }

  /** Returns the types of the arguments. */
  public List<SqlType> arguments() {
    return arguments;
  }

  /** Returns whether raster arguments are loaded first. */
  public boolean needsPixels() {
    return needsPixels;
  }

  /** Returns the description. */
  public String description() {
    return description;
  }
}
