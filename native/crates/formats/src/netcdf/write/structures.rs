//! The few structures of HDF5's file format, version 1.8, that NetCDF-4 needs. All numbers are little-endian.

use std::ops::Range;

use hdf5_reader::checksum::jenkins_lookup3;
use itertools::Itertools;
use sedonaj_model::{Error, PixelType, Result, Shape};

use super::super::hdf5::SIGNATURE;
use crate::spool::{Numbers, Spool};

pub(super) const DEFLATE_LEVEL: u32 = 1;
const NOWHERE: u64 = u64::MAX;
/// Readers take every node of a B-tree of chunks to have room for so many.
const MOST_CHILDREN: usize = 64;

const DATASPACE: u8 = 1;
const LINK_INFO: u8 = 2;
const DATATYPE: u8 = 3;
const FILL_VALUE: u8 = 5;
const LINK: u8 = 6;
const LAYOUT: u8 = 8;
const GROUP_INFO: u8 = 10;
const FILTERS: u8 = 11;
const ATTRIBUTE: u8 = 12;
const ATTRIBUTE_INFO: u8 = 21;

/// Joins numbers and bytes.
macro_rules! bytes {
    ($($part:expr),* $(,)?) => { [$(bytemuck::cast_slice::<_, u8>(&$part[..])),*].concat() };
}

fn with_checksum(bytes: Vec<u8>) -> Vec<u8> {
    bytes![bytes, [jenkins_lookup3(&bytes)]]
}

pub(super) fn superblock(root: u64, length: u64) -> Vec<u8> {
    with_checksum(bytes![SIGNATURE, [2_u8, 8, 8, 0], [0, NOWHERE, length, root]])
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    Number(PixelType),
    /// One text of this many bytes, and whether it is more than ASCII.
    Text(usize, bool),
    /// These two are items of any length, in a heap.
    Strings,
    References,
}

impl Type {
    fn bytes(self) -> Vec<u8> {
        match self {
            Self::Number(PixelType::Float32) => {
                bytes![[0x11_u8, 0x20, 31, 0], [4_u32], [0_u16, 32], [23_u8, 8, 0, 23], [127_u32]]
            }
            Self::Number(PixelType::Float64) => {
                bytes![[0x11_u8, 0x20, 63, 0], [8_u32], [0_u16, 64], [52_u8, 11, 0, 52], [1023_u32]]
            }
            Self::Number(whole) => {
                let sign = if whole.name().starts_with('u') { 0 } else { 8 };
                bytes![[0x10_u8, sign, 0, 0], [whole.size() as u32], [0, 8 * whole.size() as u16]]
            }
            Self::Text(length, is_unicode) => bytes![[0x13, u8::from(is_unicode) << 4, 0, 0], [length as u32]],
            Self::Strings => bytes![[0x19_u8, 1, 1, 0], [16_u32], Self::Number(PixelType::UInt8).bytes()],
            Self::References => bytes![[0x19_u8, 0, 0, 0], [16_u32], [0x17_u8, 0, 0, 0], [8_u32]],
        }
    }
}

fn dataspace(shape: &[i64]) -> Vec<u8> {
    bytes![[2, shape.len() as u8, 0, u8::from(!shape.is_empty())], shape]
}

/// The messages of an object's header. Links and attributes are numbered, without which NetCDF will not add to a file.
pub(super) struct Header {
    messages: Vec<(u8, Vec<u8>)>,
    element_bytes: u64,
}

impl Header {
    pub fn group(links: &[(&String, u64)]) -> Self {
        let link = |(order, (name, address)): (usize, &(&String, u64))| {
            (LINK, bytes![[1_u8, 0x15], [order as u64], [1_u8], [name.len() as u16], name.as_bytes(), [*address]])
        };
        let about =
            [(LINK_INFO, bytes![[0_u8, 3], [links.len() as u64, NOWHERE, NOWHERE, NOWHERE]]), (GROUP_INFO, vec![0, 0])];
        Self { messages: about.into_iter().chain(links.iter().enumerate().map(link)).collect(), element_bytes: 0 }
    }

    pub fn dataset(of_type: Type, shape: &[i64], fill: Option<&[u8]>) -> Self {
        // Room is allotted late, and filled if there is a value.
        let fill = fill.map_or(vec![3, 0x0a], |fill| bytes![[3_u8, 0x2b], [fill.len() as u32], fill]);
        let element_bytes =
            shape.iter().product::<i64>() as u64 * if let Type::Number(own) = of_type { own.size() as u64 } else { 16 };
        Self {
            messages: vec![(DATASPACE, dataspace(shape)), (DATATYPE, of_type.bytes()), (FILL_VALUE, fill)],
            element_bytes,
        }
    }

    pub fn contiguous(mut self, stored: Option<Range<u64>>) -> Self {
        self.messages
            .push((LAYOUT, bytes![[3_u8, 1], [stored.map_or(NOWHERE, |stored| stored.start), self.element_bytes]]));
        self
    }

    /// Shuffled and deflated. `tree` is the address of the index.
    pub fn chunked(mut self, numbers: &Numbers, tree: u64) -> Self {
        let size = numbers.pixel_type.size() as u32;
        let lengths = numbers.chunk_shape.iter().map(|&length| length as u32).chain([size]).collect_vec();
        self.messages.push((FILTERS, bytes![[2_u8, 2], [2_u16, 1, 1], [size], [1_u16, 1, 1], [DEFLATE_LEVEL]]));
        self.messages.push((LAYOUT, bytes![[3, 2, lengths.len() as u8], [tree], lengths]));
        self
    }

    pub fn attribute(&mut self, name: &str, of_type: Type, shape: &[i64], values: &[u8]) {
        let (of_type, space) = (of_type.bytes(), dataspace(shape));
        let sizes = [name.len() + 1, of_type.len(), space.len()].map(|size| size as u16);
        self.messages
            .push((ATTRIBUTE, bytes![[3_u8, 0], sizes, [0_u8], name.as_bytes(), [0_u8], of_type, space, values]));
    }

    pub fn text(&mut self, name: &str, text: &str) {
        self.attribute(name, Type::Text(text.len() + 1, !text.is_ascii()), &[], &bytes![text.as_bytes(), [0_u8]]);
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let attributes = self.messages.iter().filter(|(kind, _)| *kind == ATTRIBUTE).count();
        self.messages.insert(0, (ATTRIBUTE_INFO, bytes![[0_u8, 3], [attributes as u16], [NOWHERE; 3]]));
        let (mut all, mut orders) = (Vec::new(), 0..);
        for (kind, message) in self.messages {
            let length = u16::try_from(message.len())
                .map_err(|_| Error::query("an attribute is longer than the limit of 64 KiB"))?;
            let order: u16 = if kind == ATTRIBUTE { orders.next().unwrap_or_default() } else { 0 };
            all.extend(bytes![[kind], [length], [0_u8], [order], message]);
        }
        Ok(with_checksum(bytes![b"OHDR", [2_u8, 0x0e], [all.len() as u32], all]))
    }
}

/// Writes items, whose elements have this size, into heaps. Returns the reference to each, one after another.
pub(super) fn heap(items: &[impl AsRef<[u8]>], size: usize, spool: &mut Spool) -> Result<Vec<u8>> {
    const LEAST_BYTES: usize = 4096;
    let mut references = Vec::new();
    for items in items.chunks(1 << 12) {
        let mut objects = Vec::new();
        for (item, number) in items.iter().map(AsRef::as_ref).zip(1_u16..) {
            references.extend(bytes![[(item.len() / size) as u32], [spool.length], [u32::from(number)]]);
            objects.extend(bytes![[number, 0, 0, 0], [item.len() as u64], item]);
            objects.resize(objects.len().next_multiple_of(8), 0);
        }
        // Object 0 is the free room, which counts its own header.
        let length = (objects.len() + 32).max(LEAST_BYTES);
        let mut heap = bytes![b"GCOL", [1_u32], [length as u64], objects, [0, (length - 16 - objects.len()) as u64]];
        heap.resize(length, 0);
        spool.append(&heap)?;
    }
    Ok(references)
}

/// Writes the B-tree of an array's chunks, from its leaves up. Returns the address of its root.
pub(super) fn tree(numbers: &Numbers, spool: &mut Spool) -> Result<u64> {
    let key = |position: &Shape, size: u64| {
        let start = position.iter().zip(&numbers.chunk_shape).map(|(index, length)| index * length).collect_vec();
        bytes![[size as u32, 0], start, [0_u64]]
    };
    let chunks = numbers.chunks.iter().sorted_by(|one, other| one.0.cmp(&other.0)).collect_vec();
    let Some((last, _)) = chunks.last() else { return Ok(NOWHERE) };
    let end = key(&last.iter().map(|index| index + 1).collect(), 0);
    let node_bytes = 24 + MOST_CHILDREN * (end.len() + 8) + end.len();
    let mut children =
        chunks.iter().map(|(position, stored)| (key(position, stored.end - stored.start), stored.start)).collect_vec();
    for level in 0_u8.. {
        let (first, count, mut nodes) = (spool.length, children.len().div_ceil(MOST_CHILDREN), Vec::new());
        let address = |node: Option<usize>| {
            node.filter(|&node| node < count).map_or(NOWHERE, |node| first + (node * node_bytes) as u64)
        };
        for (node, own) in children.chunks(MOST_CHILDREN).enumerate() {
            let mut bytes = bytes![
                b"TREE",
                [1, level],
                [own.len() as u16],
                [address(node.checked_sub(1)), address(Some(node + 1))]
            ];
            bytes.extend(own.iter().flat_map(|(key, child)| bytes![key, [*child]]));
            bytes.extend(children.get((node + 1) * MOST_CHILDREN).map_or(&end, |(next, _)| next));
            bytes.resize(node_bytes, 0);
            nodes.push((own[0].0.clone(), spool.append(&bytes)?.start));
        }
        children = nodes;
        if count == 1 {
            break;
        }
    }
    Ok(children[0].1)
}
