package io.sedonaj.internal.jdbc;

import io.sedonaj.internal.values.Conversions;
import io.sedonaj.internal.values.Texts;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringReader;
import java.math.BigDecimal;
import java.net.URL;
import java.sql.Array;
import java.sql.Date;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.io.WKBWriter;

/**
 * JDBC's own classes, and its conversions between text, numbers and truth. Its dates and times are
 * the wall clock's in a calendar's zone, or else in the JVM's.
 */
@SuppressWarnings("JavaUtilDate")
final class JdbcValues {
  private JdbcValues() {}

  private static ZoneId zone(@Nullable Calendar calendar) {
    return calendar == null ? ZoneId.systemDefault() : calendar.getTimeZone().toZoneId();
  }

  /** Returns a parameter's value as the rest of the API takes it. */
  static @Nullable Object given(@Nullable Object value, @Nullable Calendar calendar)
      throws SQLException {
    if (value instanceof Timestamp time) {
      return calendar == null
          ? time.toLocalDateTime()
          : LocalDateTime.ofInstant(time.toInstant(), zone(calendar));
    } else if (value instanceof Date date && calendar == null) {
      return date.toLocalDate();
    } else if (value instanceof java.util.Date old) {
      ZonedDateTime time = Instant.ofEpochMilli(old.getTime()).atZone(zone(calendar));
      return value instanceof Date
          ? time.toLocalDate()
          : value instanceof Time ? time.toLocalTime() : time.toLocalDateTime();
    } else if (value instanceof byte[] bytes) {
      // A batch outlives the caller's use of its buffer.
      return bytes.clone();
    } else if (value instanceof Array array) {
      return array.getArray();
    }
    return value instanceof URL ? value.toString() : value;
  }

  /** Returns a value that is not NULL as a getter's type. */
  static @Nullable Object as(Class<?> type, Object value, @Nullable Calendar calendar)
      throws IOException {
    if (type.isInstance(value)) {
      return value;
    } else if (type == String.class) {
      return Texts.text(value);
    } else if (type == Reader.class) {
      return new StringReader(Texts.text(value));
    } else if (type == byte[].class && value instanceof Geometry geometry) {
      return new WKBWriter(Double.isNaN(z(geometry)) ? 2 : 3).write(geometry);
    } else if (type == InputStream.class) {
      return new ByteArrayInputStream((byte[]) as(byte[].class, value, null));
    } else if (java.util.Date.class.isAssignableFrom(type)) {
      return time(type, value, calendar);
    } else if (type == boolean.class || type == Boolean.class) {
      return Conversions.to(type, truth(value));
    }
    boolean wantsNumber = type.isPrimitive() || Number.class.isAssignableFrom(type);
    return Conversions.to(type, wantsNumber ? number(value) : value);
  }

  private static double z(Geometry geometry) {
    return geometry.isEmpty() ? Double.NaN : geometry.getCoordinate().getZ();
  }

  private static Object truth(Object value) {
    if (value instanceof Number number) {
      return number.doubleValue() != 0;
    }
    return switch (value.toString().toLowerCase(Locale.ROOT)) {
      case "true", "1" -> true;
      case "false", "0" -> false;
      default -> value;
    };
  }

  private static Object number(Object value) {
    if (value instanceof Boolean truth) {
      return truth ? 1L : 0L;
    }
    try {
      return value instanceof String text ? new BigDecimal(text.strip()) : value;
    } catch (NumberFormatException e) {
      return value;
    }
  }

  private static java.util.Date time(Class<?> type, Object value, @Nullable Calendar calendar) {
    ZoneId zone = zone(calendar);
    ZonedDateTime time;
    if (value instanceof OffsetDateTime instant) {
      time = instant.atZoneSameInstant(zone);
    } else if (value instanceof LocalTime clock) {
      time = LocalDate.EPOCH.atTime(clock).atZone(zone);
    } else {
      Object local = Objects.requireNonNull(Conversions.to(LocalDateTime.class, value));
      time = ((LocalDateTime) local).atZone(zone);
    }
    // The old classes count Julian days before 1582, which only their own factories allow for.
    boolean byFields = calendar == null && !(value instanceof OffsetDateTime);
    if (type == Date.class) {
      return byFields
          ? Date.valueOf(time.toLocalDate())
          : new Date(time.toLocalDate().atStartOfDay(zone).toInstant().toEpochMilli());
    } else if (type == Time.class) {
      return new Time(time.with(LocalDate.EPOCH).toInstant().toEpochMilli());
    }
    return byFields ? Timestamp.valueOf(time.toLocalDateTime()) : Timestamp.from(time.toInstant());
  }
}
