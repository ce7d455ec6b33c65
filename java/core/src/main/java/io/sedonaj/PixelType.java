package io.sedonaj;

/** The type of a band's pixels. */
public enum PixelType {
  UINT8(1, 1),
  INT8(10, 1),
  UINT16(2, 2),
  INT16(3, 2),
  UINT32(4, 4),
  INT32(5, 4),
  UINT64(8, 8),
  INT64(9, 8),
  FLOAT32(6, 4),
  FLOAT64(7, 8);

  private final int code;
  private final int byteSize;

  PixelType(int code, int byteSize) {
    this.code = code;
    this.byteSize = byteSize;
  }

  /** Returns the type that has this {@link #code}. */
  public static PixelType fromCode(int code) {
    for (PixelType type : values()) {
      if (type.code == code) {
        return type;
      }
    }
    throw new IllegalArgumentException("no pixel type has the code " + code);
  }

  /** Returns this type's value in the {@code data_type} field of the Arrow raster layout. */
  public int code() {
    return code;
  }

  /** Returns the bytes that one pixel takes. */
  public int byteSize() {
    return byteSize;
  }
}
