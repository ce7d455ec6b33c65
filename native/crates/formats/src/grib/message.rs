//! Walking the sections of one message, without reading its values.

use std::ops::Range;
use std::sync::Arc;

use sedonaj_model::{Error, Result};

use super::field::{Address, Field, Sections};
use super::grid::Layouts;
use super::octets::{Octets, damaged};
use super::product::Product;
use super::window::Window;

const MOST_HEADER_SECTION_BYTES: u64 = 16 << 20;
const END_BYTES: u64 = 4;
const NO_BITMAP: u8 = 255;
const EARLIER_BITMAP: u8 = 254;

/// Its fields, of which there is at least one.
pub(super) async fn read(
    window: &mut Window,
    start: u64,
    location: &Arc<str>,
    layouts: &mut Layouts,
) -> Result<Vec<Field>> {
    let indicator = window.read(start..start + 16).await?;
    let fields = match (indicator.starts_with(b"GRIB"), indicator[7]) {
        (true, 1) => vec![first_edition(window, start, Octets(&indicator), location, layouts).await?],
        (true, 2) => second_edition(window, start, Octets(&indicator), location, layouts).await?,
        _ => return Err(damaged("it is of neither edition 1 nor 2")),
    };
    if fields.is_empty() { Err(damaged("it has no values")) } else { Ok(fields) }
}

fn whole(window: &Window, start: u64, length: u64) -> Result<Range<u64>> {
    match start.saturating_add(length) {
        end if end > window.size() => {
            Err(Error::data(format!("the file is truncated: it has {} bytes of at least {end}", window.size())))
        }
        end => Ok(start..end),
    }
}

async fn header_section(window: &mut Window, section: Range<u64>) -> Result<bytes::Bytes> {
    if section.end - section.start > MOST_HEADER_SECTION_BYTES {
        return Err(damaged("a section of its header is too long"));
    }
    window.read(section).await
}

fn within(section: &Range<u64>, start: u64) -> Range<usize> {
    (section.start - start) as usize..(section.end - start) as usize
}

async fn first_edition(
    window: &mut Window,
    start: u64,
    indicator: Octets<'_>,
    location: &Arc<str>,
    layouts: &mut Layouts,
) -> Result<Field> {
    let mut at = start + 8;
    let mut next = async |window: &mut Window| {
        let length = Octets(&window.read(at..at + 3).await?).unsigned(1, 3)?;
        at += length;
        Ok::<_, Error>(at - length..at)
    };
    let section = next(window).await?;
    let product = header_section(window, section).await?;
    let flags = Octets(&product).byte(8)?;
    let grid = match flags & 0x80 != 0 {
        true => {
            let section = next(window).await?;
            Some(header_section(window, section).await?)
        }
        false => None,
    };
    let bitmap = if flags & 0x40 != 0 { Some(next(window).await?) } else { None };
    let (mut data, mut length) = (next(window).await?, indicator.unsigned(5, 3)?);
    // ECMWF counts a message that is too long for three octets in units of 120, and puts the excess in place of this length.
    if length & 0x80_0000 != 0 && data.end - data.start < 120 {
        length = ((length & 0x7f_ffff) * 120 + END_BYTES).saturating_sub(data.end - data.start);
        data.end = (start + length).saturating_sub(END_BYTES);
    }
    let message = whole(window, start, length)?;
    if data.end + END_BYTES > message.end || data.end < data.start + 11 {
        return Err(damaged("its sections do not fit it"));
    }
    let decimal_scale = Octets(&product).signed(27, 2)? as i16;
    let sections = Sections {
        packing: 0..0,
        bitmap: bitmap.map(|bitmap| within(&bitmap, start)),
        data: within(&data, start),
        decimal_scale: Some(decimal_scale),
    };
    Ok(Field {
        location: location.clone(),
        address: Address { message, number: 0, is_single: false },
        product: Product::of_first_edition(Octets(&product))?,
        layout: layouts.get(1, grid.unwrap_or_default()),
        has_gaps: sections.bitmap.is_some(),
        sections,
    })
}

async fn second_edition(
    window: &mut Window,
    start: u64,
    indicator: Octets<'_>,
    location: &Arc<str>,
    layouts: &mut Layouts,
) -> Result<Vec<Field>> {
    let message = whole(window, start, indicator.unsigned(9, 8)?)?;
    let (mut at, mut fields) = (start + 16, Vec::new());
    // Each section holds until the next of its number.
    let (mut identification, mut layout, mut product, mut packing, mut bitmap, mut last_bitmap) =
        (None, None, None, None, None, None);
    while at + END_BYTES < message.end {
        let head = window.read(at..message.end.min(at + 6)).await?;
        let section = at..at + Octets(&head).unsigned(1, 4)?;
        if section.end < at + 5 || section.end + END_BYTES > message.end {
            return Err(damaged("its sections do not fit it"));
        }
        at = section.end;
        match head[4] {
            1 => identification = Some(header_section(window, section).await?),
            2 => {}
            3 => layout = Some(layouts.get(2, header_section(window, section).await?)),
            4 => product = Some(header_section(window, section).await?),
            5 => {
                packing = Some((
                    within(&section, start),
                    has_missing_values(Octets(&header_section(window, section).await?))?,
                ))
            }
            6 => {
                last_bitmap = if head.get(5) == Some(&0) { Some(within(&section, start)) } else { last_bitmap };
                bitmap = match Octets(&head).byte(6)? {
                    NO_BITMAP => None,
                    0 | EARLIER_BITMAP if last_bitmap.is_some() => last_bitmap.clone(),
                    other => return Err(Error::data(format!("its bitmap {other} is not in the file"))),
                };
            }
            7 => {
                let (Some(identification), Some(layout), Some(product), Some((packing, has_missing))) =
                    (&identification, &layout, &product, &packing)
                else {
                    return Err(damaged("a section is lacking"));
                };
                fields.push(Field {
                    location: location.clone(),
                    address: Address { message: message.clone(), number: fields.len(), is_single: false },
                    product: Product::of_second_edition(indicator.byte(7)?, Octets(identification), Octets(product))?,
                    layout: layout.clone(),
                    has_gaps: *has_missing || bitmap.is_some(),
                    sections: Sections {
                        packing: packing.clone(),
                        bitmap: bitmap.clone(),
                        data: within(&section, start),
                        decimal_scale: None,
                    },
                });
            }
            other => return Err(damaged(format_args!("it has a section {other}"))),
        }
    }
    Ok(fields)
}

/// Whether the packed values themselves may mark some as missing.
fn has_missing_values(packing: Octets) -> Result<bool> {
    Ok(match packing.unsigned(10, 2)? {
        2 | 3 => packing.byte(23)? != 0,
        template => matches!(template, 4 | 200),
    })
}
