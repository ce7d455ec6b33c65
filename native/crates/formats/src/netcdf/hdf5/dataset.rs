//! One dataset's header.

use hdf5_reader::error::{Error as Fault, Result as Parsed};
use hdf5_reader::io::Cursor;
use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::layout::DataLayout;
use hdf5_reader::{Attribute, ByteOrder, Dataset, Datatype, Hdf5File, StringSize, VarLenKind};
use itertools::Itertools;
use sedonaj_model::{Nodata, PixelType, Shape};
use sedonaj_reader::format::Attributes;
use serde_json::Value;

use super::super::array::{Element, Storage, Text, numbers, one_or_list};
use super::super::index::Chunks;
use super::super::source::Addresses;
use super::super::text_of;

const MOST_AXES: usize = 32;

/// A dataset whose axes have no names yet.
pub(super) struct Described {
    pub path: String,
    pub address: u64,
    pub shape: Shape,
    pub is_unlimited: Vec<bool>,
    /// For each axis, the address of the dataset that names it.
    pub scales: Vec<Option<u64>>,
    pub attributes: Attributes,
    pub element: Element,
    pub is_big_endian: bool,
    pub storage: Storage,
    pub fill: Option<Nodata>,
    pub is_external: bool,
}

/// And whether it is big-endian.
fn number_type(datatype: &Datatype) -> Option<(PixelType, bool)> {
    let (family, size, order) = match datatype {
        Datatype::FixedPoint { size, signed, byte_order } => (if *signed { "int" } else { "uint" }, size, byte_order),
        Datatype::Bitfield { size, byte_order } => ("uint", size, byte_order),
        Datatype::FloatingPoint { size, byte_order } => ("float", size, byte_order),
        Datatype::Enum { base, .. } => return number_type(base),
        _ => return None,
    };
    let is_it = |known: &PixelType| known.size() == usize::from(*size) && known.name().starts_with(family);
    Some((PixelType::all().find(is_it)?, *order == ByteOrder::BigEndian))
}

/// Those of numbers and text.
pub(super) fn attributes(all: &[Attribute]) -> Attributes {
    let value = |attribute: &Attribute| match (number_type(&attribute.datatype), &attribute.datatype) {
        (Some((pixel_type, is_big_endian)), _) => Some(numbers(&attribute.raw_data, pixel_type, is_big_endian)),
        (_, &Datatype::String { size: StringSize::Fixed(length), .. }) => {
            let texts = attribute.raw_data.chunks(if length > 1 { length as usize } else { usize::MAX });
            let texts = texts.map(|text| Value::from(text_of(text))).collect_vec();
            Some(if texts.is_empty() { "".into() } else { one_or_list(texts) })
        }
        _ => Some(one_or_list(attribute.read_strings().ok()?.into_iter().map(Value::from).collect())),
    };
    Attributes(all.iter().filter_map(|attribute| Some((attribute.name.clone(), value(attribute)?))).collect())
}

impl Described {
    pub fn of(file: &Hdf5File, dataset: &Dataset, path: &str, addresses: Addresses) -> Parsed<Self> {
        let shape: Option<Shape> = dataset.shape().iter().map(|&length| length.try_into().ok()).collect();
        let shape = shape.filter(|shape| shape.len() <= MOST_AXES).ok_or_else(|| invalid(path, "shape"))?;
        let (element, is_big_endian) = match (number_type(dataset.dtype()), dataset.dtype()) {
            (Some((pixel_type, is_big_endian)), _) => (Element::Number(pixel_type), is_big_endian),
            (_, Datatype::String { size: StringSize::Fixed(1), .. }) if shape.len() > 1 => {
                (Element::Text(Text::Letters), false)
            }
            (_, Datatype::String { .. } | Datatype::VarLen { kind: VarLenKind::String, .. }) => {
                (Element::Text(Text::Strings), false)
            }
            _ => (Element::Other, false),
        };
        let stored = if let Element::Number(pixel_type) = element { pixel_type } else { PixelType::UInt8 };
        let fill = dataset.fill_value().and_then(|fill| fill.value.clone()).and_then(|mut bytes| {
            if is_big_endian {
                bytes.reverse();
            }
            Nodata::from_bytes(&bytes, stored).ok()
        });
        let (header, stated) = (file.get_or_parse_header(dataset.address())?, dataset.attributes());
        let most = dataset.max_dims().unwrap_or_default();
        Ok(Self {
            path: path.to_owned(),
            address: dataset.address(),
            is_unlimited: (0..shape.len()).map(|axis| most.get(axis) == Some(&u64::MAX)).collect(),
            scales: scales(dataset, &stated, addresses),
            attributes: attributes(&stated),
            element,
            is_big_endian,
            storage: storage(&header.messages, dataset, stored, addresses).ok_or_else(|| invalid(path, "layout"))?,
            fill,
            is_external: header.messages.iter().any(|message| matches!(message, HdfMessage::ExternalFiles(_))),
            shape,
        })
    }
}

fn invalid(path: &str, what: &str) -> Fault {
    Fault::InvalidData(format!("the {what} of '{path}' is not valid"))
}

fn scales(dataset: &Dataset, attributes: &[Attribute], addresses: Addresses) -> Vec<Option<u64>> {
    let lists = attributes.iter().find(|attribute| attribute.name == "DIMENSION_LIST").map(|lists| &lists.raw_data[..]);
    let first = |list: &[u8]| {
        let references = dataset.resolve_vlen_reference_bytes(list, addresses.offset_size.into()).ok()?;
        Cursor::new(&references).read_offset(addresses.offset_size).ok()
    };
    let scales = lists.unwrap_or_default().chunks_exact(dataset.vlen_reference_size()).map(first);
    scales.chain(std::iter::repeat(None)).take(dataset.ndim()).collect()
}

fn storage(messages: &[HdfMessage], dataset: &Dataset, stored: PixelType, addresses: Addresses) -> Option<Storage> {
    let layout = messages
        .iter()
        .find_map(|message| if let HdfMessage::DataLayout(own) = message { Some(&own.layout) } else { None })?;
    let bytes =
        |lengths: &[u64]| lengths.iter().try_fold(stored.size() as u64, |bytes, &length| bytes.checked_mul(length));
    Some(match layout {
        DataLayout::Contiguous { address, .. } | DataLayout::Chunked { address, .. }
            if Cursor::is_undefined_offset(*address, addresses.offset_size) =>
        {
            Storage::Unwritten
        }
        DataLayout::Compact { data } => Storage::Compact(data.as_slice().into()),
        DataLayout::Contiguous { address, .. } => {
            let start = addresses.base.checked_add(*address)?;
            i64::try_from(start.checked_add(bytes(dataset.shape())?)?).ok()?;
            Storage::Contiguous { start, record_bytes: None }
        }
        DataLayout::Chunked { address, chunk_indexing, .. } => {
            let lengths =
                dataset.chunks().filter(|lengths| lengths.len() == dataset.ndim() && !lengths.contains(&0))?;
            let filters = messages.iter().find_map(|message| {
                if let HdfMessage::FilterPipeline(own) = message { Some(own.filters.clone()) } else { None }
            });
            Storage::Chunked(Box::new(Chunks {
                shape: lengths.iter().map(|&length| length.into()).collect(),
                bytes: bytes(&lengths.iter().map(|&length| length.into()).collect_vec())?,
                filters: filters.unwrap_or_default(),
                addresses,
                address: *address,
                indexing: chunk_indexing.clone(),
                extent: dataset.shape().to_vec(),
                most_extent: dataset.max_dims().map(<[u64]>::to_vec),
            }))
        }
    })
}
