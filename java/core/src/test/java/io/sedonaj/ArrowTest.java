package io.sedonaj;

import static io.sedonaj.testing.Checks.assertRecovers;
import static io.sedonaj.testing.Checks.fails;
import static io.sedonaj.testing.Checks.row;
import static io.sedonaj.testing.Checks.serial;
import static io.sedonaj.testing.PatternLoader.rasters;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.sedonaj.testing.Await;
import io.sedonaj.testing.PatternLoader;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ViewVarBinaryVector;
import org.apache.arrow.vector.ViewVarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Batches as they cross the C Data Interface, in both directions. */
class ArrowTest {
  private static final String LOAD = "SELECT RS_EnsureLoaded(r) AS r FROM " + rasters(3, 64);

  private final BufferAllocator allocator = new RootAllocator();
  private final SedonaContext sedona = serial().build();

  @AfterEach
  void nothingLeaks() {
    sedona.close();
    allocator.close();
  }

  private static ViewVarBinaryVector dataOf(ValueVector rasters) {
    ListVector bands = ((StructVector) rasters).getChild("bands", ListVector.class);
    return ((StructVector) bands.getDataVector()).getChild("data", ViewVarBinaryVector.class);
  }

  static List<byte[]> pixelsOf(ValueVector rasters) {
    ViewVarBinaryVector data = dataOf(rasters);
    return IntStream.range(0, data.getValueCount()).mapToObj(data::get).toList();
  }

  @Test
  void theReaderSeesTheAddressesThatTheLoaderFilled() throws IOException {
    List<Long> filled = new CopyOnWriteArrayList<>();
    sedona.registerLoader(
        PatternLoader.FORMAT,
        new PatternLoader() {
          @Override
          protected LoadResult read(LoadRequest request, BufferAllocator allocator) {
            LoadResult result = super.read(request, allocator);
            filled.add(result.buffer().memoryAddress());
            return result;
          }
        });
    try (ArrowReader reader = sedona.sql(LOAD).toArrow(allocator)) {
      assertTrue(reader.loadNextBatch());
      var rasters = reader.getVectorSchemaRoot().getVector("r");
      assertEquals("sedona.raster", rasters.getField().getMetadata().get("ARROW:extension:name"));
      assertEquals(
          filled, dataOf(rasters).getDataBuffers().stream().map(ArrowBuf::memoryAddress).toList());
      assertFalse(reader.loadNextBatch());
    }
  }

  @Test
  void aCachedBlockDoesNotPinItsBundle() {
    sedona.sql("SET sedona.raster.cache_max_bytes = 6000");
    sedona.registerLoader(
        PatternLoader.FORMAT,
        new PatternLoader() {
          @Override
          protected LoadResult read(LoadRequest request, BufferAllocator unused) {
            return super.read(request, allocator);
          }

          @Override
          public Optional<String> version(String uri) {
            return Optional.of("1");
          }
        });
    assertEquals(3, sedona.sql(LOAD).collect().size());
    Await.until("one block of three is left", () -> allocator.getAllocatedMemory() == 64 * 64);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9})
  void slicedBooleansKeepTheirValues(int offset) {
    sedona.sql(
        """
        CREATE TABLE t AS SELECT b, named_struct('b', b) AS s, [b, NOT b] AS l
        FROM (SELECT CASE WHEN value % 5 > 0 THEN value % 3 = 0 END AS b FROM range(30))""");
    List<Row> rows = sedona.sql("SELECT * FROM t OFFSET " + offset).collect();
    assertEquals(30 - offset, rows.size());
    for (int i = offset; i < 30; i++) {
      Boolean value = i % 5 > 0 ? i % 3 == 0 : null;
      Boolean opposite = value == null ? null : !value;
      assertEquals(
          Arrays.asList(
              value, Collections.singletonMap("b", value), Arrays.asList(value, opposite)),
          rows.get(i - offset).values());
    }
  }

  @Test
  void anAllocatorThatIsTooSmallLeaksNothing() throws IOException {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    try (BufferAllocator small = allocator.newChildAllocator("small", 0, 10_000);
        ArrowReader reader = sedona.sql(LOAD).toArrow(small)) {
      fails(MemoryLimitException.class, reader::loadNextBatch, "allocator", "max_batch_bytes");
    }
    assertRecovers(sedona);
  }

  @Test
  void aResultBecomesATable() {
    sedona.registerLoader(PatternLoader.FORMAT, new PatternLoader());
    sedona.sql("SET sedona.raster.max_batch_bytes = 5000");
    sedona.registerTable("copy", sedona.sql(LOAD).toArrow(allocator));
    assertEquals(0, allocator.getAllocatedMemory());
    assertEquals(
        IntStream.rangeClosed(1, 3).mapToDouble(id -> PatternLoader.sum(id, 0, 0, 64, 64)).sum(),
        row(sedona, "SELECT sum(RS_SummaryStats(r, 'sum')) FROM copy").getDouble(0));
  }

  @Test
  void anEmptyTableHasItsColumnsAndReplacesAnother() {
    sedona.registerTable("t", sedona.sql("SELECT 1 AS old").toArrow(allocator));
    sedona.registerTable("t", sedona.sql("SELECT 1 AS a, 'x' AS b WHERE false").toArrow(allocator));
    assertEquals(List.of("a", "b"), sedona.sql("SELECT * FROM t").columnNames());
    assertEquals(0, sedona.sql("SELECT * FROM t").count());
  }

  @Test
  void aViewThatPointsOutsideItsBuffersIsRefused() {
    var corrupt =
        new ArrowReader(allocator) {
          private boolean read;

          @Override
          public boolean loadNextBatch() throws IOException {
            if (read) {
              return false;
            }
            VectorSchemaRoot root = getVectorSchemaRoot();
            var texts = (ViewVarCharVector) root.getVector(0);
            texts.setSafe(0, "longer than twelve bytes".getBytes(UTF_8));
            root.setRowCount(1);
            // The last of a view's four integers is its offset.
            texts.getDataBuffer().setInt(12, 1 << 30);
            read = true;
            return true;
          }

          @Override
          protected Schema readSchema() {
            return new Schema(List.of(Field.nullable("text", ArrowType.Utf8View.INSTANCE)));
          }

          @Override
          public long bytesRead() {
            return 0;
          }

          @Override
          protected void closeReadSource() {}
        };
    fails(
        InvalidDataException.class,
        () -> sedona.registerTable("t", corrupt),
        "Invalid buffer slice");
    assertRecovers(sedona);
  }
}
