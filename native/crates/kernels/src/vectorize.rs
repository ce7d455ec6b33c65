//! From pixels to values and geometries.

mod contours;
mod regions;
mod runs;
mod values;

pub use contours::{Levels, Lines, contours};
pub use regions::Regions;
pub use runs::regions;
use sedonaj_model::GeoTransform;
use sedonaj_model::geometry::{Dimensions, Kind, write_header};
pub use values::{Invalid, plane_values};

/// The geometry that stands for a pixel.
#[derive(Clone, Copy, Debug)]
pub enum Figure {
    Corner,
    Centre,
    Outline,
}

impl Figure {
    pub fn wkb_bytes(self) -> usize {
        match self {
            Self::Corner | Self::Centre => 21,
            Self::Outline => 93,
        }
    }

    /// Replaces what `wkb` holds.
    pub fn write(self, transform: &GeoTransform, column: i64, row: i64, wkb: &mut Vec<u8>) {
        let (x, y) = (column as f64, row as f64);
        if let Self::Outline = self {
            begin_polygon(1, wkb);
            return write_ring(&[(x, y), (x + 1.0, y), (x + 1.0, y + 1.0), (x, y + 1.0)], transform, wkb);
        }
        let inward = if let Self::Centre = self { 0.5 } else { 0.0 };
        wkb.clear();
        write_header(Kind::Point, Dimensions::XY, wkb);
        write_position((x + inward, y + inward), transform, wkb);
    }
}

fn begin_polygon(rings: u32, wkb: &mut Vec<u8>) {
    wkb.clear();
    write_header(Kind::Polygon, Dimensions::XY, wkb);
    wkb.extend(rings.to_le_bytes());
}

/// Takes columns and rows, and closes the ring.
fn write_ring(corners: &[(f64, f64)], transform: &GeoTransform, wkb: &mut Vec<u8>) {
    wkb.extend((corners.len() as u32 + 1).to_le_bytes());
    corners.iter().chain(corners.first()).for_each(|&corner| write_position(corner, transform, wkb));
}

fn write_position((column, row): (f64, f64), transform: &GeoTransform, wkb: &mut Vec<u8>) {
    let (x, y) = transform.to_world(column, row);
    wkb.extend(x.to_le_bytes());
    wkb.extend(y.to_le_bytes());
}
