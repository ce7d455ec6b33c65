//! Axes beyond rows and columns: asking for them, slicing them, and trading them for bands.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, Int64Array, ListArray, ListBuilder, StringViewBuilder};
use arrow::datatypes::{DataType, Int64Type};
use itertools::Itertools;
use sedonaj_model::{Band, Error, PixelBuffer, Raster, Result};

use crate::function::{Args, Function, some};

const OF_BAND: &str = "r: raster, [band: int]";

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("RS_NumDimensions", "The number of a band's axes. With no `band`, all must agree.")
            .signature(OF_BAND)
            .returns(DataType::Int32)
            .example("RS_NumDimensions(RS_Example())", "2")
            .computes(|args| Ok(Arc::new(Int32Array::from(agreed(args, |band| band.axes.len() as i32)?)))),
        Function::new("RS_DimNames", "The names of a band's axes, slowest first. With no `band`, all must agree.")
            .signature(OF_BAND)
            .returns(DataType::new_list(DataType::Utf8View, true))
            .example("RS_DimNames(RS_Example())", "[y, x]")
            .computes(|args| {
                let mut lists = ListBuilder::new(StringViewBuilder::new());
                lists.extend(agreed(args, |band| band.axes.iter().map(|axis| Some(axis.name.clone())).collect_vec())?);
                Ok(Arc::new(lists.finish()))
            }),
        Function::new("RS_Shape", "The lengths of a band's axes, slowest first. With no `band`, all must agree.")
            .signature(OF_BAND)
            .returns(DataType::new_list(DataType::Int64, true))
            .example("RS_Shape(RS_Example())", "[32, 64]")
            .computes(|args| {
                let shapes = agreed(args, |band| band.axes.iter().map(|axis| Some(axis.length)).collect_vec())?;
                Ok(Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(shapes)))
            }),
        Function::new("RS_DimSize", "The length of an axis, or NULL if there is none of that name.")
            .signature("r: raster, dim: text, [band: int]")
            .returns(DataType::Int64)
            .example("RS_DimSize(RS_Example(), 'x')", "64")
            .computes(dimension_sizes),
        Function::new("RS_Slice", "Takes one index, from 0, of an axis and removes the axis. No pixel is read.")
            .signature("r: raster, dim: text, index: int")
            .returns_raster()
            .example("RS_SummaryStats(RS_Slice(RS_BandToDim(RS_Example(), 'time'), 'time', 2), 'max')", "3.0")
            .computes(|args| {
                let indices = args.ints("index")?;
                along(args, |row, band, axis| {
                    let (index, length) = (some!(indices.at(row)), band.axes[axis].length);
                    if !(0..length).contains(&index) {
                        return Err(Error::query(format!("index {index} is out of range for a size of {length}")));
                    }
                    Ok(Some(vec![band.sliced(axis, index)]))
                })
            }),
        Function::new("RS_SliceRange", "Keeps an axis from `start`, counted from 0, up to but not including `end`.")
            .signature("r: raster, dim: text, start: int, end: int")
            .returns_raster()
            .example("RS_Shape(RS_SliceRange(RS_BandToDim(RS_Example(), 'time'), 'time', 1, 3))", "[2, 32, 64]")
            .computes(|args| {
                let (starts, ends) = (args.ints("start")?, args.ints("end")?);
                along(args, |row, band, axis| {
                    let (start, end, length) = (some!(starts.at(row)), some!(ends.at(row)), band.axes[axis].length);
                    if start < 0 || start >= end || end > length {
                        return Err(Error::query(format!(
                            "start {start} and end {end} are out of range: 0 <= start < end <= {length} must hold"
                        )));
                    }
                    let mut band = band.clone();
                    band.axes[axis].narrow(start..end);
                    Ok(Some(vec![band]))
                })
            }),
        Function::new("RS_DimToBand", "Makes a band of each index of an axis. No pixel is read.")
            .signature("r: raster, dim: text")
            .returns_raster()
            .example("RS_NumBands(RS_DimToBand(RS_BandToDim(RS_Example(), 'time'), 'time'))", "3")
            .computes(|args| {
                along(args, |_, band, axis| {
                    let (dim, length) = (&band.axes[axis].name, band.axes[axis].length);
                    Raster::check_band_count(length as usize)?;
                    let name = |index| band.name.as_ref().map(|name| format!("{name}_{dim}_{index}").into());
                    Ok(Some((0..length).map(|index| Band { name: name(index), ..band.sliced(axis, index) }).collect()))
                })
            }),
        Function::new(
            "RS_BandToDim",
            "Loads all bands into one, with a new first axis. Their axes, type and nodata must match.",
        )
        .signature("r: raster, dim: text")
        .returns_raster()
        .example("RS_DimNames(RS_BandToDim(RS_Example(), 'time'))", "[time, y, x]")
        .reads_whole("r", None)
        .estimates(|args| {
            let rasters = args.rasters("r")?;
            (0..args.rows()).map(|row| rasters.get(row).map_or(Ok(0), |raster| joined_bytes(raster))).collect()
        })
        .computes(|args| {
            let (rasters, dims) = (args.rasters("r")?, args.texts("dim")?);
            args.build_rasters(|row| join_bands(some!(rasters.get(row)), some!(dims.get(row))).map(Some))
        }),
    ]
}

fn no_bands() -> Error {
    Error::query("the raster has no bands")
}

fn disagreement() -> Error {
    Error::query("the bands have different dimensions, so the band must be specified")
}

/// For each row, a property of the named band, or the one that all bands share.
fn agreed<T: PartialEq>(args: &Args, property: impl Fn(&Band) -> T) -> Result<Vec<Option<T>>> {
    let (rasters, bands) = (args.rasters("r")?, args.ints("band")?);
    args.each(|row| {
        let raster = some!(rasters.get(row));
        if bands.is_given() {
            return Ok(raster.band(some!(bands.at(row))).ok().map(|band| property(band)));
        }
        let shared =
            raster.bands.iter().map(|band| property(band)).dedup().at_most_one().map_err(|_| disagreement())?;
        shared.ok_or_else(no_bands).map(Some)
    })
}

fn dimension_sizes(args: &Args) -> Result<ArrayRef> {
    let (rasters, dims, bands) = (args.rasters("r")?, args.texts("dim")?, args.ints("band")?);
    args.build::<Int64Array, _>(|row| {
        let (raster, dim) = (some!(rasters.get(row)), some!(dims.get(row)));
        let size = |band: &Arc<Band>| band.axis(dim).map(|axis| band.axes[axis].length);
        if bands.is_given() {
            return Ok(raster.band(some!(bands.at(row))).ok().and_then(size));
        }
        raster.bands.iter().filter_map(size).dedup().at_most_one().map_err(|_| disagreement())
    })
}

/// Replaces each band that has the axis `dim` with what `replace` makes of the row, the band and that axis.
fn along(args: &Args, replace: impl Fn(usize, &Band, usize) -> Result<Option<Vec<Band>>>) -> Result<ArrayRef> {
    let (rasters, dims) = (args.rasters("r")?, args.texts("dim")?);
    args.build_rasters(|row| {
        let (raster, dim) = (some!(rasters.get(row)), some!(dims.get(row)));
        if raster.spatial_dims.iter().any(|spatial| **spatial == **dim) {
            return Err(Error::query(format!("'{dim}' is a spatial dimension; use RS_Clip or RS_Tile")));
        }
        if raster.bands.iter().all(|band| band.axis(dim).is_none()) {
            let known = raster.bands.iter().flat_map(|band| &band.axes).map(|axis| &axis.name).unique();
            return Err(Error::unknown("dimension", dim, known));
        }
        let mut bands = Vec::new();
        for band in &raster.bands {
            match band.axis(dim) {
                Some(axis) => {
                    let replaced = replace(row, band, axis).map_err(|error| error.within(format_args!("'{dim}'")))?;
                    bands.extend(some!(replaced).into_iter().map(Arc::new));
                }
                None => bands.push(band.clone()),
            }
            Raster::check_band_count(bands.len())?;
        }
        Ok(Some(raster.with_bands(bands)))
    })
}

fn joined_bytes(raster: &Raster) -> Result<usize> {
    let first = raster.bands.first().ok_or_else(no_bands)?;
    let shape = std::iter::once(raster.bands.len() as i64).chain(first.shape()).collect_vec();
    Band::loadable_bytes(&shape, first.pixel_type)
}

fn join_bands(raster: &Raster, dim: &str) -> Result<Raster> {
    let bands = raster.bands.iter().map(|band| raster.spatial_last(band)).collect_vec();
    let first = bands.first().ok_or_else(no_bands)?;
    if first.axis(dim).is_some() {
        return Err(Error::query(format!("the bands already have a dimension '{dim}'")));
    }
    let axes = |band: &Band| band.axes.iter().map(|axis| (axis.name.clone(), axis.length)).collect_vec();
    for (band, number) in bands.iter().zip(1..) {
        let differences = [
            ("dimensions or shape", axes(band) != axes(first)),
            ("pixel type", band.pixel_type != first.pixel_type),
            ("nodata", band.nodata != first.nodata),
            ("mask", !band.is_alpha() && band.mask != first.mask),
        ];
        if let Some((what, _)) = differences.iter().find(|(_, differs)| *differs) {
            return Err(Error::query(format!("band {number} differs from band 1 in its {what}")));
        }
    }
    let mut pixels = PixelBuffer::dirty(joined_bytes(raster)?)?;
    let plane_bytes = first.window().pixels() * first.pixel_type.size();
    for (plane, out) in bands.iter().flat_map(|band| band.planes()).zip(pixels.chunks_mut(plane_bytes.max(1))) {
        out.copy_from_slice(&plane.unmasked_tile(plane.window())?.to_buffer()?);
    }
    let joined = Band::new(first.pixel_type, std::iter::once((dim.into(), bands.len() as i64)).chain(axes(first)));
    Ok(raster.with_bands([Band { mask: first.mask.clone(), ..joined.with_nodata(first.nodata).with_data(pixels) }]))
}
