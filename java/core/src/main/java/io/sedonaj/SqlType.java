package io.sedonaj;

/** The type of an argument or result of a {@link SqlFunction}, and its forms in Java. */
public enum SqlType {
  /** A {@code Boolean}, or a {@code BitVector}. */
  BOOLEAN,
  /** A {@code Long}, or a {@code BigIntVector}. SQL may pass any integer. */
  BIGINT,
  /** A {@code Double}, or a {@code Float8Vector}. SQL may pass any number. */
  DOUBLE,
  /** A {@code String}, or a {@code VarCharVector}. */
  VARCHAR,
  /** A {@code byte[]}, or a {@code VarBinaryVector}. */
  BINARY,
  /** A JTS {@code Geometry}, or a {@code StructVector} of WKB ({@code item}) and {@code crs}. */
  GEOMETRY,
  /** A {@link Raster}, or a {@code StructVector} in the raster layout. */
  RASTER
}
