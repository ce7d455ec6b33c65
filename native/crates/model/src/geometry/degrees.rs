//! Geometry as GeoJSON wants it: in longitude and latitude, and cut in two where it crosses the antimeridian.

use geo::Coord;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::{Dimensions, Header, Strip, WkbVisitor, bounds, from_wkb, into_crs};
use super::{literal, rewrite, to_wkb, transform_wkb, visit, write_numbers};
use crate::crs::{Transformer, is_finite};
use crate::{Crs, Result};

/// `None` if the geometry is right as it is. Heights stay; a vertex that a cut adds takes that of the nearest.
pub fn to_degrees(wkb: &[u8], crs: &Crs) -> Result<Option<Vec<u8>>> {
    let lon_lat = Crs::lon_lat();
    let mut moved = None;
    if let Some(transformer) = Transformer::between(Some(crs), Some(&lon_lat))? {
        transform_wkb(wkb, &transformer, moved.insert(Vec::new()))?;
    }
    let vertices = moved.as_deref().unwrap_or(wkb);
    // The corners of so large a shape say little of where its edges run.
    let is_vast = moved.is_some() && bounds(wkb)?.is_some_and(|own| own.width().max(own.height()) > crs.girth() / 4.0);
    let Some(bounds) = bounds(vertices)? else { return Ok(moved) };
    let runs_on = bounds.min().x < -180.0 || bounds.max().x > 180.0;
    if !is_vast && !runs_on && (bounds.width() <= 180.0 || !has_wide_edge(vertices)?) {
        return Ok(moved);
    }
    let cut = match from_wkb(wkb)? {
        geometry if moved.is_some() => into_crs(geometry, Some(crs), Some(&lon_lat))?.geometry,
        geometry if runs_on || Strip::DEGREES.is_crossed_by(&geometry) => super::cut_at_antimeridian(geometry),
        _ => return Ok(None),
    };
    let cut = to_wkb(&cut);
    let cut = literal(&cut, Some(&lon_lat))?.unwrap_or(cut);
    if !Header::of(wkb)?.dimensions.z {
        return Ok(Some(cut));
    }
    let mut known = Known::default();
    visit(vertices, &mut known)?;
    let (known, mut raised) = (RTree::bulk_load(known.0), Vec::new());
    rewrite(&cut, Some(Dimensions { z: true, m: false }), &mut raised, |header, bytes, out| {
        let height = |at| known.nearest_neighbor(&on_sphere(at)).map_or(0.0, |nearest| nearest.data);
        write_numbers(header.coords(bytes).flat_map(|at| [at.x, at.y, height(at)]), out);
    })?;
    Ok(Some(raised))
}

fn has_wide_edge(wkb: &[u8]) -> Result<bool> {
    struct Wide(bool);
    impl WkbVisitor for Wide {
        fn positions(&mut self, header: Header, bytes: &[u8]) {
            self.0 |= header.coords(bytes).zip(header.coords(bytes).skip(1)).any(|(a, b)| (a.x - b.x).abs() > 180.0);
        }
    }
    let mut wide = Wide(false);
    visit(wkb, &mut wide)?;
    Ok(wide.0)
}

fn on_sphere(at: Coord) -> [f64; 3] {
    let ((east, front), (north, radius)) = (at.x.to_radians().sin_cos(), at.y.to_radians().sin_cos());
    [front * radius, east * radius, north]
}

#[derive(Default)]
struct Known(Vec<GeomWithData<[f64; 3], f64>>);

impl WkbVisitor for Known {
    fn positions(&mut self, header: Header, bytes: &[u8]) {
        let heights = header.numbers(bytes).skip(2).step_by(header.dimensions.count());
        let places = header.coords(bytes).zip(heights).filter(|(at, _)| header.dimensions.z && is_finite(at));
        self.0.extend(places.map(|(at, height)| GeomWithData::new(on_sphere(at), height)));
    }
}
