package io.sedonaj;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The server ignores every criterion, so a right answer shows that items are also checked here. */
class StacApiTest {
  private static final Path ROOT = Path.of(System.getProperty("sedonaj.root")).normalize();

  private final Map<String, String> documents = new ConcurrentHashMap<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final Map<String, Path> files = new ConcurrentHashMap<>();
  private final AtomicLong bytesSent = new AtomicLong();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String api = "http://127.0.0.1:" + server.getAddress().getPort() + "/";
  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  StacApiTest() throws IOException {
    documents.put(
        "/",
        """
        {"type": "Catalog", "conformsTo": ["https://api.stacspec.org/v1.0.0/item-search"], "links": [
          {"rel": "child", "href": "unused"},
          {"rel": "search", "href": "search", "method": "POST"},
          {"rel": "search", "href": "search", "method": "GET"}]}""");
    documents.put("/search", page(1, 3, "page/2"));
    documents.put("/page/2", page(4, 6, api + "page/3"));
    documents.put("/page/3", page(7, 8, ""));
    server.createContext("/", this::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  /** Item n lies at (n, n) on the nth of June. */
  private static String page(int first, int last, String next) {
    String item =
        """
        {"type": "Feature", "id": "%1$d", "collection": "optical",
         "geometry": {"type": "Point", "coordinates": [%1$d, %1$d]},
         "properties": {"datetime": "2024-06-0%1$dT12:00:00+02:00"},
         "assets": {"red": {"href": "red.tif"}}, "links": [{"rel": "self", "href": "/items/%1$d/"}]}""";
    String items =
        IntStream.rangeClosed(first, last).mapToObj(item::formatted).collect(joining(","));
    String link = next.isEmpty() ? "" : "{\"rel\": \"next\", \"href\": \"" + next + "\"}";
    return "{\"type\": \"FeatureCollection\", \"features\": ["
        + items
        + "], \"links\": ["
        + link
        + "]}";
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      requests.add(URLDecoder.decode(exchange.getRequestURI().toString(), UTF_8));
      String path = exchange.getRequestURI().getPath();
      String document = documents.get(path);
      Path file = files.getOrDefault(path, ROOT.resolve("testdata" + path));
      if (document == null && !Files.isRegularFile(file)) {
        exchange.sendResponseHeaders(404, -1);
        return;
      }
      byte[] body = document == null ? Files.readAllBytes(file) : document.getBytes(UTF_8);
      String range = exchange.getRequestHeaders().getFirst("Range");
      if (range != null) {
        String[] ends = range.substring("bytes=".length()).split("-", -1);
        int first = Integer.parseInt(ends[0]);
        int last =
            ends[1].isEmpty()
                ? body.length - 1
                : (int) Math.min(Long.parseLong(ends[1]), body.length - 1L);
        exchange
            .getResponseHeaders()
            .add("Content-Range", "bytes " + first + "-" + last + "/" + body.length);
        body = Arrays.copyOfRange(body, first, last + 1);
      }
      bytesSent.addAndGet(body.length);
      exchange.sendResponseHeaders(range == null ? 200 : 206, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private String ids(String sql) {
    return sedona.sql(sql, api).collect().stream()
        .map(row -> String.valueOf(row.get(0)))
        .sorted()
        .collect(joining());
  }

  @Test
  void followsEveryPage() {
    assertEquals("12345678", ids("SELECT id FROM read_stac($1)"));
    assertEquals(List.of("/", "/search?limit=100", "/page/2", "/page/3"), requests);
  }

  @Test
  void resolvesAssetsAgainstTheItemsOwnPlace() {
    assertEquals(
        api + "items/5/red.tif", ids("SELECT assets['red'] FROM read_stac($1) WHERE id = '5'"));
  }

  @Test
  void sendsFiltersAndTheLimit() {
    String found =
        ids(
            """
            SELECT id FROM read_stac($1)
            WHERE collection = 'optical' AND datetime BETWEEN '2024-06-02' AND '2024-07-01'
              AND ST_Intersects(geometry, ST_MakeEnvelope(0, 0, 6.5, 7))
            LIMIT 3""");
    assertEquals("234", found);
    String search =
        "/search?collections=optical&bbox=0,0,6.5,7&datetime=2024-06-02T00:00:00Z/2024-07-01T00:00:00Z&limit=3";
    assertEquals(List.of("/", search, "/page/2"), requests);
  }

  @Test
  void addsOptionsToASearchUrl() {
    assertEquals(
        "78", ids("SELECT id FROM read_stac($1 || 'search?limit=9', 'datetime=2024-06-07/..')"));
    assertEquals("/search?limit=9&datetime=2024-06-07T00:00:00Z/..", requests.get(0));
  }

  @Test
  void readsACollectionThroughItsItems() {
    documents.put(
        "/optical",
        "{\"type\": \"Collection\", \"id\": \"optical\", \"links\": [{\"rel\": \"items\", \"href\": \"page/3\"}]}");
    assertEquals(
        "78", ids("SELECT id FROM read_stac($1 || 'optical') WHERE collection = 'optical'"));
    assertEquals(List.of("/optical", "/page/3?limit=100"), requests);
  }

  @Test
  void pagesInACircleEndWithoutRepeats() {
    documents.put("/page/3", page(7, 8, "/search"));
    assertEquals("12345678", ids("SELECT id FROM read_stac($1)"));
  }

  @Test
  void aFailedPageIsAnError() {
    documents.remove("/page/3");
    fails(SedonaException.class, () -> ids("SELECT id FROM read_stac($1)"), "page/3");
    documents.put("/page/3", page(7, 8, "").substring(0, 99));
    fails(InvalidDataException.class, () -> ids("SELECT id FROM read_stac($1)"), "page/3");
  }

  @Test
  void aServerCannotLinkToLocalFiles() {
    documents.put(
        "/page/3", page(7, 8, ROOT.resolve("testdata/stac/catalog.json").toUri().toString()));
    fails(InvalidDataException.class, () -> ids("SELECT id FROM read_stac($1)"), "local file");
  }

  @Test
  void linksStayInsideTheAllowedLocations() {
    try (var confined = SedonaContext.builder().allowLocations(api + "search").build()) {
      fails(
          SedonaException.class,
          () -> row(confined, "SELECT count(*) FROM read_stac($1)", api + "search"),
          "page/2");
    }
    assertFalse(requests.contains("/page/2"));
  }

  /** The means are NumPy's, from testdata/stac/make.py. */
  @Test
  void fromASearchToASeasonsMedianPerField() {
    List<Row> rows =
        sedona
            .sql(
                """
                WITH season AS (
                  SELECT RS_Reduce_Aggr(RS_Calc('CASE WHEN b3 <> 9 THEN (b2 - b1) / (b2 + b1) END',
                    RS_FromPath(assets['red']), RS_FromPath(assets['nir']), RS_FromPath(assets['scl'])), 'median') AS ndvi
                  FROM read_stac($1, 'collections=optical;datetime=2024-06/2024-08'))
                SELECT RS_ZonalStats(ndvi, geometry, 'mean') FROM season, read_vector($2) ORDER BY name""",
                api + "stac/catalog.json",
                ROOT.resolve("examples/fields.geojson").toString())
            .collect();
    double[] means = {
      0.6204391632698875,
      0.6038042377696066,
      0.6687046052706317,
      0.6421191100700084,
      0.6309260934100661
    };
    assertEquals(means.length, rows.size());
    for (int field = 0; field < means.length; field++) {
      assertEquals(means[field], rows.get(field).getDouble(0), 1e-9);
    }
    assertTrue(
        requests.stream().noneMatch(path -> path.contains("04-20") && path.endsWith(".tif")));
  }

  @Test
  void aCompositeFetchesOnlyTheBlocksUnderAField(@TempDir Path folder) {
    Path scene = folder.resolve("red.tif");
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona
        .sql(
            "SELECT RS_Write(RS_SetGeoReference(r, '1 0 0 -1 0 0'), $1, 'compression=none') FROM "
                + PatternLoader.rasters(1, 2048),
            scene.toString())
        .collect();
    documents.put("/season", page(1, 3, "").replaceAll("/items/(\\d)/", "/stac/$1/"));
    IntStream.rangeClosed(1, 3).forEach(item -> files.put("/stac/" + item + "/red.tif", scene));
    String sql =
"""
SELECT RS_ZonalStats(RS_Reduce_Aggr(RS_Calc('b1 * 2', RS_FromPath(assets['red'])), 'median'),
  ST_MakeEnvelope(600, -610, 610, -600), 'sum')
FROM read_stac($1)""";
    assertEquals(
        2 * PatternLoader.sum(1, 600, 600, 10, 10),
        sedona.sql(sql, api + "season").collect().get(0).getDouble(0));
    // One of each scene's 16 blocks, and its header.
    assertTrue(bytesSent.get() < 3 * 2 * 512 * 512, bytesSent + " bytes");
  }
}
