//! The body of the terrain functions, which ask a file for the unit of its heights.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_kernels::derived::terrain::Measure;
use sedonaj_model::layout::write_rasters;
use sedonaj_model::{Band, Raster, Result, Source};
use sedonaj_reader::Query;
use sedonaj_reader::derived::Maker;

use super::{Made, OPENED_AT_ONCE, Rows, estimate};
use crate::function::{Args, Declaration, Function, Work, some};

/// The metres in a unit of height, by URI, for the bands whose files state it.
type Units = HashMap<Arc<str>, f64>;

impl Declaration {
    pub(super) fn measures(self, measure: Measure) -> Function {
        self.returns_raster()
            .estimates(move |args| estimate(args, |args, rows| terrain(args, rows, measure, &Units::new())))
            .awaits(Work::Opens, move |args, query| in_stated_units(args, query, measure))
    }
}

fn terrain(args: &Args, rows: Rows, measure: Measure, units: &Units) -> Result<Made> {
    let rasters = args.rasters("r")?;
    rows.each(|maker, row| {
        let raster = some!(rasters.get(row));
        let of_file = || units.get(raster.bands.first()?.source.as_ref()?.uri()).copied();
        maker.terrain(raster, measure, unit_of_crs(raster).or_else(of_file)).map(Some)
    })
}

fn unit_of_crs(raster: &Raster) -> Option<f64> {
    raster.grid.crs.as_ref()?.height_unit()
}

async fn in_stated_units(args: Args, query: Query, measure: Measure) -> Result<ArrayRef> {
    let rasters = args.rasters("r")?;
    let unstated = (0..args.rows())
        .filter_map(|row| rasters.get(row))
        .filter(|raster| raster.grid.crs.is_some() && unit_of_crs(raster).is_none());
    let bands = unstated.filter_map(|raster| raster.bands.first());
    let bands = bands.unique_by(|band| band.source.as_ref().map(Source::uri));
    let asked = bands.map(|band| unit_of_file(band, &query)).collect_vec();
    let units: Vec<_> = futures::stream::iter(asked).buffer_unordered(OPENED_AT_ONCE).boxed().try_collect().await?;
    let rows = Rows { args: &args, maker: Maker::default() };
    let made = terrain(&args, rows, measure, &units.into_iter().flatten().collect())?;
    write_rasters(made.into_iter().map(|(raster, _)| raster))
}

async fn unit_of_file(band: &Band, query: &Query) -> Result<Option<(Arc<str>, f64)>> {
    match query.metadata(band).await {
        Ok(metadata) => {
            Ok(band.source.as_ref().map(|source| source.uri().clone()).zip(metadata.metres_per_height_unit))
        }
        // Loaded pixels outlive their file.
        Err(_) if band.is_loaded() => Ok(None),
        Err(error) => Err(error),
    }
}
