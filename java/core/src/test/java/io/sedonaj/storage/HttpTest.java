package io.sedonaj.storage;

import static io.sedonaj.storage.Samples.SUM;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.DataFrame;
import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import io.sedonaj.storage.FaultyServer.Fault;
import io.sedonaj.storage.FaultyServer.Request;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpTest {
  private static final byte[] COG = Samples.cog(1);
  private static final String SIGNATURE = "?X-Sig=top%2Fsecret%2B1&se=2030-01-01T00%3A00Z";

  @AutoClose
  private final SedonaContext sedona =
      SedonaContext.builder().set("sedona.http.retry_seconds", 3).build();

  @AutoClose private final FaultyServer server = new FaultyServer();
  private final String url = server.put("/a.tif", COG);

  HttpTest() throws IOException {}

  @Test
  void metadataTakesOneRequest() {
    assertEquals(1024, row(sedona, "SELECT RS_Width(RS_FromPath($1))", url).getInt(0));
    assertEquals(List.of("GET"), server.hits().stream().map(Request::method).toList());
    assertTrue(server.hits().get(0).bytes() <= 64 << 10);
  }

  @Test
  void onePointTakesTwoRequests() {
    assertEquals(
        PatternLoader.pixel(1, 700, 600), row(sedona, Samples.pixel(700, 600), url).getDouble(0));
    assertEquals(2, server.hits().size());
    assertEquals(Samples.TILE_BYTES, server.hits().get(1).bytes());
  }

  @ParameterizedTest
  @EnumSource(names = {"UNAVAILABLE", "HANGS_UP", "BREAKS_OFF"})
  void passingFaultsAreSurvived(Fault fault) {
    server.misbehave(number -> number % 3 < 2 && number < 6 ? fault : Fault.NONE);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
  }

  @ParameterizedTest
  @EnumSource(names = {"IGNORES_RANGE", "GIVES_NO_LENGTH", "COMPRESSES", "HOLDS_GZIP"})
  void aServerWithoutRangesIsNotAskedForEachBlock(Fault fault) {
    server.misbehave(number -> fault);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
    assertTrue(server.hits().size() <= 4, server.requests()::toString);
  }

  @Test
  void aBlockThatNeverArrivesIsAnError() {
    server.misbehave(number -> number == 0 ? Fault.NONE : Fault.UNAVAILABLE);
    fails(StorageException.class, () -> row(sedona, SUM, url), "a.tif", "503");
    server.misbehave(number -> Fault.NONE);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLongOutageIsOutlasted(boolean isBucket) {
    server.put("/bucket/a", COG);
    sedona.sql("RESET sedona.http.retry_seconds");
    useAsS3();
    server.misbehave(number -> number < 7 ? Fault.UNAVAILABLE : Fault.NONE);
    assertEquals(Samples.sum(1), row(sedona, SUM, isBucket ? "s3://bucket/a" : url).getDouble(0));
  }

  private void useAsS3() {
    sedona.sql("SET sedona.s3.endpoint = '" + server.url() + "'");
    sedona.sql("SET sedona.s3.region = 'us-east-1'");
    sedona.sql("SET sedona.s3.access_key_id = 'id'");
    sedona.sql("SET sedona.s3.secret_access_key = 'key'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"301 Moved Permanently", "400 Bad Request"})
  void aBucketIsFollowedToItsRegion(String status) {
    server.put("/bucket/a.tif", COG);
    server.put("/bucket/t.csv", "n\n1\n2\n".getBytes(UTF_8));
    useAsS3();
    Predicate<Request> isMisdirected =
        request -> !request.headers().getOrDefault("authorization", "").contains("/eu-west-2/s3/");
    server.intercept(
        request ->
            Optional.of(status + "\r\nx-amz-bucket-region: eu-west-2")
                .filter(answer -> isMisdirected.test(request)));
    assertEquals(3, row(sedona, "SELECT sum(n) FROM 's3://bucket/t.csv'").getLong(0));
    assertEquals(Samples.sum(1), row(sedona, SUM, "s3://bucket/a.tif").getDouble(0));
    assertEquals(1, server.requests().stream().filter(isMisdirected).count());
  }

  @Test
  void aBucketIsFollowedToAnotherEndpoint() throws IOException {
    try (var other = new FaultyServer()) {
      other.put("/bucket/a.tif", COG);
      useAsS3();
      server.intercept(
          request -> Optional.of("307 Temporary\r\nLocation: " + other.url() + request.target()));
      assertEquals(Samples.sum(1), row(sedona, SUM, "s3://bucket/a.tif").getDouble(0));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"COMPRESSES", "HOLDS_GZIP"})
  void tablesSentAsGzipAreDecoded(Fault fault, @TempDir Path folder) throws IOException {
    server.misbehave(number -> fault);
    for (String name : List.of("t.parquet", "t.csv", "t.json")) {
      sedona.sql("COPY (SELECT value AS n FROM range(100)) TO '" + folder.resolve(name) + "'");
      String table = server.put("/" + name, Files.readAllBytes(folder.resolve(name)));
      assertEquals(4950, row(sedona, "SELECT sum(n) FROM '" + table + "'").getLong(0), name);
    }
    // The encoding is this file's own compression.
    String packed = server.put("/t.csv.gz", "n\n1\n2\n".getBytes(UTF_8));
    assertEquals(3, row(sedona, "SELECT sum(n) FROM '" + packed + "'").getLong(0));
  }

  @Test
  void anObjectStoredAsGzipIsDecoded() {
    server.put("/bucket/a.tif", COG);
    server.put("/bucket/t.csv", "n\n1\n2\n".getBytes(UTF_8));
    useAsS3();
    server.misbehave(number -> Fault.HOLDS_GZIP);
    assertEquals(Samples.sum(1), row(sedona, SUM, "s3://bucket/a.tif").getDouble(0));
    assertEquals(3, row(sedona, "SELECT sum(n) FROM 's3://bucket/t.csv'").getLong(0));
  }

  @Test
  void aMissingFileIsNamed() {
    fails(
        InvalidDataException.class,
        () -> row(sedona, SUM, server.url() + "/b.tif"),
        "b.tif",
        "no such file");
    assertEquals(
        1, server.requests().stream().filter(sent -> sent.path().equals("/b.tif")).count());
  }

  @Test
  void aFileReplacedMidQueryIsAnError() {
    byte[] other = Samples.cog(2);
    server.misbehave(
        number -> {
          server.put("/a.tif", number == 0 ? COG : other);
          return Fault.NONE;
        });
    fails(StorageException.class, () -> row(sedona, SUM, url), "a.tif", "changed");
    assertEquals(Samples.sum(2), row(sedona, SUM, url).getDouble(0));
  }

  @Test
  void aFileReplacedBetweenQueriesIsNotServedStale() {
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
    server.put("/a.tif", Samples.cog(2));
    assertEquals(Samples.sum(2), row(sedona, SUM, url).getDouble(0));
  }

  @Test
  void redirectsAreFollowedButNotForever() {
    assertEquals(
        Samples.sum(1), row(sedona, SUM, server.redirect("/old.tif", "/a.tif")).getDouble(0));
    String circle = server.redirect("/circle.tif", "/circle.tif");
    fails(StorageException.class, () -> row(sedona, SUM, circle), "circle.tif", "redirects");
  }

  @Test
  void aSignedUrlIsSentUnchangedAndNeverShown() {
    String signed = server.put("/x//a%2Bb.tif", COG) + SIGNATURE;
    DataFrame sum = sedona.sql(SUM, signed);
    assertEquals(Samples.sum(1), sum.collect().get(0).getDouble(0));
    server.hits().forEach(request -> assertEquals("/x//a%2Bb.tif" + SIGNATURE, request.target()));
    assertKeepsSecret(sum);
  }

  @Test
  void aRastersPathTakesNoSignatureIntoAFile(@TempDir Path folder) throws IOException {
    String url = server.put("/a.tif", COG);
    Path file = folder.resolve("widths.csv");
    sedona.sql(
        "COPY (SELECT path, RS_NumBands(raster) > 0 AS opened FROM read_raster($1)) TO '"
            + file
            + "'",
        url + SIGNATURE);
    assertEquals(List.of("path,opened", url + "?***,true"), Files.readAllLines(file));
    server.hits().forEach(request -> assertEquals("/a.tif" + SIGNATURE, request.target()));
  }

  @Test
  void tablesAreReadBySignedUrls(@TempDir Path folder) throws IOException {
    for (String name : List.of("t.parquet", "t.csv", "t.csv.gz", "t.json")) {
      String options =
          name.endsWith(".gz") ? " STORED AS CSV OPTIONS ('format.compression' 'gzip')" : "";
      sedona.sql(
          "COPY (SELECT value AS n FROM range(100)) TO '" + folder.resolve(name) + "'" + options);
      String signed = server.put("/" + name, Files.readAllBytes(folder.resolve(name))) + SIGNATURE;
      server.misbehave(number -> number == 1 ? Fault.BREAKS_OFF : Fault.NONE);
      DataFrame sum = sedona.sql("SELECT sum(n) FROM '" + signed + "' AS t");
      assertEquals(4950, sum.collect().get(0).getLong(0), name);
      assertKeepsSecret(sum);
    }
    server
        .requests()
        .forEach(request -> assertTrue(request.target().endsWith(SIGNATURE), request.target()));
  }

  @Test
  void anExternalTableIsReadFromTheWeb() {
    String signed = server.put("/t.csv", "n\n1\n2\n".getBytes(UTF_8)) + SIGNATURE;
    sedona.sql("CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '" + signed + "'");
    assertEquals(3, row(sedona, "SELECT sum(n) FROM t").getLong(0));
    assertKeepsSecret(sedona.sql("SELECT sum(n) FROM t"));
  }

  @Test
  void aWebUrlCannotBeWritten() {
    fails(
        InvalidQueryException.class,
        () -> row(sedona, "SELECT RS_Write(RS_Example(), $1)", url),
        "cannot be written");
    String copy = "COPY (SELECT 1) TO '" + server.url() + "/t.csv'";
    fails(InvalidQueryException.class, () -> sedona.sql(copy), "cannot be written");
    assertEquals(List.of(), server.requests());
  }

  @ParameterizedTest
  @EnumSource
  void otherCloudsAreSentTheirTokens(Cloud cloud) {
    server.put("/bucket/a", COG);
    sedona.sql("SET sedona.%s.endpoint = '%s'".formatted(cloud.prefix, server.url()));
    sedona.sql("SET sedona.%s.bearer_token = 'open-sesame'".formatted(cloud.prefix));
    sedona.sql("SET sedona.azure.account_name = 'account'");
    assertEquals(Samples.sum(1), row(sedona, SUM, cloud.scheme + "://bucket/a").getDouble(0));
    server
        .requests()
        .forEach(
            request -> assertEquals("Bearer open-sesame", request.headers().get("authorization")));
  }

  enum Cloud {
    GOOGLE("gcs", "gs"),
    AZURE("azure", "az");

    final String prefix;
    final String scheme;

    Cloud(String prefix, String scheme) {
      this.prefix = prefix;
      this.scheme = scheme;
    }
  }

  private void assertKeepsSecret(DataFrame query) {
    assertFalse(query.explain().contains("secret"), query::explain);
    server.misbehave(number -> Fault.FORBIDDEN);
    String message =
        String.valueOf(fails(SedonaException.class, query::collect, "403").getMessage());
    assertFalse(message.contains("secret"), message);
  }
}
