//! Java's two GDAL loaders, as the reader uses them.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Band, Block, Crs, Error, Raster, Result, Shape, Source};
use sedonaj_reader::open::OpenOptions;
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Metadata, Query};
use sedonaj_store::is_remote;
use serde::Deserialize;
use serde_json::{Value, json};

use super::confinement::Origin;
use super::describe::{StatedScaling, describe};
use super::{ARRAY_FORMAT, Admitted, FORMAT, without_secrets};
use crate::heights;

/// Smaller chunks and strips are read several at a time, since each call crosses to Java.
const FEWEST_BLOCK_PIXELS: i64 = 1 << 16;

pub(super) struct GdalLoader {
    pub java: Arc<dyn Loader>,
    pub format: &'static str,
}

impl GdalLoader {
    async fn admit(&self, sources: Vec<&Claimed>, query: &Query) -> Result<Vec<Arc<Admitted>>> {
        let stored: Vec<_> = sources.into_iter().map(Claimed::stored).try_collect()?;
        let locations = stored.iter().map(|stored| &*stored.location).unique().collect_vec();
        try_join_all(locations.into_iter().map(|location| Admitted::of(location, query)).collect_vec()).await
    }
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

#[async_trait]
impl Loader for GdalLoader {
    async fn plane_tags(
        &self,
        source: &Source,
        pinned: &[sedonaj_model::Axis],
        query: &Query,
    ) -> Result<Vec<(String, String)>> {
        if self.format == super::ARRAY_FORMAT {
            super::arrays::plane_tags(source.stored()?, pinned, query).await
        } else {
            Ok(Vec::new())
        }
    }

    async fn describe(&self, location: &str, options: &OpenOptions, query: &Query) -> Result<Raster> {
        describe(&*self.java, location, options, query).await
    }

    async fn metadata(&self, source: &Source, query: &Query) -> Result<Metadata> {
        if self.format == ARRAY_FORMAT {
            return super::arrays::metadata(source.stored()?, query).await;
        }
        let file = Admitted::of(&source.stored()?.location, query).await?;
        let Stated { file_tags, band_tags, description, palette, overviews, scaling, unit, crs } =
            file.ask(json!({"op": "metadata", "uri": source.uri()}), query).await?;
        let scaling = scaling.meant([&band_tags, &file_tags]).unless_none();
        let of_crs = crs.and_then(|crs| heights::of_crs(&Crs::stored(&crs)?));
        let metres_per_height_unit = of_crs.or_else(|| heights::of_unit(&unit));
        Ok(Metadata { file_tags, band_tags, description, palette, overviews, scaling, metres_per_height_unit })
    }

    async fn layouts(&self, sources: &[Arc<Claimed>], query: &Query) -> Result<Vec<Layout>> {
        self.admit(sources.iter().map(|source| &**source).collect(), query).await?;
        let layouts = self.java.layouts(sources, query).await.map_err(without_secrets)?;
        let adapted = |(layout, source): (Layout, &Arc<Claimed>)| {
            let access = match layout.access {
                // A shape that the band claims wrongly is refused by `load`, which can say what the file has.
                Access::Windows(Some(block)) if block.len() != source.shape.len() => Access::Windows(None),
                // A chunk that spans many planes is decoded once for all of them.
                Access::Windows(Some(chunk)) if self.format == ARRAY_FORMAT => {
                    Access::Blocks(grown(chunk, &source.shape))
                }
                Access::Windows(block) => Access::Windows(Some(grown(
                    block.unwrap_or_else(|| smallvec::smallvec![1; source.shape.len()]),
                    &source.shape,
                ))),
                other => other,
            };
            Layout { access, remote: is_remote(source.uri()), ..layout }
        };
        Ok(layouts.into_iter().zip(sources).map(adapted).collect())
    }

    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>> {
        let files = self.admit(requests.iter().map(|request| &*request.source).collect(), query).await?;
        let blocks = self.java.load(requests, query).await.map_err(without_secrets);
        try_join_all(files.iter().map(|file| file.check_unchanged(query)).collect_vec()).await?;
        blocks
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

/// The loaded raster in a whole file of any format that GDAL tells by its content.
pub async fn decode(bytes: &[u8], query: &Query) -> Result<Raster> {
    // The libraries behind NetCDF and HDF read only real files.
    let unwritable = |error| Error::io(format!("cannot keep a temporary copy for GDAL: {error}"));
    let folder = tempfile::TempDir::with_prefix("sedonaj-").map_err(unwritable)?;
    let location = folder.path().join("bytes").to_string_lossy().into_owned();
    std::fs::write(&location, bytes).map_err(unwritable)?;

    let decoded = async {
        let file = query.once(&location, Admitted::new(&location, Origin::Temporary, query)).await?;
        let options = OpenOptions { format: Some(FORMAT.into()), ..OpenOptions::default() };
        let loaded = async { query.streaming().load_raster(&query.open(&location, &options).await?).await }.await;
        file.ask::<Value>(json!({"op": "forget"}), query).await?;
        loaded
    };
    let raster = decoded
        .await
        .map_err(|error| Error::new(error.kind(), error.to_string().replace(&location, "the given bytes")))?;
    let detached = |band: &Band| Band { source: None, ..band.clone() };
    let with_mask =
        |band: &Arc<Band>| Band { mask: band.mask.as_deref().map(|mask| Arc::new(detached(mask))), ..detached(band) };
    Ok(raster.with_bands(raster.bands.iter().map(with_mask)))
}
