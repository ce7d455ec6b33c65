package io.sedonaj.internal.jts;

import java.util.ArrayList;
import java.util.List;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.util.LineStringExtracter;
import org.locationtech.jts.geom.util.PointExtracter;
import org.locationtech.jts.geom.util.PolygonExtracter;
import org.locationtech.jts.operation.overlayng.OverlayNG;
import org.locationtech.jts.operation.overlayng.OverlayNGRobust;

/** Overlays of collections too, which JTS takes only one dimension at a time. */
final class Overlays {
  private Overlays() {}

  /** Applies the operation to the members of {@code operands}, from the left. */
  static Geometry of(Geometry operands, int operation) {
    if (operation == OverlayNG.UNION) {
      return OverlayNGRobust.union(operands);
    }
    Geometry result = operands.getGeometryN(0);
    for (int next = 1; next < operands.getNumGeometries(); next++) {
      result = of(result, operands.getGeometryN(next), operation);
    }
    return result;
  }

  private static Geometry of(Geometry a, Geometry b, int operation) {
    if (!isMixed(a) && !isMixed(b)) {
      return OverlayNGRobust.overlay(a, b, operation);
    }
    List<Geometry> pieces = new ArrayList<>();
    if (operation == OverlayNG.SYMDIFFERENCE) {
      pieces.add(of(a, b, OverlayNG.DIFFERENCE));
      pieces.add(of(b, a, OverlayNG.DIFFERENCE));
    } else {
      for (Geometry own : byDimension(a)) {
        Geometry rest = own;
        for (Geometry other : byDimension(b)) {
          if (operation == OverlayNG.INTERSECTION) {
            pieces.add(OverlayNGRobust.overlay(own, other, operation));
          } else {
            rest = OverlayNGRobust.overlay(rest, other, operation);
          }
        }
        if (operation == OverlayNG.DIFFERENCE) {
          pieces.add(rest);
        }
      }
    }
    return OverlayNGRobust.union(pieces, a.getFactory());
  }

  private static boolean isMixed(Geometry geometry) {
    return geometry.getGeometryType().equals(Geometry.TYPENAME_GEOMETRYCOLLECTION);
  }

  private static List<Geometry> byDimension(Geometry geometry) {
    List<List<?>> parts =
        List.of(
            PolygonExtracter.getPolygons(geometry),
            LineStringExtracter.getLines(geometry),
            PointExtracter.getPoints(geometry));
    return parts.stream()
        .filter(own -> !own.isEmpty())
        .map(geometry.getFactory()::buildGeometry)
        .toList();
  }
}
