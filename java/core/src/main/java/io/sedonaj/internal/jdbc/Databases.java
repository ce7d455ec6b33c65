package io.sedonaj.internal.jdbc;

import io.sedonaj.SedonaContext;
import io.sedonaj.internal.values.Sizes;
import java.sql.Connection;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Opens the contexts of the driver's URLs, and keeps the named ones while they are in use. */
public final class Databases {
  public static final String PREFIX = "jdbc:sedonaj:";
  public static final int MAJOR_VERSION = 0;
  public static final int MINOR_VERSION = 1;

  private static final String MEMORY_LIMIT = "memoryLimit";
  private static final String ALLOW_LOCATIONS = "allowLocations";
  // Pools and browsers send these whether a driver wants them or not.
  private static final Set<String> IGNORED = Set.of("user", "password");
  private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_.-]*");

  private final Function<SedonaContext.Builder, Database> build;
  private final Map<String, Shared> named = new HashMap<>();

  private static final class Shared {
    final Database database;
    final Map<String, String> properties;
    int connections;

    Shared(Database database, Map<String, String> properties) {
      this.database = database;
      this.properties = properties;
    }
  }

  public Databases(Function<SedonaContext.Builder, Database> build) {
    this.build = build;
  }

  public static DriverPropertyInfo[] propertyInfo(Properties given) {
    var limit = new DriverPropertyInfo(MEMORY_LIMIT, given.getProperty(MEMORY_LIMIT));
    limit.description = "What all queries and the cache may hold, such as 512m";
    var locations = new DriverPropertyInfo(ALLOW_LOCATIONS, given.getProperty(ALLOW_LOCATIONS));
    locations.description = "The only folders and URL prefixes to use, parted by commas";
    return new DriverPropertyInfo[] {limit, locations};
  }

  public Connection connect(String url, Properties given) throws SQLException {
    String name = url.substring(PREFIX.length());
    if (!NAME.matcher(name).matches()) {
      // Options in a URL would be taken for part of the name, and so be ignored.
      throw Failures.cannotConnect(
          "a name after %s has only letters, digits and _.-; give options as properties"
              .formatted(PREFIX));
    }
    Map<String, String> properties = new TreeMap<>();
    given.stringPropertyNames().forEach(key -> properties.put(key, given.getProperty(key)));
    given.forEach((key, value) -> properties.put(key.toString(), value.toString()));
    properties.keySet().removeAll(IGNORED);
    if (name.isEmpty()) {
      Database own = open(properties);
      return new JdbcConnection(own, url, own.context()::close).face();
    }
    Shared shared = join(name, properties);
    return new JdbcConnection(shared.database, url, () -> leave(name, shared)).face();
  }

  private Database open(Map<String, String> properties) throws SQLException {
    SedonaContext.Builder builder = SedonaContext.builder();
    try {
      properties.forEach(
          (key, value) -> {
            switch (key) {
              case MEMORY_LIMIT -> builder.memoryLimit(Sizes.bytes(value));
              case ALLOW_LOCATIONS -> builder.allowLocations(parts(value));
              default -> builder.set(key, value);
            }
          });
      return build.apply(builder);
    } catch (RuntimeException e) {
      SQLException failure = Failures.cannotConnect(String.valueOf(e.getMessage()));
      failure.initCause(e);
      throw failure;
    }
  }

  private static String[] parts(String list) {
    return Arrays.stream(list.split(",", -1))
        .map(String::strip)
        .filter(part -> !part.isEmpty())
        .toArray(String[]::new);
  }

  private synchronized Shared join(String name, Map<String, String> properties)
      throws SQLException {
    Shared shared = named.get(name);
    if (shared == null || shared.database.session().isClosed()) {
      shared = new Shared(open(properties), properties);
      named.put(name, shared);
    } else if (!shared.properties.entrySet().containsAll(properties.entrySet())) {
      // A caller who asks for limits must not get a context without them.
      throw Failures.cannotConnect("the context '" + name + "' is open with other properties");
    }
    shared.connections++;
    return shared;
  }

  private void leave(String name, Shared shared) {
    synchronized (this) {
      if (--shared.connections > 0) {
        return;
      }
      named.remove(name, shared);
    }
    shared.database.context().close();
  }
}
