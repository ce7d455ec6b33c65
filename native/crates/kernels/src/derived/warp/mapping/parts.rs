//! Cutting up the pixels of a sum that are bent, or lie on a pole, a tear or the rim of a map. Their parts together
//! lie on each place of the source once.

use geo::{Coord, Rect};
use itertools::Itertools;
use sedonaj_model::geometry::is_finite;
use sedonaj_model::{Result, Window};

use super::{Mapping, Trial};
use crate::derived::area::longer_side;
use crate::derived::warp::patch::Patch;

/// As a share of a patch's side. Where a long edge meets two short ones, a sliver of this width is lost or doubled.
const MOST_BEND: f64 = 1.0 / 256.0;
/// Parts are no smaller than the output's side over this. What is still torn then is lost.
const MOST_PARTS_ACROSS: f64 = 2048.0;
/// As a share of the equator. No part is bent by as much.
const LEAST_TEAR: f64 = 1.0 / 400.0;
/// Of the side of a part, in search of the rim.
const HALVINGS: usize = 20;

impl Trial {
    pub(super) fn is_straight(&self) -> bool {
        self.own_error <= MOST_BEND * self.patch.window.width.min(self.patch.window.height) as f64
    }
}

impl Mapping {
    /// Gives a pixel a patch for each straight part of `area`.
    pub(super) fn cut_up(&self, pixel: Window, area: Rect, patches: &mut Vec<Patch>) -> Result<()> {
        let trial = self.trial(pixel, area)?;
        let is_least = area.height() * MOST_PARTS_ACROSS <= self.output.width.max(self.output.height) as f64;
        if !trial.has_place {
            return Ok(());
        }
        if trial.is_straight() || (is_least && trial.is_whole()) {
            self.add(trial.patch, &pixel, patches);
        } else if is_least {
            if !self.is_torn(&trial) {
                self.add_placed_part(pixel, area, patches)?;
            }
        } else if !self.is_hopeless(&trial) {
            for quarter in area.split_x().into_iter().flat_map(Rect::split_y) {
                self.cut_up(pixel, quarter, patches)?;
            }
        }
        Ok(())
    }

    /// Whether a part lies on both sides of a tear in the source's map, and so would reach over all between them.
    fn is_torn(&self, trial: &Trial) -> bool {
        let miss = trial.error * longer_side(&self.source.transform);
        let is_far = self.source.crs.as_ref().is_some_and(|crs| miss > LEAST_TEAR * crs.girth());
        self.turn.is_none() && miss.is_finite() && is_far
    }

    /// The polygon between the corners of `area` that have a place and the rim.
    fn add_placed_part(&self, pixel: Window, area: Rect, patches: &mut Vec<Patch>) -> Result<()> {
        let corners = area.to_polygon().exterior().0.clone();
        let places: Vec<_> = corners.iter().map(|&corner| self.place(corner)).try_collect()?;
        let mut ring = Vec::new();
        for ((&one, place), (&next, next_place)) in corners.iter().zip(places).tuple_windows() {
            ring.extend(place);
            match (place, next_place) {
                (Some(place), None) => ring.push(self.last_place(one, place, next)?),
                (None, Some(place)) => ring.push(self.last_place(next, place, one)?),
                _ => {}
            }
        }
        if ring.is_empty() {
            return Ok(());
        }
        self.to_source_pixels(&mut ring, 0);
        for start in (1..ring.len() - 1).step_by(2) {
            let last = ring[(start + 2).min(ring.len() - 1)];
            self.add(Patch::between(pixel, [ring[0], ring[start], last, ring[start + 1]]), &pixel, patches);
        }
        Ok(())
    }

    /// In the source's CRS.
    fn place(&self, pixel: Coord) -> Result<Option<Coord>> {
        let mut point = [self.in_world(pixel)];
        self.passage.iter().try_for_each(|passage| passage.carry(&mut point))?;
        Ok(Some(point[0]).filter(is_finite))
    }

    /// The last place on the way from a position that has this `place` to one that has none.
    fn last_place(&self, mut inside: Coord, mut place: Coord, mut outside: Coord) -> Result<Coord> {
        for _ in 0..HALVINGS {
            let middle = (inside + outside) / 2.0;
            match self.place(middle)? {
                Some(found) => (inside, place) = (middle, found),
                None => outside = middle,
            }
        }
        Ok(place)
    }
}
