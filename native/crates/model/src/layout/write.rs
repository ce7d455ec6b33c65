//! Rasters to an Arrow column. Pixels are shared, never copied.

use std::borrow::{Borrow, Cow};
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BinaryBuilder, BinaryViewBuilder, Float64Array, Int64Array, ListArray, NullBufferBuilder, StringBuilder,
    StringViewBuilder, StructArray, UInt32Array,
};
use arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::FieldRef;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::entry::{MARK, NO_PIXELS, Pack, lent};
use super::slice::{Slice, hide_pinned};
use super::texts::Texts;
use super::{BAND_FIELDS, MASK_NAME, RASTER_FIELDS, VIEW_FIELDS, band_field, item};
use crate::raster::is_same_mask;
use crate::{Band, Derivation, PixelType, Raster, Result, Source};

/// For the inside of a plan, where rows share the long recipes that they draw on.
pub fn write_rasters<R: Borrow<Raster>>(rasters: impl IntoIterator<Item = Option<R>>) -> Result<ArrayRef> {
    RasterColumn::new(false).write(rasters)
}

/// For users and files.
pub fn write_whole<R: Borrow<Raster>>(rasters: impl IntoIterator<Item = Option<R>>) -> Result<ArrayRef> {
    RasterColumn::new(true).write(rasters)
}

fn list(field: Option<FieldRef>, lengths: &[usize], values: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let field = field.unwrap_or_else(|| item(values.data_type().clone()));
    Ok(Arc::new(ListArray::try_new(field, OffsetBuffer::from_lengths(lengths.iter().copied()), values, nulls)?))
}

pub struct RasterColumn {
    present: Vec<bool>,
    crs: Texts,
    transform: Vec<f64>,
    spatial_dims: StringViewBuilder,
    spatial_shape: Vec<i64>,
    band_counts: Vec<usize>,
    bands: BandColumn,
}

impl RasterColumn {
    pub fn new(is_whole: bool) -> Self {
        let (present, crs, transform, spatial_dims, spatial_shape, band_counts) = Default::default();
        Self { present, crs, transform, spatial_dims, spatial_shape, band_counts, bands: BandColumn::new(is_whole) }
    }

    fn write<R: Borrow<Raster>>(mut self, rasters: impl IntoIterator<Item = Option<R>>) -> Result<ArrayRef> {
        rasters.into_iter().try_for_each(|raster| self.push(raster.as_ref().map(Borrow::borrow), None))?;
        self.finish()
    }

    /// `pack` stands for the raster's bands.
    pub fn push(&mut self, raster: Option<&Raster>, pack: Option<&Arc<Pack>>) -> Result<()> {
        self.present.push(raster.is_some());
        self.crs.push(raster.and_then(|raster| raster.grid.crs.as_ref()).map(|crs| crs.as_str()))?;
        let Some(raster) = raster else {
            self.band_counts.push(0);
            return Ok(());
        };
        self.transform.extend(raster.grid.transform.to_gdal());
        self.spatial_dims.extend(raster.spatial_dims.iter().map(Some));
        self.spatial_shape.extend([raster.grid.width, raster.grid.height]);
        if let Some(pack) = pack {
            self.band_counts.push(1);
            return self.bands.push_pack(pack);
        }
        let (masks, mut shared, mut known) = (raster.masks(), Vec::new(), HashSet::default());
        if !self.bands.is_whole {
            let derived =
                raster.bands.iter().chain(masks.iter().copied()).filter_map(|band| band.source.as_ref()?.derivation());
            derived.for_each(|derivation| add_shared(derivation, &mut shared, &mut known));
        }
        self.band_counts.push(shared.len() + raster.bands.len() + masks.len());
        shared.into_iter().for_each(|shared| self.bands.push_shared(shared));
        for band in &raster.bands {
            self.bands.push(band, band.name.as_deref(), None)?;
        }
        // A mask may come from a raster whose axes had other names.
        let [x, y] = &raster.spatial_dims;
        masks.into_iter().try_for_each(|mask| self.bands.push(mask, Some(&mask_name(raster, mask)), Some([y, x])))
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        let each = |length: usize| self.present.iter().map(|&present| usize::from(present) * length).collect_vec();
        let columns = vec![
            self.crs.finish(),
            list(None, &each(6), Arc::new(Float64Array::from(self.transform)), None)?,
            list(None, &each(2), Arc::new(self.spatial_dims.finish()), None)?,
            list(None, &each(2), Arc::new(Int64Array::from(self.spatial_shape)), None)?,
            list(Some(band_field()), &self.band_counts, self.bands.finish()?, None)?,
        ];
        Ok(Arc::new(StructArray::try_new(RASTER_FIELDS.clone(), columns, Some(self.present.into()))?))
    }
}

/// Adds the long recipes that one draws on, each after those that it draws on itself.
fn add_shared<'a>(derivation: &'a Derivation, all: &mut Vec<&'a Arc<Derivation>>, known: &mut HashSet<&'a str>) {
    for shared in &derivation.shared {
        if known.insert(&shared.uri) {
            add_shared(shared, all, known);
            all.push(shared);
        }
    }
}

fn mask_name(raster: &Raster, mask: &Band) -> String {
    let covered = |band: &Band| band.mask.as_ref().is_some_and(|own| is_same_mask(own, mask));
    if raster.bands.iter().all(|band| covered(band) != band.is_alpha()) {
        return MASK_NAME.to_owned();
    }
    format!("{MASK_NAME}:{}", raster.bands.iter().positions(|band| covered(band)).map(|index| index + 1).join(","))
}

struct BandColumn {
    is_whole: bool,
    name: StringBuilder,
    ranks: Vec<usize>,
    dim_names: StringBuilder,
    source_shape: Vec<i64>,
    data_type: Vec<u32>,
    nodata: BinaryBuilder,
    has_view: NullBufferBuilder,
    view_lengths: Vec<usize>,
    view: [Vec<i64>; 4],
    uri: StringBuilder,
    format: Texts,
    data: BinaryViewBuilder,
    /// By the address of the bytes, which the block keeps.
    data_blocks: HashMap<(usize, usize), u32>,
}

impl BandColumn {
    fn new(is_whole: bool) -> Self {
        Self {
            is_whole,
            name: StringBuilder::with_capacity(0, 0),
            ranks: Vec::new(),
            dim_names: StringBuilder::with_capacity(0, 0),
            source_shape: Vec::new(),
            data_type: Vec::new(),
            nodata: BinaryBuilder::with_capacity(0, 0),
            has_view: NullBufferBuilder::new(0),
            view_lengths: Vec::new(),
            view: Default::default(),
            uri: StringBuilder::with_capacity(0, 0),
            format: Texts::default(),
            data: BinaryViewBuilder::with_capacity(0),
            data_blocks: HashMap::default(),
        }
    }

    fn push(&mut self, band: &Band, name: Option<&str>, dim_names: Option<[&Arc<str>; 2]>) -> Result<()> {
        let (band, hidden) = hide_pinned(band);
        self.name.append_option(name);
        self.ranks.push(band.axes.len());
        match dim_names {
            Some(names) => self.dim_names.extend(names.map(Some)),
            None => self.dim_names.extend(band.axes.iter().map(|axis| Some(&axis.name))),
        }
        self.source_shape.extend(&band.source_shape);
        self.data_type.push(band.pixel_type.code());
        self.nodata.append_option(band.nodata.as_ref().map(|nodata| nodata.bytes(band.pixel_type)));
        self.push_view(&band);
        self.uri.append_option(band.source.as_ref().map(Source::uri));
        match &band.source {
            Some(source) => {
                let format = match source {
                    Source::Derived(derivation) if !self.is_whole => Some(&*derivation.text),
                    _ => source.stored_format()?,
                };
                let slice = Slice { format: format.map(Cow::from), hidden };
                self.format.push(slice.print().as_deref())?;
            }
            None => self.format.push(None)?,
        }
        let Some(data) = &band.data else {
            self.data.append_value([]);
            return Ok(());
        };
        Band::loadable_bytes(&band.source_shape, band.pixel_type)?;
        self.push_data(data)
    }

    fn push_pack(&mut self, pack: &Arc<Pack>) -> Result<()> {
        self.push_entry(&pack.name, if pack.has_pixels { PixelType::UInt8.code() } else { NO_PIXELS }, None);
        self.format.push(None)?;
        self.push_data(&lent(pack, |pack| &pack.bytes))
    }

    fn push_shared(&mut self, shared: &Arc<Derivation>) {
        self.push_entry(&MARK, NO_PIXELS, Some(&shared.uri));
        self.data.append_value([]);
        self.format.push_part(shared, |shared| &shared.text);
    }

    /// All but the format and the data of an entry that is no band.
    fn push_entry(&mut self, name: &str, data_type: u32, uri: Option<&str>) {
        self.name.append_value(name);
        self.ranks.push(0);
        self.data_type.push(data_type);
        self.nodata.append_null();
        self.has_view.append_null();
        self.view_lengths.push(0);
        self.uri.append_option(uri);
    }

    fn push_data(&mut self, data: &Buffer) -> Result<()> {
        let append = || self.data.append_block(data.clone());
        let block = *self.data_blocks.entry((data.as_ptr().addr(), data.len())).or_insert_with(append);
        Ok(self.data.try_append_view(block, 0, data.len() as u32)?)
    }

    fn push_view(&mut self, band: &Band) {
        let entries = band.axes.iter().map(|axis| [axis.source_axis as i64, axis.start, axis.step, axis.length]);
        let identity = entries.clone().eq((0..).zip(&band.source_shape).map(|(axis, &length)| [axis, 0, 1, length]));
        self.has_view.append(!identity);
        self.view_lengths.push(if identity { 0 } else { band.axes.len() });
        for entry in entries.filter(|_| !identity) {
            self.view.iter_mut().zip(entry).for_each(|(column, value)| column.push(value));
        }
    }

    fn finish(mut self) -> Result<ArrayRef> {
        let view = self.view.map(|column| Arc::new(Int64Array::from(column)) as ArrayRef);
        let view = StructArray::try_new(VIEW_FIELDS.clone(), view.into(), None)?;
        let columns = vec![
            Arc::new(self.name.finish()) as ArrayRef,
            list(None, &self.ranks, Arc::new(self.dim_names.finish()), None)?,
            list(None, &self.ranks, Arc::new(Int64Array::from(self.source_shape)), None)?,
            Arc::new(UInt32Array::from(self.data_type)),
            Arc::new(self.nodata.finish()),
            list(None, &self.view_lengths, Arc::new(view), self.has_view.finish())?,
            Arc::new(self.uri.finish()),
            self.format.finish(),
            Arc::new(self.data.finish()),
        ];
        Ok(Arc::new(StructArray::try_new(BAND_FIELDS.clone(), columns, None)?))
    }
}
