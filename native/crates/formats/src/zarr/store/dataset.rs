//! The pixels of a store's arrays.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::{Itertools, izip};
use sedonaj_model::{Axis, Block, Error, Raster, Region, Result, Shape, Stored};
use sedonaj_reader::format::{Dataset, Variables};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::redact;

use super::{Array, Store};
use crate::cf::Arrays;

/// The array behind a source, and where in it the source begins.
async fn locate(store: &Store, source: &Claimed, scope: &Scope) -> Result<(Arc<Array>, Shape)> {
    let uri = source.stored()?.array().map_err(|error| error.within(redact(source.uri())))?;
    let array = store.array(&uri.path, scope).await?;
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
impl Dataset for Store {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        Arrays::new(self, scope).raster(options).await
    }

    async fn metadata(&self, source: &Stored, _: &[Axis], scope: &Scope) -> Result<Metadata> {
        Arrays::new(self, scope).metadata(&source.array()?.path).await
    }

    fn variables(&self) -> Option<&dyn Variables> {
        Some(self)
    }

    /// A chunk can be rewritten while the metadata stays, so nothing short of the chunks tells a version.
    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout> {
        let (array, _) = locate(self, source, scope).await?;
        Ok(Layout::new(None, Access::Blocks(array.chunk_shape.clone()), array.is_remote()))
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let by_source = (0..requests.len()).into_group_map_by(|&index| Arc::as_ptr(&requests[index].source).addr());
        let load = |indices: Vec<usize>| async move {
            let source = &requests[indices[0]].source;
            let (array, origin) = locate(self, source, scope).await?;
            let in_array = |&index: &usize| {
                let Region { start, shape } = &requests[index].region;
                Region {
                    start: start.iter().zip(&origin).map(|(at, origin)| at + origin).collect(),
                    shape: shape.clone(),
                }
            };
            let regions = indices.iter().map(in_array).collect_vec();
            let pixels = array.read(&regions, source.pixel_type, scope).await?;
            Ok::<_, Error>(indices.into_iter().zip(pixels))
        };
        let loaded = try_join_all(by_source.into_values().map(load).collect_vec()).await?.into_iter().flatten();
        Ok(loaded.sorted_by_key(|(index, _)| *index).map(|(index, pixels)| requests[index].answer(pixels)).collect())
    }
}
