package io.sedonaj.internal.bridge;

import static io.sedonaj.testing.Checks.fails;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.sedonaj.QueryCancelledException;
import io.sedonaj.SedonaException;
import io.sedonaj.testing.Await;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PanicTest {
  private final Session session = Session.open(0, Map.of(), null);

  @AfterEach
  void theNextQueryWorks() {
    try {
      Cursor cursor =
          session
              .sql("SELECT 7", Map.of(), new Watch(null))
              .execute(Frame.Mode.ROWS, new Watch(null), null);
      assertEquals(7, cursor.rows().toList().get(0).getLong(0));
    } finally {
      session.close();
    }
  }

  @Test
  void aPanicInAnEntryThrows() {
    fails(SedonaException.class, () -> Native.panic(session.id, 0), "injected into an entry");
  }

  @Test
  void aPanicInATaskThrowsAndIsLogged() {
    List<String> logged = new CopyOnWriteArrayList<>();
    // System.Logger's default back end.
    Logger logger = Logger.getLogger("io.sedonaj");
    logger.setFilter(entry -> !logged.add(entry.getLevel() + " " + entry.getMessage()));
    try {
      fails(
          SedonaException.class,
          () -> session.run(task -> Native.panic(session.id, task), new Watch(null), () -> {}),
          "injected into a task");
      Await.until(
          "the panic is logged",
          () -> logged.stream().anyMatch(line -> line.matches("(?s)SEVERE .*into a task")));
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void aStaleIdThrows() {
    long unused = Ids.next();
    fails(QueryCancelledException.class, () -> Native.schema(session.id, unused), "closed");
    fails(QueryCancelledException.class, () -> Native.fetch(session.id, Ids.next(), unused));
    fails(QueryCancelledException.class, () -> Native.schema(-1, unused), "closed");
  }
}
