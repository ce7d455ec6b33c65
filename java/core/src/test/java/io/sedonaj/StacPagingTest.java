package io.sedonaj;

import static io.sedonaj.testing.Checks.assertHolds;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The ways in which servers lead to a next page. Documents are written with single quotes. */
class StacPagingTest {
  private record Asked(String method, String target, String token, String body) {}

  private static final String REDIRECT = "redirect to ";

  private final List<Asked> requests = new CopyOnWriteArrayList<>();
  private volatile Function<Asked, String> answers = asked -> "";
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String api = "http://127.0.0.1:" + server.getAddress().getPort();
  @AutoClose private final SedonaContext sedona = SedonaContext.create();

  StacPagingTest() throws IOException {
    server.createContext("/", this::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      var asked =
          new Asked(
              exchange.getRequestMethod(),
              exchange.getRequestURI().toString(),
              Objects.requireNonNullElse(exchange.getRequestHeaders().getFirst("Token"), ""),
              new String(exchange.getRequestBody().readAllBytes(), UTF_8).replace('"', '\''));
      requests.add(asked);
      String answer = answers.apply(asked);
      if (answer.startsWith(REDIRECT)) {
        exchange.getResponseHeaders().add("Location", answer.substring(REDIRECT.length()));
        exchange.sendResponseHeaders(302, -1);
        return;
      }
      byte[] body = answer.replace('\'', '"').getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  /** Each letter of {@code ids} is an item. {@code next} holds the members of a link, if any. */
  private static String page(String ids, String next) {
    String item =
        "{'type': 'Feature', 'id': '%c', 'collection': 'c', 'properties': {},"
            + " 'assets': {'red': {'href': 'red.tif'}}}";
    return "{'type': 'FeatureCollection', 'features': [%s], 'links': [%s]}"
        .formatted(
            ids.chars().mapToObj(item::formatted).collect(joining(",")),
            next.isEmpty() ? "" : "{'rel': 'next', " + next + "}");
  }

  private String ids(String path) {
    String sql = "SELECT string_agg(id, '' ORDER BY id) FROM read_stac($1, 'collections=c')";
    return row(sedona, sql, api + path).getString(0);
  }

  @Test
  void aTokenInAHeader() {
    answers =
        asked ->
            switch (asked.token()) {
              case "" -> page("ab", "'href': '/all', 'headers': {'Token': '2'}");
              case "2" -> page("cd", "'href': '/all', 'headers': {'Token': ['3']}");
              default -> page("e", "");
            };
    assertEquals("abcde", ids("/all"));
  }

  @Test
  void aTokenInABodyThatIsMerged() {
    String next = "'href': '/search', 'method': 'POST', 'merge': true, 'body': {'page': %d}";
    answers =
        asked ->
            asked.body().contains("'page':3")
                ? page("e", "")
                : asked.body().contains("'page':2")
                    ? page("cd", next.formatted(3))
                    : page("ab", next.formatted(2));
    assertEquals("abcde", ids("/search"));
    assertEquals(
        new Asked("POST", "/search", "", "{'collections':['c'],'limit':100,'page':3}"),
        requests.get(2));
  }

  @Test
  void aSearchThatTakesOnlyPost() {
    String landing =
        "{'type': 'Catalog', 'conformsTo': ['item-search'],"
            + " 'links': [{'rel': 'search', 'href': 'search', 'method': 'POST'}]}";
    answers =
        asked ->
            asked.method().equals("GET")
                ? landing
                : asked.body().equals("{'page':2}")
                    ? page("c", "")
                    : page("ab", "'href': 'search', 'method': 'POST', 'body': {'page': 2}");
    assertEquals("abc", ids("/"));
    assertHolds(requests.get(1).body(), "'collections':['c']");
  }

  @Test
  void aServerThatKeepsThePlaceItself() {
    List<String> pages = List.of("ab", "cd", "e", "");
    answers = asked -> page(pages.get(requests.size() - 1), "'href': '/all'");
    assertEquals("abcde", ids("/all"));
  }

  @Test
  void aShortLastPageMayLinkToItself() {
    answers = asked -> page(asked.target().equals("/all") ? "ab" : "c", "'href': '/last'");
    assertEquals("abc", ids("/all"));
  }

  @Test
  void aServerThatIsStuckIsAnErrorUnlessItsCountIsMet() {
    String stuck = page("ab", "'href': '/all'");
    answers = asked -> stuck;
    fails(InvalidDataException.class, () -> ids("/all"), "after 2 items");
    answers = asked -> stuck.replaceFirst("\\{", "{'numberMatched': 2, ");
    assertEquals("ab", ids("/all"));
  }

  @Test
  void linksAndAssetsResolveAgainstWhereARedirectLed() {
    answers =
        asked ->
            switch (asked.target()) {
              case "/old/first" -> REDIRECT + "/new/first";
              case "/new/first" -> page("a", "'href': 'second'");
              case "/new/second" -> page("b", "");
              default -> "{}";
            };
    String sql = "SELECT count(*), string_agg(DISTINCT assets['red'], ' ') FROM read_stac($1)";
    Row found = row(sedona, sql, api + "/old/first");
    assertEquals(2, found.getLong(0));
    assertEquals(api + "/new/red.tif", found.getString(1));
  }
}
