//! Telling cheaply that two things in different CRSs are far apart.

use geo::Rect;
use sedonaj_model::Crs;
use sedonaj_model::crs::Transformer;
use sedonaj_model::geometry::is_on_earth;

/// A generous box in degrees, which spares moving a geometry into the CRSs of other parts of the world.
pub(super) struct Reach {
    middle: (f64, f64),
    half_size: (f64, f64),
}

impl Reach {
    /// `None` if it cannot be told.
    pub fn of(bounds: Rect, crs: &Crs) -> Option<Self> {
        let (min, max) = (bounds.min(), bounds.max());
        let [west, south, east, north] = match Transformer::between(Some(crs), Some(&Crs::lon_lat())).ok()? {
            // An edge that wide may go the other way round.
            _ if crs.full_turn().is_some_and(|turn| bounds.width() > turn / 2.0) => return None,
            None => [min.x, min.y, max.x, max.y],
            Some(transformer) if min == max => {
                transformer.transform_point(min.x, min.y).ok()?.map(|(x, y)| [x, y, x, y])?
            }
            Some(_) if !is_on_earth(&bounds.into(), crs).ok()? => return None,
            Some(transformer) => transformer.transform_bounds([min.x, min.y, max.x, max.y]).ok()??,
        };
        // Such a latitude is an error, which moving the geometry reports.
        if south > 90.0 || north < -90.0 {
            return None;
        }
        let (width, height) = (if east < west { east + 360.0 - west } else { east - west }, north - south);
        // An edge that is straight in another CRS bends in this one, by less than its length.
        let margin = 0.01 + width.max(height) / 2.0;
        let is_polar = north.max(-south) + margin > 85.0;
        let half_width = if is_polar { 180.0 } else { width / 2.0 + margin };
        Some(Self {
            middle: (west + width / 2.0, south + height / 2.0),
            half_size: (half_width, height / 2.0 + margin),
        })
    }

    pub fn meets(&self, other: &Self) -> bool {
        let apart = ((self.middle.0 - other.middle.0 + 180.0).rem_euclid(360.0) - 180.0).abs();
        apart <= self.half_size.0 + other.half_size.0
            && (self.middle.1 - other.middle.1).abs() <= self.half_size.1 + other.half_size.1
    }
}
