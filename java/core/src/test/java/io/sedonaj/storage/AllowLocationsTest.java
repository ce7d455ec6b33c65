package io.sedonaj.storage;

import static io.sedonaj.storage.Samples.SUM;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.sedonaj.InvalidQueryException;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllowLocationsTest {
  private static final byte[] COG = Samples.cog(1);

  private final Path inside;
  private final Path outside;
  @AutoClose private final FaultyServer server = new FaultyServer();
  @AutoClose private final SedonaContext sedona;

  AllowLocationsTest(@TempDir Path folder) throws IOException {
    inside = Files.createDirectory(folder.resolve("data"));
    // Its name begins as the allowed one's does.
    outside = Files.createDirectory(folder.resolve("data-private"));
    try (var free = SedonaContext.create()) {
      for (Path place : List.of(inside, outside)) {
        Files.write(place.resolve("a.tif"), COG);
        Files.writeString(place.resolve("a.csv"), "n\n1\n");
        Files.writeString(
            place.resolve("a.geojson"), "{\"type\": \"Point\", \"coordinates\": [1, 2]}");
        free.sql("COPY (SELECT 1 AS n) TO '" + place + "/a.parquet'");
      }
      free.sql(
          "COPY (SELECT RS_FromPath('"
              + outside
              + "/a.tif') AS r) TO '"
              + inside
              + "/references.parquet'");
      free.sql(
          "COPY (SELECT RS_Calc('b1 + 1', RS_FromPath('"
              + outside
              + "/a.tif')) AS r) TO '"
              + inside
              + "/recipes.parquet'");
    }
    Files.createSymbolicLink(inside.resolve("link"), outside);
    sedona =
        SedonaContext.builder().allowLocations(inside.toString(), server.url() + "/public").build();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT RS_Width(RS_FromPath('@/a.tif'))",
        "SELECT RS_Width(RS_FromPath('file://@/a.tif'))",
        "SELECT RS_Width(RS_FromPath('@/a.tif', 'format=gdal'))",
        "SELECT RS_SummaryStats(RS_OutDb('@/a.tif#band=1', 'tiff', 'uint8', 1024, 1024), 'sum')",
        "SELECT RS_SummaryStats(RS_OutDb('@/a.tif#band=1', 'gdal', 'uint8', 1024, 1024), 'sum')",
        "SELECT path FROM read_raster('@/*.tif')",
        "SELECT * FROM read_vector('@/a.geojson')",
        "SELECT * FROM read_csv('@/a.csv')",
        "SELECT * FROM '@/a.csv'",
        "SELECT * FROM '@/a.parquet'",
        "SELECT * FROM '@/a*.parquet'",
        "CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '@/a.csv'",
        "CREATE EXTERNAL TABLE t (n INT) STORED AS CSV LOCATION '@/a.csv'",
        "COPY (SELECT 1) TO '@/new/b.csv'",
        "COPY (SELECT ST_Point(1, 2) AS g) TO '@/new/b.parquet'",
        "COPY (SELECT ST_Point(1, 2, 4326) AS g) TO '@/new/b.geojson'",
        "SELECT RS_Write(RS_Example(), '@/new/b.tif')"
      })
  void worksInsideAndNowhereElse(String sql) {
    for (String way :
        List.of(
            outside.toString(),
            inside + "/../data-private",
            inside + "/link",
            inside + "/new/../link")) {
      fails(
          InvalidQueryException.class,
          () -> sedona.sql(sql.replace("@", way)).collect(),
          "allowLocations");
    }
    assertFalse(Files.exists(outside.resolve("new")));
    sedona.sql(sql.replace("@", inside.toString())).collect();
  }

  @ParameterizedTest
  @ValueSource(strings = {"references", "recipes"})
  void aStoredRasterCannotReachOutside(String table) {
    String sql = "SELECT RS_SummaryStats(r, 'sum') FROM '" + inside + "/" + table + ".parquet'";
    fails(InvalidQueryException.class, () -> row(sedona, sql), "allowLocations");
  }

  @Test
  void aLinkInAFolderIsNotFollowedOut() throws IOException {
    Path folder = Files.createDirectory(inside.resolve("table"));
    Files.copy(inside.resolve("a.parquet"), folder.resolve("a.parquet"));
    Files.createSymbolicLink(folder.resolve("b.parquet"), outside.resolve("a.parquet"));
    fails(
        InvalidQueryException.class,
        () -> row(sedona, "SELECT sum(n) FROM '" + folder + "'"),
        "allowLocations");
  }

  @Test
  void aLinkToAFileThatIsNotThereYetIsNotWrittenThrough() throws IOException {
    Path link = Files.createSymbolicLink(inside.resolve("b.tif"), outside.resolve("b.tif"));
    String sql = "SELECT RS_Write(RS_Example(), $1, 'overwrite=true')";
    fails(InvalidQueryException.class, () -> row(sedona, sql, link.toString()), "allowLocations");
    assertFalse(Files.exists(outside.resolve("b.tif")));
  }

  @Test
  void aSidecarOutsideIsNotRead() throws IOException {
    String sidecar = "<PAMDataset><GeoTransform>777, 1, 0, 0, 0, -1</GeoTransform></PAMDataset>";
    Files.createSymbolicLink(
        inside.resolve("a.tif.aux.xml"), Files.writeString(outside.resolve("a.xml"), sidecar));
    String sql = "SELECT RS_UpperLeftX(RS_FromPath($1, $2))";
    for (String format : List.of("format=tiff", "format=gdal")) {
      fails(
          InvalidQueryException.class,
          () -> row(sedona, sql, inside + "/a.tif", format),
          "allowLocations");
    }
  }

  @Test
  void aVrtCannotNameAFileOutside() throws IOException {
    assertEquals(Samples.sum(1), row(sedona, SUM, vrt("in.vrt", inside + "/a.tif")).getDouble(0));
    String out = vrt("out.vrt", outside + "/a.tif");
    String web = vrt("web.vrt", "/vsicurl/" + server.put("/private/a.tif", COG));
    for (String file : List.of(out, vrt("nested.vrt", out), web)) {
      assertThrows(SedonaException.class, () -> row(sedona, SUM, file), file);
    }
    assertEquals(List.of(), server.requests());
  }

  private String vrt(String name, String source) throws IOException {
    String text =
        """
        <VRTDataset rasterXSize="1024" rasterYSize="1024"><VRTRasterBand dataType="Byte" band="1">
        <SimpleSource><SourceFilename>%s</SourceFilename><SourceBand>1</SourceBand></SimpleSource>
        </VRTRasterBand></VRTDataset>"""
            .formatted(source);
    return Files.writeString(inside.resolve(name), text).toString();
  }

  @Test
  void aUrlMustStayUnderItsPrefixThroughRedirects() {
    String hidden = server.put("/private/a.tif", COG);
    server.put("/public/a.tif", COG);
    assertEquals(
        Samples.sum(1), row(sedona, SUM, server.redirect("/public/in.tif", "a.tif")).getDouble(0));
    List<String> ways =
        List.of(
            hidden,
            server.url() + "/publicity/a.tif",
            server.url() + "/public/../private/a.tif",
            server.url() + "/public/%2e%2e/private/a.tif",
            server.url() + "/public/..%2Fprivate/a.tif",
            server.redirect("/public/out.tif", hidden),
            server.redirect("/public/file.tif", outside.resolve("a.tif").toUri().toString()));
    for (String way : ways) {
      fails(InvalidQueryException.class, () -> row(sedona, SUM, way), "allowLocations");
    }
    assertFalse(server.requests().toString().contains("private"));
  }

  @Test
  void aPartitionsValueCannotClimbOut() {
    String rows = "(SELECT 1 AS n, 'x/../../../data-private/new' AS part)";
    sedona.sql("COPY " + rows + " TO '" + inside + "/parts/' STORED AS CSV PARTITIONED BY (part)");
    assertFalse(Files.exists(outside.resolve("new")));
  }

  @Test
  void sqlCannotWidenIt() {
    String endpoint = "SET sedona.s3.endpoint = '" + server.url() + "'";
    fails(InvalidQueryException.class, () -> sedona.sql(endpoint), "cannot be set");
    String spill = "SET datafusion.runtime.temp_directory = '" + outside + "'";
    fails(InvalidQueryException.class, () -> sedona.sql(spill), "cannot be set");
  }
}
