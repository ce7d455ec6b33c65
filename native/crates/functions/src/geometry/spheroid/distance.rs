//! The nearest points of two geometries are found among short chords in space, and then measured along the ground.

use std::sync::OnceLock;

use geo::{Coord, Geometry};
use itertools::Itertools;
use rstar::primitives::Line;
use rstar::{AABB, Envelope, PointDistance, RTree};
use sedonaj_model::Result;
use sedonaj_model::geometry::{Figure, Predicate, Strip, assemble};

use super::{EARTH, metres, paths, with_short_edges};

/// Such a chord sags by 30 cm.
const LONGEST_EDGE: f64 = 4000.0;
const FEW_EDGES: usize = 16;

type Place = [f64; 3];

pub struct Round {
    /// Between -180 and 180.
    figure: Figure,
    /// A point is an edge without length.
    edges: Vec<Line<Place>>,
    tree: OnceLock<RTree<Line<Place>>>,
    pub bounds: AABB<Place>,
}

fn in_space(at: Coord) -> Place {
    let ((east, front), (sine, cosine), squeeze) =
        (at.x.to_radians().sin_cos(), at.y.to_radians().sin_cos(), (1.0 - EARTH.f).powi(2));
    let normal = EARTH.a / (cosine * cosine + squeeze * sine * sine).sqrt();
    [normal * cosine * front, normal * cosine * east, normal * squeeze * sine]
}

fn on_ground([x, y, z]: Place) -> Coord {
    Coord { x: y.atan2(x).to_degrees(), y: z.atan2((1.0 - EARTH.f).powi(2) * x.hypot(y)).to_degrees() }
}

impl Round {
    /// `None` if it is empty.
    pub fn new(degrees: Geometry) -> Result<Option<Self>> {
        let (parts, mut edges) = (with_short_edges(degrees, LONGEST_EDGE), Vec::new());
        for path in parts.iter().flat_map(paths) {
            let places = path.iter().chain(path.first().filter(|_| path.len() == 1)).map(|&at| in_space(at));
            edges.extend(places.tuple_windows().map(|(from, to)| Line::new(from, to)));
        }
        if edges.is_empty() {
            return Ok(None);
        }
        let tight = AABB::from_points(edges.iter().flat_map(|edge| [&edge.from, &edge.to]));
        // The ground bulges above the chords, and within an outline by much more.
        let has_area = parts.iter().any(|part| matches!(part, Geometry::Polygon(_)));
        let margin = 1.0 + if has_area { tight.lower().distance_2(&tight.upper()) / EARTH.a } else { 0.0 };
        let bounds = AABB::from_corners(tight.lower().map(|end| end - margin), tight.upper().map(|end| end + margin));
        let figure = Figure::new(Strip::DEGREES.fold(Strip::DEGREES.read(assemble(parts)), 0.0))?;
        Ok(Some(Self { figure, edges, tree: OnceLock::new(), bounds }))
    }

    fn nearest(&self, place: Place) -> Place {
        let edge = match self.edges.len() {
            ..=FEW_EDGES => self.edges.iter().min_by(|one, other| {
                foot(one, place).distance_2(&place).total_cmp(&foot(other, place).distance_2(&place))
            }),
            _ => self
                .tree
                .get_or_init(|| RTree::bulk_load(self.edges.iter().map(with_length).collect()))
                .nearest_neighbor(&place),
        };
        foot(edge.expect("it is not empty"), place)
    }

    pub fn distance(&self, other: &Self) -> Result<f64> {
        let point =
            |round: &Self| if let Geometry::Point(point) = round.figure.geometry() { Some(point.0) } else { None };
        if let Some((from, to)) = point(self).zip(point(other)) {
            return Ok(metres(from, to));
        }
        if self.bounds.intersects(&other.bounds) && Predicate::Intersects.test(&self.figure, &other.figure)? {
            return Ok(0.0);
        }
        let ways = [(self, other), (other, self)].into_iter().filter(|(_, to)| point(to).is_none());
        let pairs = ways.flat_map(|(from, to)| {
            from.edges.iter().flat_map(|edge| [edge.from, edge.to]).dedup().map(|own| (own, to.nearest(own)))
        });
        let nearest = pairs.min_by(|one, other| one.0.distance_2(&one.1).total_cmp(&other.0.distance_2(&other.1)));
        Ok(nearest.map_or(0.0, |(from, to)| metres(on_ground(from), on_ground(to))))
    }
}

/// The library divides by an edge's length.
fn with_length(edge: &Line<Place>) -> Line<Place> {
    if edge.from == edge.to { Line::new(edge.from, edge.to.map(|end| end + 1e-6)) } else { *edge }
}

fn foot(edge: &Line<Place>, place: Place) -> Place {
    with_length(edge).nearest_point(&place)
}
