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
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class HttpTest {
  private static final byte[] COG = Samples.cog(1);
  private static final String SIGNATURE = "?X-Sig=top%2Fsecret%2B1&se=2030-01-01T00%3A00Z";

  @AutoClose private final SedonaContext sedona = SedonaContext.create();
  @AutoClose private final FaultyServer server = new FaultyServer();
  private final String url = server.put("/a.tif", COG);

  HttpTest() throws IOException {}

  @Test
  void metadataTakesOneRequest() {
    assertEquals(1024, row(sedona, "SELECT RS_Width(RS_FromPath($1))", url).getInt(0));
    assertEquals(List.of("GET"), server.requests().stream().map(Request::method).toList());
    assertTrue(server.requests().get(0).bytes() <= 64 << 10);
  }

  @Test
  void onePointTakesTwoRequests() {
    assertEquals(
        PatternLoader.pixel(1, 700, 600), row(sedona, Samples.pixel(700, 600), url).getDouble(0));
    assertEquals(2, server.requests().size());
    assertEquals(Samples.TILE_BYTES, server.requests().get(1).bytes());
  }

  @ParameterizedTest
  @EnumSource(names = {"UNAVAILABLE", "HANGS_UP", "BREAKS_OFF"})
  void passingFaultsAreSurvived(Fault fault) {
    server.misbehave(number -> number % 3 < 2 && number < 6 ? fault : Fault.NONE);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
  }

  @ParameterizedTest
  @EnumSource(names = {"IGNORES_RANGE", "GIVES_NO_LENGTH"})
  void aServerWithoutRangesIsNotAskedForEachBlock(Fault fault) {
    server.misbehave(number -> fault);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
    assertTrue(server.requests().size() <= 4, server.requests()::toString);
  }

  @Test
  void aBlockThatNeverArrivesIsAnError() {
    server.misbehave(number -> number == 0 ? Fault.NONE : Fault.UNAVAILABLE);
    fails(StorageException.class, () -> row(sedona, SUM, url), "a.tif", "503");
    server.misbehave(number -> Fault.NONE);
    assertEquals(Samples.sum(1), row(sedona, SUM, url).getDouble(0));
  }

  @Test
  void aMissingFileIsNamed() {
    fails(
        InvalidDataException.class,
        () -> row(sedona, SUM, server.url() + "/b.tif"),
        "b.tif",
        "no such file");
    assertEquals(1, server.requests().size());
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
    server
        .requests()
        .forEach(request -> assertEquals("/x//a%2Bb.tif" + SIGNATURE, request.target()));
    assertKeepsSecret(sum);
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
