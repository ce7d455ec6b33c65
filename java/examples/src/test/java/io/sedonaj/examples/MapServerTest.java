package io.sedonaj.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sedonaj.SedonaContext;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The terrain lies between 15 and 15.2 degrees east, and 46.85 and 46.95 north. */
class MapServerTest {
  private static final String DEM = System.getProperty("sedonaj.root") + "/examples/dem.tif";
  private static final String TILES = "[...document.images]";
  private static final String STATISTICS = "document.getElementById('statistics').textContent";
  private static final String SQUARE =
      "{'type': 'Polygon', 'coordinates': [[[14, 46], [16, 46], [16, 48], [14, 48], [14, 46]]]}";
  private static final int BACKGROUND = 0xffe8e8e4;

  private final HttpClient client = HttpClient.newHttpClient();
  @AutoClose private final SedonaContext sedona = SedonaContext.create();
  @AutoClose private final MapServer server = new MapServer(sedona, DEM, 0);

  MapServerTest() throws IOException {}

  private CompletableFuture<HttpResponse<byte[]>> get(String path) {
    HttpRequest request = HttpRequest.newBuilder(server.address().resolve(path)).build();
    return client.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray());
  }

  private HttpResponse<String> post(String zone) throws IOException, InterruptedException {
    return client.send(
        HttpRequest.newBuilder(server.address().resolve("statistics"))
            .POST(HttpRequest.BodyPublishers.ofString(zone))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private static BufferedImage image(byte[] png) throws IOException {
    return ImageIO.read(new ByteArrayInputStream(png));
  }

  @Test
  void manyThreadsGetTilesThatAreClearOffTheRaster() throws IOException {
    // This tile reaches from 14.94 to 15.03 degrees east.
    List<CompletableFuture<HttpResponse<byte[]>>> requests =
        Stream.generate(() -> get("tiles/12/2218/1442.png")).limit(20).toList();

    for (CompletableFuture<HttpResponse<byte[]>> request : requests) {
      BufferedImage tile = image(request.join().body());
      assertEquals(List.of(256, 256), List.of(tile.getWidth(), tile.getHeight()));
      assertEquals(
          List.of(0, 255), List.of(tile.getRGB(160, 128) >>> 24, tile.getRGB(180, 128) >>> 24));
    }
    assertEquals(404, get("tiles/12/0/0.png").join().statusCode());
    assertEquals(404, get("elsewhere").join().statusCode());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "POLYGON((14 46, 16 46, 16 48, 14 48, 14 46))",
        SQUARE,
        "{'type': 'Feature', 'properties': {}, 'geometry': " + SQUARE + "}",
        "{'type': 'FeatureCollection', 'features': [{'type': 'Feature', 'properties': null, 'geometry': "
            + SQUARE
            + "}]}"
      })
  void aZoneAroundTheRasterHasAllItsPixels(String zone) throws IOException, InterruptedException {
    JsonNode all = new ObjectMapper().readTree(post(zone.replace('\'', '"')).body());

    assertEquals(512 * 384, all.path("count").asDouble(), 1e-6);
    // From gdalinfo -stats.
    assertEquals(720.358, all.path("mean").asDouble(), 1e-3);
  }

  @Test
  void aBadZoneIsTheClientsFault() throws IOException, InterruptedException {
    assertEquals(422, post("POINT(15 47)')); DROP TABLE t; --").statusCode());
    assertEquals(422, post("{\"type\": \"Polygon\"").statusCode());
    assertEquals(413, post("x".repeat((1 << 20) + 1)).statusCode());
    assertEquals(200, post("POLYGON EMPTY").statusCode());
  }

  @Test
  void thePageDrawsZoomsMovesAndMeasures(@TempDir Path profile)
      throws IOException, InterruptedException {
    try (var browser = new Browser(profile)) {
      browser.open(server.address());
      awaitTiles(browser, 12);
      BufferedImage page = image(browser.screenshot());
      int x = page.getWidth() / 2;
      int y = page.getHeight() / 2;
      assertNotEquals(BACKGROUND, page.getRGB(x, y));
      assertEquals(BACKGROUND, page.getRGB(page.getWidth() - 5, y));

      browser.click(x, y);
      browser.await(STATISTICS);
      // At this zoom and latitude, 64 pixels of the screen are 55.7 of the raster.
      String[] words = browser.evaluate(STATISTICS).asText().split("\\s+", -1);
      assertEquals("count", words[0]);
      assertEquals(55.7 * 55.7, Double.parseDouble(words[1]), 20);

      browser.drag(x, y, x + 400, y);
      browser.click(x, y);
      browser.await(STATISTICS + ".includes('none')");

      browser.evaluate("document.getElementById('out').click()");
      awaitTiles(browser, 11);
      assertTrue(browser.evaluate(TILES + ".some(tile => tile.naturalWidth === 256)").asBoolean());
    }
  }

  private static void awaitTiles(Browser browser, int zoom)
      throws IOException, InterruptedException {
    browser.await(
        "%s.length && %<s.every(tile => tile.complete && tile.src.includes('/tiles/%d/'))"
            .formatted(TILES, zoom));
  }
}
