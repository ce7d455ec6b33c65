//! WKB to a GeoJSON geometry.

use std::borrow::Cow;

use sedonaj_model::geometry::{Header, Kind, WkbVisitor, bounds, to_degrees, visit};
use sedonaj_model::{Crs, Error, Result};

/// Appends JSON as RFC 7946 has it: shells run counter-clockwise, heights are kept and measures dropped.
pub fn write_geometry(wkb: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let mut writer = Writer { out, open: Vec::new(), is_shell: false, is_finite: true };
    visit(wkb, &mut writer)?;
    if writer.is_finite { Ok(()) } else { Err(Error::data("GeoJSON cannot hold a coordinate that is not finite")) }
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    open: Vec<Kind>,
    is_shell: bool,
    is_finite: bool,
}

impl Writer<'_> {
    fn separate(&mut self) {
        if matches!(self.out.last(), Some(b']' | b'}')) {
            self.out.push(b',');
        }
    }

    /// The parts of a multi-geometry are only their coordinates.
    fn is_object(&self) -> bool {
        self.open.last().is_none_or(|parent| parent.part().is_none())
    }

    fn position(&mut self, numbers: &[f64]) {
        self.separate();
        self.is_finite &= numbers.iter().all(|number| number.is_finite());
        serde_json::to_writer(&mut *self.out, numbers).expect("numbers can be written to memory");
    }
}

impl WkbVisitor for Writer<'_> {
    fn begin(&mut self, header: Header, _parts: usize) {
        if !self.open.is_empty() {
            self.separate();
        }
        if self.is_object() {
            let member = if header.kind == Kind::GeometryCollection { "geometries" } else { "coordinates" };
            self.out.extend(format!(r#"{{"type":"{:?}","{member}":"#, header.kind).bytes());
        }
        if header.kind >= Kind::Polygon {
            self.out.push(b'[');
        }
        self.open.push(header.kind);
        self.is_shell = true;
    }

    fn positions(&mut self, header: Header, bytes: &[u8]) {
        let numbers: Vec<f64> = header.numbers(bytes).collect();
        let kept = 2 + usize::from(header.dimensions.z);
        let mut positions: Vec<&[f64]> =
            numbers.chunks_exact(header.dimensions.count()).map(|position| &position[..kept]).collect();
        if header.kind == Kind::Point {
            return self.position(if numbers[0].is_nan() && numbers[1].is_nan() { &[] } else { positions[0] });
        }
        if header.kind == Kind::Polygon {
            let twice_area: f64 =
                positions.windows(2).map(|edge| (edge[0][0] - edge[1][0]) * (edge[0][1] + edge[1][1])).sum();
            if (twice_area < 0.0) == std::mem::take(&mut self.is_shell) {
                positions.reverse();
            }
        }
        self.separate();
        self.out.push(b'[');
        positions.into_iter().for_each(|position| self.position(position));
        self.out.push(b']');
    }

    fn end(&mut self, header: Header) {
        self.open.pop();
        if header.kind >= Kind::Polygon {
            self.out.push(b']');
        }
        if self.is_object() {
            self.out.push(b'}');
        }
    }
}

/// The geometry as GeoJSON must have it.
pub fn in_degrees<'a>(wkb: &'a [u8], crs: Option<&Crs>) -> Result<Cow<'a, [u8]>> {
    if let Some(crs) = crs {
        return Ok(to_degrees(wkb, crs)?.map_or(wkb.into(), Cow::Owned));
    }
    let corners = bounds(wkb)?.map(|bounds| [bounds.min(), bounds.max()]);
    match corners.into_iter().flatten().find(|corner| corner.x.abs() > 360.0 || corner.y.abs() > 90.0) {
        Some(geo::Coord { x, y }) => Err(Error::query(format!(
            "GeoJSON is in longitude and latitude, but a geometry without a CRS reaches ({x} {y}); give it one with ST_SetSRID"
        ))),
        None => Ok(wkb.into()),
    }
}
