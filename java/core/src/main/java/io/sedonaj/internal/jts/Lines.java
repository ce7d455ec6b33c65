package io.sedonaj.internal.jts;

import static java.util.stream.Collectors.groupingBy;

import io.sedonaj.InvalidQueryException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.CoordinateList;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.LineString;
import org.locationtech.jts.geom.Lineal;
import org.locationtech.jts.geom.Point;
import org.locationtech.jts.geom.Polygon;
import org.locationtech.jts.geom.util.LinearComponentExtracter;
import org.locationtech.jts.index.strtree.STRtree;
import org.locationtech.jts.linearref.LengthIndexedLine;
import org.locationtech.jts.operation.linemerge.LineMerger;
import org.locationtech.jts.operation.overlayng.OverlayNGRobust;
import org.locationtech.jts.operation.polygonize.Polygonizer;

/** From areas to lines, from lines to areas, and along lines. */
final class Lines {
  private Lines() {}

  static Geometry boundary(Geometry geometry) {
    if (!geometry.getGeometryType().equals(Geometry.TYPENAME_GEOMETRYCOLLECTION)) {
      return geometry.getBoundary();
    }
    return geometry
        .getFactory()
        .buildGeometry(
            IntStream.range(0, geometry.getNumGeometries())
                .mapToObj(member -> boundary(geometry.getGeometryN(member)))
                .filter(own -> !own.isEmpty())
                .toList());
  }

  static Geometry merged(Geometry lines) {
    var merger = new LineMerger();
    merger.add(lines);
    return lines.getFactory().buildGeometry(merger.getMergedLineStrings());
  }

  /** As {@link #merged}, but no line is turned round, which JTS cannot be told. */
  static Geometry chained(Geometry geometry) {
    List<?> found = LinearComponentExtracter.getLines(geometry);
    List<LineString> lines =
        found.stream().map(LineString.class::cast).filter(line -> !line.isEmpty()).toList();
    Map<Coordinate, List<LineString>> starting =
        lines.stream().collect(groupingBy(line -> line.getCoordinateN(0)));
    Map<Coordinate, List<LineString>> ending =
        lines.stream().collect(groupingBy(line -> line.getEndPoint().getCoordinate()));
    IdentityHashMap<LineString, LineString> next = new IdentityHashMap<>();
    ending.forEach(
        (node, before) -> {
          List<LineString> after = starting.getOrDefault(node, List.of());
          if (before.size() == 1 && after.size() == 1) {
            next.put(before.get(0), after.get(0));
          }
        });
    Set<LineString> followers = Collections.newSetFromMap(new IdentityHashMap<>());
    followers.addAll(next.values());
    List<LineString> firsts = new ArrayList<>(lines);
    firsts.sort(
        (one, other) -> Boolean.compare(followers.contains(one), followers.contains(other)));
    Set<LineString> used = Collections.newSetFromMap(new IdentityHashMap<>());
    List<LineString> chains = new ArrayList<>();
    for (LineString first : firsts) {
      var path = new CoordinateList();
      for (LineString line = first; line != null && used.add(line); line = next.get(line)) {
        path.add(line.getCoordinates(), false);
      }
      if (path.size() > 1) {
        chains.add(geometry.getFactory().createLineString(path.toCoordinateArray()));
      }
    }
    return geometry.getFactory().buildGeometry(chains);
  }

  static Geometry polygons(Geometry lines) {
    var polygonizer = new Polygonizer();
    polygonizer.add(lines);
    Collection<?> polygons = polygonizer.getPolygons();
    return lines
        .getFactory()
        .createGeometryCollection(
            polygons.stream().map(Geometry.class::cast).toArray(Geometry[]::new));
  }

  /** The faces that lie within an even number of others, joined. */
  static Geometry area(Geometry lines) {
    Geometry faces = polygons(lines);
    List<Geometry> all =
        IntStream.range(0, faces.getNumGeometries()).mapToObj(faces::getGeometryN).toList();
    var shells = new STRtree();
    for (Geometry face : all) {
      var shell = ((Polygon) face).getExteriorRing();
      shells.insert(face.getEnvelopeInternal(), lines.getFactory().createPolygon(shell));
    }
    List<Geometry> kept = new ArrayList<>();
    for (Geometry face : all) {
      Point inner = face.getInteriorPoint();
      List<?> near = shells.query(inner.getEnvelopeInternal());
      if (near.stream().filter(shell -> ((Geometry) shell).intersects(inner)).count() % 2 == 1) {
        kept.add(face);
      }
    }
    return OverlayNGRobust.union(kept, lines.getFactory());
  }

  static @Nullable Double fraction(Geometry line, Geometry point) {
    if (!(line instanceof Lineal && point instanceof Point)) {
      throw new InvalidQueryException("the geometries must be a line and a point", null);
    }
    if (line.isEmpty() || point.isEmpty()) {
      return null;
    }
    double along = new LengthIndexedLine(line).project(point.getCoordinate());
    return along == 0 ? 0 : Math.min(1, along / line.getLength());
  }
}
