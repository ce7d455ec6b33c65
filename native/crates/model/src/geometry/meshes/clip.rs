//! Moves lines and areas between a lattice and the globe.
//!
//! A lattice has rims, seams and gaps anywhere, and may cover a place twice, so no edge is followed across it.
//! A shape is cut down along the index instead, until each piece lies in one cell or covers a whole square.

use geo::winding_order::WindingOrder;
use geo::{Coord, LineString, MapCoords, Point, Rect};
use itertools::{Itertools, iproduct};

use crate::crs::is_finite;
use crate::crs::mesh::lattice::{Cell, Lattice, Square};
use crate::crs::mesh::sphere::{Cap, Vector};
use crate::geometry::overlay::Rings;
use crate::geometry::{Parts, Strip, closed, unwind};

/// A cap of this reach is cut out by four planes with little to spare, and cannot hold both poles.
const SMALL_CAP: f64 = 0.5;

/// Points in space, or in the plane z = 1. Either way a plane through the origin cuts along a straight line.
#[derive(Clone, Default)]
struct Paths {
    /// They wind around an area, and do not repeat their first point.
    rings: Vec<Vec<Vector>>,
    lines: Vec<Vec<Vector>>,
}

impl Paths {
    fn in_plane(rings: &Rings, lines: &[LineString]) -> Self {
        let lifted = |path: &[Coord]| path.iter().map(|at| Vector(at.x, at.y, 1.0)).collect_vec();
        let rings = rings.0.iter().filter_map(|ring| Some(lifted(ring.0.split_last()?.1))).collect();
        Self { rings, lines: lines.iter().map(|line| lifted(&line.0)).collect() }
    }

    fn is_empty(&self) -> bool {
        self.rings.is_empty() && self.lines.is_empty()
    }

    /// What lies on the side of each plane to which its normal points. Rings wind around each place there as they did.
    fn within(&self, normals: [Vector; 4]) -> Self {
        normals[1..].iter().fold(self.beside(normals[0]), |paths, &normal| paths.beside(normal))
    }

    fn in_box(&self, bounds: Rect) -> Self {
        let (min, max) = (bounds.min(), bounds.max());
        self.within([
            Vector(1.0, 0.0, -min.x),
            Vector(-1.0, 0.0, max.x),
            Vector(0.0, 1.0, -min.y),
            Vector(0.0, -1.0, max.y),
        ])
    }

    fn beside(&self, normal: Vector) -> Self {
        let is_kept = |at: &Vector| at.dot(normal) >= 0.0;
        let ring = |ring: &Vec<Vector>| {
            let edge = |(from, to): (&Vector, &Vector)| [is_kept(from).then_some(*from), crossing(*from, *to, normal)];
            Some(ring.iter().circular_tuple_windows().flat_map(edge).flatten().collect_vec())
                .filter(|ring| ring.len() > 2)
        };
        let mut lines = Vec::new();
        for line in &self.lines {
            let mut piece = Vec::from_iter(line.first().copied().filter(is_kept));
            for (&from, &to) in line.iter().tuple_windows() {
                piece.extend(crossing(from, to, normal));
                if is_kept(&to) {
                    piece.push(to)
                } else {
                    lines.extend((!piece.is_empty()).then(|| std::mem::take(&mut piece)))
                }
            }
            lines.push(piece);
        }
        lines.retain(|line| line.len() > 1);
        Self { rings: self.rings.iter().filter_map(ring).collect(), lines }
    }

    /// Each path anew, a ring with its first point at its end too. `edge` adds the points between two, and the second.
    fn traced<T>(&self, first: impl Fn(Vector) -> T, edge: impl Fn(Vector, Vector, &mut Vec<T>)) -> [Vec<Vec<T>>; 2] {
        let trace = |path: &Vec<Vector>, is_ring: bool| {
            let mut course = Vec::from_iter(path.first().copied().map(&first));
            let points = path.iter().chain(path.first().filter(|_| is_ring));
            points.tuple_windows().for_each(|(&from, &to)| edge(from, to, &mut course));
            course
        };
        [(&self.rings, true), (&self.lines, false)]
            .map(|(paths, are_rings)| paths.iter().map(|path| trace(path, are_rings)).collect())
    }
}

/// Where an edge passes from one side of a plane to the other.
fn crossing(from: Vector, to: Vector, normal: Vector) -> Option<Vector> {
    let (before, after) = (from.dot(normal), to.dot(normal));
    ((before >= 0.0) != (after >= 0.0)).then(|| from + (to - from) * (before / (before - after)))
}

fn flat(Vector(x, y, _): Vector) -> Coord {
    Coord { x, y }
}

#[derive(Default)]
struct Found {
    rings: Rings,
    lines: Vec<LineString>,
}

/// Of parts between longitudes -180 and 180. `tolerance` is in cells.
pub(super) fn onto_cells(lattice: &Lattice, Parts { points, lines, polygons }: Parts, tolerance: f64) -> Parts {
    let (all, mut found) = (Paths::in_plane(&Rings::of(polygons), &lines), Found::default());
    let bend = (8.0 * tolerance * lattice.cell_angle).max(1e-11);
    // Rings have a plain inside on an eighth of the globe. The eighths overlap, so that no crack opens between them.
    for (west, south) in iproduct!([-180.0, -90.0, 0.0, 90.0], [-90.0, 0.0]) {
        let octant = Rect::new((west - 1.0, f64::max(south - 1.0, -90.0)), (west + 91.0, f64::min(south + 91.0, 90.0)));
        // An edge is straight in degrees, and a plane cuts great circles.
        let [rings, lines] = all.in_box(octant).traced(
            |at| Vector::of_degrees(flat(at)),
            |from, to, course| {
                let [east, north] = [to.0 - from.0, to.1 - from.1].map(|degrees| degrees.abs().to_radians());
                let steps = (east * (east + 2.0 * north) / bend).sqrt().ceil().max(1.0);
                let at = |step: u32| Vector::of_degrees(flat(from + (to - from) * (f64::from(step) / steps)));
                course.extend((1..=steps as u32).map(at));
            },
        );
        descend(lattice, lattice.root(), &Paths { rings, lines }, &mut found);
    }
    let points = points.iter().map(|point| lattice.cell_of(point.0)).filter(is_finite).map(Point).collect();
    Parts { points, lines: found.lines, polygons: found.rings.dissolved() }
}

fn descend(lattice: &Lattice, square: Square, paths: &Paths, found: &mut Found) {
    let Some(summary) = lattice.summary(square).filter(|_| !paths.is_empty()) else { return };
    let frame = (summary.cap.reach < SMALL_CAP).then(|| Frame::around(summary.cap));
    let near = frame.as_ref().map(|frame| paths.within(frame.normals()));
    let paths = near.as_ref().unwrap_or(paths);
    match frame.filter(|_| paths.lines.is_empty()).and_then(|frame| frame.is_covered_by(&paths.rings)) {
        Some(false) => {}
        Some(true) if summary.is_complete => found.rings.0.push(bounds(lattice, square).to_polygon().into_inner().0),
        _ => {
            lattice.quarters(square).for_each(|quarter| descend(lattice, quarter, paths, found));
            lattice.cells(square).for_each(|cell| into_cell(&cell, paths, found));
        }
    }
}

fn bounds(lattice: &Lattice, square: Square) -> Rect {
    let [columns, rows] = lattice.extent(square);
    Rect::new((columns.start as f64, rows.start as f64), (columns.end as f64, rows.end as f64))
}

/// A square around a cap, as seen from the Earth's centre. It runs from -1 to 1.
struct Frame {
    centre: Vector,
    axes: [Vector; 2],
}

impl Frame {
    fn around(Cap { centre, reach }: Cap) -> Self {
        let aside = if centre.2.abs() < 0.7 { Vector(0.0, 0.0, 1.0) } else { Vector(1.0, 0.0, 0.0) };
        let across = aside.cross(centre).unit() * (2.0 * (reach / 2.0).asin()).tan().max(1e-12).recip();
        Self { centre, axes: [across, centre.cross(across)] }
    }

    fn normals(&self) -> [Vector; 4] {
        let Self { centre, axes: [across, up] } = *self;
        [centre + across, centre - across, centre + up, centre - up]
    }

    /// Of rings that were cut to it. `None` if one of their edges runs through it.
    fn is_covered_by(&self, rings: &[Vec<Vector>]) -> Option<bool> {
        let position = |at: &Vector| self.axes.map(|axis| at.dot(axis) / at.dot(self.centre));
        let mut area = 0.0;
        for (from, to) in rings.iter().flat_map(|ring| ring.iter().map(position).circular_tuple_windows()) {
            (0..2).find(|&axis| f64::abs(from[axis] + to[axis]) > 2.0 - 1e-7)?;
            area += (from[0] * to[1] - from[1] * to[0]) / 2.0;
        }
        Some(area > 2.0)
    }
}

fn into_cell(cell: &Cell, paths: &Paths, found: &mut Found) {
    let sides = [0, 1, 2, 3].map(|corner| cell.corners[corner].circle(cell.corners[(corner + 1) % 4]));
    let handedness = sides.iter().map(|side| side.dot(cell.centre)).sum::<f64>().signum();
    let position = |place: Vector| {
        // Pieces in neighbouring cells must meet exactly.
        let snapped = |share: f64| if (1e-6..1.0 - 1e-6).contains(&share) { share } else { f64::from(share > 0.5) };
        let at = cell.position(place);
        cell.origin + Coord { x: snapped(at.x), y: snapped(at.y) }
    };
    if sides.iter().all(|side| side.dot(cell.centre).abs() < 1e-22) {
        return;
    }
    let [rings, lines] = paths.within(sides.map(|side| side * handedness)).traced(position, |from, to, course| {
        // An edge bends where it enters another of the cell's triangles.
        let bends = cell.corners.iter().filter_map(|&corner| crossing(from, to, cell.centre.circle(corner)));
        let bends = bends.sorted_by(|one, other| (*one - from).length().total_cmp(&(*other - from).length()));
        course.extend(bends.chain([to]).map(position));
    });
    let oriented =
        |ring: Vec<Coord>| if handedness < 0.0 { ring.into_iter().rev().collect() } else { LineString(ring) };
    found.rings.0.extend(rings.into_iter().map(oriented));
    found.lines.extend(lines.into_iter().map(LineString));
}

/// Into parts between longitudes -180 and 180.
pub(super) fn onto_globe(lattice: &Lattice, Parts { points, lines, polygons }: Parts) -> Parts {
    let mut found = Found::default();
    ascend(lattice, lattice.root(), &Paths::in_plane(&Rings::of(polygons), &lines), &mut found);
    let points = points.iter().map(|point| point.map_coords(|at| lattice.place_of(at))).filter(|at| is_finite(&at.0));
    let polygons = Strip::DEGREES.areas_within(&found.rings, 0.0);
    Parts { points: points.collect(), lines: found.lines, polygons }
}

fn ascend(lattice: &Lattice, square: Square, paths: &Paths, found: &mut Found) {
    let Some(summary) = lattice.summary(square) else { return };
    if summary.is_complete && summary.cap.reach < SMALL_CAP {
        return out_of_box(lattice, bounds(lattice, square), paths, found);
    }
    let paths = paths.in_box(grown(bounds(lattice, square), 0.5));
    if !paths.is_empty() {
        lattice.quarters(square).for_each(|quarter| ascend(lattice, quarter, &paths, found));
        let own = |cell: Cell| Rect::new(cell.origin, cell.origin + Coord { x: 1.0, y: 1.0 });
        lattice.cells(square).for_each(|cell| out_of_box(lattice, own(cell), &paths, found));
    }
}

fn grown(bounds: Rect, margin: f64) -> Rect {
    Rect::new(bounds.min() - Coord::from((margin, margin)), bounds.max() + Coord::from((margin, margin)))
}

fn out_of_box(lattice: &Lattice, bounds: Rect, paths: &Paths, found: &mut Found) {
    let place = |at: Vector| {
        let own = lattice.place_of(flat(at));
        // A point on the box's far side belongs to the next cell, which may have no place.
        let inner = grown(bounds, -1e-9);
        let inside =
            || Coord { x: at.0.clamp(inner.min().x, inner.max().x), y: at.1.clamp(inner.min().y, inner.max().y) };
        if is_finite(&own) { own } else { lattice.place_of(inside()) }
    };
    let paths = paths.in_box(bounds);
    let [rings, lines] = paths.traced(place, |from, to, course| {
        let passed = |from: f64, to: f64| {
            (from.min(to).floor() as i64 + 1..from.max(to).ceil() as i64)
                .map(move |line| (line as f64 - from) / (to - from))
        };
        let shares = passed(from.0, to.0).chain(passed(from.1, to.1)).sorted_by(f64::total_cmp);
        // Neighbouring boxes must give their common side the very same vertices.
        let whole = |at: f64| if (at - at.round()).abs() < 1e-9 { at.round() } else { at };
        let points = shares.map(|share| from + (to - from) * share).chain([to]);
        course.extend(points.map(|at| place(Vector(whole(at.0), whole(at.1), 1.0))));
    });
    let unwound = |mut path: Vec<Coord>| {
        unwind(&mut path, 360.0, |_, _| true);
        LineString(path)
    };
    for (ring, course) in paths.rings.iter().zip(rings) {
        let area: f64 =
            ring.iter().circular_tuple_windows().map(|(one, next)| (*one - ring[0]).cross(*next - ring[0]).2).sum();
        let order = if area > 0.0 { WindingOrder::CounterClockwise } else { WindingOrder::Clockwise };
        if area.abs() > 1e-14 {
            found.rings.push(closed(unwound(course), 360.0), order);
        }
    }
    found.lines.extend(lines.into_iter().map(unwound));
}
