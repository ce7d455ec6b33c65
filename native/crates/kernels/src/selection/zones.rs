//! The large geometries that a query meets more than once, each prepared once for all its rows.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::HashMap;
use geo::Geometry;
use parking_lot::Mutex;
use sedonaj_model::geometry::{LARGE_WKB_BYTES, Placement, from_wkb};
use sedonaj_model::memory::Charge;
use sedonaj_model::{Crs, Grid, Result};

use super::{Rule, Selection, overlap};
use crate::key::BytesKey;

/// About what it takes to remember a geometry that was met once, or a selection.
const ENTRY_BYTES: usize = 256;

#[derive(Default)]
pub struct Zones {
    /// Beyond this all is forgotten.
    most_bytes: usize,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By a hash. `None` after the first meeting, which most often is the last.
    zones: HashMap<u64, Option<Arc<Zone>>>,
    bytes: usize,
}

/// What grids that differ only in their origin and size have in common, with the CRS of the geometry.
type Lattice = ([u64; 4], [Option<Crs>; 2]);

/// Locked while its selection is made. The tasks that use that keep it alive, and count it.
type Slot = Arc<Mutex<Weak<Selection>>>;

/// A geometry, for the grids of one lattice.
struct Zone {
    wkb: Box<[u8]>,
    lattice: Lattice,
    prepared: OnceLock<Option<Prepared>>,
    /// By the grid's origin and size.
    selections: Mutex<HashMap<([u64; 4], Rule), Slot>>,
    _charge: Option<Charge>,
}

struct Prepared {
    geometry: Geometry,
    has_overlaps: OnceLock<bool>,
}

impl Zones {
    pub fn new(most_bytes: usize) -> Self {
        Self { most_bytes, known: Mutex::default() }
    }

    /// Of a geometry in WKB, under the CRS rule. `placement` is that of `crs` onto `grid`.
    pub(super) fn selection(
        &self,
        (wkb, crs): (&[u8], Option<&Crs>),
        (grid, placement): (&Grid, &Placement),
        rule: Rule,
    ) -> Result<Arc<Selection>> {
        let select = |prepared: Option<&Prepared>| {
            let (geometry, may_overlap) = match prepared {
                Some(Prepared { geometry, has_overlaps }) => (
                    placement.prepared_to_pixels(geometry.clone())?,
                    rule == Rule::Coverage && *has_overlaps.get_or_init(|| overlap::has_overlaps(geometry)),
                ),
                None => (placement.to_pixels(from_wkb(wkb)?)?, rule == Rule::Coverage),
            };
            Ok(Arc::new(Selection::of(&geometry, grid.window(), rule, may_overlap)))
        };
        let prepare = || Some(Prepared { geometry: placement.prepare(wkb)?, has_overlaps: OnceLock::new() });
        if wkb.len() < LARGE_WKB_BYTES {
            return select(None);
        }
        let [x, scale_x, skew_x, y, skew_y, scale_y] = grid.transform.to_gdal().map(f64::to_bits);
        let lattice = ([scale_x, skew_x, skew_y, scale_y], [grid.crs.clone(), crs.cloned()]);
        let Some(zone) = self.meet(wkb, lattice)? else { return select(prepare().as_ref()) };
        let place = ([x, y, grid.width as u64, grid.height as u64], rule);
        let slot = zone.selections.lock().entry(place).or_default().clone();
        let mut slot = slot.lock();
        let known = slot.upgrade().map(Ok);
        known.unwrap_or_else(|| {
            self.known.lock().bytes += ENTRY_BYTES;
            select(zone.prepared.get_or_init(prepare).as_ref()).inspect(|made| *slot = Arc::downgrade(made))
        })
    }

    /// `None` unless it has been met before.
    fn meet(&self, wkb: &[u8], lattice: Lattice) -> Result<Option<Arc<Zone>>> {
        let hash = foldhash::quality::FixedState::default().hash_one((BytesKey(wkb), &lattice));
        let mut known = self.known.lock();
        if known.bytes > self.most_bytes {
            *known = Known::default();
        }
        // As it came, and prepared.
        let bytes = 2 * wkb.len();
        let (zone, added) = match known.zones.get(&hash) {
            Some(Some(zone)) => (Some(zone.clone()), 0),
            Some(None) if bytes < self.most_bytes => {
                let (prepared, selections) = Default::default();
                let _charge = Charge::new(bytes, "a geometry")?;
                (
                    Some(Arc::new(Zone { wkb: wkb.into(), lattice: lattice.clone(), prepared, selections, _charge })),
                    bytes,
                )
            }
            _ => (None, ENTRY_BYTES),
        };
        known.zones.insert(hash, zone.clone());
        known.bytes += added;
        drop(known);
        Ok(zone.filter(|zone| *zone.wkb == *wkb && zone.lattice == lattice))
    }
}
