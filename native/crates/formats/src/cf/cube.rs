//! What `read_cube` and `list_variables` show of a location, in any format that has variables.

use std::sync::Arc;

use arrow::array::ArrayRef;
use sedonaj_model::{Band, Error, Raster, Result};
use sedonaj_reader::format::{Dataset, Wanted};
use sedonaj_reader::{Options, Query};
use sedonaj_store::redact;

use super::{Arrays, Georeference, ValueOptions, Variable, coordinates};

/// The options of `read_cube`.
#[derive(Clone, Copy, Debug)]
pub struct CubeOptions {
    georeference: Georeference,
    decode_times: bool,
    values: ValueOptions,
}

impl CubeOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text, &["georeference", "decode_times", "unscale", "mask"])?;
        Ok(Self {
            georeference: Georeference::of(&options)?,
            decode_times: options.flag("decode_times")?.unwrap_or(true),
            values: ValueOptions::of(&options)?,
        })
    }
}

/// One variable as a stack of planes.
#[derive(Debug)]
pub struct Cube {
    /// One band, with scale, offset and fill applied, whose last two axes are y and x.
    raster: Raster,
    /// The name and the coordinates of each other axis.
    pub axes: Vec<(Arc<str>, ArrayRef)>,
}

impl Cube {
    pub async fn open(location: &str, path: &str, options: CubeOptions, query: &Query) -> Result<Self> {
        let open = async {
            let dataset = query.dataset(location, Wanted::Cube).await?;
            let arrays = arrays(&*dataset, query)?;
            let variable = arrays.find(path).await?;
            let raster = arrays.whole_raster(&variable, options.georeference, options.values).await?;
            let others = &raster.bands[0].axes[..variable.shape.len() - 2];
            let columns = others
                .iter()
                .map(|axis| coordinates::column(arrays, &variable, axis.source_axis, options.decode_times));
            let columns = futures::future::try_join_all(columns).await?;
            let axes = others.iter().map(|axis| axis.name.clone()).zip(columns).collect();
            Result::<_>::Ok(Self { raster, axes })
        };
        open.await.map_err(|error| error.within(redact(location)))
    }

    /// The plane at an index on each of [`Self::axes`].
    pub fn plane(&self, position: &[i64]) -> Raster {
        let whole = Band::clone(&self.raster.bands[0]);
        self.raster.with_bands([position.iter().fold(whole, |band, &index| band.sliced(0, index))])
    }
}

/// The variables that can be rasters.
pub async fn grids_at(location: &str, query: &Query) -> Result<Vec<Variable>> {
    let grids = async { arrays(&*query.dataset(location, Wanted::Cube).await?, query)?.grids().await };
    grids.await.map_err(|error| error.within(redact(location)))
}

fn arrays<'a>(dataset: &'a dyn Dataset, query: &'a Query) -> Result<Arrays<'a>> {
    Ok(Arrays::new(dataset.variables().ok_or_else(|| Error::data("the file has only bands, and no variables"))?, query))
}
