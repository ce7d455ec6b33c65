//! Writing NetCDF-4: chunks as they come, and then the structures of HDF5 that lead to them.
//!
//! The libraries that write HDF5 from Rust want all the data in memory.

mod structures;

use std::collections::HashMap;

use itertools::Itertools;
use sedonaj_model::{Error, PixelType, Result};
use sedonaj_reader::format::Attributes;
use sedonaj_system::FileAt;

use self::structures::{self as hdf5, Header, Type};
use super::hdf5::axes::BARE_AXIS;
use crate::spool::{Array, Content, Spool, unwritable};

/// For the superblock, which is written last.
pub(crate) const ROOM_FOR_START: [u8; 48] = [0; 48];

/// Shuffled and deflated.
pub(crate) fn encode(numbers: &[u8], size: usize) -> Result<Vec<u8>> {
    let mut shuffled = vec![0; numbers.len()];
    for (plane, bytes) in shuffled.chunks_mut((numbers.len() / size).max(1)).enumerate() {
        bytes.iter_mut().zip(numbers.chunks_exact(size)).for_each(|(byte, number)| *byte = number[plane]);
    }
    let level = libdeflater::CompressionLvl::new(hdf5::DEFLATE_LEVEL as i32).expect("it is a level");
    let mut compressor = libdeflater::Compressor::new(level);
    let mut packed = vec![0; compressor.zlib_compress_bound(shuffled.len())];
    let length = compressor.zlib_compress(&shuffled, &mut packed).map_err(|error| Error::memory(error.to_string()))?;
    packed.truncate(length);
    Ok(packed)
}

pub(crate) fn finish(arrays: &[Array], attributes: &Attributes, spool: &mut Spool) -> Result<()> {
    let is_scale = |array: &Array| matches!(&array.axes[..], [(name, _)] if *name == array.name);
    let (mut links, mut scales) = (Vec::new(), HashMap::new());
    // The scales come first, since the other arrays point to them.
    for (number, (name, length)) in arrays.iter().flat_map(|array| &array.axes).unique().enumerate() {
        let (mut header, own_name) = match arrays.iter().find(|array| array.name == *name) {
            Some(coordinate) => (dataset(coordinate, spool)?, name.clone()),
            None => (
                Header::dataset(Type::Number(PixelType::Float32), &[*length], None).contiguous(None),
                format!("{BARE_AXIS}{length:10}"),
            ),
        };
        header.text("CLASS", "DIMENSION_SCALE");
        header.text("NAME", &own_name);
        header.attribute("_Netcdf4Dimid", Type::Number(PixelType::Int32), &[], &(number as i32).to_le_bytes());
        let address = spool.append(&header.bytes()?)?.start;
        scales.insert(name, address);
        links.push((name, address));
    }
    for array in arrays.iter().filter(|array| !is_scale(array)) {
        let mut header = dataset(array, spool)?;
        if !array.axes.is_empty() {
            let references = array.axes.iter().map(|(name, _)| scales[name].to_le_bytes()).collect_vec();
            let lists = hdf5::heap(&references, size_of::<u64>(), spool)?;
            header.attribute("DIMENSION_LIST", Type::References, &[references.len() as i64], &lists);
        }
        links.push((&array.name, spool.append(&header.bytes()?)?.start));
    }
    let mut root = Header::group(&links);
    root.text("_NCProperties", concat!("version=2,sedonaj=", env!("CARGO_PKG_VERSION")));
    describe(&mut root, attributes);
    let root = spool.append(&root.bytes()?)?;
    spool.file.write_all_at(&hdf5::superblock(root.start, root.end), 0).map_err(unwritable)
}

fn dataset(Array { axes, attributes, content, .. }: &Array, spool: &mut Spool) -> Result<Header> {
    let shape = axes.iter().map(|(_, length)| *length).collect_vec();
    let mut header = match content {
        Content::Labels(labels) => {
            let references = hdf5::heap(labels, 1, spool)?;
            Header::dataset(Type::Strings, &shape, None).contiguous(Some(spool.append(&references)?))
        }
        // HDF5 has no chunks without axes, and only the grid mapping has none. It holds nothing.
        Content::Numbers(numbers) if axes.is_empty() => {
            let zero = spool.append(&vec![0; numbers.pixel_type.size()])?;
            Header::dataset(Type::Number(numbers.pixel_type), &[], None).contiguous(Some(zero))
        }
        Content::Numbers(numbers) => {
            let (of_type, fill) =
                (Type::Number(numbers.pixel_type), numbers.fill.as_ref().map(|fill| fill.bytes(numbers.pixel_type)));
            let mut header = Header::dataset(of_type, &shape, fill).chunked(numbers, hdf5::tree(numbers, spool)?);
            fill.iter().for_each(|fill| header.attribute("_FillValue", of_type, &[1], fill));
            header
        }
    };
    describe(&mut header, attributes);
    Ok(header)
}

fn describe(header: &mut Header, attributes: &Attributes) {
    for (name, value) in attributes.0.iter().filter(|(name, _)| *name != "_FillValue") {
        match (value.as_str(), value.as_f64()) {
            (Some(text), _) => header.text(name, text),
            (_, Some(number)) => header.attribute(name, Type::Number(PixelType::Float64), &[1], &number.to_le_bytes()),
            _ => {}
        }
    }
}
