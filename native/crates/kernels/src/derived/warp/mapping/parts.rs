//! The pixels of a sum that are bent, or lie on a pole, a tear or the rim of a map. Their edges are followed into the
//! source, so that together they lie on each of its places once.

use geo::{BoundingRect, Distance, Euclidean, MapCoords, Rect};
use sedonaj_model::crs::is_finite;
use sedonaj_model::geometry::stretches;
use sedonaj_model::{Result, Window};

use super::{Mapping, TOLERANCE, Trial};
use crate::derived::area::longer_side;
use crate::derived::warp::patch::Patch;

/// As a share of a patch's side, and so about the share by which its pixels' areas err.
const MOST_BEND: f64 = 1.0 / 256.0;

// As shares of the source's side.
/// Where two courses of one edge differ, a sliver of this width is lost or doubled.
const WIDEST_SLIVER: f64 = 5e-5;
/// A straight line stands for this much of a rim or a tear.
const LONGEST_CHORD: f64 = 1.0 / 256.0;

/// Of the way round the Earth. A ring that spans less on both maps cannot have been turned inside out.
const SMALL: f64 = 1.0 / 16.0;
/// Parts are no smaller than the output's side over this. Only those on a pole get there.
const MOST_PARTS_ACROSS: f64 = 1e6;

impl Mapping {
    pub(super) fn keeps_total(&self, Trial { patch, error, own_error, .. }: &Trial) -> bool {
        *error <= self.widest_sliver() && *own_error <= MOST_BEND * patch.window.width.min(patch.window.height) as f64
    }

    fn widest_sliver(&self) -> f64 {
        (WIDEST_SLIVER * self.source.width.min(self.source.height) as f64).min(TOLERANCE.0)
    }

    /// Gives a pixel a patch for each stretch of the outline of `area`, or else of its quarters.
    pub(super) fn cut_up(&self, pixel: Window, area: Rect, patches: &mut Vec<Patch>) -> Result<()> {
        let trial = self.trial(pixel, area)?;
        let Some(passage) = self.passage.as_ref().filter(|_| trial.error > self.widest_sliver()) else {
            self.add(trial.patch, &pixel, patches);
            return Ok(());
        };
        if !trial.has_place || self.is_hopeless(&trial) {
            return Ok(());
        }
        let transform = &self.source.transform;
        let shorter_side = transform.determinant().abs() / longer_side(transform);
        let outline = area.to_polygon().exterior().map_coords(|corner| self.in_world(corner));
        let stretches = stretches(&outline, passage, self.widest_sliver() * shorter_side, self.source.extent())?;

        let small = SMALL * passage.target().girth();
        let longest_chord =
            LONGEST_CHORD * (transform.determinant().abs() * self.source.window().pixels() as f64).sqrt();
        let holds_island = stretches.is_empty() && is_finite(&trial.centre);
        let mut is_sound =
            !holds_island && area.height() * longer_side(&self.output.transform) < SMALL * passage.source().girth();
        let mut parts = Vec::new();
        for ring in stretches {
            // It is open where it meets a rim or a tear, and by a whole turn if it goes round a pole.
            let chord = Euclidean.distance(ring.0[0], ring.0[ring.0.len() - 1]);
            let is_small = ring.bounding_rect().is_some_and(|bounds| bounds.width().min(bounds.height()) < small);
            let part = Patch::inside(pixel, ring.map_coords(|at| transform.to_pixel(at.x, at.y).into()));
            let misses_source = || self.turns(&part, chord.min(small) / shorter_side).next().is_none();
            is_sound &= (is_small && chord <= longest_chord) || misses_source();
            parts.extend(is_small.then_some(part));
        }
        if is_sound || area.height() * MOST_PARTS_ACROSS <= self.output.width.max(self.output.height) as f64 {
            parts.into_iter().for_each(|part| self.add(part, &pixel, patches));
            return Ok(());
        }
        let mut quarters = area.split_x().into_iter().flat_map(Rect::split_y);
        quarters.try_for_each(|quarter| self.cut_up(pixel, quarter, patches))
    }
}
