//! Follows edges that are straight in one CRS through another, adding vertices where they bend.

use geo::{Coord, Distance, Euclidean, Line, LineString, Rect, Vector2DOps};
use itertools::Itertools;

use super::seam::{closed, unwind};
use crate::crs::{Layout, Transformer, is_finite, nearest_turn};
use crate::{Error, Result};

/// Marks where a path leaves the map, or is torn.
const GAP: Coord = Coord { x: f64::NAN, y: f64::NAN };
/// Off the middle, where an edge that is symmetric about the equator would seem straight.
const PROBE: f64 = 0.4;
const MOST_DEPTH: u32 = 48;
const MOST_NEW_VERTICES: usize = 2_000_000;

// Lengths, as shares of the way round the Earth.
/// One probe says little of a longer edge.
const LONGEST_EDGE: f64 = 1.0 / 64.0;
/// On a shorter one, rounding decides where its ends land.
const SHORTEST_EDGE: f64 = 1e-13;
/// A shorter jump is that between two datum shifts, or two rows of a projection's table.
const LEAST_TEAR: f64 = 1e-4;
/// PROJ's iterations are no more exact.
const FINEST: f64 = 1e-11;
/// No map reaches so far, though a projection may go on to infinity.
const FARTHEST: f64 = 4.0;
/// This near to a pole, a longitude is noise.
const AT_POLE: f64 = 1e-9;

/// How closely to follow an edge, in the target's units.
#[derive(Clone, Copy, Debug)]
pub(super) struct Precision {
    /// An edge that bends by less stays straight.
    pub slack: f64,
    /// Any other is followed to within this.
    pub tolerance: f64,
    /// Far from this box, the rough course will do.
    pub focus: Option<Rect>,
}

impl Precision {
    pub fn within(tolerance: f64) -> Self {
        Self { slack: tolerance, tolerance, focus: None }
    }
}

#[derive(Clone, Copy)]
struct Node {
    from: Coord,
    to: Coord,
}

#[derive(Clone, Copy)]
pub(super) struct Tracer<'a> {
    transformer: &'a Transformer,
    precision: Precision,
    source_girth: f64,
    target_girth: f64,
    turn: Option<f64>,
    /// Whether x runs on across the target's seam, which else tears a path.
    unwinds: bool,
    /// Whether a path may reach the target's poles, where a point is a whole line.
    has_poles: bool,
    /// Whether some coordinates of the source are no place, and PROJ takes them for one.
    has_strays: bool,
}

pub(super) fn distance(a: Coord, b: Coord) -> f64 {
    ((a.x - b.x).powi(2) + (a.y - b.y).powi(2)).sqrt()
}

/// The unbroken stretches of a closed ring's course, in each of which x runs on. They are followed to within
/// `tolerance` near `focus`, both in the target's units.
pub fn stretches(ring: &LineString, transformer: &Transformer, tolerance: f64, focus: Rect) -> Result<Vec<LineString>> {
    let precision = Precision { focus: Some(focus), ..Precision::within(tolerance) };
    let tracer = Tracer { has_strays: true, ..Tracer::new(transformer, precision).unwinding() };
    let mut course = tracer.path(ring)?;
    let start = course.iter().position(|at| !is_finite(at)).unwrap_or(0);
    course.rotate_left(start);
    let stretches = course.split(|at| !is_finite(at)).filter(|stretch| stretch.len() > 2);
    Ok(stretches.map(|stretch| tracer.unwound(stretch.to_vec(), &mut None)).collect())
}

impl<'a> Tracer<'a> {
    pub fn new(transformer: &'a Transformer, precision: Precision) -> Self {
        let (source_girth, target_girth) = (transformer.source().girth(), transformer.target().girth());
        let [slack, tolerance] = [precision.slack, precision.tolerance].map(|length| length.max(FINEST * target_girth));
        let (precision, turn) = (Precision { slack, tolerance, ..precision }, transformer.target().turn());
        let (unwinds, has_poles, has_strays) = (false, false, false);
        Self { transformer, precision, source_girth, target_girth, turn, unwinds, has_poles, has_strays }
    }

    /// For [`Self::unwound`].
    pub fn unwinding(self) -> Self {
        Self { unwinds: true, ..self }
    }

    /// For a geographic target, and [`Self::ring_on_globe`].
    pub fn onto_globe(self) -> Self {
        Self { unwinds: true, has_poles: true, ..self }
    }

    /// Leaves out coordinates that lie beside the source's map.
    pub fn checking(self) -> Self {
        // Beside a slit map, an inverse projection often goes on into longitudes that are somewhere else.
        let layout = self.transformer.source().projection().map(|projection| projection.layout);
        Self { has_strays: layout == Some(Layout::Slit), ..self }
    }

    /// In place. A point that has no place is not finite afterwards.
    pub fn points(&self, points: &mut [Coord]) -> Result<()> {
        match self.has_strays {
            true => self.transformer.transform_places(points),
            false => self.transformer.transform_coords(points),
        }
    }

    /// The path's course, with a coordinate that is not finite wherever it is broken.
    pub fn path(&self, path: &LineString) -> Result<Vec<Coord>> {
        let mut moved = path.0.clone();
        self.points(&mut moved)?;
        let mut course = Vec::with_capacity(moved.len());
        course.extend(moved.first());
        let most = moved.len() + MOST_NEW_VERTICES;
        for (a, b) in path.0.iter().zip(moved).map(|(&from, to)| Node { from, to }).tuple_windows() {
            // Always from the same end, so that two zones that share an edge share its course.
            let (start, is_reversed) = (course.len(), b.from.x_y() < a.from.x_y());
            self.between(if is_reversed { [b, a] } else { [a, b] }, 0, &mut course, most)?;
            if course.len() > start && self.may_stay_straight([a.to, b.to], &course[start..]) {
                course.truncate(start);
            } else if is_reversed {
                course[start..].reverse();
            }
            course.push(b.to);
        }
        Ok(course)
    }

    /// A course with x running on. It starts on the turn of `near`, which the first of several courses sets.
    pub fn unwound(&self, mut course: Vec<Coord>, near: &mut Option<f64>) -> LineString {
        if let (Some(turn), Some(start)) = (self.turn, course.first_mut()) {
            start.x = nearest_turn(start.x, *near.get_or_insert(start.x), turn);
            unwind(&mut course, turn, |from, to| (from - to).abs() > turn / 2.0);
        }
        LineString(course)
    }

    /// The course of a ring that lies on the target's map, but may graze its rim.
    pub fn ring(&self, ring: &LineString) -> Result<LineString> {
        let course = self.path(ring)?;
        let pieces = course.split(|at| !is_finite(at)).filter(|piece| !piece.is_empty());
        let is_torn = |(a, b): (&[Coord], &[Coord])| distance(a[a.len() - 1], b[0]) > self.target_girth / 32.0;
        if pieces.clone().tuple_windows().any(is_torn) {
            return Err(self.failure("it crosses a tear in the map"));
        }
        Ok(pieces.flatten().copied().collect())
    }

    /// The course, in unbroken longitudes, of a ring around less than half the globe.
    pub fn ring_on_globe(&self, ring: &LineString) -> Result<LineString> {
        let mut course = self.path(ring)?;
        course.retain(is_finite);
        let Some(start) = course.iter().position(|at| !self.is_at_pole(*at)) else { return Ok(LineString::empty()) };
        course.rotate_left(start);
        course.push(course[0]);
        // A pole is a line here, which a path reaches and leaves along meridians.
        let mut path = vec![course[0]];
        for (a, b) in course.into_iter().tuple_windows() {
            let pole = |at: Coord| (self.target_girth / 4.0).copysign(at.y);
            match (self.is_at_pole(a), self.is_at_pole(b)) {
                (false, false) => path.push(b),
                (false, true) => path.push(Coord { x: a.x, y: pole(b) }),
                (true, false) => path.extend([Coord { x: b.x, y: pole(a) }, b]),
                (true, true) => {}
            }
        }
        unwind(&mut path, self.target_girth, |_, _| true);
        Ok(closed(LineString(path), self.target_girth))
    }

    fn between(&self, [a, b]: [Node; 2], depth: u32, course: &mut Vec<Coord>, most: usize) -> Result<()> {
        let tolerance = if depth == 0 { self.precision.slack } else { self.precision.tolerance };
        let is_long = distance(a.from, b.from) > LONGEST_EDGE * self.source_girth;
        let chord = distance(a.to, self.beside(b.to, a.to));
        let is_off_map = |at: &Coord| at.x.abs().max(at.y.abs()) > FARTHEST * self.target_girth;
        let is_unseen = [a.to, b.to].iter().all(|end| !is_finite(end) || self.is_at_pole(*end) || is_off_map(end));
        if !is_long && (is_unseen || (chord < 4.0 * tolerance && !self.is_at_pole(a.to))) {
            return Ok(());
        }
        if course.len() > most {
            return Err(self.failure("its edges are too long to follow"));
        }
        if depth == MOST_DEPTH || distance(a.from, b.from) < SHORTEST_EDGE * self.source_girth {
            course.extend((chord > LEAST_TEAR * self.target_girth).then_some(GAP));
            return Ok(());
        }
        let from = a.from + (b.from - a.from) * PROBE;
        let mut to = [from];
        self.points(&mut to)?;
        let probe = Node { from, to: to[0] };
        let tolerance = if self.is_far(a.to, chord) { tolerance.max(chord / 16.0) } else { tolerance };
        if is_long || !self.is_straight([a.to, probe.to, b.to], tolerance) {
            self.between([a, probe], depth + 1, course, most)?;
            course.push(probe.to);
            self.between([probe, b], depth + 1, course, most)?;
        }
        Ok(())
    }

    /// A long edge is split unseen, and may then turn out to bend by less than the slack.
    fn may_stay_straight(&self, [a, b]: [Coord; 2], course: &[Coord]) -> bool {
        let Precision { slack, tolerance, .. } = self.precision;
        let chord = Line::new(a, self.beside(b, a));
        let is_near = |at: &Coord| is_finite(at) && Euclidean.distance(self.beside(*at, a), &chord) <= slack;
        slack > tolerance && is_finite(&a) && is_finite(&b) && course.iter().all(is_near)
    }

    /// A probe that is on the line, but far from its own place there, shows a jump along it.
    fn is_straight(&self, [a, probe, b]: [Coord; 3], tolerance: f64) -> bool {
        let start = self.beside(a, probe);
        let (chord, part) = (self.beside(b, probe) - start, probe - start);
        let (squared, along, across) = (chord.magnitude_squared(), part.dot_product(chord), part.wedge_product(chord));
        (along / squared - PROBE).abs() < 0.1 && across.abs() <= tolerance * squared.sqrt()
    }

    /// The same place, spelled as near to another as may be.
    fn beside(&self, at: Coord, other: Coord) -> Coord {
        match self.unwinds {
            false => at,
            true if self.is_at_pole(at) => Coord { x: other.x, y: at.y },
            true => Coord { x: nearest_turn(at.x, other.x, self.turn), y: at.y },
        }
    }

    fn is_at_pole(&self, at: Coord) -> bool {
        self.has_poles && at.y.abs() > (0.25 - AT_POLE) * self.target_girth
    }

    fn is_far(&self, at: Coord, chord: f64) -> bool {
        self.precision.focus.is_some_and(|focus| {
            let middle = focus.center();
            let x = nearest_turn(at.x, middle.x, self.turn);
            let beyond =
                ((x - middle.x).abs() - focus.width() / 2.0).max((at.y - middle.y).abs() - focus.height() / 2.0);
            beyond > 2.0 * chord
        })
    }

    fn failure(&self, reason: &str) -> Error {
        let (source, target) = (self.transformer.source(), self.transformer.target());
        Error::data(format!("the geometry cannot be transformed from the CRS {source} to {target}: {reason}"))
    }
}
