//! The selections of a chunk of rows, each made once: a time series repeats its zone for every plane.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use foldhash::HashMap;
use sedonaj_model::geometry::Placement;
use sedonaj_model::{Crs, Grid, Result};

use super::{Rule, Selection, Zones};
use crate::key::BytesKey;

/// A grid's transform, size and CRS, and the CRS of the geometries.
type Site<'a> = ([u64; 6], [i64; 2], [BytesKey<'a>; 2]);

pub struct SelectionCache<'a> {
    zones: &'a Zones,
    sites: HashMap<Site<'a>, usize>,
    placements: Vec<Placement>,
    latest: Option<(Site<'a>, usize)>,
    selections: HashMap<(BytesKey<'a>, usize, Rule), Arc<Selection>>,
}

impl<'a> SelectionCache<'a> {
    pub fn new(zones: &'a Zones) -> Self {
        let (sites, placements, latest, selections) = Default::default();
        Self { zones, sites, placements, latest, selections }
    }

    /// Of a geometry in WKB, under the CRS rule. Equal arguments give the same `Arc`.
    pub fn get(&mut self, wkb: &'a [u8], crs: Option<&'a Crs>, grid: &'a Grid, rule: Rule) -> Result<Arc<Selection>> {
        let site = self.site(crs, grid)?;
        Ok(match self.selections.entry((BytesKey(wkb), site, rule)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(self.zones.selection((wkb, crs), (grid, &self.placements[site]), rule)?).clone()
            }
        })
    }

    fn site(&mut self, crs: Option<&'a Crs>, grid: &'a Grid) -> Result<usize> {
        let transform = grid.transform.to_gdal().map(f64::to_bits);
        let site = (transform, [grid.width, grid.height], [grid.crs.as_ref(), crs].map(BytesKey::of_crs));
        let index = match self.latest {
            Some((latest, index)) if latest == site => index,
            _ => *self.sites.entry(site).or_insert(self.placements.len()),
        };
        if index == self.placements.len() {
            self.placements.push(Placement::new(grid, crs)?);
        }
        self.latest = Some((site, index));
        Ok(index)
    }
}
