//! The loader of the format `zarr`.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::{Itertools, izip};
use sedonaj_model::{Block, Error, Raster, Region, Result, Shape, Source};
use sedonaj_reader::open::OpenOptions;
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Metadata, Query};
use sedonaj_store::redact;

use super::Store;
use super::array::Array;
use crate::cf::{Variable, planes_as_bands};

#[derive(Debug)]
pub struct ZarrLoader;

/// The array behind a source, and where in it the source begins.
async fn open(source: &Claimed, query: &Query) -> Result<(Arc<Array>, Shape)> {
    let stored = source.stored()?;
    let uri = stored.array().map_err(|error| error.within(redact(source.uri())))?;
    let array = Store::open(&stored.location, query).await?.array(&uri.path).await?;
    let refuse = |fault: String| Err(Error::data(format!("{}: {fault}", redact(source.uri()))));
    let variable = &array.header.variable;
    if variable.pixel_type != Some(source.pixel_type) {
        return refuse(format!(
            "the array holds {}, but the band says {}",
            array.header.data_type,
            source.pixel_type.name()
        ));
    }
    let (start, shape) = match &uri.chunk {
        None => (Region::whole(&variable.shape).start, &variable.shape),
        Some(chunk) => {
            let start = |(index, size, end): (&i64, &i64, &i64)| {
                index.checked_mul(*size).filter(|start| (0..*end).contains(start))
            };
            match izip!(chunk, &array.file_shape, &variable.shape).map(start).collect::<Option<Shape>>() {
                Some(start) if chunk.len() == variable.shape.len() => (start, &array.file_shape),
                _ => {
                    return refuse(format!(
                        "an array of {:?} in chunks of {:?} has no such chunk",
                        variable.shape, array.file_shape
                    ));
                }
            }
        }
    };
    let cut_short = izip!(&start, shape, &variable.shape).map(|(start, size, end)| (end - start).min(*size));
    if source.shape != *shape && !cut_short.eq(source.shape.iter().copied()) {
        return refuse(format!("its shape is {shape:?}, but the band says {:?}", source.shape));
    }
    Ok((array, start))
}

#[async_trait]
impl Loader for ZarrLoader {
    async fn describe(&self, location: &str, options: &OpenOptions, query: &Query) -> Result<Raster> {
        let described = async {
            if options.overview > 0 {
                return Err(Error::query("a Zarr array has no overview; name a coarser array with variable="));
            }
            let store = Store::open(location, query).await?;
            let variable = Variable::find(&store, options.variable.as_deref().unwrap_or_default()).await?;
            planes_as_bands(&store, &variable, options).await
        };
        described.await.map_err(|error| error.within(redact(location)))
    }

    async fn metadata(&self, source: &Source, query: &Query) -> Result<Metadata> {
        let stored = source.stored()?;
        crate::cf::metadata(&Store::open(&stored.location, query).await?, &stored.array()?.path).await
    }

    /// A chunk can be rewritten while the metadata stays, so nothing short of the chunks tells a version.
    async fn layouts(&self, sources: &[Arc<Claimed>], query: &Query) -> Result<Vec<Layout>> {
        let layout = |(array, _): (Arc<Array>, _)| Layout {
            version: None,
            access: Access::Blocks(array.chunk_shape.clone()),
            remote: array.is_remote(),
        };
        Ok(try_join_all(sources.iter().map(|source| open(source, query))).await?.into_iter().map(layout).collect())
    }

    async fn load(&self, requests: &[LoadRequest], query: &Query) -> Result<Vec<Block>> {
        let by_source = (0..requests.len()).into_group_map_by(|&index| Arc::as_ptr(&requests[index].source).addr());
        let load = |indices: Vec<usize>| async move {
            let source = &requests[indices[0]].source;
            let (array, origin) = open(source, query).await?;
            let in_array = |&index: &usize| {
                let Region { start, shape } = &requests[index].region;
                Region {
                    start: start.iter().zip(&origin).map(|(at, origin)| at + origin).collect(),
                    shape: shape.clone(),
                }
            };
            let regions = indices.iter().map(in_array).collect_vec();
            let pixels = array.read(&regions, source.pixel_type, query).await?;
            Ok::<_, Error>(indices.into_iter().zip(pixels))
        };
        let loaded = try_join_all(by_source.into_values().map(load).collect_vec()).await?.into_iter().flatten();
        Ok(loaded.sorted_by_key(|(index, _)| *index).map(|(index, pixels)| requests[index].answer(pixels)).collect())
    }
}
