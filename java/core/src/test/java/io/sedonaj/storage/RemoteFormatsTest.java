package io.sedonaj.storage;

import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import io.sedonaj.storage.FaultyServer.Fault;
import io.sedonaj.storage.FaultyServer.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Zarr and GDAL's formats on servers. The scripts in testdata say what the files hold. */
class RemoteFormatsTest {
  private static final Path TESTDATA = Path.of(System.getProperty("sedonaj.root"), "testdata");
  private static final String SUM = "SELECT RS_SummaryStats(RS_FromPath($1), 'sum', 1)";
  private static final String PLANES =
      "SELECT sum(RS_SummaryStats(raster, 'sum')) FROM read_cube($1, $2)";
  private static final double WEATHER = 138 + 1238 + 2538 + 3738;

  @AutoClose private final FaultyServer server = new FaultyServer();
  @AutoClose private final SedonaContext sedona = SedonaContext.create();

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
  void aChunkThatNeverArrivesIsNoFill() throws IOException {
    String store = serve("cubes/weather2.zarr");
    sedona.sql("CREATE TABLE planes AS SELECT * FROM read_cube($1, 't') LIMIT 1", store);
    String value = "SELECT RS_Value(raster, ST_Point(11.5, 52.5)) FROM planes";
    int before = server.requests().size();
    assertEquals(1, row(sedona, value).getDouble(0));
    int forMetadata = server.requests().size() - before - 1;
    server.misbehave(number -> number < forMetadata ? Fault.NONE : Fault.UNAVAILABLE);
    fails(StorageException.class, () -> row(sedona, value), "weather2.zarr/t/0.0.0");
  }

  @Test
  void gdalReadsAWebServerAndSeesAReplacedFile() throws IOException {
    String url = serve("gdal/alpha.png") + "?signature=secret";
    assertEquals(405, row(sedona, SUM, url).getDouble(0));
    server.put("/gdal/alpha.png", Files.readAllBytes(TESTDATA.resolve("gdal/palette.png")));
    assertEquals(12, row(sedona, SUM, url).getDouble(0));
    assertTrue(server.requests().stream().allMatch(request -> url.endsWith(request.target())));

    server.put("/gdal/alpha.png", Files.readAllBytes(TESTDATA.resolve("gdal/towns.cpg")));
    var thrown = fails(SedonaException.class, () -> row(sedona, SUM, url), "alpha.png");
    assertFalse(String.valueOf(thrown.getMessage()).contains("secret"));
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
      fails(InvalidQueryException.class, () -> row(confined, SUM, url), "redirects");
      String store = serve("cubes/weather3.zarr");
      assertEquals(WEATHER, row(confined, PLANES, store, "t").getDouble(0));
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
