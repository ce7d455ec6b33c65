package io.sedonaj.storage;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.QueryCancelledException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import io.sedonaj.storage.FaultyServer.Fault;
import io.sedonaj.storage.FaultyServer.Request;
import io.sedonaj.testing.Await;
import io.sedonaj.testing.Background;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cubes and GDAL's formats on servers. The scripts in testdata say what the files hold. */
class RemoteFormatsTest {
  private static final Path TESTDATA = Path.of(System.getProperty("sedonaj.root"), "testdata");
  private static final String SUM = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum', 1)";
  private static final String WIDTH = "SELECT RS_Width(RS_FromPath($1))";
  private static final String PLANES =
      "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_cube($1, $2)";
  private static final double WEATHER = 138 + 1238 + 2538 + 3738;

  @AutoClose private final FaultyServer server = new FaultyServer();

  @AutoClose
  private final SedonaContext sedona =
      SedonaContext.builder().set("sedona.http.retry_seconds", 1).build();

  RemoteFormatsTest() throws IOException {}

  private static List<Path> filesOf(String name) throws IOException {
    try (Stream<Path> all = Files.walk(TESTDATA.resolve(name))) {
      return all.filter(Files::isRegularFile).map(TESTDATA::relativize).toList();
    }
  }

  private String serve(String name) throws IOException {
    for (Path file : filesOf(name)) {
      server.put("/" + file, Files.readAllBytes(TESTDATA.resolve(file)));
    }
    return server.url() + "/" + name;
  }

  private List<Request> requestsFor(String part) {
    return server.requests().stream().filter(request -> request.target().contains(part)).toList();
  }

  @Test
  void aChunkOfManyStepsIsFetchedOnce() throws IOException {
    assertEquals(WEATHER, row(sedona, PLANES, serve("cubes/weather3.zarr"), "t").getDouble(0));
    assertEquals(4, requestsFor("/t/c/").size());
    assertEquals(List.of(), requestsFor("/t/zarr.json"));
    assertEquals(List.of(), requestsFor("/packed/"));
  }

  @Test
  void aPointTakesAShardsIndexAndOneChunk() throws IOException {
    String point = "SELECT RS_Value(raster, ST_Point(1.5, -1.5)) FROM read_cube($1, 'sharded')";
    assertEquals(11, row(sedona, point, serve("cubes/codecs3.zarr")).getDouble(0));
    List<Request> requests = requestsFor("/sharded/c/");
    assertEquals(2, requests.size());
    assertEquals(3 * 16 + 4, requests.get(0).bytes());
    long shard = Files.size(TESTDATA.resolve("cubes/codecs3.zarr/sharded/c/0/0"));
    assertEquals((shard - requests.get(0).bytes()) / 3, requests.get(1).bytes());
  }

  @Test
  void aPointsSeriesTakesASmallPartOfANetCdfFile(@TempDir Path folder) throws IOException {
    String noise = "RS_Calc('sin(b1 * ' || value || ')', RS_PixelArea(grid))";
    String grid = "RS_MakeEmptyRaster(1, 'B', 4000, 1000, 0, 3e6, 500, -500, 90, 70, 32633)";
    Path file = folder.resolve("a.nc");
    sedona.sql(
        "COPY (SELECT value, %s AS v FROM range(1, 3), (SELECT %s AS grid)) TO '%s'"
            .formatted(noise, grid, file));
    String series =
        "SELECT sum(RS_Value(raster, 700, 700, 1)) FROM read_cube($1, 'v', 'georeference=false')";

    double local = row(sedona, series, file).getDouble(0);

    String url = server.put("/a.nc", Files.readAllBytes(file));
    assertEquals(local, row(sedona, series, url).getDouble(0));
    assertTrue(server.hits().stream().mapToLong(Request::bytes).sum() < Files.size(file) / 12);
  }

  @ParameterizedTest
  @ValueSource(strings = {"store.zip", "inline.json", "ranges.json"})
  void aStoreInOneFileIsReadFromAServer(String name) throws IOException {
    String url = serve("weather") + "/" + name;
    assertEquals(138 + 1338, row(sedona, PLANES, url, "").getDouble(0));
  }

  @Test
  void referencesOnAServerReachNoLocalFile() throws IOException {
    Path references = TESTDATA.resolve("weather/ranges.json");
    String target = references.resolveSibling("latest.h5").toUri().toString();
    byte[] text = Files.readString(references).replace("latest.h5", target).getBytes(UTF_8);
    String url = server.put("/ranges.json", text);
    fails(SedonaException.class, () -> row(sedona, PLANES, url, ""), "refers to a local one");
  }

  @Test
  void referencesObeyAllowedLocations(@TempDir Path folder) throws IOException {
    Path references = TESTDATA.resolve("weather/ranges.json");
    String target = references.resolveSibling("latest.h5").toString();
    Path copy = folder.resolve("ranges.json");
    Files.writeString(copy, Files.readString(references).replace("latest.h5", target));
    assertEquals(138 + 1338, row(sedona, PLANES, copy, "").getDouble(0));
    try (var confined = SedonaContext.builder().allowLocations(folder.toString()).build()) {
      fails(SedonaException.class, () -> row(confined, PLANES, copy, ""), "latest.h5");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anIndexLeadsToTheWantedMessagesUnlessItIsStale(boolean isCurrent) throws IOException {
    String forecast = Files.readString(TESTDATA.resolve("weather/forecast.grib2"), ISO_8859_1);
    String[] messages = forecast.split("(?<=7777)", -1);
    String winds = messages[1].repeat(20_000);
    var index = new StringBuilder();
    for (int i = 0; i < 20_000; i++) {
      index.append("%d:%d:d=2024022812:UGRD:10 m:anl:\n".formatted(i, i * messages[1].length()));
    }
    index.append("20000:%d:d=2024022812:TMP:2 m:anl:\n".formatted(winds.length()));
    String file = winds + messages[0] + (isCurrent ? "" : messages[2]);
    String url = server.put("/a.grib2", file.getBytes(ISO_8859_1));
    server.put("/a.grib2.idx", index.toString().getBytes(UTF_8));

    String sum =
        "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_grib($1) WHERE variable = $2";
    assertEquals(isCurrent ? 138 : 138 + 1338, row(sedona, sum, url, "TMP").getDouble(0));

    Stream<Request> ofData = server.hits().stream().filter(hit -> url.endsWith(hit.path()));
    assertEquals(isCurrent, ofData.mapToLong(Request::bytes).sum() < file.length() / 10);
  }

  @Test
  void aChunkThatNeverArrivesIsNoFill() throws IOException {
    String store = serve("cubes/weather2.zarr");
    sedona.sql("CREATE TABLE planes AS SELECT * FROM read_cube($1, 't') LIMIT 1", store);
    String value = "SELECT RS_Value(raster, ST_Point(11.5, 52.5)) FROM planes";
    int before = server.hits().size();
    assertEquals(1, row(sedona, value).getDouble(0));
    int forMetadata = server.hits().size() - before - 1;
    server.misbehave(number -> number < forMetadata ? Fault.NONE : Fault.UNAVAILABLE);
    fails(StorageException.class, () -> row(sedona, value), "weather2.zarr/t/0.0.0");
  }

  @Test
  void gdalReadsAWebServerAndSeesAReplacedFile() throws IOException {
    String url = serve("gdal/alpha.png") + "?signature=secret";
    assertEquals(405, row(sedona, SUM, url).getDouble(0));
    server.put("/gdal/alpha.png", Files.readAllBytes(TESTDATA.resolve("gdal/palette.png")));
    assertEquals(12, row(sedona, SUM, url).getDouble(0));
    assertTrue(server.hits().stream().allMatch(request -> url.endsWith(request.target())));

    server.put("/gdal/alpha.png", Files.readAllBytes(TESTDATA.resolve("gdal/towns.cpg")));
    var thrown = fails(SedonaException.class, () -> row(sedona, SUM, url), "alpha.png");
    assertFalse(String.valueOf(thrown.getMessage()).contains("secret"));
  }

  @ParameterizedTest
  @EnumSource(
      names = {"NONE", "BREAKS_OFF", "HANGS_UP", "IGNORES_RANGE", "GIVES_NO_LENGTH", "HOLDS_GZIP"})
  void gdalReadsFromAnOddServerAsFromDisk(Fault fault) throws IOException {
    String folder = serve("gdal");
    String cube = serve("cubes/weather4.nc");
    serve("remote/tiles.jp2");
    boolean isPassing = fault == Fault.BREAKS_OFF || fault == Fault.HANGS_UP;
    server.misbehave(number -> isPassing && number % 2 == 1 ? Fault.NONE : fault);
    String raster =
        "SELECT RS_SummaryStats(r, 'sum', 1) || ' ' || RS_SRID(r) FROM (SELECT RS_FromPath($1) r)";
    for (String name :
        List.of(
            "grid.asc", "alpha.png", "mosaic.vrt", "fax.tif", "two.grib2", "../remote/tiles.jp2")) {
      assertEquals(
          row(sedona, raster, TESTDATA + "/gdal/" + name).getString(0),
          row(sedona, raster, folder + "/" + name).getString(0),
          name);
    }
    String layer = "SELECT max(name) || max(ST_SRID(geometry)) FROM read_vector($1, $2)";
    for (String name : List.of("towns.shp", "towns.fgb", "towns.zip", "layers.gpkg")) {
      assertEquals(
          "Köln32633", row(sedona, layer, folder + "/" + name, "layer=towns").getString(0));
    }
    assertEquals(WEATHER, row(sedona, PLANES, cube, "t").getDouble(0));
  }

  @Test
  void aProjectionThatNeverArrivesIsAnError() throws IOException {
    String folder = serve("gdal");
    server.intercept(
        request ->
            Optional.of("503 Unavailable").filter(status -> request.path().endsWith(".prj")));
    String srid = "SELECT RS_SRID(RS_FromPath($1))";
    fails(StorageException.class, () -> row(sedona, srid, folder + "/grid.asc"), "grid.prj", "503");
    String layer = "SELECT max(ST_SRID(geometry)) FROM read_vector($1)";
    fails(StorageException.class, () -> row(sedona, layer, folder + "/towns.shp"), "towns.prj");
    server.intercept(request -> Optional.empty());
    assertEquals(32633, row(sedona, srid, folder + "/grid.asc").getLong(0));
  }

  /** With its own kind of name, GDAL waits where no cancel reaches it. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void readsOfAStalledServerHoldUpNoOtherFile(boolean isGdalsName) throws Exception {
    byte[] image = Files.readAllBytes(TESTDATA.resolve("remote/tiles.jp2"));
    // Otherwise each file's first bytes come, so that the wait is inside GDAL.
    var stall = new CountDownLatch(1);
    Set<String> stalled = ConcurrentHashMap.newKeySet();
    server.intercept(
        request -> {
          String range = request.headers().getOrDefault("range", "bytes=0-");
          if (isGdalsName || !range.startsWith("bytes=0-")) {
            stalled.add(request.path());
            Await.until("the test ends", () -> stall.getCount() == 0);
          }
          return Optional.empty();
        });
    try {
      for (int file = 0; file < 33; file++) {
        String path = "/stalled/" + file + ".jp2";
        String url = server.put(path, image);
        var read = Background.start(() -> row(sedona, SUM, isGdalsName ? "/vsicurl/" + url : url));
        Await.until("GDAL waits", () -> stalled.contains(path));
        read.thread().interrupt();
        read.failure(QueryCancelledException.class);
      }
      assertEquals(420, row(sedona, SUM, TESTDATA + "/gdal/grid.asc").getDouble(0));
      assertEquals(280, row(sedona, WIDTH, TESTDATA + "/remote/tiles.jp2").getInt(0));
    } finally {
      stall.countDown();
    }
  }

  @Test
  void gzippedAndDamagedFilesOnAWebServer() throws IOException {
    String folder = serve("values");
    String sum = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum', 1)";
    assertEquals(1169, row(sedona, sum, folder + "/scaled.tif.gz").getDouble(0));
    assertEquals(138, row(sedona, sum, folder + "/series1.nc.gz").getDouble(0));
    fails(SedonaException.class, () -> row(sedona, sum, folder + "/cut1.nc"), "truncated");
    fails(SedonaException.class, () -> row(sedona, sum, folder + "/cut.png"), "cut.png.aux.xml");
  }

  @Test
  void netcdfOnAWebServer() throws IOException {
    for (String name : List.of("cubes/weather3.nc", "cubes/weather4.nc")) {
      String url = serve(name);
      assertEquals(WEATHER, row(sedona, PLANES, url, "t").getDouble(0));
      String step = "SELECT RS_SummaryStats(RS_FromPath($1, 'variable=t'), 'sum', 4)";
      assertEquals(3738, row(sedona, step, url).getDouble(0));
    }
  }

  @Test
  void aConfinedContextKeepsGdalOffWebServers() throws IOException {
    String url = serve("gdal/alpha.png");
    try (SedonaContext confined = SedonaContext.builder().allowLocations(server.url()).build()) {
      fails(InvalidQueryException.class, () -> row(confined, SUM, url), "web servers");
      String store = serve("cubes/weather3.zarr");
      assertEquals(WEATHER, row(confined, PLANES, store, "t").getDouble(0));
    }
  }

  @Test
  void aConfinedContextChecksWhatABucketsFilesName() throws IOException {
    for (String name : List.of("gdal", "links", "cubes/weather4.nc")) {
      serve(name);
    }
    var builder =
        SedonaContext.builder()
            .set("sedona.s3.endpoint", server.url())
            .set("sedona.s3.anonymous", true)
            .allowLocations("s3://gdal", "s3://links", "s3://cubes");
    try (SedonaContext confined = builder.build()) {
      String srid = "SELECT RS_SRID(RS_FromPath('s3://gdal/grid.asc'))";
      assertEquals(32633, row(confined, srid).getLong(0));
      // The second check meets a file that GDAL has open.
      for (int query = 0; query < 2; query++) {
        assertEquals(WEATHER, row(confined, PLANES, "s3://cubes/weather4.nc", "t").getDouble(0));
      }
      assertEquals(10, row(confined, PLANES, "s3://links/target.h5", "v").getDouble(0));
      for (String name : List.of("stored.h5", "virtual.h5", "stored.hdf", "virtual.gpkg")) {
        String location = "s3://links/" + name;
        fails(InvalidQueryException.class, () -> row(confined, SUM, location), "allowLocations");
      }
    }
  }

  @Test
  void aBucketWithTheContextsKeys(@TempDir Path folder) throws IOException {
    try (var s3 = new S3Proxy(folder);
        SedonaContext keyed = s3.context().build()) {
      Path bucket = s3.bucket("formats");
      for (String name : List.of("gdal", "cubes/weather4.nc", "cubes/codecs3.zarr")) {
        for (Path file : filesOf(name)) {
          Files.createDirectories(bucket.resolve(file).getParent());
          Files.copy(TESTDATA.resolve(file), bucket.resolve(file));
        }
      }
      String grid = "s3://formats/gdal/grid.asc";
      assertEquals(420, row(keyed, SUM, grid).getDouble(0));
      assertEquals(32633, row(keyed, "SELECT RS_SRID(RS_FromPath($1))", grid).getLong(0));
      assertEquals(WEATHER, row(keyed, PLANES, "s3://formats/cubes/weather4.nc", "t").getDouble(0));
      String arrays = "SELECT count(*) FROM list_variables('s3://formats/cubes/codecs3.zarr')";
      assertEquals(6, row(keyed, arrays).getLong(0));
      String towns = "SELECT max(name) FROM read_vector('s3://formats/gdal/towns.shp')";
      assertEquals("Köln", row(keyed, towns).getString(0));

      keyed.sql("SET sedona.s3.secret_access_key = 'wrong'");
      fails(StorageException.class, () -> row(keyed, SUM, grid), grid);
    }
  }
}
