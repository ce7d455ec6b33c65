package io.sedonaj.internal.jdbc;

import io.sedonaj.QueryStats;
import io.sedonaj.SedonaContext;
import io.sedonaj.internal.bridge.Session;
import java.time.Duration;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** A context, with what the driver needs of its insides. */
public record Database(
    SedonaContext context,
    Session session,
    @Nullable Duration timeout,
    @Nullable Consumer<QueryStats> listener) {
  public DataSource dataSource() {
    return new JdbcDataSource(this).face();
  }
}
