package io.sedonaj.spark;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;

/** A small table, sent once to each executor. */
record SharedRows(StructType schema, Broadcast<PackedRows> packed) implements Serializable {
  /** {@code rows} are those of {@code dataset}. */
  static SharedRows of(Dataset<?> dataset, List<UnsafeRow> rows) {
    var packed = new PackedRows(dataset.schema().size(), rows);
    return new SharedRows(
        dataset.schema(), Relations.contextOf(dataset.sparkSession()).broadcast(packed));
  }

  List<UnsafeRow> rows() {
    return packed.value().rows();
  }

  Table table() {
    return new Table(schema, rows().iterator());
  }
}
