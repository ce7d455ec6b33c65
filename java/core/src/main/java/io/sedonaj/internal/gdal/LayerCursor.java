package io.sedonaj.internal.gdal;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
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
import org.apache.arrow.vector.types.pojo.Schema;
import org.jspecify.annotations.Nullable;

/** One pass over an OGR layer, through GDAL's Arrow interface. Batches leave as Arrow IPC. */
final class LayerCursor implements GdalService.OpenLayer {
  private static final int NO_GEOMETRY = 100;
  private static final String ROWS_PER_BATCH = "MAX_FEATURES_IN_BATCH=8192";

  private final GdalApi api = Gdal.api();
  private final Handle file;
  private final BufferAllocator allocator;
  private @Nullable Dataset dataset;
  private @Nullable Dataset secondPass;
  private @Nullable ArrowReader reader;
  private Optional<String> name = Optional.empty();
  private final Times times = new Times(this::openAgain);

  LayerCursor(Handle file, BufferAllocator allocator) {
    this.file = file;
    this.allocator = allocator;
  }

  /** Returns a stream of no batches, whose metadata has the CRS and the geometry's place. */
  byte[] open(Optional<String> name) {
    if (!Gdal.isAtLeast(3, 6)) {
      throw Gdal.refused("reading vector formats through GDAL needs its version 3.6 or later");
    }
    return reading(
        () -> {
          this.name = name;
          dataset = openFile();
          long layer = layer(dataset.handle);
          Map<String, String> metadata = new HashMap<>();
          Gdal.wkt(api.OGR_L_GetSpatialRef(layer)).ifPresent(crs -> metadata.put("crs", crs));
          reader = stream(layer);
          VectorSchemaRoot root = reader.getVectorSchemaRoot();
          geometryColumn(root).ifPresent(place -> metadata.put("geometry", place.toString()));
          var schema = new Schema(root.getSchema().getFields(), metadata);
          return serialize(new VectorSchemaRoot(schema, root.getFieldVectors(), 0), false);
        });
  }

  private Dataset openFile() {
    return Dataset.open(file.path(), Dataset.VECTOR);
  }

  private long openAgain() {
    secondPass = openFile();
    return layer(secondPass.handle);
  }

  private long layer(long source) {
    List<Long> all =
        IntStream.range(0, api.GDALDatasetGetLayerCount(source))
            .mapToObj(index -> api.GDALDatasetGetLayer(source, index))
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
    return file.configured(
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
    try (Dataset first = dataset;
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
