package io.sedonaj.internal.values;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAmount;
import java.util.function.IntToLongFunction;
import org.apache.arrow.vector.BaseFixedWidthVector;
import org.apache.arrow.vector.PeriodDuration;
import org.apache.arrow.vector.ValueVector;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.TimeUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** Reads Arrow's temporal types as {@code java.time} values. */
final class Times {
  private static final long MILLIS_PER_DAY = 86_400_000;

  private Times() {}

  static ValueReader reader(ValueVector vector) {
    IntToLongFunction raw =
        ((BaseFixedWidthVector) vector).getTypeWidth() == Integer.BYTES
            ? index -> vector.getDataBuffer().getInt((long) index * Integer.BYTES)
            : index -> vector.getDataBuffer().getLong((long) index * Long.BYTES);
    ArrowType type = vector.getField().getType();
    if (type instanceof ArrowType.Date date) {
      long perDay = date.getUnit() == DateUnit.DAY ? 1 : MILLIS_PER_DAY;
      return index -> LocalDate.ofEpochDay(Math.floorDiv(raw.applyAsLong(index), perDay));
    }
    if (type instanceof ArrowType.Time time) {
      return index -> LocalTime.MIDNIGHT.plus(raw.applyAsLong(index), unit(time.getUnit()));
    }
    if (type instanceof ArrowType.Duration duration) {
      return index -> Duration.of(raw.applyAsLong(index), unit(duration.getUnit()));
    }
    if (type instanceof ArrowType.Timestamp timestamp) {
      ZoneId zone = timestamp.getTimezone() == null ? null : ZoneId.of(timestamp.getTimezone());
      return index -> {
        Instant instant = Instant.EPOCH.plus(raw.applyAsLong(index), unit(timestamp.getUnit()));
        return zone == null
            ? LocalDateTime.ofInstant(instant, ZoneOffset.UTC)
            : instant.atZone(zone).toOffsetDateTime();
      };
    }
    return index -> interval((TemporalAmount) vector.getObject(index));
  }

  /** Only an interval with both a calendar part and a clock part has no {@code java.time} type. */
  private static TemporalAmount interval(TemporalAmount amount) {
    if (amount instanceof PeriodDuration mixed) {
      Period period = mixed.getPeriod();
      return period.isZero() ? mixed.getDuration() : mixed.getDuration().isZero() ? period : mixed;
    }
    return amount;
  }

  private static ChronoUnit unit(TimeUnit unit) {
    return switch (unit) {
      case SECOND -> ChronoUnit.SECONDS;
      case MILLISECOND -> ChronoUnit.MILLIS;
      case MICROSECOND -> ChronoUnit.MICROS;
      case NANOSECOND -> ChronoUnit.NANOS;
    };
  }
}
