package io.sedonaj.internal.gdal;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.ipc.ArrowStreamWriter;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;

/** One pass over an OGR layer, through GDAL's Arrow interface. Batches leave as Arrow IPC. */
final class LayerCursor implements OpenLayer {
  private static final int NO_GEOMETRY = 100;
  private static final String ROWS_PER_BATCH = "MAX_FEATURES_IN_BATCH=8192";

  /** The drivers' own streams start threads, and before 3.8.3 misread booleans. */
  private static final List<String> PLAIN_STREAMS =
      List.of("OGR_GPKG_STREAM_BASE_IMPL", "OGR_FLATGEOBUF_STREAM_BASE_IMPL");

  private final GdalApi api = Gdal.api();
  private final Location location;
  private final BufferAllocator allocator;
  private @Nullable Dataset dataset;
  private @Nullable Dataset secondPass;
  private @Nullable ArrowReader reader;
  private Optional<String> name = Optional.empty();
  private final Times times = new Times(this::openAgain);

  LayerCursor(Location location, BufferAllocator allocator) {
    this.location = location;
    this.allocator = allocator;
  }

  /** Returns the layer's CRS, and the place of its geometry among the columns. */
  Map<String, Object> open(Optional<String> name) {
    if (!Gdal.isAtLeast(3, 6)) {
      throw Gdal.refused("reading vector formats through GDAL needs its version 3.6 or later");
    }
    return reading(
        () -> {
          this.name = name;
          dataset = openFile();
          long layer = layer(dataset.handle);
          Optional<String> crs = Gdal.wkt(api.OGR_L_GetSpatialRef(layer));
          reader = stream(layer);
          return Map.of("crs", crs, "geometry", geometryColumn(reader.getVectorSchemaRoot()));
        });
  }

  private Dataset openFile() {
    String path = location.path();
    boolean isZip = path.toLowerCase(Locale.ROOT).endsWith(".zip") && !path.startsWith("/vsiz");
    return Dataset.open(isZip ? "/vsizip/" + path : path, Dataset.VECTOR);
  }

  private long openAgain() {
    secondPass = openFile();
    return layer(secondPass.handle);
  }

  private long layer(long file) {
    List<Long> all =
        IntStream.range(0, api.GDALDatasetGetLayerCount(file))
            .mapToObj(index -> api.GDALDatasetGetLayer(file, index))
            .filter(layer -> layer != 0)
            .toList();
    List<Long> fitting =
        all.stream()
            .filter(
                layer ->
                    name.map(api.OGR_L_GetName(layer)::equalsIgnoreCase)
                        .orElse(all.size() == 1 || api.OGR_L_GetGeomType(layer) != NO_GEOMETRY))
            .toList();
    if (fitting.size() == 1) {
      return fitting.get(0);
    }
    if (all.isEmpty()) {
      throw Gdal.invalid("it has no layer");
    }
    String known = String.join(", ", all.stream().map(api::OGR_L_GetName).toList());
    throw Gdal.refused(
        name.map(wanted -> "there is no layer '" + wanted + "'; the layers are " + known)
            .orElse("it has several layers; choose with layer= among " + known));
  }

  private ArrowReader stream(long layer) {
    // Converters make an attribute such as "id" the key, which would then be lost.
    boolean keyIsAttribute = !api.OGR_L_GetFIDColumn(layer).matches("(?i)|fid_*|ogc_fid");
    List<String> options = List.of(ROWS_PER_BATCH, "INCLUDE_FID=" + keyIsAttribute);
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      Errors.clear();
      if (Gdal.withOptions(
              options, list -> api.OGR_L_GetArrowStream(layer, stream.memoryAddress(), list))
          == 0) {
        throw Errors.failure("GDAL cannot read the layer");
      }
      return Data.importArrayStream(allocator, stream);
    }
  }

  private static Optional<Integer> geometryColumn(VectorSchemaRoot root) {
    List<Field> fields = root.getSchema().getFields();
    return IntStream.range(0, fields.size())
        .filter(index -> fields.get(index).getMetadata().containsValue("ogc.wkb"))
        .boxed()
        .findFirst();
  }

  /** Returns a stream of no batches. */
  byte[] schema() {
    return reading(() -> serialize(openReader().getVectorSchemaRoot(), false));
  }

  /** Returns a stream of the next batch, or of none at the end. */
  byte[] next() {
    return reading(
        () -> {
          boolean hasBatch = openReader().loadNextBatch();
          Errors.check(true, "");
          VectorSchemaRoot root = openReader().getVectorSchemaRoot();
          if (hasBatch) {
            times.correct(root);
          }
          int column = geometryColumn(root).orElse(-1);
          if (!hasBatch
              || column < 0
              || !(root.getVector(column) instanceof VarBinaryVector wkb)
              || !Wkb.mayHoldCurves(wkb)) {
            return serialize(root, hasBatch);
          }
          try (VarBinaryVector linear = Wkb.linear(wkb, allocator)) {
            List<FieldVector> vectors = new ArrayList<>(root.getFieldVectors());
            vectors.set(column, linear);
            return serialize(
                new VectorSchemaRoot(root.getSchema(), vectors, root.getRowCount()), true);
          }
        });
  }

  private byte[] serialize(VectorSchemaRoot root, boolean withRows) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var writer = new ArrowStreamWriter(root, openReader(), bytes)) {
      if (withRows) {
        writer.writeBatch();
      }
    }
    return bytes.toByteArray();
  }

  private ArrowReader openReader() {
    if (reader == null) {
      throw new IllegalStateException("the layer is not open");
    }
    return reader;
  }

  private interface Step<T> {
    T run() throws IOException;
  }

  private <T> T reading(Step<T> step) {
    PLAIN_STREAMS.forEach(key -> api.CPLSetThreadLocalConfigOption(key, "YES"));
    return location.configured(
        () -> {
          try {
            return step.run();
          } catch (IOException e) {
            throw Errors.failure(String.valueOf(e.getMessage()));
          }
        });
  }

  @Override
  public void close() {
    try (Dataset file = dataset;
        Dataset again = secondPass;
        ArrowReader batches = reader) {
      dataset = null;
      secondPass = null;
      reader = null;
    } catch (IOException e) {
      throw Errors.failure(String.valueOf(e.getMessage()));
    }
  }
}
