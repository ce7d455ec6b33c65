//! Copies WKB with other positions, keeping its parts, z and m.

use super::read::{Dimensions, Header, Kind, WkbVisitor, is_empty_point, visit};
use super::write::write_header;
use crate::crs::{Transformer, is_finite};
use crate::{Error, Result};

/// Appends the geometry to `out` as little-endian ISO WKB, in its own dimensions unless others are given.
/// `replace` gets the positions of each point, line and ring, and appends those that take their place.
pub fn rewrite(
    wkb: &[u8],
    dimensions: Option<Dimensions>,
    out: &mut Vec<u8>,
    replace: impl FnMut(Header, &[u8], &mut Vec<u8>),
) -> Result<()> {
    visit(wkb, &mut Rewriter { dimensions, out, replace })
}

struct Rewriter<'a, F> {
    dimensions: Option<Dimensions>,
    out: &'a mut Vec<u8>,
    replace: F,
}

impl<F: FnMut(Header, &[u8], &mut Vec<u8>)> WkbVisitor for Rewriter<'_, F> {
    fn begin(&mut self, header: Header, parts: usize) {
        write_header(header.kind, self.dimensions.unwrap_or(header.dimensions), self.out);
        if header.kind >= Kind::Polygon {
            self.out.extend((parts as u32).to_le_bytes());
        }
    }

    fn positions(&mut self, header: Header, bytes: &[u8]) {
        if header.kind == Kind::Point {
            return (self.replace)(header, bytes, self.out);
        }
        self.out.extend([0; 4]);
        let start = self.out.len();
        (self.replace)(header, bytes, self.out);
        let count = (self.out.len() - start) / (8 * self.dimensions.unwrap_or(header.dimensions).count());
        self.out[start - 4..start].copy_from_slice(&(count as u32).to_le_bytes());
    }
}

pub fn write_numbers(numbers: impl IntoIterator<Item = f64>, out: &mut Vec<u8>) {
    numbers.into_iter().for_each(|number| out.extend(number.to_le_bytes()));
}

/// Appends the geometry to `out` as little-endian ISO WKB, which drops an SRID.
pub fn to_iso(wkb: &[u8], out: &mut Vec<u8>) -> Result<()> {
    rewrite(wkb, None, out, |header, bytes, out| write_numbers(header.numbers(bytes), out))
}

/// Appends the geometry to `out` with each x and y transformed. z and m stay as they are.
pub fn transform_wkb(wkb: &[u8], transformer: &Transformer, out: &mut Vec<u8>) -> Result<()> {
    let (mut offsets, mut coords) = (Vec::new(), Vec::new());
    rewrite(wkb, None, out, |header, bytes, out| {
        for (place, coord) in header.coords(bytes).enumerate().filter(|(_, coord)| !is_empty_point(coord)) {
            offsets.push(out.len() + place * 8 * header.dimensions.count());
            coords.push(coord);
        }
        write_numbers(header.numbers(bytes), out);
    })?;
    transformer.transform_coords(&mut coords)?;
    for (offset, coord) in offsets.into_iter().zip(coords) {
        let position = out[offset..offset + 16].as_chunks_mut::<8>().0;
        if !is_finite(&coord) {
            let (x, y) = (f64::from_le_bytes(position[0]), f64::from_le_bytes(position[1]));
            let (source, target) = (transformer.source(), transformer.target());
            return Err(Error::data(format!(
                "the point ({x} {y}) cannot be transformed from the CRS {source} to {target}"
            )));
        }
        position.copy_from_slice(&[coord.x.to_le_bytes(), coord.y.to_le_bytes()]);
    }
    Ok(())
}
