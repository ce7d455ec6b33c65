package io.sedonaj.internal.gdal;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import org.apache.arrow.vector.DateDayVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeStampVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * The Arrow stream of GDAL 3.6 drops the offset of a time, and makes each date before 1970 a day
 * late, which also confuses the last day of 1969 with the next. So those values are read again, by
 * a second pass that keeps step.
 */
final class Times {
  /** OGR's flag for UTC. Each step from it is a quarter of an hour; 0 and 1 state no offset. */
  private static final int UTC = 100;

  private static final long DAY_MILLIS = 86_400_000;

  private final GdalApi api = Gdal.api();
  private final LongSupplier openAgain;
  private long layer;
  private long rowsSeen;
  private long featuresRead;

  /** {@code openAgain} gives the layer in a dataset of its own, and is called at most once. */
  Times(LongSupplier openAgain) {
    this.openAgain = openAgain;
  }

  /** Takes each batch of the layer, in order. */
  void correct(VectorSchemaRoot batch) {
    List<FieldVector> columns =
        batch.getFieldVectors().stream()
            .filter(column -> column instanceof DateDayVector || column instanceof TimeStampVector)
            .toList();
    for (int row = 0; row < batch.getRowCount(); row++) {
      long feature = 0;
      try {
        for (FieldVector column : columns) {
          if (column.isNull(row) || (column instanceof DateDayVector days && days.get(row) > 0)) {
            continue;
          }
          feature = feature == 0 ? featureAt(rowsSeen + row) : feature;
          OptionalLong millis = epochMillis(feature, column.getName());
          if (millis.isPresent() && column instanceof DateDayVector days) {
            days.set(row, (int) Math.floorDiv(millis.getAsLong(), DAY_MILLIS));
          } else if (millis.isPresent() && column instanceof TimeStampVector times) {
            times.set(row, millis.getAsLong());
          }
        }
      } finally {
        api.OGR_F_Destroy(feature);
      }
    }
    rowsSeen += batch.getRowCount();
  }

  /** Returns none for a date that does not exist, such as a Shapefile's zeros. */
  private OptionalLong epochMillis(long feature, String name) {
    int[] year = {0};
    int[] month = {0};
    int[] day = {0};
    int[] hour = {0};
    int[] minute = {0};
    float[] second = {0};
    int[] zone = {0};
    int field = api.OGR_F_GetFieldIndex(feature, name);
    api.OGR_F_GetFieldAsDateTimeEx(feature, field, year, month, day, hour, minute, second, zone);
    long minutes = hour[0] * 60L + minute[0] - (zone[0] > 1 ? (zone[0] - UTC) * 15L : 0);
    try {
      long midnight = LocalDate.of(year[0], month[0], day[0]).toEpochDay() * DAY_MILLIS;
      return OptionalLong.of(midnight + minutes * 60_000 + Math.round(second[0] * 1000.0));
    } catch (DateTimeException e) {
      return OptionalLong.empty();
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
