//! A store as `read_zarr` shows it: a raster for each position of the chunk grid, with a band for each array.

use std::sync::Arc;

use futures::future::try_join_all;
use itertools::{Itertools, izip};
use sedonaj_model::{ArrayItem, Band, Error, Item, Raster, Result, Shape, Window};
use sedonaj_reader::format::Variable;
use sedonaj_reader::{Options, Scope};
use sedonaj_store::redact;

use super::array::Array;
use super::store::Store;
use crate::cf::{Arrays, Georeference, Place, ValueOptions, grids_among};

#[derive(Debug)]
pub struct Chunks {
    place: Place,
    shape: Shape,
    chunk_shape: Shape,
    /// Each array's path, and a band of one whole chunk of it.
    bands: Vec<(String, Band)>,
}

impl Chunks {
    pub async fn open(location: &str, options: &str, scope: &Scope) -> Result<Self> {
        let options = Options::parse(options, &["arrays", "georeference", "unscale", "mask"])?;
        let (georeference, values) = (Georeference::of(&options)?, ValueOptions::of(&options)?);
        let open = async {
            let store = Store::open(location, scope).await?;
            let arrays = arrays(&store, options.text("arrays"), scope).await?;
            let (first, chunk_shape) = (&arrays[0].header.variable, arrays[0].file_shape.clone());
            let layout = |array: &Array| {
                let Variable { dimensions, shape, .. } = &array.header.variable;
                format!("[{}] of {shape:?} in chunks of {:?}", dimensions.iter().join(", "), array.file_shape)
            };
            let mut bands = Vec::new();
            for array in &arrays {
                let variable = &array.header.variable;
                let chunk = Variable { shape: array.file_shape.clone(), ..variable.clone() };
                let band = Arrays::new(&store, scope).band(&chunk, values).await?;
                bands.push((variable.path.clone(), band));
                if layout(array) != layout(&arrays[0]) {
                    return Err(Error::query(format!(
                        "the array '{}' is {}, but '{}' is {}; choose some that agree with arrays=",
                        first.path,
                        layout(&arrays[0]),
                        variable.path,
                        layout(array)
                    )));
                }
            }
            let place = Place::of(Arrays::new(&store, scope), first, georeference).await?;
            Ok(Self { place, shape: first.shape.clone(), chunk_shape, bands })
        };
        open.await.map_err(|error| error.within(redact(location)))
    }

    /// How many chunks there are along each axis.
    pub fn counts(&self) -> Shape {
        self.shape
            .iter()
            .zip(&self.chunk_shape)
            .map(|(&end, &size)| (end as u64).div_ceil(size as u64) as i64)
            .collect()
    }

    /// The source of each band is the whole chunk, as in SedonaDB; its view ends where the array does.
    pub fn raster(&self, position: &[i64]) -> Raster {
        let lengths: Shape = izip!(position, &self.chunk_shape, &self.shape)
            .map(|(at, size, end)| (end - at * size).min(*size))
            .collect();
        let band = |(path, whole): &(String, Band)| {
            let chunk = Item::Array(ArrayItem { path: path.clone(), chunk: Some(position.into()) });
            let source = whole.source.as_ref().and_then(|source| source.with_item(chunk).ok());
            let mut band = Band { source, ..whole.clone() };
            band.axes.iter_mut().zip(&lengths).for_each(|(axis, &length)| axis.narrow(0..length));
            band
        };
        let range = |axis: usize| {
            position[axis] * self.chunk_shape[axis]..position[axis] * self.chunk_shape[axis] + lengths[axis]
        };
        let grid = self.place.grid.cropped(&Window::spanning(range(self.place.x_axis), range(self.place.y_axis)));
        Raster { grid, ..self.place.raster(self.bands.iter().map(band)) }
    }
}

/// The named arrays, or else those of the root group that can be rasters. Never none.
async fn arrays(store: &Store, names: Option<&str>, scope: &Scope) -> Result<Vec<Arc<Array>>> {
    let paths = match names {
        Some(names) => names.split(',').map(|name| name.trim().trim_matches('/').to_owned()).collect_vec(),
        None => {
            let found = store.top_arrays(scope).await?.into_iter().collect::<Result<_>>()?;
            grids_among(found).into_iter().map(|variable| variable.path).collect()
        }
    };
    if paths.is_empty() {
        return Err(match Arrays::new(store, scope).grids().await?.iter().map(|variable| &variable.path).join(", ") {
            deeper if deeper.is_empty() => Error::data("there is no numeric array with two or more axes"),
            deeper => Error::query(format!("all arrays are in subgroups; choose with arrays= among {deeper}")),
        });
    }
    Raster::check_band_count(paths.len())?;
    try_join_all(paths.iter().map(|path| store.array(path, scope))).await
}
