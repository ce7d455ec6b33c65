package io.sedonaj.storage;

import static io.sedonaj.storage.Samples.SUM;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import io.sedonaj.Row;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.StorageException;
import io.sedonaj.StoreCredentials;
import io.sedonaj.storage.FaultyServer.Fault;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class S3Test {
  private static final byte[] COG = Samples.cog(1);
  private static S3Proxy s3;

  @AutoClose private final SedonaContext sedona = Samples.withPatterns(s3.context());

  @BeforeAll
  static void start(@TempDir Path folder) throws IOException {
    s3 = new S3Proxy(folder);
    Files.write(s3.bucket("scenes").resolve("a.tif"), COG);
  }

  @AfterAll
  static void stop() {
    s3.close();
  }

  @Test
  void readsARaster() {
    assertEquals(Samples.sum(1), row(sedona, SUM, "s3://scenes/a.tif").getDouble(0));
    fails(
        InvalidDataException.class,
        () -> row(sedona, SUM, "s3://scenes/b.tif"),
        "s3://scenes/b.tif",
        "no such file");
  }

  @Test
  void onePointTakesTwoRequestsAndSurvivesFaults() throws IOException {
    try (var server = new FaultyServer()) {
      server.put("/scenes/a.tif", COG);
      sedona.sql("SET sedona.s3.endpoint = '" + server.url() + "'");
      assertEquals(
          PatternLoader.pixel(1, 700, 600),
          row(sedona, Samples.pixel(700, 600), "s3://scenes/a.tif").getDouble(0));
      assertEquals(2, server.hits().size());
      assertEquals(Samples.TILE_BYTES, server.hits().get(1).bytes());
      List<Fault> faults = List.of(Fault.UNAVAILABLE, Fault.HANGS_UP, Fault.NONE, Fault.BREAKS_OFF);
      server.misbehave(number -> number < faults.size() ? faults.get(number) : Fault.NONE);
      assertEquals(Samples.sum(1), row(sedona, SUM, "s3://scenes/a.tif").getDouble(0));
    }
  }

  @Test
  void aWrongKeyIsAClearErrorWithoutSecrets() {
    sedona.sql("SET sedona.s3.secret_access_key = 'wrong-hush-hush'");
    for (String sql :
        List.of(
            "SELECT RS_FromPath('s3://scenes/a.tif')", "SELECT * FROM 's3://scenes/a.parquet'")) {
      var thrown =
          fails(
              StorageException.class, () -> sedona.sql(sql).collect(), "s3://scenes/a.", "denied");
      assertFalse(thrown.toString().contains("hush"), thrown::toString);
    }
    assertFalse(sedona.sql("SHOW ALL").collect().toString().contains("hush"));
  }

  @Test
  void writesACogInParts() throws IOException {
    Path bucket = s3.bucket("large");
    String write =
        "SELECT RS_Write("
            + Samples.pattern(3, 3000, 2500)
            + ", 's3://large/a b+c%20.tif', 'compression=none')";
    String location = row(sedona, write).getString(0);
    assertTrue(Files.size(bucket.resolve("a b+c%20.tif")) > 8 << 20);
    assertEquals(PatternLoader.sum(3, 0, 0, 3000, 2500), row(sedona, SUM, location).getDouble(0));
    fails(InvalidQueryException.class, () -> row(sedona, write), "exists already");
  }

  @Test
  void globsAreMatchedAcrossPages() throws IOException {
    Path bucket = s3.bucket("many");
    for (int number = 0; number < 1010; number++) {
      Files.createFile(
          bucket.resolve("t%04d.%s".formatted(number, number % 1000 == 5 ? "tif" : "log")));
    }
    Files.createFile(Files.createDirectories(bucket.resolve("deep/er")).resolve("t.tif"));
    assertEquals(List.of("s3://many/t0005.tif", "s3://many/t1005.tif"), paths("s3://many/t*.tif"));
    assertEquals(List.of("s3://many/deep/er/t.tif"), paths("s3://many/d*/**/*.tif"));
    fails(InvalidDataException.class, () -> paths("s3://many/x*.tif"), "no file matches");
  }

  private List<String> paths(String glob) {
    return sedona.sql("SELECT path FROM read_raster($1) ORDER BY path", glob).collect().stream()
        .map(row -> row.getString(0))
        .toList();
  }

  @Test
  void tablesAreWrittenAndRead() throws IOException {
    Path bucket = s3.bucket("tables");
    String rows = "(SELECT value AS n, CAST(value % 3 AS VARCHAR) AS part FROM range(100))";
    for (String name : List.of("one #1%41.parquet", "t.csv", "t.json")) {
      sedona.sql("COPY " + rows + " TO 's3://tables/" + name + "'");
      assertTrue(Files.exists(bucket.resolve(name)), name);
      assertEquals(
          4950, row(sedona, "SELECT sum(n) FROM 's3://tables/" + name + "'").getLong(0), name);
    }
    sedona.sql("COPY " + rows + " TO 's3://tables/parts/' STORED AS PARQUET PARTITIONED BY (part)");
    assertEquals(
        34, row(sedona, "SELECT count(*) FROM 's3://tables/parts' WHERE part = '0'").getLong(0));
    assertEquals(
        100, row(sedona, "SELECT count(*) FROM 's3://tables/parts/*/*.parquet'").getLong(0));
    sedona.sql("CREATE EXTERNAL TABLE t STORED AS PARQUET LOCATION 's3://tables/parts/'");
    assertEquals(4950, row(sedona, "SELECT sum(n) FROM t").getLong(0));
    sedona.sql("SET sedona.s3.secret_access_key = 'wrong'");
    fails(StorageException.class, () -> row(sedona, "SELECT sum(n) FROM t"), "403");
  }

  @Test
  void aSupplierIsAskedOnceUntilItsAnswerExpires() {
    List<String> asked = new CopyOnWriteArrayList<>();
    var keys = Map.of("access_key_id", S3Proxy.KEY_ID, "secret_access_key", S3Proxy.SECRET);
    var builder = s3.context().set("sedona.s3.secret_access_key", "wrong");
    builder.credentials(
        bucket -> {
          asked.add(bucket);
          return new StoreCredentials(
              keys, Optional.of(Instant.now().plusSeconds(asked.size() == 1 ? 0 : 3600)));
        });
    try (var supplied = builder.build()) {
      for (int run = 0; run < 3; run++) {
        Row sum = row(supplied, SUM, "s3://scenes/a.tif");
        assertEquals(Samples.sum(1), sum.getDouble(0));
      }
    }
    assertEquals(List.of("s3://scenes", "s3://scenes"), asked);
  }

  @Test
  void aSuppliersFailureIsTheCause() {
    var failure = new IOException("the vault is sealed");
    var builder = s3.context();
    builder.credentials(
        bucket -> {
          throw failure;
        });
    try (var supplied = builder.build()) {
      assertSame(
          failure,
          fails(SedonaException.class, () -> row(supplied, SUM, "s3://scenes/a.tif"), "sealed")
              .getCause());
    }
  }

  @Test
  void anAllowedPrefixIsAWholeFolderOfOneBucket() {
    try (var confined = s3.context().allowLocations("s3://scenes/a", "s3://other").build()) {
      fails(
          InvalidQueryException.class,
          () -> row(confined, SUM, "s3://scenes/a.tif"),
          "allowLocations");
    }
    try (var confined = s3.context().allowLocations("s3://scenes").build()) {
      assertEquals(Samples.sum(1), row(confined, SUM, "s3://scenes/a.tif").getDouble(0));
      fails(
          InvalidQueryException.class,
          () -> row(confined, SUM, "s3://scenes2/a.tif"),
          "allowLocations");
    }
  }
}
