package io.sedonaj.internal.jdbc;

import io.sedonaj.Raster;
import io.sedonaj.internal.values.ValueReader;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.temporal.TemporalAmount;
import java.util.List;
import java.util.Map;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Geometry;

/** A SQL type as JDBC describes it. {@code javaClass} is that of {@code getObject}. */
record JdbcType(
    int code, String name, Class<?> javaClass, int precision, int scale, @Nullable JdbcType of) {
  static final JdbcType BOOLEAN = sized(Types.BOOLEAN, "BOOLEAN", Boolean.class, 1);
  static final JdbcType TINYINT = sized(Types.TINYINT, "TINYINT", Byte.class, 3);
  static final JdbcType SMALLINT = sized(Types.SMALLINT, "SMALLINT", Short.class, 5);
  static final JdbcType INTEGER = sized(Types.INTEGER, "INTEGER", Integer.class, 10);
  static final JdbcType BIGINT = sized(Types.BIGINT, "BIGINT", Long.class, 19);
  static final JdbcType HUGE = sized(Types.NUMERIC, "NUMERIC", BigInteger.class, 20);
  static final JdbcType REAL = sized(Types.REAL, "REAL", Float.class, 9);
  static final JdbcType DOUBLE = sized(Types.DOUBLE, "DOUBLE", Double.class, 17);
  static final JdbcType DECIMAL = sized(Types.DECIMAL, "DECIMAL", BigDecimal.class, 76);
  static final JdbcType VARCHAR = sized(Types.VARCHAR, "VARCHAR", String.class, Integer.MAX_VALUE);
  static final JdbcType BYTEA = sized(Types.VARBINARY, "BYTEA", byte[].class, Integer.MAX_VALUE);
  static final JdbcType DATE = sized(Types.DATE, "DATE", LocalDate.class, 10);
  static final JdbcType TIME = sized(Types.TIME, "TIME", LocalTime.class, 18);
  static final JdbcType TIMESTAMP = sized(Types.TIMESTAMP, "TIMESTAMP", LocalDateTime.class, 29);
  static final JdbcType ZONED =
      sized(Types.TIMESTAMP_WITH_TIMEZONE, "TIMESTAMP WITH TIME ZONE", OffsetDateTime.class, 35);
  static final JdbcType INTERVAL = new JdbcType(Types.OTHER, "INTERVAL", TemporalAmount.class);
  // jOOQ's free edition refuses to read a type that is named GEOMETRY.
  static final JdbcType GEOMETRY = new JdbcType(Types.OTHER, "JTS_GEOMETRY", Geometry.class);
  static final JdbcType RASTER = new JdbcType(Types.OTHER, "RASTER", Raster.class);
  static final JdbcType ANY = new JdbcType(Types.OTHER, "ANY", Object.class);

  /** Those that a browser lists. */
  static final List<JdbcType> NAMED =
      List.of(
          BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, DECIMAL, VARCHAR, BYTEA, DATE,
          TIME, TIMESTAMP, ZONED, INTERVAL, GEOMETRY, RASTER);

  private static final List<JdbcType> INTEGERS = List.of(TINYINT, SMALLINT, INTEGER, BIGINT, HUGE);

  JdbcType(int code, String name, Class<?> javaClass) {
    this(code, name, javaClass, 0, 0, null);
  }

  private static JdbcType sized(int code, String name, Class<?> javaClass, int precision) {
    return new JdbcType(code, name, javaClass, precision, 0, null);
  }

  static JdbcType of(Field field) {
    if (ValueReader.isRaster(field)) {
      return RASTER;
    } else if (ValueReader.isGeometry(field)) {
      return GEOMETRY;
    }
    ArrowType type = field.getType();
    return switch (type.getTypeID()) {
      case Null -> new JdbcType(Types.NULL, "NULL", Object.class);
      case Bool -> BOOLEAN;
      case Int -> integer((ArrowType.Int) type);
      case FloatingPoint ->
          ((ArrowType.FloatingPoint) type).getPrecision() == FloatingPointPrecision.DOUBLE
              ? DOUBLE
              : REAL;
      case Decimal -> decimal((ArrowType.Decimal) type);
      case Utf8, LargeUtf8, Utf8View -> VARCHAR;
      case Binary, LargeBinary, BinaryView, FixedSizeBinary -> BYTEA;
      case Date -> DATE;
      case Time -> TIME;
      case Timestamp -> ((ArrowType.Timestamp) type).getTimezone() == null ? TIMESTAMP : ZONED;
      case Duration, Interval -> INTERVAL;
      case List, FixedSizeList, LargeList -> list(of(field.getChildren().get(0)));
      case Struct -> new JdbcType(Types.OTHER, "STRUCT", Map.class);
      case Map -> new JdbcType(Types.OTHER, "MAP", Map.class);
      default -> ANY;
    };
  }

  /** An unsigned type comes as the next wider one. */
  private static JdbcType integer(ArrowType.Int type) {
    int rank = Integer.numberOfTrailingZeros(type.getBitWidth() / Byte.SIZE);
    return INTEGERS.get(type.getIsSigned() ? rank : rank + 1);
  }

  private static JdbcType decimal(ArrowType.Decimal type) {
    return new JdbcType(
        DECIMAL.code, DECIMAL.name, DECIMAL.javaClass, type.getPrecision(), type.getScale(), null);
  }

  private static JdbcType list(JdbcType item) {
    return new JdbcType(Types.ARRAY, item.name + " ARRAY", List.class, 0, 0, item);
  }

  JdbcType item() {
    return of == null ? ANY : of;
  }

  boolean isNumber() {
    return Number.class.isAssignableFrom(javaClass);
  }
}
