package io.sedonaj.examples;

import io.sedonaj.AsyncByteLoader;
import io.sedonaj.BandDescription;
import io.sedonaj.LoadRequest;
import io.sedonaj.LoadResult;
import io.sedonaj.PixelType;
import io.sedonaj.RasterDescription;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.sqlite.SQLiteConfig;

/**
 * Reads rasters of one band from the tables of {@link #SCHEMA}. A URI is a raster's name.
 *
 * <pre>{@code
 * sedona.registerLoader("sqlite", new SqliteLoader(Path.of("rasters.db")));
 * sedona.sql("SELECT RS_SummaryStats(RS_FromPath('rain', 'format=sqlite'), 'max')").show();
 * }</pre>
 */
public final class SqliteLoader implements AsyncByteLoader {
  /**
   * Every tile is stored, as a whole square of little-endian pixels, row by row. Whoever changes
   * one raises its raster's revision.
   */
  public static final List<String> SCHEMA =
      List.of(
          """
          CREATE TABLE rasters (
            name TEXT PRIMARY KEY, revision INTEGER NOT NULL,
            width INTEGER NOT NULL, height INTEGER NOT NULL, tile_size INTEGER NOT NULL,
            pixel_type TEXT NOT NULL, nodata REAL, crs TEXT NOT NULL,
            west REAL NOT NULL, north REAL NOT NULL, pixel_size REAL NOT NULL)""",
          """
          CREATE TABLE tiles (
            name TEXT REFERENCES rasters, y INTEGER, x INTEGER, pixels BLOB NOT NULL,
            PRIMARY KEY (name, y, x))""");

  private static final int THREADS = 4;

  private final Path database;
  private final ExecutorService threads = Executors.newFixedThreadPool(THREADS);
  private final AsyncByteLoader pixels = AsyncByteLoader.blocking(threads, this::read);

  private record Header(RasterDescription raster, int tileSize, String revision) {}

  /** Opens nothing until a query needs it. */
  public SqliteLoader(Path database) {
    this.database = database;
  }

  @Override
  public CompletableFuture<List<LoadResult>> load(
      List<LoadRequest> requests, BufferAllocator allocator) {
    return pixels.load(requests, allocator);
  }

  /** Stating the tiles' size has the engine ask for whole tiles, and cache them. */
  @Override
  public Optional<RasterDescription> describe(String name) throws IOException {
    return Optional.of(header(name).raster);
  }

  /** A version lets cached tiles serve later queries. */
  @Override
  public Optional<String> version(String name) throws IOException {
    return Optional.of(header(name).revision);
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }

  private Connection connect() throws SQLException {
    var config = new SQLiteConfig();
    config.setReadOnly(true);
    return config.createConnection("jdbc:sqlite:" + database.toUri());
  }

  private Header header(String name) throws IOException {
    try (Connection connection = connect()) {
      return header(connection, name);
    } catch (SQLException e) {
      throw new IOException(database + ": " + e.getMessage(), e);
    }
  }

  private Header header(Connection connection, String name) throws IOException, SQLException {
    try (PreparedStatement query =
        connection.prepareStatement("SELECT * FROM rasters WHERE name = ?")) {
      query.setString(1, name);
      ResultSet row = query.executeQuery();
      if (!row.next()) {
        throw new FileNotFoundException(database + " has no raster named '" + name + "'");
      }
      int tileSize = row.getInt("tile_size");
      BandDescription band =
          BandDescription.of(PixelType.valueOf(row.getString("pixel_type")))
              .withBlockSize(tileSize, tileSize);
      if (row.getObject("nodata") instanceof Number noData) {
        band = band.withNoData(noData);
      }
      double size = row.getDouble("pixel_size");
      RasterDescription raster =
          RasterDescription.of(row.getLong("width"), row.getLong("height"), band)
              .withTransform(row.getDouble("west"), size, 0, row.getDouble("north"), 0, -size)
              .withCrs(row.getString("crs"));
      return new Header(raster, tileSize, row.getString("revision"));
    }
  }

  private void read(LoadRequest request, ArrowBuf window) throws IOException, SQLException {
    try (Connection connection = connect();
        PreparedStatement query =
            connection.prepareStatement(
                "SELECT pixels FROM tiles WHERE name = ? AND y = ? AND x = ?")) {
      int size = checkedTileSize(header(connection, request.uri()), request);
      long[] start = request.window().start();
      long[] shape = request.window().shape();
      query.setString(1, request.uri());
      for (long y = start[0] / size; y * size < start[0] + shape[0]; y++) {
        for (long x = start[1] / size; x * size < start[1] + shape[1]; x++) {
          query.setLong(2, y);
          query.setLong(3, x);
          ResultSet row = query.executeQuery();
          byte[] tile = row.next() ? row.getBytes(1) : new byte[0];
          if (tile.length != (long) size * size * request.pixelType().byteSize()) {
            throw new IllegalStateException("the tile " + x + ", " + y + " is missing or damaged");
          }
          copyOverlap(tile, size, x * size, y * size, request, window);
        }
      }
    }
  }

  /**
   * A request says what a query believes of the band, which {@code RS_OutDb} may have got wrong.
   */
  private static int checkedTileSize(Header header, LoadRequest request) {
    RasterDescription raster = header.raster;
    if (request.pixelType() != raster.bands().get(0).pixelType()
        || !Arrays.equals(request.sourceShape(), new long[] {raster.height(), raster.width()})) {
      throw new IllegalArgumentException("the stored raster has another size or pixel type");
    }
    return header.tileSize;
  }

  private static void copyOverlap(
      byte[] tile, int size, long tileLeft, long tileTop, LoadRequest request, ArrowBuf window) {
    long[] start = request.window().start();
    long[] shape = request.window().shape();
    int pixel = request.pixelType().byteSize();
    long left = Math.max(tileLeft, start[1]);
    long right = Math.min(tileLeft + size, start[1] + shape[1]);
    long bottom = Math.min(tileTop + size, start[0] + shape[0]);
    for (long row = Math.max(tileTop, start[0]); row < bottom; row++) {
      long to = ((row - start[0]) * shape[1] + left - start[1]) * pixel;
      long from = ((row - tileTop) * size + left - tileLeft) * pixel;
      window.setBytes(to, tile, (int) from, (right - left) * pixel);
    }
  }
}
