package io.sedonaj.internal.jts;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sedonaj.InvalidDataException;
import io.sedonaj.InvalidQueryException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.Float8Vector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.algorithm.hull.ConcaveHull;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.LineString;
import org.locationtech.jts.geom.PrecisionModel;
import org.locationtech.jts.geom.TopologyException;
import org.locationtech.jts.geom.util.GeometryFixer;
import org.locationtech.jts.io.ByteOrderValues;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;
import org.locationtech.jts.operation.overlay.snap.GeometrySnapper;
import org.locationtech.jts.operation.overlayng.OverlayNG;
import org.locationtech.jts.operation.relateng.RelateNG;
import org.locationtech.jts.operation.valid.IsValidOp;
import org.locationtech.jts.precision.GeometryPrecisionReducer;
import org.locationtech.jts.precision.MinimumClearance;
import org.locationtech.jts.triangulate.DelaunayTriangulationBuilder;

/** Answers the questions of {@code st/jts.rs}. */
public final class Topology {
  private Topology() {}

  /** Each row has an operation, two geometries and two numbers. */
  public static void answer(VectorSchemaRoot questions, FieldVector answers)
      throws InterruptedException, ParseException {
    String operation = new String(((VarCharVector) questions.getVector(0)).get(0), UTF_8);
    var first = (VarBinaryVector) questions.getVector(1);
    var second = (VarBinaryVector) questions.getVector(2);
    var reader = new WKBReader();
    for (int row = 0; row < questions.getRowCount(); row++) {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      Geometry a = reader.read(first.get(row));
      Geometry b = second.isNull(row) ? a : reader.read(second.get(row));
      double one = ((Float8Vector) questions.getVector(3)).get(row);
      double other = ((Float8Vector) questions.getVector(4)).get(row);
      try {
        Object answer = apply(operation, a, b, one, other);
        if (answer != null) {
          ((VarBinaryVector) answers).setSafe(row, encoded(answer));
        }
      } catch (TopologyException e) {
        throw invalid(String.valueOf(e.getMessage()));
      }
    }
  }

  private static @Nullable Object apply(
      String operation, Geometry a, Geometry b, double one, double other) {
    return switch (operation) {
      case "Union" -> Overlays.of(a, OverlayNG.UNION);
      case "Intersection" -> Overlays.of(a, OverlayNG.INTERSECTION);
      case "Difference" -> Overlays.of(a, OverlayNG.DIFFERENCE);
      case "SymDifference" -> Overlays.of(a, OverlayNG.SYMDIFFERENCE);
      case "MakeValid" -> a.isValid() ? a : GeometryFixer.fix(a);
      case "Boundary" -> Lines.boundary(a);
      case "Normalize" -> a.norm();
      case "LineMerge" -> one == 0 ? Lines.merged(a) : Lines.chained(a);
      case "Polygonize" -> Lines.polygons(a);
      case "BuildArea" -> Lines.area(a);
      case "LineLocatePoint" -> Lines.fraction(a, b);
      case "ConcaveHull" -> ConcaveHull.concaveHullByLengthRatio(a, within(one, 1), other != 0);
      case "DelaunayTriangles" -> triangles(a, within(one, Double.MAX_VALUE), other != 0);
      case "ReducePrecision" ->
          within(one, Double.MAX_VALUE) == 0
              ? a
              : GeometryPrecisionReducer.reduce(valid(a), new PrecisionModel(1 / one));
      case "Snap" -> new GeometrySnapper(a).snapTo(b, within(one, Double.MAX_VALUE));
      case "MinimumClearance" -> {
        double clearance = MinimumClearance.getDistance(a);
        yield clearance == Double.MAX_VALUE ? Double.POSITIVE_INFINITY : clearance;
      }
      case "MinimumClearanceLine" -> MinimumClearance.getLine(a);
      case "IsSimple" -> a.isSimple();
      case "IsRing" -> a instanceof LineString line && line.isRing();
      case "Relate" -> RelateNG.relate(valid(a), valid(b)).toString();
      default -> a.isEmpty() || b.isEmpty() ? null : measure(operation, a, b, one);
    };
  }

  private static Object measure(String operation, Geometry a, Geometry b, double fraction) {
    return switch (operation) {
      case "ClosestPoint" -> Distances.shortest(a, b).getStartPoint();
      case "ShortestLine" -> Distances.shortest(a, b);
      case "LongestLine" -> Distances.longest(a, b);
      case "MaxDistance" -> Distances.longest(a, b).getLength();
      case "HausdorffDistance" -> Distances.hausdorff(a, b, within(fraction, 1));
      default -> throw new IllegalStateException("no operation is called " + operation);
    };
  }

  private static double within(double number, double most) {
    if (!(number >= 0 && number <= most)) {
      String range = most == Double.MAX_VALUE ? "0 or more" : "from 0 to " + most;
      throw new InvalidQueryException("the number " + number + " must be " + range, null);
    }
    return number;
  }

  private static Geometry valid(Geometry geometry) {
    var flaw = geometry.getDimension() == 2 ? new IsValidOp(geometry).getValidationError() : null;
    if (flaw != null) {
      throw invalid(flaw.toString());
    }
    return geometry;
  }

  private static InvalidDataException invalid(String reason) {
    return new InvalidDataException(
        "the geometry is not valid (" + reason + "); mend it with ST_MakeValid", null);
  }

  private static Geometry triangles(Geometry sites, double tolerance, boolean asEdges) {
    if (sites.isEmpty()) {
      return sites.getFactory().createGeometryCollection();
    }
    var builder = new DelaunayTriangulationBuilder();
    builder.setSites(sites);
    builder.setTolerance(tolerance);
    return asEdges
        ? builder.getEdges(sites.getFactory())
        : builder.getTriangles(sites.getFactory());
  }

  private static byte[] encoded(Object answer) {
    if (answer instanceof Geometry geometry) {
      Coordinate[] vertices = geometry.getCoordinates();
      boolean hasHeights =
          vertices.length > 0 && Arrays.stream(vertices).noneMatch(at -> Double.isNaN(at.getZ()));
      return new WKBWriter(hasHeights ? 3 : 2, ByteOrderValues.LITTLE_ENDIAN).write(geometry);
    }
    if (answer instanceof String text) {
      return text.getBytes(UTF_8);
    }
    double number = answer instanceof Boolean truth ? (truth ? 1 : 0) : (Double) answer;
    return ByteBuffer.allocate(Double.BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putDouble(number)
        .array();
  }
}
