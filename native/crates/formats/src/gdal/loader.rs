//! GDAL as a format, over Java's two loaders.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use parking_lot::Mutex;
use sedonaj_model::packing::{Packing, Scaling};
use sedonaj_model::{Axis, Block, Crs, Error, Item, Raster, Result, Shape, Source, Stored, Values};
use sedonaj_reader::format::{Claim, Dataset, Format, Opened, Variables, Wanted};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Metadata, OpenOptions, Scope};
use sedonaj_store::{Probe, is_remote};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use super::arrays::Arrays;
use super::confinement::Origin;
use super::describe::{StatedScaling, describe};
use super::{ARRAY_FORMAT, Admitted, FORMAT, Gdal, Service, without_secrets};
use crate::{cf, heights};

/// Smaller chunks and strips are read several at a time, since each call crosses to Java.
const FEWEST_BLOCK_PIXELS: i64 = 1 << 16;

#[derive(Default)]
pub struct GdalFormat {
    adopted: Mutex<Vec<Arc<dyn Loader>>>,
    served: OnceLock<Arc<Gdal>>,
}

impl GdalFormat {
    /// Whether this is one of the two loaders that Java registers first, and so is taken.
    pub fn adopt(&self, key: &str, loader: &Arc<dyn Loader>) -> bool {
        let mut adopted = self.adopted.lock();
        let is_next = [FORMAT, ARRAY_FORMAT].get(adopted.len()) == Some(&key);
        adopted.extend(is_next.then(|| loader.clone()));
        is_next
    }

    pub fn serve(&self, service: Arc<dyn Service>) -> Result<()> {
        let loaders = self.adopted.lock().clone().try_into();
        let [bands, arrays] = loaders.map_err(|_| Error::query("GDAL's loaders are not registered"))?;
        self.served
            .get_or_init(|| Arc::new(Gdal { service, cache: Mutex::default(), mounts: Arc::default(), bands, arrays }));
        Ok(())
    }

    pub(super) fn served(&self) -> Result<Arc<Gdal>> {
        self.served.get().cloned().ok_or_else(|| Error::query("this context has no GDAL"))
    }
}

#[async_trait]
impl Format for GdalFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    fn other_keys(&self) -> &'static [&'static str] {
        &[ARRAY_FORMAT]
    }

    /// It is sure of what is no file at all: a name such as `NETCDF:"a.nc":tas` or `/vsizip/a.zip/b.tif`.
    fn claims(&self, probe: &Probe, _: Wanted) -> Claim {
        let location = probe.location();
        let is_driver =
            |name: &str| name.len() > 1 && name.bytes().all(|letter| letter.is_ascii_alphanumeric() || letter == b'_');
        let has_driver =
            location.split_once(':').is_some_and(|(name, rest)| is_driver(name) && !rest.starts_with("//"));
        let is_special = has_driver || location.starts_with("/vsi") || location.starts_with("vrt://");
        match self.served.get() {
            None => Claim::No,
            Some(_) if is_special && probe.path().is_none_or(|path| !path.exists()) => Claim::Yes,
            Some(_) => Claim::Maybe,
        }
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        let Some(bytes) = probe.given() else {
            let file = Admitted::by(self.served()?, probe.location(), Origin::User, scope).await?;
            return Ok(Opened::Dataset(Arc::new(Arrays(file, None))));
        };
        // The libraries behind NetCDF and HDF read only real files.
        let unwritable = |error| Error::io(format!("cannot keep a temporary copy for GDAL: {error}"));
        let folder = TempDir::with_prefix("sedonaj-").map_err(unwritable)?;
        let location = folder.path().join("bytes").to_string_lossy().into_owned();
        std::fs::write(&location, bytes).map_err(unwritable)?;
        let file = Admitted::by(self.served()?, &location, Origin::Temporary, scope).await;
        let file = file.map_err(|error| unnamed(error, &location))?;
        Ok(Opened::Dataset(Arc::new(Arrays(file, Some(folder)))))
    }
}

fn unnamed(error: Error, copy: &str) -> Error {
    Error::new(error.kind(), error.to_string().replace(copy, "the given bytes"))
}

#[derive(Deserialize)]
struct Stated {
    file_tags: BTreeMap<String, String>,
    band_tags: BTreeMap<String, String>,
    description: Option<String>,
    palette: Vec<[u8; 4]>,
    overviews: Vec<(i64, i64)>,
    scaling: StatedScaling,
    unit: String,
    /// Only one with a vertical part.
    crs: Option<String>,
}

impl Arrays {
    fn java(&self, source: &Claimed) -> Result<&dyn Loader> {
        Ok(if source.stored()?.array().is_ok() { &*self.0.gdal.arrays } else { &*self.0.gdal.bands })
    }

    async fn stated(&self, source: &Stored, scope: &Scope) -> Result<Stated> {
        let source = Source::from(Stored {
            values: if source.values == Values::Mask { Values::Mask } else { Values::Raw },
            ..source.clone()
        });
        self.0.ask(json!({"op": "metadata", "uri": source.uri()}), scope).await
    }
}

#[async_trait]
impl Dataset for Arrays {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        let raster = describe(&self.0, options, scope).await;
        raster.map_err(|error| if self.1.is_some() { unnamed(error, &self.0.location) } else { error })
    }

    async fn metadata(&self, source: &Stored, pinned: &[Axis], scope: &Scope) -> Result<Metadata> {
        if let Item::Array(array) = &source.item {
            let arrays = cf::Arrays::new(self, scope);
            let mut metadata = arrays.metadata(&array.path).await?;
            metadata.band_tags.extend(arrays.plane_tags(&array.path, pinned).await?);
            return Ok(metadata);
        }
        let Stated { file_tags, band_tags, description, palette, overviews, scaling, unit, crs } =
            self.stated(source, scope).await?;
        let scaling = scaling.meant([&band_tags, &file_tags]).unless_none();
        let of_crs = crs.and_then(|crs| heights::of_crs(&Crs::stored(&crs)?));
        let metres_per_height_unit = of_crs.or_else(|| heights::of_unit(&unit));
        Ok(Metadata { file_tags, band_tags, description, palette, overviews, scaling, metres_per_height_unit })
    }

    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout> {
        let layouts = self.java(source)?.layouts(&[Arc::new(source.clone())], scope).await;
        let layout = layouts.map_err(without_secrets)?.remove(0);
        let access = match layout.access {
            // A shape that the band claims wrongly is refused by `load`, which can say what the file has.
            Access::Windows(Some(block)) if block.len() != source.shape.len() => Access::Windows(None),
            // A chunk that spans many planes is decoded once for all of them.
            Access::Windows(Some(chunk)) if source.stored()?.array().is_ok() => {
                Access::Blocks(grown(chunk, &source.shape))
            }
            Access::Windows(block) => Access::Windows(Some(grown(
                block.unwrap_or_else(|| smallvec::smallvec![1; source.shape.len()]),
                &source.shape,
            ))),
            other => other,
        };
        Ok(Layout { access, remote: is_remote(source.uri()), ..layout })
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let is_array = |request: &LoadRequest| request.source.stored().is_ok_and(|stored| stored.array().is_ok());
        let load = async {
            let mut blocks = Vec::new();
            for run in requests.chunk_by(|one, other| is_array(one) == is_array(other)) {
                blocks.extend(self.java(&run[0].source)?.load(run, scope).await.map_err(without_secrets)?);
            }
            Ok(blocks)
        };
        let blocks = load.await;
        self.0.check_unchanged(scope).await?;
        blocks
    }

    async fn packing(&self, source: &Stored, scope: &Scope) -> Result<Packing> {
        let (item, StatedScaling { scale, offset }) = (source.band()?, self.stated(source, scope).await?.scaling);
        let options =
            OpenOptions { overview: item.overview, variable: item.variable.clone(), ..OpenOptions::default() };
        let raster = self.0.gdal.bands.describe(&source.location, &options, scope).await.map_err(without_secrets)?;
        let (band, scaling) =
            (raster.band(item.number.into())?, Scaling { scale: scale.unwrap_or(1.0), offset: offset.unwrap_or(0.0) });
        Ok(Packing { rounded: false, ..Packing::new(band.pixel_type, band.nodata, scaling) })
    }

    fn variables(&self) -> Option<&dyn Variables> {
        Some(self)
    }
}

impl Drop for Arrays {
    fn drop(&mut self) {
        if let (Some(folder), Ok(runtime)) = (self.1.take(), tokio::runtime::Handle::try_current()) {
            let (gdal, request) =
                (self.0.gdal.clone(), json!({"op": "forget", "location": self.0.location, "options": {}}));
            runtime.spawn(async move { gdal.send(&request, &[]).await });
            drop(folder);
        }
    }
}

/// As many blocks along the last two axes as make it worth a call.
fn grown(mut block: Shape, source: &[i64]) -> Shape {
    for axis in (0..block.len()).rev().take(2) {
        let pixels = block.iter().fold(1_i64, |pixels, &length| pixels.saturating_mul(length)).max(1);
        let needed = (source[axis].max(1) as u64).div_ceil(block[axis].max(1) as u64) as i64;
        block[axis] *= (FEWEST_BLOCK_PIXELS / pixels).clamp(1, needed);
    }
    block
}
