//! One variable of one file as rows: a raster for each, and where that lies on the other axes.

use std::sync::Arc;

use sedonaj_model::{Band, Error, Grid, Raster, Result};
use sedonaj_reader::Options;

use super::{Arrays, Column, Georeference, Place, ValueOptions, Variable, coordinates};

/// The options of `read_cube`.
#[derive(Clone, Copy, Debug)]
pub struct CubeOptions {
    pub(crate) georeference: Georeference,
    decode_times: bool,
    values: ValueOptions,
}

impl CubeOptions {
    pub fn parse(text: &str) -> Result<Self> {
        let options = Options::parse(text, &["georeference", "decode_times", "unscale", "mask"])?;
        let is_ignored = Georeference::of(&options)? == Georeference::Ignored;
        Ok(Self {
            georeference: if is_ignored { Georeference::Ignored } else { Georeference::Moving },
            decode_times: options.flag("decode_times")?.unwrap_or(true),
            values: ValueOptions::of(&options)?,
        })
    }
}

pub(crate) struct Planes {
    /// The variable's.
    pub name: Arc<str>,
    pub count: u64,
    pub axes: Vec<Column>,
    /// Coordinates with one value, which may tell this file from others.
    pub scalars: Vec<Column>,
    pub rasters: Rasters,
}

pub(crate) enum Rasters {
    /// A band whose first axes are the columns. Where the grid moves, along which of those and through which grids.
    Sliced {
        whole: Raster,
        moving: Vec<usize>,
        grids: Vec<Grid>,
    },
    Listed(Vec<Raster>),
}

impl Planes {
    pub async fn of(
        arrays: Arrays<'_>,
        variable: &Variable,
        options: CubeOptions,
        wants_scalars: bool,
    ) -> Result<Self> {
        let band = arrays.band(variable, options.values).await?;
        let place = Place::of(arrays, variable, options.georeference).await?;
        let whole = place.raster([band]);
        let others = &whole.bands[0].axes[..variable.shape.len() - 2];
        let columns =
            others.iter().map(|axis| coordinates::column(arrays, variable, axis.source_axis, options.decode_times));
        let (mut axes, mut count) = (futures::future::try_join_all(columns).await?, 1_i64);
        for column in axes.iter_mut().rev() {
            column.stride = count as u64;
            let too_many = || Error::data(format!("{:?} rows are too many to count", variable.shape));
            count = count.checked_mul(column.values.len() as i64).ok_or_else(too_many)?;
        }
        let scalars = if wants_scalars {
            coordinates::scalars(arrays, variable, options.decode_times).await?
        } else {
            Vec::new()
        };
        let moving = place
            .moving
            .iter()
            .filter_map(|&moving| others.iter().position(|axis| axis.source_axis == moving))
            .collect();
        let rasters = Rasters::Sliced { whole, moving, grids: place.grids };
        Ok(Self { name: variable.path.as_str().into(), count: count as u64, axes, scalars, rasters })
    }

    pub fn raster(&self, row: u64) -> Raster {
        let (whole, moving, grids) = match &self.rasters {
            Rasters::Sliced { whole, moving, grids } => (whole, moving, grids),
            Rasters::Listed(rasters) => return rasters[row as usize].clone(),
        };
        let plane =
            self.axes.iter().fold(Band::clone(&whole.bands[0]), |band, axis| band.sliced(0, axis.index(row) as i64));
        let step = moving
            .iter()
            .map(|&axis| &self.axes[axis])
            .fold(0, |step, axis| step * axis.values.len() + axis.index(row));
        Raster { grid: grids.get(step).unwrap_or(&whole.grid).clone(), ..whole.with_bands([plane]) }
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        const BYTES_PER_RASTER: usize = 1024;
        let of_grid = |grid: &Grid| grid.crs.as_ref().map_or(0, |crs| crs.as_str().len());
        let rasters = match &self.rasters {
            Rasters::Sliced { whole, grids, .. } => {
                BYTES_PER_RASTER + grids.iter().chain([&whole.grid]).map(of_grid).sum::<usize>()
            }
            Rasters::Listed(rasters) => rasters.len() * BYTES_PER_RASTER,
        };
        rasters
            + self.axes.iter().chain(&self.scalars).map(|column| column.values.get_array_memory_size()).sum::<usize>()
    }
}
