package io.sedonaj;

import io.sedonaj.internal.jdbc.Databases;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Properties;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * The JDBC driver, which {@link DriverManager} finds by itself.
 *
 * <p>{@code jdbc:sedonaj:} opens a context of the connection's own, and {@code jdbc:sedonaj:NAME}
 * one that all connections with that name share until the last closes. Properties are settings,
 * {@code memoryLimit} and {@code allowLocations}.
 */
public final class SedonaDriver implements Driver {
  private static final Databases DATABASES = new Databases(builder -> builder.build().database());

  static {
    try {
      DriverManager.registerDriver(new SedonaDriver());
    } catch (SQLException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  /** Makes a driver. All of them share the named contexts. */
  public SedonaDriver() {}

  @Override
  public @Nullable Connection connect(String url, @Nullable Properties properties)
      throws SQLException {
    return acceptsURL(url)
        ? DATABASES.connect(url, properties == null ? new Properties() : properties)
        : null;
  }

  @Override
  public boolean acceptsURL(String url) {
    return url.startsWith(Databases.PREFIX);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, @Nullable Properties properties) {
    return Databases.propertyInfo(properties == null ? new Properties() : properties);
  }

  @Override
  public int getMajorVersion() {
    return Databases.MAJOR_VERSION;
  }

  @Override
  public int getMinorVersion() {
    return Databases.MINOR_VERSION;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getLogger("io.sedonaj");
  }
}
