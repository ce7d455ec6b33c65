package io.sedonaj.spark;

import java.io.Serializable;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.StructType;

/** SQL with the values of its parameters, as the driver sends it to the tasks. */
record Query(String sql, List<?> parameters, Seal seal) implements Serializable {
  /** Only for the driver, whose seal all tasks must use. */
  Query(String sql, List<?> parameters) {
    this(sql, parameters, Seal.OF_THIS_JVM);
  }

  static Query of(String sql, Object... parameters) {
    return new Query(sql, List.of(parameters));
  }

  /** Plans the query over empty tables, so that a mistake shows on the driver, and at once. */
  StructType schema(Map<String, StructType> tables) {
    Map<String, Table> empty = new HashMap<>();
    tables.forEach((name, type) -> empty.put(name, new Table(type, Collections.emptyIterator())));
    try (var planned = new PlannedQuery(this, empty)) {
      return ArrowColumn.schemaOf(planned.frame().schema());
    }
  }
}
