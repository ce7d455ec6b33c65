package io.sedonaj.internal.jts;

import io.sedonaj.InvalidQueryException;
import org.locationtech.jts.algorithm.distance.DiscreteHausdorffDistance;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.LineString;
import org.locationtech.jts.operation.distance.DistanceOp;
import org.locationtech.jts.operation.distance.IndexedFacetDistance;
import org.locationtech.jts.operation.relateng.RelateNG;
import org.locationtech.jts.operation.relateng.RelatePredicate;

/** Between two geometries that are not empty. */
final class Distances {
  /** Beyond this many pairs of vertices, an index is cheaper than trying them all. */
  private static final long FEW_PAIRS = 100_000;

  private static final double LEAST_FRACTION = 1e-4;

  private Distances() {}

  private static boolean areSmall(Geometry a, Geometry b) {
    return (long) a.getNumPoints() * b.getNumPoints() <= FEW_PAIRS;
  }

  private static LineString line(Geometry like, Coordinate from, Coordinate to) {
    Coordinate[] ends = {new Coordinate(from.x, from.y), new Coordinate(to.x, to.y)};
    return like.getFactory().createLineString(ends);
  }

  static LineString shortest(Geometry a, Geometry b) {
    // The index knows only outlines.
    boolean isPlain = areSmall(a, b) || RelateNG.relate(a, b, RelatePredicate.intersects());
    Coordinate[] ends =
        isPlain ? DistanceOp.nearestPoints(a, b) : IndexedFacetDistance.nearestPoints(a, b);
    return line(a, ends[0], ends[1]);
  }

  static LineString longest(Geometry a, Geometry b) {
    Coordinate[] others = b.convexHull().getCoordinates();
    Coordinate from = a.getCoordinate();
    Coordinate to = others[0];
    double farthest = -1;
    for (Coordinate own : a.convexHull().getCoordinates()) {
      for (Coordinate other : others) {
        if (own.distance(other) > farthest) {
          farthest = own.distance(other);
          from = own;
          to = other;
        }
      }
    }
    return line(a, from, to);
  }

  /** A {@code fraction} of 0 cuts no edge. */
  static double hausdorff(Geometry a, Geometry b, double fraction) {
    if (fraction == 0) {
      return areSmall(a, b)
          ? DiscreteHausdorffDistance.distance(a, b)
          : Math.max(farthestVertex(a, b), farthestVertex(b, a));
    }
    if (fraction < LEAST_FRACTION) {
      throw new InvalidQueryException("the fraction must be at least " + LEAST_FRACTION, null);
    }
    return DiscreteHausdorffDistance.distance(a, b, fraction);
  }

  private static double farthestVertex(Geometry of, Geometry from) {
    var index = new IndexedFacetDistance(from);
    double farthest = 0;
    for (Coordinate vertex : of.getCoordinates()) {
      farthest = Math.max(farthest, index.distance(of.getFactory().createPoint(vertex)));
    }
    return farthest;
  }
}
