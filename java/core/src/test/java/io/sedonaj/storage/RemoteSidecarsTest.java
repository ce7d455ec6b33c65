package io.sedonaj.storage;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.SedonaContext;
import io.sedonaj.StorageException;
import io.sedonaj.storage.FaultyServer.Request;
import io.sedonaj.testing.Await;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemoteSidecarsTest {
  private static final Path TESTDATA = Path.of(System.getProperty("sedonaj.root"), "testdata");
  private static final String MEAN = "SELECT RS_SummaryStats(RS_FromPath($1), 'mean')";
  private static final double MEAN_WITH_FILL = (10 + 10 + 10 - 9999) / 4.0;
  private static final byte[] NODATA =
      """
      <PAMDataset><PAMRasterBand band="1">
      <NoDataValue>-9999</NoDataValue></PAMRasterBand></PAMDataset>"""
          .getBytes(UTF_8);

  @AutoClose private final FaultyServer server = new FaultyServer();

  @AutoClose
  private final SedonaContext sedona =
      SedonaContext.builder()
          .set("sedona.http.retry_seconds", 0)
          .set("sedona.s3.endpoint", server.url())
          .set("sedona.s3.anonymous", true)
          .build();

  private final byte[] tiff = Files.readAllBytes(TESTDATA.resolve("remote/fill.tif"));
  private final String url = server.put("/bucket/a.tif", tiff);
  private final List<String> bothWays = List.of(url, "s3://bucket/a.tif");

  RemoteSidecarsTest() throws IOException {}

  private double mean(String location) {
    return row(sedona, MEAN, location).getDouble(0);
  }

  private void answerSidecars(String status) {
    server.intercept(
        request -> Optional.of(status).filter(answer -> !request.path().equals("/bucket/a.tif")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"pam.tif;", "world.tif;", "sidecars.tif;", "sidecars.tif;overview=1"})
  void aRemoteFileIsWhatItIsOnDisk(String nameAndOptions) throws IOException {
    Path folder = TESTDATA.resolve("tiff/read");
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        server.put("/bucket/" + file.getFileName(), Files.readAllBytes(file));
      }
    }
    String[] parts = nameAndOptions.split(";", 2);
    String sql =
        """
        SELECT concat_ws(' ', RS_GeoReference(r), RS_SRID(r), RS_Width(r), RS_Count(r, 1),
                         RS_SummaryStats(r, 'sum', 1))
        FROM (SELECT RS_FromPath($1, $2) AS r)""";
    String local = row(sedona, sql, folder.resolve(parts[0]).toString(), parts[1]).getString(0);
    String web = server.url() + "/bucket/" + parts[0];
    for (String location : List.of(web, web + "?sig=1", "s3://bucket/" + parts[0])) {
      assertEquals(local, row(sedona, sql, location, parts[1]).getString(0), location);
    }
  }

  @Test
  void sidecarsAreAskedForBeforeTheHeaderHasCome() {
    server.put("/bucket/a.tif.aux.xml", NODATA);
    Set<String> asked = ConcurrentHashMap.newKeySet();
    var usual = Set.of("/bucket/a.tif.aux.xml", "/bucket/a.tif.msk", "/bucket/a.tfw");
    server.intercept(
        request -> {
          asked.add(request.path());
          Await.until("the sidecars are asked for", () -> asked.containsAll(usual));
          return Optional.empty();
        });
    assertEquals(10, mean(url));
    assertEquals(usual.size() + 1, asked.size(), asked::toString);
  }

  @Test
  void absenceIsRememberedUntilTheFileChanges() {
    assertEquals(MEAN_WITH_FILL, mean(url));
    server.requests().clear();
    assertEquals(MEAN_WITH_FILL, mean(url));
    assertEquals(server.hits(), server.requests());

    server.put("/bucket/a.tif", Arrays.copyOf(tiff, tiff.length + 1));
    server.put("/bucket/a.tif.aux.xml", NODATA);
    assertEquals(10, mean(url));
  }

  @Test
  void aKeptHeaderCostsOneRequestWhichMayBeRefused() {
    // The directory moves from byte 8 to beyond what the first request brings.
    int far = 100_000;
    var moved = ByteBuffer.allocate(far + tiff.length).order(ByteOrder.LITTLE_ENDIAN);
    moved.put(tiff).putInt(4, far).put(far, tiff, 8, tiff.length - 8);
    server.put("/bucket/a.tif", moved.array());
    String sql = "SELECT RS_NumBands(RS_FromPath($1))";
    for (int requests : new int[] {2, 1}) {
      server.requests().clear();
      assertEquals(1, row(sedona, sql, url).getLong(0));
      assertEquals(requests, server.hits().size());
    }

    server.intercept(request -> Optional.of("403 Forbidden"));
    fails(StorageException.class, () -> row(sedona, sql, url), "a.tif", "403");
  }

  @Test
  void aChangedSidecarIsSeenAtOnce() {
    server.put("/bucket/a.tif.aux.xml", NODATA);
    assertEquals(10, mean(url));
    server.put("/bucket/a.tif.aux.xml", "<PAMDataset/>".getBytes(UTF_8));
    assertEquals(MEAN_WITH_FILL, mean(url));
  }

  @Test
  void theOneSidecarAmongManyFilesCounts() {
    for (int file = 0; file < 100; file++) {
      server.put("/many/" + file + ".tif", tiff);
    }
    server.put("/many/77.tif.aux.xml", NODATA);
    String sql = "SELECT sum(RS_Count(RS_FromPath($1 || value || '.tif'))) FROM range(100)";
    assertEquals(399, row(sedona, sql, server.url() + "/many/").getLong(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"403 Forbidden", "404 Not Found"})
  void aRefusalMeansNone(String status) {
    answerSidecars(status);
    bothWays.forEach(location -> assertEquals(MEAN_WITH_FILL, mean(location)));
  }

  @Test
  void aFailureIsNotTakenForNoneNorRemembered() {
    server.put("/bucket/a.tif.aux.xml", NODATA);
    answerSidecars("503 Service Unavailable");
    for (String location : List.of(url + "?sig=secret", "s3://bucket/a.tif")) {
      var thrown = fails(StorageException.class, () -> mean(location), "a.tif.aux.xml", "503");
      assertFalse(String.valueOf(thrown.getMessage()).contains("secret"));
    }
    server.intercept(request -> Optional.empty());
    bothWays.forEach(location -> assertEquals(10, mean(location)));
  }

  @Test
  void whatAServerSendsForAnyPathIsNoSidecar() {
    server.put("/bucket/a.tif.msk", "\n<!DOCTYPE html><html></html>".getBytes(UTF_8));
    server.put("/bucket/a.tif.aux.xml", tiff);
    assertEquals(MEAN_WITH_FILL, mean(url));
  }

  @Test
  void aSidecarThatIsNotAllowedIsNotAskedFor() {
    try (var confined = SedonaContext.builder().allowLocations(url).build()) {
      assertEquals(MEAN_WITH_FILL, row(confined, MEAN, url).getDouble(0));
    }
    assertTrue(server.requests().stream().map(Request::path).allMatch("/bucket/a.tif"::equals));
  }
}
