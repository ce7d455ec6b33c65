//! What `RS_FromPath` makes of a file that GDAL reads.
//!
//! A variable of NetCDF or HDF is opened as a cube, so that it has the values and the place that `read_cube` gives it.
//! All else has the bands of GDAL's raster drivers.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Crs, ErrorKind, GeoTransform, Grid, Nodata, PixelType, Raster, Result, Stored, Values};
use sedonaj_reader::packing::{Packing, apply, hdf4};
use sedonaj_reader::{OpenOptions, Scaling, Scope};
use sedonaj_store::local_path;
use serde::Deserialize;

use super::FORMAT;
use super::copy::GZIP;
use super::file::File;
use super::protocol::{Item, Request};
use crate::cf;
use crate::control::{self, Control};
use crate::netcdf::classic;

/// Of classic NetCDF, HDF5, HDF4, and gzip, which may hold any of them.
const ARRAY_SIGNATURES: [&[u8]; 4] = [classic::SIGNATURE, b"\x89HDF", b"\x0e\x03\x13\x01", GZIP];
/// How GDAL's names of variables begin. The file and the variable follow.
const VARIABLE_PREFIXES: [&str; 4] = ["NETCDF:", "HDF5:", "HDF4_EOS:EOS_GRID:", "HDF4_EOS:EOS_SWATH:"];

pub(super) async fn describe(file: &File, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
    let Some(mut cube) = of_variable(file, options, scope).await? else {
        return of_bands(file, options, scope).await;
    };
    // The raster drivers know more products' ways of stating a place, and read sidecars.
    if cube.grid.crs.is_none()
        && let Ok(bands) = of_bands(file, options, scope).await
    {
        if cube.grid.transform == GeoTransform::UNIT && bands.grid.transform != GeoTransform::UNIT {
            return Ok(bands);
        }
        cube.grid.crs = bands.grid.crs;
    }
    Ok(cube)
}

/// `None` if the location and the options name no one variable of NetCDF or HDF.
async fn of_variable(file: &File, options: &OpenOptions, scope: &Scope) -> Result<Option<Raster>> {
    let wanted = options.variable.as_deref().unwrap_or_default();
    let named = match split_variable(&file.location).filter(|_| wanted.is_empty()) {
        Some((location, path)) => Some((File::of(&file.gdal, location, scope).await?, path)),
        None => None,
    };
    let (file, path) = named.as_ref().map_or((file, wanted), |(file, path)| (file, path));
    if !ARRAY_SIGNATURES.iter().any(|signature| file.starts_with(signature)) || options.overview > 0 {
        return Ok(None);
    }
    let arrays = match file.is_netcdf_or_hdf(scope).await {
        Ok(true) => cf::Arrays::new(file, scope),
        Err(error) if file.starts_with(classic::SIGNATURE) => return Err(error),
        Err(error) if !matches!(error.kind(), ErrorKind::Query | ErrorKind::Data) => return Err(error),
        // The file has no variables, or the raster drivers will say what is wrong with it.
        _ => return Ok(None),
    };
    let Ok(variable) = arrays.find(path).await else { return Ok(None) };
    arrays.raster(&OpenOptions { variable: Some(variable.path), ..options.clone() }).await.map(cf::north_up).map(Some)
}

/// The local file and the variable in a name such as `NETCDF:"a.nc":tas`.
fn split_variable(location: &str) -> Option<(&str, String)> {
    let rest = VARIABLE_PREFIXES.iter().find_map(|prefix| location.strip_prefix(prefix))?;
    let (file, path) =
        rest.strip_prefix('"').map_or_else(|| rest.split_once(':'), |quoted| quoted.split_once("\":"))?;
    local_path(file)?.is_file().then(|| (file, path.replace('"', "").replace(':', "/")))
}

#[derive(Deserialize)]
struct Description {
    /// The width and the height at the overview that was asked for, and at full resolution.
    size: (i64, i64),
    full_size: (i64, i64),
    transform: Option<[f64; 6]>,
    /// What the file has instead of a transform.
    control: Option<Control>,
    crs: Option<String>,
    tags: BTreeMap<String, String>,
    bands: Vec<StatedBand>,
    has_mask: bool,
}

#[derive(Deserialize)]
pub(super) struct StatedBand {
    pixel_type: u32,
    pub name: Option<String>,
    is_alpha: bool,
    nodata: Option<String>,
    pub scale: Option<f64>,
    pub offset: Option<f64>,
}

impl StatedBand {
    pub fn scaling(&self, tags: [&BTreeMap<String, String>; 2]) -> Scaling {
        hdf4::scaling_of_copy(Scaling::stated(self.scale, self.offset), tags)
    }

    pub fn packing(&self, scaling: Scaling) -> Result<Packing> {
        let pixel_type = PixelType::from_code(self.pixel_type)?;
        Ok(Packing::new(pixel_type, self.nodata.as_ref().and_then(|text| Nodata::stated(text, pixel_type)), scaling))
    }
}

async fn of_bands(file: &File, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
    // GDAL would say nothing of one that is damaged.
    file.sidecar(scope).await?;
    let band = Item::Band { number: 1, overview: options.overview, variable: options.variable.as_deref(), mask: false };
    let Description { size: (width, height), full_size, transform, control, crs, tags, bands, has_mask } =
        file.ask(|file| Request::Describe { file, band }, scope).await?.answer;
    let plane = |pixel_type, number, values| {
        let source = Stored { values, ..Stored::new(FORMAT, file.location.clone(), options.band(number)) };
        Band::plane(pixel_type, width, height).with_source(source)
    };
    let mask = (has_mask && options.mask).then(|| Arc::new(plane(PixelType::UInt8, 1, Values::Mask)));
    let unpacked = |(stated, number): (&StatedBand, u32)| {
        let packing = stated.packing(stated.scaling([&BTreeMap::new(), &tags]))?;
        let name = stated.is_alpha.then_some(Band::ALPHA).or(stated.name.as_deref()).map(Arc::<str>::from);
        let mask = mask.clone().filter(|_| name.as_deref() != Some(Band::ALPHA));
        let band = Band { name, mask, ..plane(packing.stored, number, Values::Raw) };
        apply(packing, band, options.unscale)
    };
    let bands: Vec<_> = bands.iter().zip(1..).map(unpacked).try_collect()?;
    let crs = crs.as_deref().and_then(Crs::stored).as_ref().map(Crs::identified);
    let transform = transform.map_or(GeoTransform::UNIT, GeoTransform::from_gdal);
    let grid = match control {
        Some(control) => control::grid(&control, full_size, &file.location),
        None => Grid { width: full_size.0, height: full_size.1, transform, crs },
    };
    let raster = Raster::new(grid.resized(width, height), bands);
    raster.validate().map(|()| raster)
}
