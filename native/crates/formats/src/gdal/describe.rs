//! What `RS_FromPath` makes of a file that GDAL reads.
//!
//! A variable of NetCDF or HDF is opened as a cube, so that it has the values and the place that `read_cube` gives it.
//! All else has the bands of GDAL's raster drivers.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Band, Crs, ErrorKind, GeoTransform, Raster, Result, Source, Stored};
use sedonaj_reader::packing::{Packing, apply, hdf4};
use sedonaj_reader::{OpenOptions, Scaling, Scope};
use sedonaj_store::{Part, local_path, redact};
use serde::Deserialize;
use serde_json::json;

use super::arrays::Arrays;
use super::confinement::Origin;
use super::{Admitted, classic_netcdf, without_secrets};
use crate::{cf, unplaced, xml};

/// Of classic NetCDF, HDF5, HDF4, and gzip, which may hold any of them.
const ARRAY_SIGNATURES: [&[u8]; 4] = [classic_netcdf::SIGNATURE, b"\x89HDF", b"\x0e\x03\x13\x01", b"\x1f\x8b"];
/// How GDAL's names of variables begin. The file and the variable follow.
const VARIABLE_PREFIXES: [&str; 4] = ["NETCDF:", "HDF5:", "HDF4_EOS:EOS_GRID:", "HDF4_EOS:EOS_SWATH:"];
const PAM: &str = ".aux.xml";
const MOST_SIDECAR_BYTES: u64 = 64 << 20;

pub(super) async fn describe(file: &Admitted, options: &OpenOptions, query: &Scope) -> Result<Raster> {
    let Some(mut cube) = of_variable(file, options, query).await? else {
        return of_bands(file, options, query).await;
    };
    // The raster drivers know more products' ways of stating a place, and read sidecars.
    if cube.grid.crs.is_none()
        && let Ok(bands) = of_bands(file, options, query).await
    {
        if cube.grid.transform == GeoTransform::UNIT && bands.grid.transform != GeoTransform::UNIT {
            return Ok(bands);
        }
        cube.grid.crs = bands.grid.crs;
    }
    Ok(cube)
}

/// `None` if the location and the options name no one variable of NetCDF or HDF.
async fn of_variable(file: &Admitted, options: &OpenOptions, query: &Scope) -> Result<Option<Raster>> {
    let location = &*file.location;
    let wanted = options.variable.as_deref().unwrap_or_default();
    let named = split_variable(location).filter(|_| wanted.is_empty());
    let (location, path) = named.as_ref().map_or((location, wanted), |(file, path)| (*file, path.as_str()));
    let file = Admitted::by(file.gdal.clone(), location, Origin::User, query).await?;
    if !ARRAY_SIGNATURES.iter().any(|signature| file.signature.starts_with(signature)) || options.overview > 0 {
        return Ok(None);
    }
    let arrays = Arrays(file.clone(), None);
    let arrays = match arrays.is_netcdf_or_hdf(query).await {
        Ok(true) => cf::Arrays::new(&arrays, query),
        Err(error) if file.signature.starts_with(classic_netcdf::SIGNATURE) => return Err(error),
        Err(error) if !matches!(error.kind(), ErrorKind::Query | ErrorKind::Data) => return Err(error),
        // The file has no variables, or the raster drivers will say what is wrong with it.
        _ => return Ok(None),
    };
    let Ok(variable) = arrays.find(path).await else { return Ok(None) };
    arrays.raster(&OpenOptions { variable: Some(variable.path), ..options.clone() }).await.map(north_up).map(Some)
}

/// The local file and the variable in a name such as `NETCDF:"a.nc":tas`.
fn split_variable(location: &str) -> Option<(&str, String)> {
    let rest = VARIABLE_PREFIXES.iter().find_map(|prefix| location.strip_prefix(prefix))?;
    let (file, path) =
        rest.strip_prefix('"').map_or_else(|| rest.split_once(':'), |quoted| quoted.split_once("\":"))?;
    local_path(file)?.is_file().then(|| (file, path.replace('"', "").replace(':', "/")))
}

/// The same raster with its northern row first, as GDAL's raster drivers give it.
fn north_up(raster: Raster) -> Raster {
    let (transform, height) = (raster.grid.transform, raster.grid.height);
    if transform.scale_y < 0.0 || transform.is_skewed() {
        return raster;
    }
    let flipped = |band: &Arc<Band>| {
        let mut band = Band::clone(band);
        (band.axes[0].start, band.axes[0].step) = (height - 1, -1);
        band
    };
    let mut raster = raster.with_bands(raster.bands.iter().map(flipped));
    raster.grid.transform = GeoTransform { scale_y: -transform.scale_y, ..transform.moved_to(0.0, height as f64) };
    raster
}

/// What Java's `RasterDescription` has no room for.
#[derive(Deserialize)]
struct Inspection {
    /// Of each band.
    scalings: Vec<StatedScaling>,
    file_tags: BTreeMap<String, String>,
    /// What the file has instead of a transform.
    other_placement: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct StatedScaling {
    pub scale: Option<f64>,
    pub offset: Option<f64>,
}

impl StatedScaling {
    pub fn meant(&self, tags: [&BTreeMap<String, String>; 2]) -> Scaling {
        hdf4::scaling_of_copy(Scaling::stated(self.scale, self.offset), tags)
    }
}

async fn of_bands(file: &Admitted, options: &OpenOptions, query: &Scope) -> Result<Raster> {
    let location = &*file.location;
    check_sidecar(file, query).await?;
    let stored = OpenOptions { unscale: Some(false), ..options.clone() };
    let raster = file.gdal.bands.describe(location, &stored, query).await.map_err(without_secrets)?;
    let request =
        json!({"op": "inspect", "uri": Source::from(Stored::new(super::FORMAT, location, options.band(1))).uri()});
    let Inspection { scalings, file_tags, other_placement } = file.ask(request, query).await?;
    let unpacked = |(band, stated): (&Arc<Band>, StatedScaling)| {
        apply(
            Packing::new(band.pixel_type, band.nodata, stated.meant([&BTreeMap::new(), &file_tags])),
            Band::clone(band),
            options.unscale,
        )
    };
    let bands: Vec<_> = raster.bands.iter().zip(scalings).map(unpacked).try_collect()?;
    let mut raster = raster.with_bands(bands);
    raster.grid.crs = match other_placement {
        Some(other) => Some(unplaced::pixels(location, &format!("it has only {other}"))),
        None => raster.grid.crs.as_ref().map(Crs::identified),
    };
    Ok(raster)
}

async fn check_sidecar(file: &Admitted, query: &Scope) -> Result<()> {
    let local = format!("{}{PAM}", file.location);
    let bytes = match &file.mount {
        Some(mount) => mount.sidecar(PAM, MOST_SIDECAR_BYTES).await?,
        None if local_path(&local).is_some_and(|path| path.is_file()) => {
            let piece = query.stores().read(&local, Part::Range(0..MOST_SIDECAR_BYTES)).await?;
            piece.filter(|piece| piece.info.size <= MOST_SIDECAR_BYTES).map(|piece| piece.bytes.to_vec())
        }
        None => None,
    };
    let name = || format!("{}{PAM}", redact(&file.location));
    bytes.map_or(Ok(()), |bytes| xml::check_sidecar(&bytes).map_err(|error| error.within(name())))
}
