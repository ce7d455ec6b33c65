//! A field's values, in the rows and columns of its raster.

use std::borrow::Cow;

use grib_reader::data::{DataRepresentation, decode_field_into};
use grib_reader::grib1;
use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};
use sedonaj_model::{Error, PixelBuffer, Result};

use super::grid::{BY_COLUMNS, Layout, NORTHWARDS, TO_AND_FRO, WESTWARDS};
use super::octets::{Octets, damaged};
use super::{Field, complex};

/// Where the bits start in a bitmap's section, and the values in the second edition's data section.
const BITMAP_START: usize = 6;
const DATA_START: usize = 5;

/// Doubles, NaN where there is none. `message` is all of the field's.
pub(super) fn values(field: &Field, layout: &Layout, message: &[u8], is_single: bool) -> Result<PixelBuffer> {
    if !message.ends_with(b"7777") {
        return Err(damaged("it does not end as a message does"));
    }
    let sections = &field.sections;
    let bitmap = sections.bitmap.clone().map(|section| {
        let bits = message[section].get(BITMAP_START..).filter(|bits| 8 * bits.len() >= layout.points);
        bits.ok_or_else(|| damaged("its bitmap is too short"))
    });
    let bitmap = bitmap.transpose()?;
    let is_set = |bits: &[u8], point: usize| bits[point / 8] & (0x80 >> (point % 8)) != 0;
    let count = bitmap.map_or(layout.points, |bits| (0..layout.points).filter(|&point| is_set(bits, point)).count());

    let mut buffer = PixelBuffer::dirty(layout.points * size_of::<f64>())?;
    let (values, data) = (buffer.pixels_mut::<f64>(), &message[sections.data.clone()]);
    let mut unpack = || match sections.decimal_scale {
        _ if count == 0 => Ok(()),
        Some(decimal_scale) => first_edition(data, decimal_scale, &mut values[..count]),
        None => second_edition(&message[sections.packing.clone()], data, is_single, &mut values[..count]),
    };
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut unpack))
        .map_err(|_| damaged("its values cannot be unpacked"))??;
    if let Some(bits) = bitmap {
        let mut present = count;
        for point in (0..layout.points).rev() {
            present -= usize::from(is_set(bits, point));
            values[point] = if is_set(bits, point) { values[present] } else { f64::NAN };
        }
    }
    arranged(buffer, layout)
}

fn unpackable(error: impl std::fmt::Display) -> Error {
    Error::data(format!("its values cannot be unpacked: {error}"))
}

fn first_edition(section: &[u8], decimal_scale: i16, out: &mut [f64]) -> Result<()> {
    let (_, packing) = grib1::BinaryDataSection::parse(section, decimal_scale, out.len()).map_err(unpackable)?;
    out.copy_from_slice(&grib1::decode_simple_field(&section[11..], &packing, None, out.len()).map_err(unpackable)?);
    Ok(())
}

fn second_edition(section: &[u8], data: &[u8], is_single: bool, out: &mut [f64]) -> Result<()> {
    let octets = Octets(section);
    if octets.unsigned(6, 4)? != out.len() as u64 {
        return Err(damaged("it has another number of values than of points"));
    }
    let template = octets.unsigned(10, 2)?;
    let (is_jpeg, is_complex) = (matches!(template, 40 | 40_000), matches!(template, 2 | 3));
    let is_single = is_single && matches!(template, 0 | 2 | 3 | 40 | 41 | 42) && octets.byte(20)? <= 24;
    let mut packing = Cow::Borrowed(section);
    if is_single {
        // With no reference and no scales, the library gives the packed integers.
        packing.to_mut()[11..19].fill(0);
    }
    if let (41, Some(1..), Some(&[depth, colours])) =
        (template, section.get(19), data.get(DATA_START + 24..DATA_START + 26))
    {
        // ecCodes states the bits that the numbers need, and the library wants those of the image's pixels.
        packing.to_mut()[19] = depth.saturating_mul(match colours {
            2 => 3,
            6 => 4,
            _ => 1,
        });
    }
    // A constant field has no image or stream.
    let is_constant = (is_jpeg || matches!(template, 41 | 42)) && octets.byte(20)? == 0;
    match is_jpeg {
        _ if is_constant => out.fill(0.0),
        true => jpeg_2000(&data[DATA_START..], out)?,
        false if is_complex => complex::unpack(octets, &data[DATA_START..], out)?,
        false => {
            let packing = DataRepresentation::parse(&packing).map_err(unpackable)?;
            decode_field_into(data, &packing, None, out.len(), out).map_err(unpackable)?;
        }
    }
    if is_single || is_jpeg || is_complex || is_constant {
        let reference = f32::from_bits(octets.unsigned(12, 4)? as u32);
        let (binary, decimal) = (2_f64.powi(octets.signed(16, 2)? as i32), 10_f64.powi(-octets.signed(18, 2)? as i32));
        match is_single {
            true => out
                .iter_mut()
                .for_each(|value| *value = f64::from((*value as f32 * binary as f32 + reference) * decimal as f32)),
            false => out.iter_mut().for_each(|value| *value = (*value * binary + f64::from(reference)) * decimal),
        }
    }
    Ok(())
}

fn jpeg_2000(stream: &[u8], out: &mut [f64]) -> Result<()> {
    // The library allocates by the size of the image, of its tiles and of its components, which come first.
    let size = Octets(stream);
    let [width, height, tile_width, tile_height] = [9, 13, 25, 29].map(|octet| size.unsigned(octet, 4).unwrap_or(0));
    let tiles = width.div_ceil(tile_width.max(1)) * height.div_ceil(tile_height.max(1));
    if !stream.starts_with(b"\xff\x4f\xff\x51")
        || width * height != out.len() as u64
        || tiles > 1 << 16
        || size.unsigned(41, 2)? != 1
    {
        return Err(damaged("its JPEG 2000 image does not fit its grid"));
    }
    let image =
        Image::new(stream, &DecodeSettings { strict: true, ..DecodeSettings::default() }).map_err(unpackable)?;
    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(unpackable)?;
    let samples = decoded.components().first().map(|only| only.samples()).filter(|samples| samples.len() == out.len());
    let samples = samples.ok_or_else(|| damaged("its JPEG 2000 image does not fit its grid"))?;
    out.iter_mut().zip(samples).for_each(|(value, sample)| *value = sample.round().into());
    Ok(())
}

/// From the order of the message into that of the raster.
fn arranged(mut buffer: PixelBuffer, layout: &Layout) -> Result<PixelBuffer> {
    let (width, height, scanning) = (layout.grid.width as usize, layout.grid.height as usize, layout.scanning);
    if scanning & TO_AND_FRO != 0 {
        let line = if scanning & BY_COLUMNS == 0 { width } else { height };
        buffer.pixels_mut::<f64>().chunks_mut(line).skip(1).step_by(2).for_each(<[f64]>::reverse);
    }
    if layout.rows.is_some() || scanning & BY_COLUMNS != 0 {
        let (mut even, mut rest) = (PixelBuffer::dirty(width * height * size_of::<f64>())?, buffer.pixels::<f64>());
        for (row, out) in even.pixels_mut::<f64>().chunks_mut(width).enumerate() {
            match &layout.rows {
                Some(rows) => widen(rest.split_off(..rows[row]).unwrap_or_default(), out, layout.goes_round),
                None => out.iter_mut().zip(rest[row..].iter().step_by(height)).for_each(|(out, value)| *out = *value),
            }
        }
        buffer = even;
    }
    let values = buffer.pixels_mut::<f64>();
    if scanning & NORTHWARDS != 0 {
        let (south, north) = values.split_at_mut(height / 2 * width);
        south.chunks_mut(width).zip(north.rchunks_mut(width)).for_each(|(one, other)| one.swap_with_slice(other));
    }
    for row in values.chunks_mut(width) {
        if scanning & WESTWARDS != 0 {
            row.reverse();
        }
        row.rotate_left(layout.first_column);
    }
    Ok(buffer)
}

/// Each cell takes the nearest of a shorter row's points.
fn widen(points: &[f64], out: &mut [f64], goes_round: bool) {
    let steps = |count: usize| count.saturating_sub(usize::from(!goes_round)) as f64;
    let ratio = steps(points.len()) / steps(out.len()).max(1.0);
    for (column, value) in out.iter_mut().enumerate() {
        *value = ((column as f64 * ratio).round() as usize)
            .checked_rem(points.len())
            .map_or(f64::NAN, |point| points[point]);
    }
}
