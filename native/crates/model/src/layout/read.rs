//! An Arrow column to rasters, checked so that no later read can go out of bounds.

use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryArray, BinaryViewArray, ByteView, GenericByteViewArray, ListArray,
    MAX_INLINE_VIEW_LEN, StringArray, StringViewArray,
};
use arrow::buffer::Buffer;
use arrow::datatypes::{ByteViewType, Float64Type, Int64Type, UInt32Type};
use foldhash::HashMap;

use super::entry::{MARK, PACKS, Pack};
use super::slice::{HiddenAxis, Slice, restore_pinned};
use super::source::Parser;
use super::{MASK_NAME, raster_type};
use crate::{Axis, Band, Crs, Error, GeoTransform, Grid, Nodata, PixelType, Raster, Result, Source};

/// Equal rows share one `Arc`, so that a join's repeats cost little and can be told by address.
pub fn read_rasters(array: &ArrayRef) -> Result<Vec<Option<Arc<Raster>>>> {
    SeenRasters::default().read(array)
}

/// Lets the rows of several batches share in that way.
#[derive(Default)]
pub struct SeenRasters {
    rasters: HashMap<Vec<u8>, Arc<Raster>>,
    /// They keep the addresses in the keys from being used again.
    columns: Vec<ArrayRef>,
}

impl SeenRasters {
    pub fn count(&self) -> usize {
        self.rasters.len()
    }

    pub fn read(&mut self, array: &ArrayRef) -> Result<Vec<Option<Arc<Raster>>>> {
        let malformed = |error: Error| error.within("malformed raster");
        // Even a cast that changes nothing would list every buffer behind the views.
        let array = match raster_type() {
            own if own == *array.data_type() => array.clone(),
            own => arrow::compute::cast(array, &own).map_err(|error| malformed(error.into()))?,
        };
        self.columns.push(array.clone());
        let mut reader = Reader {
            columns: Columns::new(&array),
            sources: HashMap::default(),
            parser: Parser::default(),
            names: HashMap::default(),
            crss: HashMap::default(),
        };
        let mut key = Vec::new();
        let mut read = |row: usize| {
            reader.columns.identify(row, &mut key);
            if let Some(raster) = self.rasters.get(&key) {
                return Ok(raster.clone());
            }
            let raster = reader.raster(row).map_err(malformed)?;
            self.rasters.insert(key.clone(), raster.clone());
            Ok(raster)
        };
        (0..array.len()).map(|row| array.is_valid(row).then(|| read(row)).transpose()).collect()
    }
}

/// A short value itself, or else its length and address, in any column.
fn stand_in<T: ByteViewType>(array: &GenericByteViewArray<T>, index: usize) -> [u8; 16] {
    match ByteView::from(array.views()[index]) {
        _ if array.is_null(index) => u128::MAX,
        view if view.length <= MAX_INLINE_VIEW_LEN => array.views()[index],
        view => {
            let address = array.data_buffers()[view.buffer_index as usize].as_ptr().addr() + view.offset as usize;
            (address as u128) << 64 | u128::from(view.length)
        }
    }
    .to_le_bytes()
}

fn items(list: &ListArray, row: usize) -> Range<usize> {
    let offsets = list.value_offsets();
    if list.is_null(row) { 0..0 } else { offsets[row] as usize..offsets[row + 1] as usize }
}

fn integers(list: &ListArray, row: usize) -> &[i64] {
    &list.values().as_primitive::<Int64Type>().values()[items(list, row)]
}

#[derive(Clone, Copy)]
struct Columns<'a> {
    crs: &'a StringViewArray,
    transform: &'a ListArray,
    spatial_dims: &'a ListArray,
    spatial_shape: &'a ListArray,
    bands: &'a ListArray,
    name: &'a StringArray,
    dim_names: &'a ListArray,
    source_shape: &'a ListArray,
    data_type: &'a [u32],
    nodata: &'a BinaryArray,
    view: &'a ListArray,
    view_entries: [&'a [i64]; 4],
    uri: &'a StringArray,
    format: &'a StringViewArray,
    data: &'a BinaryViewArray,
}

impl<'a> Columns<'a> {
    fn new(array: &'a ArrayRef) -> Self {
        let raster = array.as_struct().columns();
        let band = raster[4].as_list::<i32>().values().as_struct().columns();
        let view = band[5].as_list::<i32>().values().as_struct().columns();
        Self {
            crs: raster[0].as_string_view(),
            transform: raster[1].as_list(),
            spatial_dims: raster[2].as_list(),
            spatial_shape: raster[3].as_list(),
            bands: raster[4].as_list(),
            name: band[0].as_string(),
            dim_names: band[1].as_list(),
            source_shape: band[2].as_list(),
            data_type: band[3].as_primitive::<UInt32Type>().values(),
            nodata: band[4].as_binary(),
            view: band[5].as_list(),
            view_entries: std::array::from_fn(|field| &view[field].as_primitive::<Int64Type>().values()[..]),
            uri: band[6].as_string(),
            format: band[7].as_string_view(),
            data: band[8].as_binary_view(),
        }
    }

    fn coefficients(&self, row: usize) -> &'a [f64] {
        &self.transform.values().as_primitive::<Float64Type>().values()[items(self.transform, row)]
    }

    /// Writes bytes that only equal rows share.
    fn identify(&self, row: usize, key: &mut Vec<u8>) {
        key.clear();
        let mut add = |bytes: Option<&[u8]>| {
            key.extend(bytes.map_or(u32::MAX, |bytes| bytes.len() as u32).to_le_bytes());
            key.extend_from_slice(bytes.unwrap_or_default());
        };
        let text = |array: &'a StringArray, index| array.is_valid(index).then(|| array.value(index).as_bytes());
        add(Some(&stand_in(self.crs, row)));
        add(Some(bytemuck::cast_slice(self.coefficients(row))));
        for dim in items(self.spatial_dims, row) {
            add(Some(&stand_in(self.spatial_dims.values().as_string_view(), dim)));
        }
        add(None);
        add(Some(bytemuck::cast_slice(integers(self.spatial_shape, row))));
        for band in items(self.bands, row) {
            add(text(self.name, band));
            items(self.dim_names, band).for_each(|axis| add(text(self.dim_names.values().as_string(), axis)));
            add(None);
            add(Some(bytemuck::cast_slice(integers(self.source_shape, band))));
            add(Some(bytemuck::bytes_of(&self.data_type[band])));
            add(self.nodata.is_valid(band).then(|| self.nodata.value(band)));
            for entries in self.view_entries {
                add(self.view.is_valid(band).then(|| bytemuck::cast_slice(&entries[items(self.view, band)])));
            }
            add(text(self.uri, band));
            add(Some(&stand_in(self.format, band)));
            add(Some(&stand_in(self.data, band)));
        }
    }

    fn pixels(&self, band: usize) -> Option<Buffer> {
        let view = ByteView::from(self.data.views()[band]);
        match view.length {
            0 => None,
            length if length <= MAX_INLINE_VIEW_LEN => Some(Buffer::from(self.data.value(band))),
            length => {
                let buffer = &self.data.data_buffers()[view.buffer_index as usize];
                Some(buffer.slice_with_length(view.offset as usize, length as usize))
            }
        }
    }
}

type SlicedSource = (Source, Vec<HiddenAxis>);

struct Reader<'a> {
    columns: Columns<'a>,
    /// By URI and the format's view, so that a long recipe is looked at once.
    sources: HashMap<(&'a str, Option<u128>), SlicedSource>,
    parser: Parser,
    crss: HashMap<u128, Option<Crs>>,
    names: HashMap<&'a str, Arc<str>>,
}

impl<'a> Reader<'a> {
    fn name(&mut self, name: &'a str) -> Arc<str> {
        self.names.entry(name).or_insert_with(|| name.into()).clone()
    }

    fn source(&mut self, index: usize) -> Result<SlicedSource> {
        let (uri, formats) = (self.columns.uri.value(index), self.columns.format);
        Ok(match self.sources.entry((uri, formats.is_valid(index).then(|| formats.views()[index]))) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                let Slice { format, hidden } = Slice::parse(formats.is_valid(index).then(|| formats.value(index)))?;
                place.insert((self.parser.source(uri, format.as_deref()), hidden)).clone()
            }
        })
    }

    fn raster(&mut self, row: usize) -> Result<Arc<Raster>> {
        let Columns { crs, spatial_dims, spatial_shape, bands, name, .. } = self.columns;
        let mut entries = items(bands, row).peekable();
        while let Some(entry) = entries.next_if(|&entry| name.is_valid(entry) && name.value(entry).starts_with(&*MARK))
        {
            if let Some(bytes) = self.columns.pixels(entry) {
                let parsed = PACKS.get(name.value(entry)).and_then(|pack| pack.parsed.clone());
                return parsed
                    .map_or_else(|| Ok(read_rasters(&Pack::column(bytes)?)?.remove(0).expect("it has a raster")), Ok);
            }
            let (source, _) = self.source(entry)?;
            self.parser.shared.extend(source.derivation().map(|shared| (shared.uri.clone(), shared.clone())));
        }
        let transform = <[f64; 6]>::try_from(self.columns.coefficients(row))
            .map_err(|_| Error::data("the transform does not have six coefficients"))?;
        let (names, dims) = (spatial_dims.values().as_string_view(), items(spatial_dims, row));
        let (&[width, height], 2) = (integers(spatial_shape, row), dims.len()) else {
            return Err(Error::data("spatial_dims and spatial_shape must each have two entries"));
        };
        let crs =
            crs.is_valid(row).then(|| self.crss.entry(crs.views()[row]).or_insert_with(|| Crs::stored(crs.value(row))));
        let crs = crs.and_then(|crs| crs.clone());
        let grid = Grid { width, height, transform: GeoTransform::from_gdal(transform), crs };
        let bands = entries
            .zip(1..)
            .map(|(band, number)| self.band(band).map_err(|error| error.within(format_args!("band {number}"))))
            .collect::<Result<_>>()?;
        let spatial_dims = [dims.start, dims.start + 1].map(|dim| self.name(names.value(dim)));
        let mut raster = Raster { grid, spatial_dims, bands };
        raster.validate()?;
        attach_masks(&mut raster)?;
        Ok(Arc::new(raster))
    }

    fn band(&mut self, index: usize) -> Result<Arc<Band>> {
        let columns = self.columns;
        let pixel_type = PixelType::from_code(columns.data_type[index])?;
        let (names, shape) = (items(columns.dim_names, index), integers(columns.source_shape, index));
        let entries = items(columns.view, index);
        if names.len() != shape.len() || (columns.view.is_valid(index) && entries.len() != shape.len()) {
            return Err(Error::data("dim_names, source_shape and view differ in length"));
        }
        let names = names.map(|axis| self.name(columns.dim_names.values().as_string::<i32>().value(axis)));
        let mut band = Band::new(pixel_type, names.zip(shape.iter().copied()));
        for (axis, entry) in band.axes.iter_mut().zip(entries) {
            let [source_axis, start, step, length] = columns.view_entries.map(|field| field[entry]);
            // The step of a single index is never taken, and could overflow a stride.
            let step = if length > 1 { step } else { 1 };
            *axis = Axis { name: axis.name.clone(), source_axis: source_axis as usize, start, step, length };
        }
        band.name = columns.name.is_valid(index).then(|| self.name(columns.name.value(index)));
        let nodata =
            columns.nodata.is_valid(index).then(|| Nodata::from_bytes(columns.nodata.value(index), pixel_type));
        band.nodata = nodata.transpose()?;
        band.data = columns.pixels(index);
        if columns.uri.is_valid(index) {
            let (source, hidden) = self.source(index)?;
            band.source = Some(source);
            if band.data.is_none() {
                restore_pinned(&mut band, hidden)?;
            }
        }
        Ok(Arc::new(band))
    }
}

/// Moves the trailing mask bands onto the bands that they cover.
fn attach_masks(raster: &mut Raster) -> Result<()> {
    while let Some(covered) =
        raster.bands.last().and_then(|band| Some(band.name.as_ref()?.strip_prefix(MASK_NAME)?.to_owned()))
    {
        let mask = raster.plane(raster.bands.len() as i64)?;
        raster.bands.pop();
        if mask.pixel_type != PixelType::UInt8 {
            return Err(Error::data(format!("the mask is {}, not uint8", mask.pixel_type.name())));
        }
        let covered: Vec<usize> = match covered.strip_prefix(':') {
            Some(numbers) => numbers
                .split(',')
                .map(|number| raster.band_index(number.parse().unwrap_or(0)))
                .collect::<Result<_>>()?,
            None => (0..raster.bands.len()).filter(|&index| !raster.bands[index].is_alpha()).collect(),
        };
        for index in covered {
            Arc::make_mut(&mut raster.bands[index]).mask = Some(mask.clone());
        }
    }
    Ok(())
}
