package io.sedonaj;

import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import io.sedonaj.testing.Checks;
import io.sedonaj.testing.PatternLoader;
import io.sedonaj.testing.StuckLoader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a service can see of its queries. */
class MonitoringTest {
  private static final String LOAD = "SELECT RS_EnsureLoaded(r) FROM " + rasters(3, 16);

  @AutoClose private final SedonaContext sedona = serial().build();

  @Test
  void aListenerHearsOfProgressAndThenOfTheEnd() throws Exception {
    var loader = new StuckLoader();
    sedona.registerLoader(PatternLoader.FORMAT, loader);
    List<QueryStats> heard = new CopyOnWriteArrayList<>();
    var query = Background.start(sedona.sql(LOAD).onProgress(heard::add)::collect);
    StuckLoader.Load load = loader.next();
    Await.until("progress is reported", () -> !heard.isEmpty());
    assertFalse(heard.get(0).ended());
    load.answer();
    query.result();

    QueryStats last = heard.get(heard.size() - 1);
    assertEquals(List.of(last), heard.stream().filter(QueryStats::ended).toList());
    assertEquals(3, last.rows());
    assertEquals(3, last.counters().get("requests"));
    assertEquals(3 * 256, last.counters().get("bytes_decoded"));
    assertTrue(last.elapsed().compareTo(heard.get(0).elapsed()) > 0);
  }

  @Test
  void aContextsListenerHearsOfEveryRun() {
    List<QueryStats> heard = new CopyOnWriteArrayList<>();
    try (var watched = SedonaContext.builder().onProgress(heard::add).build()) {
      watched.sql("SELECT * FROM range(3)").collect();
      watched.sql("SELECT * FROM range(5)").collect();
    }
    assertEquals(
        List.of(3L, 5L), heard.stream().filter(QueryStats::ended).map(QueryStats::rows).toList());
  }

  @Test
  void aListenerThatThrowsEndsItsQuery() {
    sedona.registerLoader(PatternLoader.FORMAT, new StuckLoader());
    DataFrame frame =
        sedona
            .sql(LOAD)
            .onProgress(
                stats -> {
                  throw new IllegalStateException("enough");
                });
    assertThrows(IllegalStateException.class, frame::collect);
    Checks.assertRecovers(sedona);
  }

  @Test
  void flightRecorderSeesQueriesAndLoads(@TempDir Path folder) throws IOException {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    Path file = folder.resolve("run.jfr");
    try (var recording = new Recording()) {
      recording.enable("io.sedonaj.Query");
      recording.enable("io.sedonaj.Load");
      recording.start();
      sedona.sql(LOAD).collect();
      recording.dump(file);
    }
    List<RecordedEvent> events = RecordingFile.readAllEvents(file);
    assertEquals(3, only(events, "io.sedonaj.Query").getLong("rows"));
    assertTrue(only(events, "io.sedonaj.Query").getBoolean("completed"));
    assertEquals(3 * 256, only(events, "io.sedonaj.Load").getLong("bytes"));
  }

  private static RecordedEvent only(List<RecordedEvent> events, String name) {
    var named = events.stream().filter(e -> e.getEventType().getName().equals(name)).toList();
    assertEquals(1, named.size(), name);
    return named.get(0);
  }
}
