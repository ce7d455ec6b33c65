package io.sedonaj.spark;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SignedUrlsTest extends ClusterTest {
  private static final String SIGNATURE = "sig=opensesame";
  private static final String MEAN = "SELECT RS_SummaryStats(raster, 'mean') FROM ";

  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/dem.tif?";

  SignedUrlsTest() throws IOException {
    byte[] dem = Files.readAllBytes(Path.of(DEM));
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            String target = exchange.getRequestURI().toString();
            boolean isKnown = target.matches("/dem.tif\\?(raw=true|" + SIGNATURE + ")");
            exchange.sendResponseHeaders(isKnown ? 200 : 404, isKnown ? dem.length : -1);
            exchange.getResponseBody().write(isKnown ? dem : new byte[0]);
          }
        });
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private static String textOf(Dataset<Row> rows) {
    return String.join("", rows.toJSON().collectAsList());
  }

  @Test
  void sparkNeverSeesASignatureThatItsRastersStillUse(@TempDir Path folder) {
    Dataset<Row> rasters = reader().load(url + SIGNATURE);
    Dataset<Row> derived =
        SedonaSpark.sql(rasters, "SELECT RS_Calc('b1', raster) raster FROM input");
    derived.write().parquet(folder + "/derived");
    Dataset<Row> stored = SPARK.read().parquet(folder + "/derived");

    assertFalse((textOf(rasters) + textOf(stored)).contains("opensesame"));
    assertSameRows(
        EMBEDDED.sql(MEAN + "read_raster($1)", DEM),
        SedonaSpark.sql(stored.repartition(2), MEAN + "input"));
    List<String> by = List.of("name");
    assertEquals(
        SedonaSpark.zonalStats(reader().load(DEM), fields(), 1, by, "count")
            .orderBy("name")
            .first(),
        SedonaSpark.zonalStats(rasters, fields(), 1, by, "count").orderBy("name").first());
  }

  @Test
  void aUrlWithoutASecretStaysAsItIs() {
    assertTrue(textOf(reader().load(url + "raw=true").select("raster")).contains(url + "raw=true"));
  }
}
