//! The overviews that a derived band has from those of its files.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use itertools::Itertools;
use sedonaj_kernels::derived::warp::grids;
use sedonaj_model::{Band, GeoTransform, Grid, Layer, Raster, Recipe, Result, Source};

use super::Maker;
use crate::Query;

/// [`Query::overviews`], also of bands that are derived pixel by pixel from files that have them.
pub async fn overviews(raster: &Raster, query: &Query) -> Result<Vec<Raster>> {
    let levels = common_levels(raster.bands.iter().map(|band| raster.spatial_last(band)).collect(), query).await?;
    let level = |bands: Vec<Arc<Band>>| {
        let size = bands[0].window();
        Ok(Raster {
            grid: grids::with_size(&raster.grid, size.width as f64, size.height as f64)?,
            ..raster.with_bands(bands)
        })
    };
    levels.into_iter().map(level).collect()
}

/// All the bands at each reduced size that they share, finest first.
async fn common_levels(bands: Vec<Arc<Band>>, query: &Query) -> Result<Vec<Vec<Arc<Band>>>> {
    let mut common: Option<Vec<Vec<Arc<Band>>>> = None;
    for band in bands {
        let own = levels(band, query).await?;
        let earlier = common.unwrap_or_else(|| vec![Vec::new(); own.len()]);
        let alike = earlier
            .into_iter()
            .zip(own)
            .take_while(|(others, own)| others.iter().all(|other| other.window() == own.window()));
        let shared = alike.map(|(others, own)| [others, vec![own]].concat()).collect_vec();
        if shared.is_empty() {
            return Ok(shared);
        }
        common = Some(shared);
    }
    Ok(common.unwrap_or_default())
}

fn levels(band: Arc<Band>, query: &Query) -> BoxFuture<'_, Result<Vec<Arc<Band>>>> {
    /// Deeper recipes may share inputs in more ways than are worth following.
    const MOST_DEPTH: usize = 8;
    async move {
        if let Some(mask) = band.mask.clone() {
            let both = common_levels(vec![Arc::new(Band { mask: None, ..Band::clone(&band) }), mask], query).await?;
            return Ok(both
                .iter()
                .map(|both| Arc::new(Band { mask: Some(both[1].clone()), ..Band::clone(&both[0]) }))
                .collect());
        }
        let size = band.window();
        let Some(Source::Derived(derivation)) = &band.source else {
            let grid = Grid { width: size.width, height: size.height, transform: GeoTransform::UNIT, crs: None };
            return Ok(query
                .overviews(&Raster::new(grid, [Band::clone(&band)]))
                .await?
                .into_iter()
                .flat_map(|level| level.bands)
                .collect());
        };
        let recipe = derivation.recipe()?;
        let is_whole = !band.is_loaded()
            && band.source_shape == recipe.shape
            && band.axes
                == Band::new(band.pixel_type, band.axes.iter().map(|axis| axis.name.clone()).zip(recipe.shape.clone()))
                    .axes;
        if !(is_whole
            && recipe.step.is_pointwise()
            && derivation.depth() <= MOST_DEPTH
            && recipe.shape.len() == 2
            && recipe.layers.iter().all(|layer| layer.window() == size))
        {
            return Ok(Vec::new());
        }
        let inputs = common_levels(recipe.layers.iter().map(|layer| layer.band.clone()).collect(), query).await?;
        let level = |inputs: Vec<Arc<Band>>| {
            let (shape, layers) = (inputs[0].shape(), inputs.into_iter().map(Layer::from).collect());
            let made = Maker::default().band(Recipe { shape, layers, step: recipe.step.clone(), ..**recipe }, &band)?;
            Ok(Arc::new(Band { name: band.name.clone(), nodata: band.nodata, ..made }))
        };
        inputs.into_iter().map(level).collect()
    }
    .boxed()
}
