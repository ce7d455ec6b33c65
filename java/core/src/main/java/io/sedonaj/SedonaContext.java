package io.sedonaj;

import io.sedonaj.internal.bridge.Frame;
import io.sedonaj.internal.bridge.Session;
import io.sedonaj.internal.bridge.Watch;
import io.sedonaj.internal.callbacks.FunctionAdapter;
import io.sedonaj.internal.jdbc.Database;
import io.sedonaj.internal.values.Parameters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/**
 * Runs SQL, and owns the tables, settings, loaders, cache and memory that it uses. One context
 * serves any number of threads.
 *
 * <pre>{@code
 * try (SedonaContext sedona = SedonaContext.create()) {
 *   sedona.sql("SELECT RS_SummaryStats(RS_FromPath($1), 'mean')", "dem.tif").show();
 * }
 * }</pre>
 */
public final class SedonaContext implements AutoCloseable {
  private final Session session;
  private final @Nullable Duration queryTimeout;
  private final @Nullable Consumer<QueryStats> listener;

  private SedonaContext(Session session, Builder builder) {
    this.session = session;
    this.queryTimeout = builder.queryTimeout;
    this.listener = builder.listener;
  }

  /** Returns a context with the default settings and memory limit. */
  public static SedonaContext create() {
    return builder().build();
  }

  /** Returns a builder for a context with other settings. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Plans a query. A statement ({@code SET}, {@code CREATE}, {@code COPY}, {@code INSERT}) is run
   * at once, and its frame only holds the outcome.
   *
   * <p>The plan is kept for the next call with the same text, so pass what varies as parameters.
   *
   * @param parameters the values of {@code $1}, {@code $2} and so on, or of each {@code ?} in turn;
   *     or one map with those of {@code :name}. A value is null, a boolean, a number, text, a path,
   *     a UUID, an enum, bytes, a {@code java.time} value, a JTS geometry, a {@link Raster}, a
   *     record, or a collection or array of one of those
   */
  public DataFrame sql(String sql, @Nullable Object @Nullable ... parameters) {
    // Java passes a lone null as the array itself.
    List<?> values =
        parameters == null ? Collections.singletonList(null) : Arrays.asList(parameters);
    Frame frame = session.sql(sql, Parameters.named(values), new Watch(queryTimeout));
    return new DataFrame(frame, queryTimeout, listener);
  }

  /** Returns JDBC connections to this context. They are cheap, and closing them leaves it open. */
  public DataSource dataSource() {
    return database().dataSource();
  }

  Database database() {
    return new Database(this, session, queryTimeout, listener);
  }

  /**
   * Makes {@code loader} supply the bands of {@code format}. It replaces any earlier loader for
   * that format, a built-in one too, and drops that format's cached blocks. The context closes it.
   */
  public void registerLoader(String format, AsyncByteLoader loader) {
    session.registerLoader(format, Objects.requireNonNull(loader, "loader"));
  }

  /** Returns the formats that have a loader, sorted. */
  public List<String> registeredFormats() {
    return session.registeredFormats();
  }

  /**
   * Copies everything from {@code reader} into a table in memory, then closes the reader. The table
   * replaces any other of that name, and does not depend on the reader's allocator.
   */
  public void registerTable(String name, ArrowReader reader) {
    session.registerTable(name, reader);
  }

  /**
   * Copies records into a table in memory, which replaces any other of that name. A component
   * {@code fieldName} is the column {@code field_name}, and holds what a parameter may.
   */
  public <T extends Record> void registerTable(
      String name, Class<T> type, Iterable<? extends T> rows) {
    session.registerTable(name, type, rows);
  }

  /**
   * Adds a scalar function that is called for each row, and replaces any other of that name. A NULL
   * argument gives NULL without a call.
   */
  public void registerFunction(SqlFunction function, RowFunction body) {
    registerFunction(function, FunctionAdapter.perRow(function, body));
  }

  /** Adds a scalar function that is called for each batch, and replaces any other of that name. */
  public void registerFunction(SqlFunction function, BatchFunction body) {
    session.registerFunction(function, Objects.requireNonNull(body, "body"));
  }

  /** Adds a function that makes a lazy raster, and replaces any other of that name. */
  public void registerFunction(BlockFunction function, BlockFunction.Body body) {
    session.registerFunction(function, Objects.requireNonNull(body, "body"));
  }

  /** Returns a live view of this context's memory. */
  public MemoryUsage memory() {
    return session.memory();
  }

  /** Returns the {@linkplain Builder#memoryLimit memory limit} in bytes. */
  public long memoryLimit() {
    return session.memoryLimit();
  }

  /**
   * Cancels all queries, waits for them to end, and closes the loaders. Later use throws {@link
   * QueryCancelledException}; closing again does nothing.
   */
  @Override
  public void close() {
    session.close();
  }

  /** Collects a context's settings. Not thread-safe. */
  public static final class Builder {
    private final Map<String, String> settings = new LinkedHashMap<>();
    private long memoryLimit;
    private @Nullable List<String> allowedLocations;
    private @Nullable Duration queryTimeout;
    private @Nullable CredentialSupplier credentials;
    private @Nullable Consumer<QueryStats> listener;

    private Builder() {}

    /**
     * Bounds what all queries and the cache hold together. SQL cannot lift it. Contexts without a
     * limit of their own share one: half of what the machine or container leaves beside the heap.
     */
    public Builder memoryLimit(long bytes) {
      if (bytes <= 0) {
        throw new IllegalArgumentException("a memory limit must be positive, not " + bytes);
      }
      memoryLimit = bytes;
      return this;
    }

    /** Gives a setting its first value, as {@code SET} would; {@link #build} checks it. */
    public Builder set(String key, Object value) {
      settings.put(Objects.requireNonNull(key, "key"), value.toString());
      return this;
    }

    /**
     * Confines every read and write to these folders and URL prefixes, and those of earlier calls.
     * With none at all, nothing may be read or written. SQL cannot lift it.
     */
    public Builder allowLocations(String... prefixes) {
      if (allowedLocations == null) {
        allowedLocations = new ArrayList<>();
      }
      allowedLocations.addAll(List.of(prefixes));
      return this;
    }

    /** Cancels any statement, or run of a query, that has not ended after {@code timeout}. */
    public Builder queryTimeout(Duration timeout) {
      queryTimeout = DataFrame.checkTimeout(timeout);
      return this;
    }

    /** Gives every frame this {@linkplain DataFrame#onProgress listener}, until it gets another. */
    public Builder onProgress(Consumer<QueryStats> listener) {
      this.listener = Objects.requireNonNull(listener, "listener");
      return this;
    }

    /** Has buckets' credentials come from {@code supplier}, which is asked again as they expire. */
    public Builder credentials(CredentialSupplier supplier) {
      credentials = Objects.requireNonNull(supplier, "supplier");
      return this;
    }

    /** Returns a new context, which the caller closes, with what every provider gives. */
    public SedonaContext build() {
      Session session = Session.open(memoryLimit, settings, allowedLocations);
      try {
        if (credentials != null) {
          session.supplyCredentials(credentials);
        }
        for (LoaderProvider provider : ServiceLoader.load(LoaderProvider.class)) {
          session.registerLoader(provider.format(), provider.create());
        }
        var context = new SedonaContext(session, this);
        ServiceLoader.load(FunctionProvider.class).forEach(provider -> provider.register(context));
        return context;
      } catch (RuntimeException | Error e) {
        session.close();
        throw e;
      }
    }
  }
}
