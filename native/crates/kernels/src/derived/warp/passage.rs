//! Moving points to another CRS, without those that only seem to have a place there.
//!
//! PROJ answers for a point beyond the rim of a sinusoidal map, or behind the disk that a satellite sees, with a place
//! that belongs to another point. The way back tells: it ends at that other point.

use geo::Coord;
use sedonaj_model::crs::Transformer;
use sedonaj_model::{Crs, Result};

/// Of the equator, so 10 km. Two ways between datums, or a projection and its rough inverse, disagree by far less.
const SLACK: f64 = 1.0 / 4000.0;

pub struct Passage {
    forward: Transformer,
    back: Transformer,
    /// These three are of the CRS that points come from.
    turn: Option<f64>,
    radians_per_unit: Option<f64>,
    slack: f64,
}

impl Passage {
    /// `None` when there is nothing to do.
    pub fn between(from: Option<&Crs>, to: Option<&Crs>) -> Result<Option<Self>> {
        let Some(forward) = Transformer::between(from, to)? else { return Ok(None) };
        let (from, unit) = (forward.source(), forward.source().unit()?);
        Ok(Some(Self {
            back: forward.inverse()?,
            turn: from.turn(),
            radians_per_unit: from.is_geographic().then_some(unit),
            slack: SLACK * from.girth(),
            forward,
        }))
    }

    /// A point without a place is not finite afterwards.
    pub fn carry(&self, points: &mut [Coord]) -> Result<()> {
        let starts = points.to_vec();
        self.forward.transform_coords(points)?;
        self.discard_strays(&starts, points)
    }

    /// [`Self::carry`] for points of one small area, which all return if its `corners` do.
    pub fn carry_area(&self, points: &mut [Coord], corners: [usize; 4]) -> Result<()> {
        let starts = points.to_vec();
        self.forward.transform_coords(points)?;
        let mut probes = corners.map(|corner| points[corner]);
        self.discard_strays(&corners.map(|corner| starts[corner]), &mut probes)?;
        if probes.iter().all(sedonaj_model::geometry::is_finite) {
            Ok(())
        } else {
            self.discard_strays(&starts, points)
        }
    }

    fn discard_strays(&self, starts: &[Coord], points: &mut [Coord]) -> Result<()> {
        let mut returned = points.to_vec();
        self.back.transform_coords(&mut returned)?;
        let is_beyond_pole = |at: &Coord| self.forward.target().full_turn().is_some_and(|turn| at.y.abs() > turn / 4.0);
        for (point, start, returned) in itertools::izip!(points, starts, returned) {
            let miss = short_way(returned - *start, self.turn);
            // At a pole every longitude is the same place.
            let across = miss.x * self.radians_per_unit.map_or(1.0, |unit| (start.y * unit).cos());
            let distance = across.hypot(miss.y);
            // Some projections have no inverse, which says nothing against a point.
            let is_stray = if distance.is_finite() { distance > self.slack } else { is_beyond_pole(point) };
            if is_stray {
                *point = Coord { x: f64::NAN, y: f64::NAN };
            }
        }
        Ok(())
    }
}

/// A step without its whole turns.
pub fn short_way(step: Coord, turn: Option<f64>) -> Coord {
    Coord { x: turn.map_or(step.x, |turn| step.x - (step.x / turn).round() * turn), y: step.y }
}
