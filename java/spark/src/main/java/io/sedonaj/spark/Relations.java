package io.sedonaj.spark;

import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.TableScan;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Goes between a {@code Dataset} and its rows in Spark's own format, with no conversion. */
final class Relations {
  private Relations() {}

  static JavaSparkContext contextOf(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  /** This runs any shuffle that the rows come from, so call it only from a supplier of rows. */
  static JavaRDD<InternalRow> rowsOf(Dataset<?> dataset) {
    return dataset.queryExecution().toRdd().toJavaRDD();
  }

  /** Returns a dataset that asks for its rows once, when it is first planned. */
  static Dataset<Row> datasetOf(
      SparkSession spark, StructType schema, Supplier<JavaRDD<InternalRow>> rows) {
    return spark.baseRelationToDataFrame(new Supplied(spark, schema, rows));
  }

  /** A relation whose scans give rows in Spark's own format. */
  abstract static class Internal extends BaseRelation {
    private final SparkSession spark;
    private final StructType schema;

    Internal(SparkSession spark, StructType schema) {
      this.spark = spark;
      this.schema = schema;
    }

    @SuppressWarnings("unchecked") // What a scan must return when it needs no conversion.
    static RDD<Row> scanOf(JavaRDD<InternalRow> rows) {
      return (RDD<Row>) (RDD<?>) rows.rdd();
    }

    @Override
    public SQLContext sqlContext() {
      return spark.sqlContext();
    }

    @Override
    public StructType schema() {
      return schema;
    }

    @Override
    public boolean needConversion() {
      return false;
    }

    @Override
    public String toString() {
      return "sedonaj";
    }
  }

  private static final class Supplied extends Internal implements TableScan {
    private final Supplier<JavaRDD<InternalRow>> rows;
    private @Nullable RDD<Row> scan;

    Supplied(SparkSession spark, StructType schema, Supplier<JavaRDD<InternalRow>> rows) {
      super(spark, schema);
      this.rows = rows;
    }

    /** Adaptive execution plans again after each stage. */
    @Override
    public synchronized RDD<Row> buildScan() {
      if (scan == null) {
        scan = scanOf(rows.get());
      }
      return scan;
    }
  }
}
