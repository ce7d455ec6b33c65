//! The header of a classic NetCDF file, with offsets or counts of 32 or 64 bits.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Error, PixelType, Result};
use sedonaj_reader::format::Attributes;
use sedonaj_store::Head;

use super::array::{self, Array, Element, Storage, Text};
use super::{Contents, text_of};

pub(crate) const SIGNATURE: &[u8] = b"CDF";

const MOST_HEAD_BYTES: u64 = 64 << 20;
const MOST_AXES: u64 = 32;
const DIMENSIONS: u64 = 10;
const VARIABLES: u64 = 11;
const ATTRIBUTES: u64 = 12;

pub(super) fn is_start(head: &[u8]) -> bool {
    matches!(head.strip_prefix(SIGNATURE), Some([1 | 2 | 5, ..]))
}

/// Refuses a file that is shorter than its header says, where NetCDF's own library would read zeros.
pub(crate) async fn contents((file, mut head): Head) -> Result<Contents> {
    let size = file.size();
    let needed = loop {
        let read = head.len() as u64;
        match parse(&head, size) {
            Ok((contents, needed)) if needed <= size => return Ok(contents),
            Ok((_, needed)) => break needed,
            Err(Fault::Short) if read >= size => break read + 1,
            Err(Fault::Short) if read < MOST_HEAD_BYTES => head = file.read(0..(16 * read).min(size)).await?,
            Err(_) => return Err(Error::data("the NetCDF header is damaged")),
        }
    };
    Err(Error::data(format!("the file is truncated: it has {size} bytes of at least {needed}")))
}

enum Fault {
    Short,
    Damaged,
}

type Parsed<T> = std::result::Result<T, Fault>;

/// A variable before the length of a record is known.
struct Stated {
    name: String,
    axes: Vec<(Arc<str>, i64)>,
    attributes: Attributes,
    element: Element,
    start: u64,
    /// Of all of it, or of one record.
    bytes: u64,
    has_records: bool,
}

/// And where the last value ends.
fn parse(head: &[u8], size: u64) -> Parsed<(Contents, u64)> {
    let version = *head.get(SIGNATURE.len()).ok_or(Fault::Short)?;
    let mut header = Header { rest: &head[4..], count_bytes: if version == 5 { 8 } else { 4 } };
    let records = header.count()?;
    let axes = header.list(DIMENSIONS, |header, name| {
        Ok((Arc::<str>::from(name), i64::try_from(header.count()?).map_err(|_| Fault::Damaged)?))
    })?;
    let attributes = header.attributes()?;
    let variables = header.list(VARIABLES, |header, name| {
        let rank = Some(header.count()?).filter(|&rank| rank <= MOST_AXES).ok_or(Fault::Damaged)?;
        let axes: Vec<_> =
            (0..rank).map(|_| axes.get(header.count()? as usize).cloned().ok_or(Fault::Damaged)).try_collect()?;
        let has_records = axes.first().is_some_and(|axis| axis.1 == 0);
        let (attributes, (element, element_bytes)) = (header.attributes()?, header.element()?);
        let lengths = axes.iter().skip(has_records.into()).map(|axis| axis.1 as u64);
        // The stated size is too narrow for a large variable.
        header.count()?;
        let start = header.number(if version == 1 { 4 } else { 8 })?;
        let bytes = lengths.fold(element_bytes, u64::saturating_mul);
        Ok(Stated { name, axes, attributes, element, start, bytes, has_records })
    })?;
    // A record holds a slice of each such variable, padded unless there is only one.
    let sliced = variables.iter().filter(|variable| variable.has_records).collect_vec();
    let record_bytes = match sliced[..] {
        [only] => only.bytes,
        _ => sliced.iter().map(|variable| padded(variable.bytes)).fold(0, u64::saturating_add),
    };
    // A file that is written as a stream has all bits set in place of a count.
    let records = match sliced.first().filter(|_| records == u64::MAX >> (64 - 8 * header.count_bytes)) {
        Some(first) => size.saturating_sub(first.start) / record_bytes.max(1),
        None => records.min(i64::MAX as u64),
    };
    let (mut contents, mut needed) = (Contents::default(), 0);
    contents.groups.insert(String::new(), attributes);
    for Stated { name, mut axes, attributes, element, start, bytes, has_records } in variables {
        if let Some(earlier) = if has_records { records.checked_sub(1) } else { Some(0) } {
            needed = start.saturating_add(earlier.saturating_mul(record_bytes)).saturating_add(bytes).max(needed);
        }
        if has_records {
            axes[0].1 = records as i64;
        }
        let storage = Storage::Contiguous { start, record_bytes: has_records.then_some(record_bytes) };
        let array = Array { is_big_endian: true, ..Array::new(name.clone(), axes, element, attributes, storage) };
        contents.arrays.insert(name, array);
    }
    Ok((contents, needed))
}

fn padded(bytes: u64) -> u64 {
    bytes.saturating_add(3) & !3
}

struct Header<'a> {
    rest: &'a [u8],
    count_bytes: usize,
}

impl<'a> Header<'a> {
    fn number(&mut self, bytes: usize) -> Parsed<u64> {
        Ok(self
            .rest
            .split_off(..bytes)
            .ok_or(Fault::Short)?
            .iter()
            .fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn count(&mut self) -> Parsed<u64> {
        self.number(self.count_bytes)
    }

    /// And its bytes.
    fn element(&mut self) -> Parsed<(Element, u64)> {
        use PixelType::*;
        let pixel_type = match self.number(4)? {
            2 => return Ok((Element::Text(Text::Letters), 1)),
            1 => Int8,
            code @ 3..=11 => [Int16, Int32, Float32, Float64, UInt8, UInt16, UInt32, Int64, UInt64][code as usize - 3],
            _ => return Err(Fault::Damaged),
        };
        Ok((Element::Number(pixel_type), pixel_type.size() as u64))
    }

    fn values(&mut self, value_bytes: u64) -> Parsed<&'a [u8]> {
        let bytes = self.count()?.saturating_mul(value_bytes);
        self.rest.split_off(..padded(bytes) as usize).and_then(|all| all.get(..bytes as usize)).ok_or(Fault::Short)
    }

    /// Of named items.
    fn list<T>(&mut self, tag: u64, item: impl Fn(&mut Self, String) -> Parsed<T>) -> Parsed<Vec<T>> {
        match (self.number(4)?, self.count()?) {
            (found, 1..) if found != tag => Err(Fault::Damaged),
            (_, count) => (0..count).map(|_| self.values(1).and_then(|name| item(self, text_of(name)))).collect(),
        }
    }

    fn attributes(&mut self) -> Parsed<Attributes> {
        let attributes = self.list(ATTRIBUTES, |header, name| {
            let (element, bytes) = header.element()?;
            Ok(match (element, header.values(bytes)?) {
                (Element::Number(pixel_type), numbers) => (name, array::numbers(numbers, pixel_type, true)),
                (_, letters) => (name, text_of(letters).into()),
            })
        })?;
        Ok(Attributes(attributes.into_iter().collect()))
    }
}
