package io.sedonaj.storage;

import static io.sedonaj.storage.Samples.pattern;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.StorageException;
import io.sedonaj.testing.Await;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Replacing, and not replacing, what a bucket holds. */
class BucketWriteTest {
  private static final String PARTS =
      "COPY (SELECT value AS n, value %% 2 AS k FROM range(%d)) TO 's3://%s/parts' STORED AS CSV PARTITIONED BY (k)";
  private static S3Proxy s3;

  @AutoClose private final SedonaContext sedona = Samples.withPatterns(s3.context());

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    s3 = new S3Proxy(folder);
  }

  @AfterAll
  static void stop() {
    s3.close();
  }

  @Test
  void replacingAFileDeletesItsSidecars() throws IOException {
    Path bucket = s3.bucket("rasters");
    for (String name : List.of("a.tif", "a.tif.aux.xml", "a.tfw", "a.txt")) {
      Files.writeString(bucket.resolve(name), "old");
    }
    row(sedona, "SELECT RS_Write(RS_Example(), 's3://rasters/a.tif', 'overwrite=true')");
    assertFalse(Files.exists(bucket.resolve("a.tif.aux.xml")));
    assertFalse(Files.exists(bucket.resolve("a.tfw")));
    assertTrue(Files.exists(bucket.resolve("a.txt")));
  }

  @Test
  void aFolderIsFilledOnceOrReplaced() throws IOException {
    s3.bucket("tables");
    sedona.sql(PARTS.formatted(4, "tables"));
    fails(InvalidQueryException.class, () -> sedona.sql(PARTS.formatted(4, "tables")), "not empty");
    sedona.sql(PARTS.formatted(1, "tables") + " OPTIONS (overwrite true)");
    assertEquals(1, sedona.sql("SELECT * FROM 's3://tables/parts/'").count());
  }

  /** The larger raster is sent in parts. */
  @ParameterizedTest
  @CsvSource({"s3, 10", "s3, 3000", "gs, 10", "gs, 3000", "az, 10", "az, 3000"})
  void aNameThatIsTakenMeanwhileIsNotOverwritten(String scheme, int side) throws IOException {
    try (var server = new Contested(sedona)) {
      String sql = "SELECT RS_Write(" + pattern(1, side, side) + ", $1, 'compression=none')";
      fails(
          InvalidQueryException.class,
          () -> row(sedona, sql, scheme + "://bucket/a.tif"),
          "a.tif exists already");
      assertEquals(List.of(), server.stored);
    }
  }

  @Test
  void aFolderThatCannotBeSentWholeIsTakenBack() throws IOException {
    try (var server = new Contested(sedona)) {
      fails(StorageException.class, () -> sedona.sql(PARTS.formatted(4, "bucket")), "denied");
      Await.until("what was sent is deleted", () -> server.deleted.toString().contains("k=0"));
    }
  }

  /** Finds nothing when asked, yet fails each condition, as if a rival had written in between. */
  private static final class Contested implements AutoCloseable {
    final List<String> stored = new CopyOnWriteArrayList<>();
    final List<String> deleted = new CopyOnWriteArrayList<>();
    private final HttpServer server;

    Contested(SedonaContext sedona) throws IOException {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      server.createContext("/", this::answer);
      server.start();
      for (String service : List.of("s3", "gcs", "azure")) {
        sedona.sql(
            "SET sedona.%s.endpoint = 'http://127.0.0.1:%d'"
                .formatted(service, server.getAddress().getPort()));
      }
      sedona.sql("SET sedona.gcs.bearer_token = 'test'");
      sedona.sql("SET sedona.azure.account_name = 'test'");
      sedona.sql("SET sedona.azure.bearer_token = 'test'");
    }

    private void answer(HttpExchange exchange) throws IOException {
      String request = exchange.getRequestMethod() + " " + exchange.getRequestURI();
      var headers = exchange.getRequestHeaders();
      if (request.endsWith("?delete")) {
        deleted.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      }
      exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
      exchange.getResponseHeaders().add("ETag", "\"1\"");
      int status = 200;
      String body = "";
      if (request.startsWith("HEAD")) {
        status = 404;
      } else if (request.startsWith("GET")) {
        body = "<Result></Result>";
      } else if (request.endsWith("?delete")) {
        body = "<Result><Deleted><Key>any</Key></Deleted></Result>";
      } else if (request.contains("?uploads")) {
        body = "<Result><UploadId>1</UploadId></Result>";
      } else if (headers.containsKey("If-None-Match")
          || headers.containsKey("x-goog-if-generation-match")) {
        status = 412;
      } else if (request.matches(".*k(=|%3D)1.*")) {
        status = 403;
      } else if (!request.startsWith("DELETE") && !request.contains("partNumber")) {
        stored.add(request);
      }
      exchange.sendResponseHeaders(status, body.isEmpty() ? -1 : body.length());
      exchange.getResponseBody().write(body.getBytes(UTF_8));
      exchange.close();
    }

    @Override
    public void close() {
      server.stop(0);
    }
  }
}
