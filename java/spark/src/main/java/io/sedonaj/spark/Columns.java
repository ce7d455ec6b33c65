package io.sedonaj.spark;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Finds raster and geometry columns, which the names of their fields give away. */
final class Columns {
  static final String FOOTPRINT = "footprint";
  static final List<String> RASTER_FIELDS =
      List.of("crs", "transform", "spatial_dims", "spatial_shape", "bands");

  private Columns() {}

  /** Unlike {@code col}, takes dots and backticks as parts of the name. */
  static Column named(String name) {
    return functions.col("`" + name.replace("`", "``") + "`");
  }

  static Column[] named(List<String> names) {
    return names.stream().map(Columns::named).toArray(Column[]::new);
  }

  /** Ignores case, as Spark does. */
  static boolean has(StructType schema, String name) {
    return Arrays.stream(schema.fieldNames()).anyMatch(name::equalsIgnoreCase);
  }

  static boolean isRaster(StructField field) {
    return hasFields(field, RASTER_FIELDS);
  }

  static String soleRaster(StructType schema) {
    return sole(schema, Columns::isRaster, "raster", "");
  }

  /** Bare WKB does not count: without its CRS it would silently be taken to be in the raster's. */
  static String soleGeometry(StructType schema) {
    return sole(
        schema,
        field -> hasFields(field, List.of("item", "crs")),
        "geometry",
        "; SedonaSpark.geometry makes one of WKB and a CRS");
  }

  static void checkDistinct(List<String> names) {
    List<String> folded = names.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    for (int i = 0; i < names.size(); i++) {
      if (folded.indexOf(folded.get(i)) != i) {
        throw new IllegalArgumentException(
            "the result would have two columns named '" + names.get(i) + "'; rename one");
      }
    }
  }

  private static boolean hasFields(StructField field, List<String> names) {
    return field.dataType() instanceof StructType type && List.of(type.fieldNames()).equals(names);
  }

  private static String sole(
      StructType schema, Predicate<StructField> isWanted, String kind, String hint) {
    List<String> found =
        Arrays.stream(schema.fields()).filter(isWanted).map(StructField::name).toList();
    if (found.size() == 1) {
      return found.get(0);
    }
    throw new IllegalArgumentException(
        found.isEmpty()
            ? "no " + kind + " column is among " + List.of(schema.fieldNames()) + hint
            : "there are several " + kind + " columns, " + found + "; drop all but one");
  }
}
