//! Choosing the loader for a location, and asking loaders about their files.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::packing::Output;
use sedonaj_model::{Band, BandItem, Error, GeoTransform, Grid, Item, Raster, Recipe, Result, Source, Stored, Values};
use sedonaj_store::{local_path, redact};

use crate::{Metadata, Options, Query};

/// The key of the loader for whatever no native one reads.
const GDAL: &str = "gdal";
const TIFF: &str = "tiff";
const ZARR: &str = "zarr";

/// The options of `RS_FromPath` and `read_raster`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OpenOptions {
    pub format: Option<String>,
    /// Unset, a band gives real values if it has a scale or an offset.
    pub unscale: Option<bool>,
    pub mask: bool,
    /// 0 is full resolution.
    pub overview: u32,
    pub variable: Option<String>,
}

impl Default for OpenOptions {
    fn default() -> Self {
        Self { format: None, unscale: None, mask: true, overview: 0, variable: None }
    }
}

impl OpenOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text, &["format", "unscale", "mask", "overview", "variable"])?;
        Ok(Self {
            format: options.text("format").map(str::to_owned),
            unscale: options.flag("unscale")?,
            mask: options.flag("mask")?.unwrap_or(true),
            overview: options.number("overview")?.unwrap_or(0),
            variable: options.text("variable").map(str::to_owned),
        })
    }

    /// A band, counted from 1, of a file that is opened with these options.
    pub fn band(&self, number: u32) -> Item {
        Item::Band(BandItem { number, overview: self.overview, variable: self.variable.clone() })
    }
}

impl Query {
    /// Reads the header at `location`, and gives a raster of unloaded bands.
    pub async fn open(&self, location: &str, options: &OpenOptions) -> Result<Raster> {
        let format = match &options.format {
            Some(format) => format,
            None => self.format_at(location).await?,
        };
        let raster = self.reader().loader(format)?.describe(location, options, self).await;
        raster.map_err(|error| error.within(redact(location)))
    }

    /// What the file behind a band says beside its pixels. Nothing, for a band with no source.
    pub async fn metadata(&self, band: &Band) -> Result<Metadata> {
        let (source, output) = match &band.source {
            None => return Ok(Metadata::default()),
            Some(Source::Derived(derivation)) => return Box::pin(self.inherited_metadata(derivation.recipe()?)).await,
            Some(Source::Stored(stored, _)) if let Values::Unpacked(_, output) = stored.values => {
                (Stored { values: Values::Raw, ..Stored::clone(stored) }.into(), Some(output))
            }
            Some(source) => (source.clone(), None),
        };
        let loader = self.reader().loader(match source.format() {
            Some(format) => format,
            None => detect_format(&source, self).await?,
        })?;
        let mut metadata = loader.metadata(&source, self).await?;
        if !band.is_loaded() {
            metadata.band_tags.extend(loader.plane_tags(&source, &band.pinned, self).await?);
        }
        Ok(match output {
            Some(Output::Values) => Metadata { palette: Vec::new(), scaling: None, ..metadata },
            _ => metadata,
        })
    }

    async fn inherited_metadata(&self, Recipe { step, layers, .. }: &Recipe) -> Result<Metadata> {
        let Some(first) = layers.first().filter(|_| step.keeps_unit()) else { return Ok(Metadata::default()) };
        let Metadata { palette, scaling, metres_per_height_unit, .. } = self.metadata(&first.band).await?;
        let palette = if step.keeps_palette() { palette } else { Vec::new() };
        Ok(Metadata { palette, scaling, metres_per_height_unit, ..Metadata::default() })
    }

    /// The raster at each reduced level that the files of all its bands have, finest first, with the same
    /// extent. None, if a band is loaded or shows only part of its source.
    pub async fn overviews(&self, raster: &Raster) -> Result<Vec<Raster>> {
        let is_whole = |band: &Band| {
            let identity = Band::new(band.pixel_type, band.axes.iter().map(|axis| (axis.name.clone(), axis.length)));
            !band.is_loaded()
                && band.axes.len() == 2
                && (&band.axes, &band.source_shape) == (&identity.axes, &identity.source_shape)
        };
        let mut common: Option<Vec<(i64, i64)>> = None;
        for band in raster.bands.iter().chain(raster.masks()) {
            let sizes = if is_whole(band) { self.metadata(band).await?.overviews } else { Vec::new() };
            let common = common.get_or_insert_with(|| sizes.clone());
            common.truncate(common.iter().zip(&sizes).take_while(|(one, other)| one == other).count());
            if common.is_empty() {
                break;
            }
        }
        let level = |((width, height), steps)| {
            let bands: Vec<_> = raster.bands.iter().map(|band| reduced(band, steps, width, height)).try_collect()?;
            Ok(Raster { grid: resized(&raster.grid, width, height), ..raster.with_bands(bands) })
        };
        common.unwrap_or_default().into_iter().zip(1..).map(level).collect()
    }

    async fn format_at(&self, location: &str) -> Result<&'static str> {
        let has = |format| self.reader().loader(format).is_ok();
        if is_zarr(location) && has(ZARR) {
            return Ok(ZARR);
        }
        if is_for_gdal(location) && has(GDAL) {
            return Ok(GDAL);
        }
        // Without GDAL, the TIFF loader is left to say what it cannot read.
        Ok(if self.reader().loader(TIFF)?.serves(location, self).await? || !has(GDAL) { TIFF } else { GDAL })
    }
}

/// The key of the loader for a band that names none.
pub async fn detect_format(source: &Source, query: &Query) -> Result<&'static str> {
    query.format_at(&source.stored().map_err(|error| error.within(redact(source.uri())))?.location).await
}

/// Whether the location is a Zarr store: by its files on disk, and elsewhere by its name.
pub fn is_zarr(location: &str) -> bool {
    match local_path(location) {
        Some(path) => path.is_dir() && ["zarr.json", ".zarray", ".zgroup"].iter().any(|name| path.join(name).exists()),
        None => location.split('?').next().is_some_and(|path| path.trim_end_matches('/').ends_with(".zarr")),
    }
}

/// Whether the location is no file at all: a folder that is one dataset, or a name such as
/// `NETCDF:"a.nc":tas` or `/vsizip/a.zip/b.tif`.
fn is_for_gdal(location: &str) -> bool {
    let is_driver =
        |name: &str| name.len() > 1 && name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
    let has_driver = location.split_once(':').is_some_and(|(name, rest)| is_driver(name) && !rest.starts_with("//"));
    let is_special = has_driver || location.starts_with("/vsi");
    match local_path(location) {
        Some(path) => path.is_dir() || (is_special && !path.exists()),
        None => is_special || location.starts_with("vrt://"),
    }
}

/// The same extent in another number of pixels.
pub fn resized(grid: &Grid, width: i64, height: i64) -> Grid {
    let (across, down) = (grid.width as f64 / width as f64, grid.height as f64 / height as f64);
    let GeoTransform { scale_x, skew_x, skew_y, scale_y, .. } = grid.transform;
    let (scale_x, skew_y, skew_x, scale_y) = (scale_x * across, skew_y * across, skew_x * down, scale_y * down);
    let transform = GeoTransform { scale_x, skew_x, skew_y, scale_y, ..grid.transform };
    Grid { width, height, transform, crs: grid.crs.clone() }
}

/// The band and its mask, `steps` levels coarser.
fn reduced(band: &Band, steps: u32, width: i64, height: i64) -> Result<Band> {
    let source = band.source.as_ref().ok_or_else(|| Error::data("a band has neither data nor a URI"))?;
    let mut item = source.stored()?.band()?.clone();
    item.overview += steps;
    let (rows, columns) = band.plane_axes();
    Ok(Band {
        name: band.name.clone(),
        nodata: band.nodata,
        source: Some(source.with_item(Item::Band(item))?),
        mask: band.mask.as_ref().map(|mask| reduced(mask, steps, width, height).map(Arc::new)).transpose()?,
        ..Band::new(band.pixel_type, [(rows.name.clone(), height), (columns.name.clone(), width)])
    })
}
