//! A buffer in the plane, and how its ends and corners look.

use std::f64::consts::FRAC_PI_2;

use geo::buffer::{BufferStyle, LineCap, LineJoin};
use geo::{Buffer, CoordsIter, Distance, Euclidean, Geometry, HasDimensions};
use itertools::Itertools;
use sedonaj_model::geometry::simplify;
use sedonaj_model::step::by_name;
use sedonaj_model::{Error, Result};

use super::{area, no_polygon};

#[derive(Clone, Copy)]
enum Corner {
    Round,
    Cut,
    Sharp,
}

pub struct Style {
    /// To a quarter circle.
    segments: f64,
    cap: Corner,
    join: Corner,
    mitre_limit: f64,
}

impl Style {
    /// That of PostGIS and JTS.
    pub const USUAL: Self = Self { segments: 8.0, cap: Corner::Round, join: Corner::Round, mitre_limit: 5.0 };

    pub fn parse(text: &str) -> Result<Self> {
        use Corner::*;
        let mut style = Self::USUAL;
        for word in text.split_whitespace() {
            let (key, value) = word.split_once('=').unwrap_or((word, ""));
            let number = |most: f64| {
                value
                    .parse()
                    .ok()
                    .filter(|number| (1.0..=most).contains(number))
                    .ok_or_else(|| Error::query(format!("'{word}' needs a number from 1 to {most}")))
            };
            match &*key.to_ascii_lowercase() {
                "quad_segs" => style.segments = number(50.0)?,
                "mitre_limit" | "miter_limit" => style.mitre_limit = number(100.0)?,
                "endcap" => {
                    style.cap =
                        by_name("cap", value, &[("round", Round), ("flat", Cut), ("butt", Cut), ("square", Sharp)])?
                }
                "join" => {
                    style.join =
                        by_name("join", value, &[("round", Round), ("bevel", Cut), ("mitre", Sharp), ("miter", Sharp)])?
                }
                _ => return Err(Error::unknown("style", key, ["quad_segs", "endcap", "join", "mitre_limit"])),
            }
        }
        Ok(style)
    }

    /// Where many vertices lie within the distance, the offsets of their edges all cross each other. A round buffer is
    /// then made in growing steps, each of which smooths the outline for the next.
    pub fn buffer(&self, mut geometry: Geometry, distance: f64) -> Geometry {
        const LEAST_VERTICES: usize = 2000;
        const EDGES_IN_FIRST_STEP: f64 = 3.0;
        /// Of the distance. A quarter circle of 8 segments is 50 times as far off.
        const TOLERANCE: f64 = 1e-4;
        let (vertices, mut left) = (geometry.coords_count(), distance.abs());
        if vertices < LEAST_VERTICES || !matches!((self.cap, self.join), (Corner::Round, Corner::Round)) {
            return self.at_once(geometry, distance);
        }
        let gaps = geometry.coords_iter().tuple_windows().map(|(from, to)| Euclidean.distance(from, to));
        let mut gaps = gaps.collect_vec();
        let mut step =
            (EDGES_IN_FIRST_STEP * *gaps.select_nth_unstable_by(vertices / 2 - 1, f64::total_cmp).1).max(left / 1000.0);
        while 4.0 * step < left {
            geometry = self.at_once(simplify(geometry, TOLERANCE * distance.abs(), false), step.copysign(distance));
            (left, step) = (left - step, 3.0 * step);
        }
        if left < distance.abs() {
            geometry = simplify(geometry, TOLERANCE * distance.abs(), false);
        }
        self.at_once(geometry, left.copysign(distance))
    }

    fn at_once(&self, geometry: Geometry, distance: f64) -> Geometry {
        if geometry.is_empty() {
            return no_polygon();
        }
        // The excess keeps rounding from adding a segment.
        let step = FRAC_PI_2 / self.segments + 1e-12;
        let style = BufferStyle::new(distance).line_cap(match self.cap {
            Corner::Round => LineCap::Round(step),
            Corner::Cut => LineCap::Butt,
            Corner::Sharp => LineCap::Square,
        });
        area(geometry.buffer_with_style(style.line_join(match self.join {
            Corner::Round => LineJoin::Round(step),
            Corner::Cut => LineJoin::Bevel,
            Corner::Sharp => LineJoin::Miter(2.0 * (1.0 / self.mitre_limit).asin()),
        })))
    }
}
