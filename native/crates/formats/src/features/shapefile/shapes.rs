//! A shape as WKB. No count in it is trusted.

use std::ops::Range;

use geo::coordinate_position::{CoordPos, coord_pos_relative_to_ring};
use geo::{Area, BoundingRect, Contains, LineString, Polygon};
use itertools::Itertools;
use sedonaj_model::geometry::{Dimensions, Kind, write_header, write_numbers};

/// A measure below this is none.
const LEAST_MEASURE: f64 = -1e38;

/// Ten more has heights, and twenty more measures.
const POINT: u8 = 1;
const LINES: u8 = 3;
const RINGS: u8 = 5;
const POINTS: u8 = 8;

pub fn is_known(code: u8) -> bool {
    code == 0 || code < 30 && [POINT, LINES, RINGS, POINTS].contains(&(code % 10))
}

fn doubles(rest: &mut &[u8], count: usize) -> Option<Vec<f64>> {
    Some(rest.split_off(..8 * count)?.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect())
}

fn count(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize)
}

/// `None` if it states none.
pub fn bounds(shape: &[u8]) -> Option<[f64; 4]> {
    let is_point = shape.first().filter(|&&code| code != 0)? % 10 == POINT;
    doubles(&mut shape.get(4..)?, if is_point { 2 } else { 4 })?.repeat(1 + usize::from(is_point)).try_into().ok()
}

struct Vertices {
    places: Vec<f64>,
    heights: Option<Vec<f64>>,
    measures: Option<Vec<f64>>,
    wkb: Vec<u8>,
}

impl Vertices {
    fn begin(&mut self, kind: Kind, parts: Option<usize>) {
        write_header(kind, Dimensions { z: self.heights.is_some(), m: self.measures.is_some() }, &mut self.wkb);
        self.wkb.extend(parts.iter().flat_map(|&parts| (parts as u32).to_le_bytes()));
    }

    /// A single part stands by itself.
    fn begin_many(&mut self, kind: Kind, parts: usize) {
        if parts != 1 {
            self.begin(kind, Some(parts));
        }
    }

    fn vertex(&mut self, at: usize) {
        let further = self.heights.iter().chain(&self.measures).map(|numbers| numbers[at]);
        write_numbers(self.places[2 * at..][..2].iter().copied().chain(further), &mut self.wkb);
    }

    fn path(&mut self, range: &Range<usize>, is_ring: bool) {
        let is_open = is_ring && self.places[2 * range.start..][..2] != self.places[2 * range.end - 2..][..2];
        self.wkb.extend(((range.len() + usize::from(is_open)) as u32).to_le_bytes());
        range.clone().chain(is_open.then_some(range.start)).for_each(|at| self.vertex(at));
    }

    /// The rings of each polygon. A shell runs clockwise, and so a ring that does not is a hole if any shell holds it.
    fn polygons(&self, rings: &[Range<usize>]) -> Vec<Vec<usize>> {
        if rings.len() == 1 {
            return vec![vec![0]];
        }
        let outline = |ring: &Range<usize>| {
            Polygon::new(
                LineString::from(self.places[2 * ring.start..2 * ring.end].as_chunks::<2>().0.to_vec()),
                Vec::new(),
            )
        };
        let outlines = rings.iter().map(outline).collect_vec();
        let (areas, boxes): (Vec<_>, Vec<_>) =
            outlines.iter().map(|own| (own.signed_area(), own.bounding_rect())).unzip();
        let (mut shells, holes): (Vec<_>, Vec<_>) = (0..rings.len()).partition(|&ring| areas[ring] <= 0.0);
        let mut polygons = (0..rings.len()).map(|ring| vec![ring]).collect_vec();
        shells.sort_by(|&one, &other| areas[other].total_cmp(&areas[one]));
        for hole in holes {
            let around = shells
                .iter()
                .filter(|&&shell| boxes[shell].zip(boxes[hole]).is_some_and(|(outer, inner)| outer.contains(&inner)))
                .collect_vec();
            let holds = |shell: &&&usize| {
                let mut sides = outlines[hole]
                    .exterior()
                    .0
                    .iter()
                    .map(|&at| coord_pos_relative_to_ring(at, outlines[***shell].exterior()));
                around.len() == 1 || sides.find(|side| *side != CoordPos::OnBoundary) != Some(CoordPos::Outside)
            };
            if let Some(&&shell) = around.iter().find(holds) {
                polygons[hole].clear();
                polygons[shell].push(hole);
            }
        }
        polygons.retain(|own| !own.is_empty());
        polygons
    }
}

/// `None` if it is damaged, and `Some(None)` if it is null.
pub fn to_wkb(mut rest: &[u8]) -> Option<Option<Vec<u8>>> {
    let code = if rest.is_empty() { 0 } else { count(&mut rest)?.try_into().ok().filter(|&code| is_known(code))? };
    if code == 0 {
        return Some(None);
    }
    let (kind, extremes) = (code % 10, if code % 10 == POINT { 0 } else { 2 });
    doubles(&mut rest, 2 * extremes)?;
    let parts = if matches!(kind, LINES | RINGS) { count(&mut rest)? } else { 0 };
    let total = if kind == POINT { 1 } else { count(&mut rest)? };
    let starts: Vec<_> = (0..parts).map(|_| count(&mut rest).filter(|&start| start <= total)).collect::<Option<_>>()?;
    let places = doubles(&mut rest, 2 * total)?;
    let mut further = || Some(doubles(&mut rest, extremes + total)?.split_off(extremes));
    let heights = if code / 10 == 1 { Some(further()?) } else { None };
    let measures = further().filter(|measures| code >= 10 && measures.iter().any(|&measure| measure > LEAST_MEASURE));
    let paths = starts
        .iter()
        .chain([&total])
        .tuple_windows()
        .map(|(&start, &end)| start..end)
        .filter(|path| !path.is_empty())
        .collect_vec();
    let mut shape = Some(Vertices { places, heights, measures, wkb: Vec::new() }).filter(|_| starts.is_sorted())?;
    match kind {
        _ if total == 0 => return Some(None),
        LINES => {
            shape.begin_many(Kind::MultiLineString, paths.len());
            for path in &paths {
                shape.begin(Kind::LineString, None);
                shape.path(path, false);
            }
        }
        RINGS => {
            let polygons = shape.polygons(&paths);
            shape.begin_many(Kind::MultiPolygon, polygons.len());
            for rings in polygons {
                shape.begin(Kind::Polygon, Some(rings.len()));
                rings.into_iter().for_each(|ring| shape.path(&paths[ring], true));
            }
        }
        _ => {
            if kind == POINTS {
                shape.begin(Kind::MultiPoint, Some(total));
            }
            for at in 0..total {
                shape.begin(Kind::Point, None);
                shape.vertex(at);
            }
        }
    }
    Some(Some(shape.wkb))
}
