//! Edges that a file says are great circles or geodesics. Ours are straight, so these get vertices along their way.

use arrow::array::{ArrayRef, BinaryViewArray};
use arrow::datatypes::Field;
use geo::{Geodesic, Haversine, InterpolatePoint, Point};
use sedonaj_model::crs::nearest_turn;
use sedonaj_model::geometry::{rewrite, write_numbers};
use sedonaj_model::{Crs, Result};
use serde_json::Value;

use super::GeometryBuilder;

const METADATA: &str = "ARROW:extension:metadata";
/// About a metre.
const TOLERANCE_DEGREES: f64 = 1e-5;
const MOST_HALVINGS: u32 = 24;

#[derive(Clone, Copy)]
pub enum Edges {
    Spherical,
    Geodesic,
}

impl Edges {
    /// Takes a name of GeoParquet's or GeoArrow's; `None` for straight edges.
    pub fn named(name: &str) -> Option<Self> {
        match &*name.to_lowercase() {
            "spherical" => Some(Self::Spherical),
            "vincenty" | "thomas" | "andoyer" | "karney" => Some(Self::Geodesic),
            _ => None,
        }
    }

    pub fn of(field: &Field) -> Option<Self> {
        Self::named(serde_json::from_str::<Value>(field.extension_type_metadata()?).ok()?["edges"].as_str()?)
    }

    /// Takes a GeoArrow field.
    pub fn label(self, mut field: Field) -> Field {
        let mut metadata: serde_json::Map<_, _> =
            field.extension_type_metadata().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let name = match self {
            Self::Spherical => "spherical",
            Self::Geodesic => "karney",
        };
        metadata.insert("edges".into(), name.into());
        field.metadata_mut().insert(METADATA.into(), Value::from(metadata).to_string());
        field
    }

    pub fn straightened(self, column: &BinaryViewArray, crs: Option<&Crs>) -> Result<ArrayRef> {
        let mut builder = GeometryBuilder::default();
        for wkb in column {
            match wkb {
                Some(wkb) => builder.push_with(crs, |out| self.follow_all(wkb, out))?,
                None => builder.push_null(),
            }
        }
        Ok(builder.finish())
    }

    fn follow_all(self, wkb: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let is_on_earth = |position: &[f64]| position[0].abs() <= 360.0 && position[1].abs() <= 90.0;
        rewrite(wkb, None, out, |header, bytes, out| {
            let (given, mut last) = (header.numbers(bytes).collect::<Vec<_>>(), None);
            for position in given.chunks(header.dimensions.count()) {
                if let Some(last) = last.replace(position).filter(|last| is_on_earth(last) && is_on_earth(position)) {
                    self.follow(last, position, 0, out);
                }
                write_numbers(position.iter().copied(), out);
            }
        })
    }

    /// Adds the positions that must lie between two, each of x, y and perhaps z and m.
    fn follow(self, from: &[f64], to: &[f64], halvings: u32, out: &mut Vec<u8>) {
        let (start, end) = (Point::new(from[0], from[1]), Point::new(to[0], to[1]));
        let (span, rise) = (short_way(to[0] - from[0]), to[1] - from[1]);
        let along = |ratio| match self {
            Self::Spherical => Haversine.point_at_ratio_between(start, end, ratio),
            Self::Geodesic => Geodesic.point_at_ratio_between(start, end, ratio),
        };
        // Across the equator an edge bends both ways, and its middle is where a straight one's is.
        let strays = |ratio: f64| {
            let point = along(ratio);
            let across = short_way(point.x() - from[0] - span * ratio) * point.y().to_radians().cos();
            across.hypot(point.y() - from[1] - rise * ratio) > TOLERANCE_DEGREES
        };
        let is_short = span.hypot(rise) < 2.0 * TOLERANCE_DEGREES;
        // Only a short step over the antimeridian is beyond doubt.
        let is_long_jump = (to[0] - from[0]).abs() > 180.0 && span.abs() > 1.0;
        if halvings == MOST_HALVINGS || is_short || !(is_long_jump || [0.25, 0.5, 0.75].into_iter().any(strays)) {
            return;
        }
        let point = along(0.5);
        let near = from[0] + short_way(point.x() - from[0]);
        let mut middle: Vec<_> = from.iter().zip(to).map(|(from, to)| from.midpoint(*to)).collect();
        middle[0] = if from[0].abs().max(to[0].abs()) <= 180.0 { short_way(near) } else { near };
        middle[1] = point.y();
        self.follow(from, &middle, halvings + 1, out);
        write_numbers(middle.iter().copied(), out);
        self.follow(&middle, to, halvings + 1, out);
    }
}

fn short_way(degrees: f64) -> f64 {
    if degrees.abs() <= 180.0 { degrees } else { nearest_turn(degrees, 0.0, 360.0) }
}
