package io.sedonaj.internal.gdal;

import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VarBinaryVector;

/** Geometry between WKB and OGR. The engine knows no arcs, which cadastres are full of. */
final class Wkb {
  private static final int HEADER_BYTES = 5;

  /** This type may hold curves, and those after it are curves. */
  private static final int COLLECTION = 7;

  private Wkb() {}

  /** Returns a geometry that the caller destroys. */
  static long parse(byte[] wkb) {
    long[] geometry = {0};
    if (Gdal.api().OGR_G_CreateFromWkb(wkb, 0, geometry, wkb.length) != 0) {
      throw Errors.failure("a geometry is not valid WKB");
    }
    return geometry[0];
  }

  static boolean mayHoldCurves(VarBinaryVector column) {
    return IntStream.range(0, column.getValueCount()).anyMatch(row -> mayBeCurved(column, row));
  }

  private static boolean mayBeCurved(VarBinaryVector column, int row) {
    if (column.getValueLength(row) < HEADER_BYTES) {
      return false;
    }
    ArrowBuf bytes = column.getDataBuffer();
    int start = column.getStartOffset(row);
    int type = bytes.getInt(start + 1L);
    return ((bytes.getByte(start) == 0 ? Integer.reverseBytes(type) : type) & 0xFFFF) % 1000
        >= COLLECTION;
  }

  /** Returns a copy in which each arc is short straight lines. */
  static VarBinaryVector linear(VarBinaryVector column, BufferAllocator allocator) {
    var copy = new VarBinaryVector(column.getField(), allocator);
    try {
      for (int row = 0; row < column.getValueCount(); row++) {
        if (!column.isNull(row)) {
          copy.setSafe(row, mayBeCurved(column, row) ? linear(column.get(row)) : column.get(row));
        }
      }
      copy.setValueCount(column.getValueCount());
      return copy;
    } catch (RuntimeException e) {
      copy.close();
      throw e;
    }
  }

  private static byte[] linear(byte[] wkb) {
    GdalApi api = Gdal.api();
    long curved = parse(wkb);
    long straight = api.OGR_G_GetLinearGeometry(curved, 0, 0);
    api.OGR_G_DestroyGeometry(curved);
    if (straight == 0) {
      throw Errors.failure("a curve cannot be made of straight lines");
    }
    byte[] written = new byte[api.OGR_G_WkbSize(straight)];
    api.OGR_G_ExportToIsoWkb(straight, 1, written);
    api.OGR_G_DestroyGeometry(straight);
    return written;
  }
}
