//! Writing rows of rasters as a cube. Each chunk is compressed and put aside as its row comes. Only at the end are the
//! axes known, and with them the chunks' places.

mod axes;
mod place;
mod variable;

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::SchemaRef;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_kernels::derived::warp::grids::coinciding;
use sedonaj_model::layout::{is_raster, read_rasters};
use sedonaj_model::{Crs, Error, Grid, PixelType, Raster, Region, Result, Window};
use sedonaj_reader::Query;
use sedonaj_reader::format::Attributes;
use sedonaj_store::{Staged, Upload, tasks};

use self::axes::Axes;
use self::variable::Variable;
use crate::spool::{Spool, unwritable};
use crate::{netcdf, output, zarr};

const CHUNK_SIDE: i64 = 512;
const MOST_CHUNKS: usize = 1 << 24;

/// Where a cube goes.
pub enum Target {
    NetCdf(Upload),
    /// With the store's location.
    Zarr(Staged, String),
}

pub struct CubeWriter {
    target: Target,
    spool: Spool,
    axes: Axes,
    /// Each with its place among the columns.
    variables: Vec<(usize, Variable)>,
    grid: Option<Grid>,
    query: Query,
}

impl CubeWriter {
    pub fn new(target: Target, schema: &SchemaRef, query: &Query) -> Result<Self> {
        let mut names = HashSet::new();
        for name in schema.fields().iter().map(|field| field.name()) {
            let is_plain = name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
                && name.chars().all(|letter| letter.is_alphanumeric() || "_-.+ ".contains(letter))
                && name.len() <= 255
                && !name.starts_with("__")
                && !name.ends_with([' ', '.'])
                && name != "zarr.json";
            if !is_plain || !names.insert(name.to_lowercase()) {
                return Err(Error::query(format!(
                    "the column '{name}' needs a plain name of its own; give it one with AS"
                )));
            }
        }
        let rasters = schema.fields().iter().enumerate().filter(|(_, field)| is_raster(field.data_type()));
        let variables = rasters.map(|(place, field)| (place, Variable::new(field.name()))).collect_vec();
        if variables.is_empty() {
            return Err(Error::query("no column is a raster"));
        }
        let spool = match &target {
            Target::NetCdf(upload) => {
                Spool { file: upload.file().try_clone().map_err(unwritable)?, length: 0, encode: netcdf::write::encode }
            }
            Target::Zarr(..) => {
                Spool { file: tempfile::tempfile().map_err(unwritable)?, length: 0, encode: zarr::write::encode }
            }
        };
        let mut writer =
            Self { target, spool, axes: Axes::new(schema)?, variables, grid: None, query: query.streaming() };
        if matches!(writer.target, Target::NetCdf(_)) {
            writer.spool.append(&netcdf::write::ROOM_FOR_START)?;
        }
        Ok(writer)
    }

    pub async fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let first_row = self.axes.add(batch, &self.query).await?;
        let mut jobs = Vec::new();
        for (number, (place, variable)) in self.variables.iter_mut().enumerate() {
            let column: &ArrayRef = batch.column(*place);
            for (row, raster) in read_rasters(column)?
                .into_iter()
                .enumerate()
                .filter_map(|(row, raster)| Some((first_row + row, raster?)))
            {
                let planes = async {
                    check_grid(self.grid.get_or_insert_with(|| raster.grid.clone()), &raster)?;
                    let planes = output::planes(&raster)?;
                    Ok((variable.admit(&planes, &self.query).await?, planes))
                };
                let planes: Result<_> = planes.await;
                let (encoding, planes) =
                    planes.map_err(|error| error.within(format_args!("the column {}", variable.name)))?;
                jobs.extend(planes.into_iter().enumerate().map(|(band, plane)| (number, row, band, plane, encoding)));
            }
        }
        let Some(grid) = &self.grid else { return Ok(()) };
        let (chunk, whole) = (chunk_shape(grid), [grid.height, grid.width]);
        let windows: Vec<Window> = Region::whole(&whole).blocks(&chunk, &whole).map(|region| region.window()).collect();
        let (query, encode) = (self.query.clone(), self.spool.encode);
        // Neighbouring planes often share their source's chunks, so each window goes through them all.
        let work =
            windows.into_iter().cartesian_product(jobs).map(move |(window, (number, row, band, plane, encoding))| {
                let query = query.clone();
                async move {
                    let tile = query.read(&[(&*plane, window)]).await?.remove(0);
                    let (pixels, used) = encoding.chunk(&tile, chunk)?;
                    let position = [band as i64, window.y / chunk[0], window.x / chunk[1]];
                    Ok((number, row, position, used, encode(&pixels, encoding.pixel_type.size())?))
                }
            });
        let mut chunks = tasks::in_order(work, 2 * tasks::workers()).boxed();
        while let Some((number, row, position, used, bytes)) = chunks.try_next().await? {
            let variable = &mut self.variables[number].1;
            if variable.add(row, position, used, self.spool.append(&bytes)?) > MOST_CHUNKS {
                return Err(Error::query(format!(
                    "the column {} has more than the limit of {MOST_CHUNKS} chunks",
                    variable.name
                )));
            }
        }
        Ok(())
    }

    /// Gives the cube its name, and returns the number of rows.
    pub async fn finish(self) -> Result<u64> {
        let Self { target, mut spool, axes, variables, grid, query } = self;
        let grid = grid.ok_or_else(|| Error::query("there is no raster to write"))?;
        let (rows, is_netcdf) = (axes.rows(), matches!(target, Target::NetCdf(_)));
        let (mut arrays, positions) = axes.finish(&mut spool)?;
        let leading = arrays.iter().flat_map(|array| array.axes.clone()).collect_vec();
        let place = place::Place::of(&grid, &mut spool)?;
        let mut data = Vec::new();
        for (_, variable) in variables {
            data.push(variable.finish(&leading, &positions, &place, chunk_shape(&grid), is_netcdf)?);
        }
        let bands = data
            .iter()
            .flat_map(|array| &array.axes[leading.len()..array.axes.len() - 2])
            .unique()
            .cloned()
            .collect_vec();
        for (name, count) in bands {
            let numbers = (1..=count).collect_vec();
            arrays.push(spool.small(
                &name,
                vec![(name.clone(), count)],
                PixelType::Int64,
                bytemuck::cast_slice(&numbers),
                Attributes::default(),
            )?);
        }
        arrays.extend(place.arrays.into_iter().chain(data));
        let bare = arrays.iter().flat_map(|array| &array.axes).unique().filter(|(name, length)| {
            !arrays.iter().any(|array| array.axes == [(name.clone(), *length)] && array.name == *name)
        });
        if let Some(name) = bare.map(|(name, _)| name).chain(arrays.iter().map(|array| &array.name)).duplicates().next()
        {
            return Err(Error::query(format!(
                "the cube needs the name '{name}' for its grid; rename that column with AS"
            )));
        }
        let attributes = attributes([("Conventions", "CF-1.8".into())]);
        match target {
            Target::NetCdf(upload) => {
                netcdf::write::finish(&arrays, &attributes, &mut spool)?;
                upload.commit_without(|location| vec![format!("{location}.aux.xml")]).await?;
            }
            Target::Zarr(staged, location) => {
                zarr::write::stage(&arrays, &attributes, &spool, &staged, &location, query.stores()).await?;
                staged.commit(query.stores()).await?;
            }
        }
        Ok(rows as u64)
    }
}

fn chunk_shape(grid: &Grid) -> [i64; 2] {
    // Even chunks leave no thin one at the edge, which would be mostly padding.
    [grid.height, grid.width]
        .map(|length| (length as u64).div_ceil((length as u64).div_ceil(CHUNK_SIDE as u64).max(1)).max(1) as i64)
}

fn check_grid(grid: &Grid, raster: &Arc<Raster>) -> Result<()> {
    if grid.width == 0 || grid.height == 0 {
        return Err(Error::query("a raster has no pixels"));
    }
    match Crs::same(grid.crs.as_ref(), raster.grid.crs.as_ref())
        && coinciding(&raster.grid, grid) == Some(grid.window())
    {
        true => Ok(()),
        false => Err(Error::query("a raster is on another grid than the first; align it with RS_ReprojectMatch")),
    }
}

fn attributes<const N: usize>(entries: [(&str, serde_json::Value); N]) -> Attributes {
    Attributes(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}
