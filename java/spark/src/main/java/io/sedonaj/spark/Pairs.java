package io.sedonaj.spark;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/**
 * Evaluates an expression for every shape and raster that meet, in two stages. The first finds the
 * pairs and sends each to the task that owns the pixels under the shape's centroid; the second
 * reads them. A pair is never cut, so the place affects only speed.
 *
 * <p>On both sides the first column is the one that the engine sees, and the others stay in Spark.
 */
final class Pairs implements Serializable {
  private static final long serialVersionUID = 1;
  private static final long PIXELS_PER_TASK = 1L << 30;

  /** Bounds on what a task holds at once: on the heap, and as a table in the engine. */
  private static final long HEAP_BYTES = 64 << 20;

  private static final long TABLE_BYTES = 32 << 20;

  private static final String MATCH =
      """
          SELECT shape_id, raster_id, RS_WorldToRasterCoordY(raster, ST_Centroid(shape)) - 1
          FROM rasters JOIN shapes ON RS_Intersects(raster, shape)""";

  private final Sides sides;
  private final SharedRows rasters;
  private final Broadcast<TaskLayout> layout;

  /** The schemas of both sides, and the query that pairs of them are put to. */
  private record Sides(StructType shapes, StructType rasters, Query query) implements Serializable {
    StructType rasterTable() {
      return ids("raster_id").add("raster", rasters.fields()[0].dataType());
    }

    StructType shapeTable(String... ids) {
      return ids(ids).add("shape", shapes.fields()[0].dataType());
    }

    StructType pairTable() {
      return shapeTable("shape_id", "raster_id");
    }

    private static StructType ids(String... names) {
      var type = new StructType();
      for (String name : names) {
        type = type.add(name, DataTypes.IntegerType);
      }
      return type;
    }
  }

  private Pairs(Sides sides, SharedRows rasters, Broadcast<TaskLayout> layout) {
    this.sides = sides;
    this.rasters = rasters;
    this.layout = layout;
  }

  /**
   * Returns the named columns of each side, then the value.
   *
   * @param select a named expression over the columns "raster" and "shape"
   */
  static Dataset<Row> evaluate(
      Dataset<?> shapes,
      List<String> shapeColumns,
      Dataset<?> rasters,
      List<String> rasterColumns,
      String select) {
    Dataset<Row> left = side(shapes, Columns.soleGeometry(shapes.schema()), shapeColumns);
    Dataset<Row> right = side(rasters, Columns.soleRaster(rasters.schema()), rasterColumns);
    String sql = "SELECT shape_id, raster_id, %s FROM rasters JOIN pairs USING (raster_id)";
    var sides = new Sides(left.schema(), right.schema(), Query.of(sql.formatted(select)));
    StructType result =
        sides.query.schema(Map.of("rasters", sides.rasterTable(), "pairs", sides.pairTable()));
    var schema =
        new StructType(
            Stream.of(left.schema(), right.schema())
                .flatMap(side -> Arrays.stream(side.fields()).skip(1))
                .toArray(StructField[]::new));
    StructType whole = schema.add(result.fields()[2]);
    Columns.checkDistinct(List.of(whole.fieldNames()));
    return Relations.datasetOf(shapes.sparkSession(), whole, () -> run(sides, left, right));
  }

  private static Dataset<Row> side(Dataset<?> rows, String first, List<String> others) {
    Stream<Column> columns = Stream.concat(Stream.of(first), others.stream()).map(Columns::named);
    return rows.where(Columns.named(first).isNotNull()).select(columns.toArray(Column[]::new));
  }

  private static JavaRDD<InternalRow> run(Sides sides, Dataset<Row> shapes, Dataset<Row> rasters) {
    SparkSession spark = shapes.sparkSession();
    List<UnsafeRow> all = PackedRows.collect(rasters);
    var layout =
        new TaskLayout(
            sizes(all, 0),
            sizes(all, 1),
            spark.sparkContext().defaultParallelism(),
            pixelsPerTask(spark));
    var pairs =
        new Pairs(sides, SharedRows.of(rasters, all), Relations.contextOf(spark).broadcast(layout));
    return Relations.rowsOf(shapes)
        .mapPartitions(pairs::runsOfShapes)
        .flatMapToPair(pairs::match)
        .partitionBy(new HashPartitioner(layout.tasks()))
        .values()
        .mapPartitions(parcels -> Runs.of(parcels, Parcel::sizeInBytes, HEAP_BYTES))
        .flatMap(Pairs::batches)
        .flatMap(pairs::read);
  }

  private static long pixelsPerTask(SparkSession spark) {
    String text = spark.conf().get(Engine.PIXELS_PER_TASK, Long.toString(PIXELS_PER_TASK));
    if (!text.matches("[1-9][0-9]{0,17}")) {
      throw new IllegalArgumentException(
          Engine.PIXELS_PER_TASK + " is a positive whole number, not '" + text + "'");
    }
    return Long.parseLong(text);
  }

  private static long[] sizes(List<UnsafeRow> rasters, int axis) {
    int fields = Columns.RASTER_FIELDS.size();
    int shape = Columns.RASTER_FIELDS.indexOf("spatial_shape");
    return rasters.stream()
        .mapToLong(row -> row.getStruct(0, fields).getArray(shape).getLong(axis))
        .toArray();
  }

  private Iterator<List<UnsafeRow>> runsOfShapes(Iterator<InternalRow> rows) {
    UnsafeProjection toUnsafe = UnsafeProjection.create(sides.shapes);
    Iterator<UnsafeRow> copies = Runs.map(rows, row -> toUnsafe.apply(row).copy());
    return Runs.of(copies, UnsafeRow::getSizeInBytes, TABLE_BYTES);
  }

  private Iterator<Tuple2<Integer, Parcel>> match(List<UnsafeRow> shapes) {
    List<UnsafeRow> all = rasters.rows();
    Iterator<InternalRow> numbered =
        IntStream.range(0, shapes.size()).mapToObj(i -> row(i, shapeOf(shapes.get(i)))).iterator();
    Map<String, Table> tables =
        Map.of(
            "rasters",
            rasterTable(all, IntStream.range(0, all.size())),
            "shapes",
            new Table(sides.shapeTable("shape_id"), numbered));
    TaskLayout tasks = layout.value();
    Map<Integer, LongStream.Builder> found = new HashMap<>();
    ResultRows.inTask(new Query(MATCH, List.of(), sides.query.seal()), tables)
        .forEachRemaining(
            pair -> {
              int task = tasks.taskOf(pair.getInt(1), pair.isNullAt(2) ? 0 : pair.getLong(2));
              found
                  .computeIfAbsent(task, key -> LongStream.builder())
                  .add(Parcel.pair(pair.getInt(0), pair.getInt(1)));
            });
    return Runs.map(
        found.entrySet().iterator(),
        task -> new Tuple2<>(task.getKey(), new Parcel(shapes, task.getValue().build().toArray())));
  }

  /** Some {@code Parcel.pair(raster, shape)}, and the shapes that they count within. */
  private record Batch(List<UnsafeRow> shapes, List<Long> pairs) {}

  /** Goes raster by raster, so that the blocks of one are needed together. */
  private static Iterator<Batch> batches(List<Parcel> parcels) {
    List<UnsafeRow> shapes = new ArrayList<>();
    List<long[]> pairs = new ArrayList<>();
    for (Parcel parcel : parcels) {
      pairs.add(parcel.byRaster(shapes.size()));
      shapes.addAll(parcel.shapes.rows());
    }
    Iterator<List<Long>> runs =
        Runs.<Long>of(
            pairs.stream().flatMapToLong(Arrays::stream).sorted().iterator(),
            pair -> shapes.get(Parcel.second(pair)).getSizeInBytes(),
            TABLE_BYTES);
    return Runs.map(runs, run -> new Batch(shapes, run));
  }

  private Iterator<InternalRow> read(Batch batch) {
    List<UnsafeRow> all = rasters.rows();
    Iterator<InternalRow> pairs =
        Runs.map(
            batch.pairs.iterator(),
            pair -> {
              int shape = Parcel.second(pair);
              return row(shape, Parcel.first(pair), shapeOf(batch.shapes.get(shape)));
            });
    Map<String, Table> tables =
        Map.of(
            "rasters",
            rasterTable(all, batch.pairs.stream().mapToInt(Parcel::first).distinct()),
            "pairs",
            new Table(sides.pairTable(), pairs));
    return Runs.map(
        ResultRows.inTask(sides.query, tables),
        result -> joined(batch.shapes.get(result.getInt(0)), all.get(result.getInt(1)), result));
  }

  private InternalRow joined(UnsafeRow shape, UnsafeRow raster, InternalRow result) {
    @Nullable Object[] values = new Object[shape.numFields() + raster.numFields() - 1];
    int next = 0;
    for (int i = 1; i < shape.numFields(); i++) {
      values[next++] = shape.get(i, typeOf(sides.shapes, i));
    }
    for (int i = 1; i < raster.numFields(); i++) {
      values[next++] = raster.get(i, typeOf(sides.rasters, i));
    }
    values[next] = ((GenericInternalRow) result).genericGet(2);
    return new GenericInternalRow(values);
  }

  private Table rasterTable(List<UnsafeRow> all, IntStream ids) {
    DataType type = typeOf(sides.rasters, 0);
    return new Table(
        sides.rasterTable(), ids.mapToObj(id -> row(id, all.get(id).get(0, type))).iterator());
  }

  private Object shapeOf(UnsafeRow row) {
    return row.get(0, typeOf(sides.shapes, 0));
  }

  private static DataType typeOf(StructType schema, int column) {
    return schema.fields()[column].dataType();
  }

  private static InternalRow row(Object... values) {
    return new GenericInternalRow(values);
  }
}
