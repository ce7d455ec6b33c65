package io.sedonaj.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Headless Chromium, driven through the {@code chromedriver} on the path. */
final class Browser implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern STARTED = Pattern.compile("successfully on port ([0-9]+)");

  private final HttpClient client = HttpClient.newHttpClient();
  private final Process driver =
      new ProcessBuilder("chromedriver", "--port=0").redirectErrorStream(true).start();
  private final String session;

  Browser(Path profile) throws IOException, InterruptedException {
    List<String> flags =
        new ArrayList<>(
            List.of(
                "--headless",
                "--window-size=1000,800",
                "--user-data-dir=" + profile,
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"));
    if (System.getProperty("user.name").equals("root")) {
      flags.add("--no-sandbox");
    }
    try {
      String sessions = "http://localhost:" + port(driver.inputReader(UTF_8)) + "/session";
      Map<String, ?> options = Map.of("goog:chromeOptions", Map.of("args", flags));
      JsonNode started = post(sessions, Map.of("capabilities", Map.of("alwaysMatch", options)));
      session = sessions + "/" + started.path("sessionId").asText();
    } catch (IOException | InterruptedException e) {
      close();
      throw e;
    }
  }

  private static String port(BufferedReader output) throws IOException {
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      Matcher started = STARTED.matcher(line);
      if (started.find()) {
        return started.group(1);
      }
    }
    throw new IOException("chromedriver did not start");
  }

  void open(URI page) throws IOException, InterruptedException {
    post(session + "/url", Map.of("url", page.toString()));
  }

  JsonNode evaluate(String expression) throws IOException, InterruptedException {
    return post(
        session + "/execute/sync", Map.of("script", "return " + expression, "args", List.of()));
  }

  /** JUnit's time-out ends the wait. */
  void await(String condition) throws IOException, InterruptedException {
    while (!evaluate("Boolean(" + condition + ")").asBoolean()) {
      Thread.sleep(50);
    }
  }

  void click(int x, int y) throws IOException, InterruptedException {
    drag(x, y, x, y);
  }

  void drag(int fromX, int fromY, int toX, int toY) throws IOException, InterruptedException {
    List<?> steps =
        List.of(
            Map.of("type", "pointerMove", "x", fromX, "y", fromY),
            Map.of("type", "pointerDown", "button", 0),
            Map.of("type", "pointerMove", "x", toX, "y", toY),
            Map.of("type", "pointerUp", "button", 0));
    Map<String, ?> mouse = Map.of("type", "pointer", "id", "mouse", "actions", steps);
    post(session + "/actions", Map.of("actions", List.of(mouse)));
  }

  byte[] screenshot() throws IOException, InterruptedException {
    JsonNode png = send(HttpRequest.newBuilder(URI.create(session + "/screenshot")));
    return Base64.getDecoder().decode(png.asText());
  }

  private JsonNode post(String url, Object body) throws IOException, InterruptedException {
    var json = HttpRequest.BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body));
    return send(HttpRequest.newBuilder(URI.create(url)).POST(json));
  }

  private JsonNode send(HttpRequest.Builder request) throws IOException, InterruptedException {
    HttpResponse<String> response =
        client.send(
            request.version(HttpClient.Version.HTTP_1_1).build(),
            HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException(response.body());
    }
    return JSON.readTree(response.body()).path("value");
  }

  @Override
  public void close() {
    driver.descendants().forEach(ProcessHandle::destroyForcibly);
    driver.destroyForcibly().onExit().join();
  }
}
