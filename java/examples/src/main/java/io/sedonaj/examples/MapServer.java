package io.sedonaj.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Serves one raster on loopback: a map at {@code /}, its extent at {@code /layer}, tiles at {@code
 * /tiles/Z/X/Y.png}, and at {@code /statistics} those of a zone that is posted as GeoJSON or WKT.
 */
public final class MapServer implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(MapServer.class.getName());
  private static final Pattern TILE =
      Pattern.compile("GET /tiles/([0-9]{1,2})/([0-9]{1,9})/([0-9]{1,9})\\.png");
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MOST_ZONE_BYTES = 1 << 20;
  private static final int THREADS = 16;

  private final HttpServer server;
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final Layer layer;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Answer(int status, String type, byte[] body) {
    static Answer text(int status, String message) {
      return new Answer(status, "text/plain; charset=utf-8", message.getBytes(UTF_8));
    }

    static Answer json(@Nullable Object value) throws IOException {
      return new Answer(200, "application/json", JSON.writeValueAsBytes(value));
    }
  }

  /** Starts serving; the port 0 takes any that is free. */
  public MapServer(SedonaContext sedona, String location, int port) throws IOException {
    layer = new Layer(sedona, location);
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  /** Takes a raster's location, and optionally a port. */
  public static void main(String[] arguments) throws IOException {
    if (arguments.length < 1 || arguments.length > 2) {
      System.err.println("usage: MapServer RASTER [PORT]");
      System.exit(2);
    }
    SedonaContext sedona =
        SedonaContext.builder().memoryLimit(512L << 20).queryTimeout(Duration.ofMinutes(1)).build();
    int port = arguments.length == 2 ? Integer.parseInt(arguments[1]) : 8080;
    System.out.println("serving at " + new MapServer(sedona, arguments[0], port).address());
  }

  /** Returns the address of the map. */
  public URI address() {
    return URI.create("http://localhost:" + server.getAddress().getPort() + "/");
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Answer answer = answerOrFailure(exchange);
      exchange.getResponseHeaders().set("Content-Type", answer.type);
      exchange.getResponseHeaders().set("X-Content-Type-Options", "nosniff");
      exchange.sendResponseHeaders(answer.status, answer.body.length);
      exchange.getResponseBody().write(answer.body);
    }
  }

  /** The class of an exception says who can mend it. */
  private Answer answerOrFailure(HttpExchange exchange) throws IOException {
    try {
      return answer(exchange);
    } catch (InvalidQueryException | InvalidDataException e) {
      return Answer.text(422, String.valueOf(e.getMessage()));
    } catch (SedonaException e) {
      LOG.log(System.Logger.Level.WARNING, "a query failed", e);
      return Answer.text(503, "try again later");
    }
  }

  private Answer answer(HttpExchange exchange) throws IOException {
    String route = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
    Matcher tile = TILE.matcher(route);
    if (tile.matches()) {
      return layer
          .tile(number(tile, 1), number(tile, 2), number(tile, 3))
          .map(png -> new Answer(200, "image/png", png))
          .orElse(Answer.text(404, "that tile lies off the raster"));
    }
    return switch (route) {
      case "GET /" -> resource("map.html", "text/html; charset=utf-8");
      case "GET /map.js" -> resource("map.js", "text/javascript; charset=utf-8");
      case "GET /layer" -> Answer.json(layer.description());
      case "POST /statistics" -> statistics(exchange.getRequestBody());
      default -> Answer.text(404, "there is no " + route);
    };
  }

  private static int number(Matcher match, int group) {
    return Integer.parseInt(match.group(group));
  }

  private Answer statistics(InputStream body) throws IOException {
    byte[] zone = body.readNBytes(MOST_ZONE_BYTES + 1);
    return zone.length > MOST_ZONE_BYTES
        ? Answer.text(413, "a zone may take " + MOST_ZONE_BYTES + " bytes")
        : Answer.json(layer.statistics(new String(zone, UTF_8)).orElse(null));
  }

  private static Answer resource(String name, String type) throws IOException {
    try (InputStream bytes = Objects.requireNonNull(MapServer.class.getResourceAsStream(name))) {
      return new Answer(200, type, bytes.readAllBytes());
    }
  }

  /** Interrupting the threads cancels their queries. The context stays open. */
  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
