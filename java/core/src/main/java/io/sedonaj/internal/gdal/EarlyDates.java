package io.sedonaj.internal.gdal;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * The Arrow stream of GDAL 3.6 makes each date before 1970 a day late, which also confuses the last
 * day of 1969 with the next. So those dates are read again, by a second pass that keeps step.
 */
final class EarlyDates {
  private static final DateTimeFormatter AS_OGR_PRINTS = DateTimeFormatter.ofPattern("u/MM/dd");

  private final GdalApi api = Gdal.api();
  private final LongSupplier openAgain;
  private long layer;
  private long rowsSeen;
  private long featuresRead;

  /** {@code openAgain} gives the layer in a dataset of its own, and is called at most once. */
  EarlyDates(LongSupplier openAgain) {
    this.openAgain = openAgain;
  }

  /** Takes each batch of the layer, in order. */
  void correct(VectorSchemaRoot batch) {
    List<DateDayVector> columns =
        batch.getFieldVectors().stream()
            .filter(DateDayVector.class::isInstance)
            .map(DateDayVector.class::cast)
            .toList();
    for (int row = 0; row < batch.getRowCount(); row++) {
      long feature = 0;
      try {
        for (DateDayVector column : columns) {
          if (!column.isNull(row) && column.get(row) <= 0) {
            feature = feature == 0 ? featureAt(rowsSeen + row) : feature;
            int field = api.OGR_F_GetFieldIndex(feature, column.getName());
            String text = api.OGR_F_GetFieldAsString(feature, field);
            column.set(row, epochDay(text, column.get(row)));
          }
        }
      } finally {
        api.OGR_F_Destroy(feature);
      }
    }
    rowsSeen += batch.getRowCount();
  }

  /** A date that does not exist, such as a Shapefile's zeros, stays as GDAL counted it. */
  private static int epochDay(String text, int counted) {
    try {
      return (int) LocalDate.parse(text, AS_OGR_PRINTS).toEpochDay();
    } catch (DateTimeException e) {
      return counted;
    }
  }

  private long featureAt(long index) {
    layer = layer == 0 ? openAgain.getAsLong() : layer;
    long feature = 0;
    for (; featuresRead <= index; featuresRead++) {
      api.OGR_F_Destroy(feature);
      feature = api.OGR_L_GetNextFeature(layer);
      Errors.check(feature != 0, "the layer changed while it was read");
    }
    return feature;
  }
}
