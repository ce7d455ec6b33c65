package io.sedonaj.examples;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.Band;
import io.sedonaj.SedonaContext;
import io.sedonaj.SedonaException;
import io.sedonaj.testkit.LoaderContract;
import io.sedonaj.testkit.Sample;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A pixel is its index, row by row; the first is nodata. */
class SqliteLoaderTest extends LoaderContract {
  private static final int TILE = 8;

  @TempDir Path folder;

  private Path database() {
    return folder.resolve("my rasters?.db");
  }

  private void execute(String sql, Object... values) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database().toUri());
        PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setObject(i + 1, values[i]);
      }
      statement.execute();
    }
  }

  @BeforeEach
  void fillDatabase() throws SQLException {
    for (String table : SqliteLoader.SCHEMA) {
      execute(table);
    }
    for (Sample sample : samples()) {
      store(sample.uri(), sample.pixels().shape()[1], sample.pixels().shape()[0]);
    }
  }

  private void store(String name, long width, long height) throws SQLException {
    execute(
        "INSERT INTO rasters VALUES (?, 1, ?, ?, ?, 'FLOAT64', 0, 'EPSG:4326', 10, 50, 0.5)",
        name,
        width,
        height,
        TILE);
    for (long y = 0; y * TILE < height; y++) {
      for (long x = 0; x * TILE < width; x++) {
        var tile = ByteBuffer.allocate(TILE * TILE * Double.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < TILE * TILE; i++) {
          long index = (y * TILE + i / TILE) * width + x * TILE + i % TILE;
          tile.putDouble((double) index);
        }
        execute("INSERT INTO tiles VALUES (?, ?, ?, ?)", name, y, x, tile.array());
      }
    }
  }

  private static Sample sample(String name, int width, int height) {
    double[] values = IntStream.range(0, width * height).asDoubleStream().toArray();
    return new Sample(name, Band.of(width, height, values));
  }

  @Override
  protected AsyncByteLoader newLoader() {
    return new SqliteLoader(database());
  }

  @Override
  protected List<Sample> samples() {
    return List.of(sample("rain", 20, 13), sample("it's small", 3, 9));
  }

  @Override
  protected String missingUri() {
    return "snow";
  }

  @Test
  void sqlSeesThePlaceAndTheNoDataValue() {
    try (SedonaContext sedona = SedonaContext.create()) {
      sedona.registerLoader("db", newLoader());
      String sql =
          """
          SELECT RS_Value(r, ST_Point(15.2, 45.4, 4326)), RS_Count(r)
          FROM (SELECT RS_FromPath('rain', 'format=db') AS r)""";

      assertEquals(List.of(9 * 20 + 10.0, 259L), sedona.sql(sql).collect().get(0).values());
    }
  }

  @Test
  void cachedTilesServeUntilTheRevisionChanges() throws SQLException {
    try (SedonaContext sedona = SedonaContext.create()) {
      sedona.registerLoader("db", newLoader());
      var value = sedona.sql("SELECT RS_Value(RS_FromPath('rain', 'format=db'), 10, 1, 1)");
      assertEquals(9, value.collect().get(0).getDouble(0));

      execute("DELETE FROM tiles WHERE x = 1 AND y = 0");
      assertEquals(9, value.collect().get(0).getDouble(0));

      execute("UPDATE rasters SET revision = 2");
      String message = String.valueOf(assertThrows(SedonaException.class, value::collect));
      assertTrue(message.contains("the tile 1, 0 is missing"), message);
    }
  }
}
