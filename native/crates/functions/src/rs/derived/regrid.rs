//! Derived rasters on another grid.

use arrow::array::ArrayRef;
use futures::{StreamExt, TryStreamExt};
use sedonaj_kernels::derived::warp::{Algorithm, Mapping, grids, in_one_crs};
use sedonaj_model::layout::write_rasters;
use sedonaj_model::{Crs, Error, Grid, Raster, Result};
use sedonaj_reader::Query;
use sedonaj_reader::derived::{Maker, overviews};

use super::{Made, OPENED_AT_ONCE, Rows};
use crate::function::{Args, Column, Function, Work, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_Resample",
            "Changes the number of pixels and keeps the extent or, with `useScale`, changes their size, of either sign, \
             and keeps the origin. `gridX` and `gridY`, or a reference's origin, are a point that the new lattice passes through. \
             Algorithms are `NearestNeighbor`, `Bilinear`, `Cubic`, `CubicSpline`, `Lanczos`, `Average`, `Mode` and `Sum`.",
        )
        .signature("r: raster, widthOrScale: double, heightOrScale: double, useScale: bool, algorithm: text")
        .signature("r: raster, widthOrScale: double, heightOrScale: double, gridX: double, gridY: double, useScale: bool, algorithm: text")
        .signature("r: raster, reference: raster, useScale: bool, algorithm: text")
        .example("RS_Width(RS_Resample(RS_Example(), 16, 8, false, 'Average'))", "16")
        .derives(resample),
        Function::new(
            "RS_ReprojectMatch",
            "Warps a raster onto the grid and CRS of `reference`, whose pixels are not read. Pixels that the raster \
             does not reach are invalid. Algorithms are those of `RS_Resample`; the default is the nearest pixel.",
        )
        .signature("r: raster, reference: raster, [algorithm: text]")
        .example("RS_Width(RS_ReprojectMatch(RS_Example(), RS_MakeEmptyRaster(1, 'B', 10, 10, 50, 90, 1)))", "10")
        .derives(|args, rows| {
            let (rasters, references, algorithms) = (args.rasters("r")?, args.rasters("reference")?, algorithms(args)?);
            rows.each(|maker, row| {
                let (raster, reference) = (some!(rasters.get(row)), some!(references.get(row)));
                maker.warp(raster, &reference.grid, some!(algorithms.at(row))).map(Some)
            })
        }),
        Function::new(
            "RS_Transform",
            "Reprojects onto the grid that gdalwarp would choose, or onto square pixels of `pixelSize`. Pixels that the \
             raster does not reach are invalid. Algorithms are those of `RS_Resample`; `Sum` keeps totals.",
        )
        .signature("r: raster, crs: crs, [algorithm: text], [pixelSize: double]")
        .example("RS_SRID(RS_Transform(RS_SetSRID(RS_Example(), 32632), 3857))", "3857")
        .derives(transform),
        Function::new(
            "RS_TileXYZ",
            "A web-mercator tile of 256 by 256 pixels, from the coarsest overview that is fine enough; NULL if the tile \
             lies off the raster. `y` counts from the north.",
        )
        .signature("r: raster, z: int, x: int, y: int, [algorithm: text]")
        .example("RS_Width(RS_TileXYZ(RS_Example(), 0, 0, 0))", "256")
        .returns_raster()
        .estimates(|args| {
            super::estimate(args, |args, rows| {
                let tiles = tiles(args)?;
                rows.each(|maker, row| some!(&tiles[row]).made_from(&some!(&tiles[row]).raster, maker).map(Some))
            })
        })
        .awaits(Work::Opens, web_tiles),
    ]
}

fn algorithms(args: &Args) -> Result<Column<Algorithm>> {
    Ok(args.texts("algorithm")?.parse(|name| Algorithm::parse(name))?.or(Algorithm::Nearest))
}

fn resample(args: &Args, rows: Rows) -> Result<Made> {
    let (rasters, references, by_scale, algorithms) =
        (args.rasters("r")?, args.rasters("reference")?, args.bools("useScale")?, algorithms(args)?);
    let (widths, heights) = (args.doubles("widthOrScale")?, args.doubles("heightOrScale")?);
    let (xs, ys) = (args.doubles("gridX")?, args.doubles("gridY")?);
    rows.each(|maker, row| {
        let (raster, by_scale, algorithm) =
            (some!(rasters.get(row)), some!(by_scale.at(row)), some!(algorithms.at(row)));
        let ((across, down), point) = if references.is_given() {
            let reference = &some!(references.get(row)).grid;
            if !in_one_crs(reference, &raster.grid) {
                return Err(Error::query("the reference has another CRS than the raster; use RS_ReprojectMatch"));
            }
            let transform = &reference.transform;
            let scale = match transform.is_skewed() {
                true => (transform.scale_x.hypot(transform.skew_y), -transform.scale_y.hypot(transform.skew_x)),
                false => (transform.scale_x, transform.scale_y),
            };
            (
                if by_scale { scale } else { (reference.width as f64, reference.height as f64) },
                Some((transform.origin_x, transform.origin_y)),
            )
        } else {
            let point = if xs.is_given() { Some((some!(xs.at(row)), some!(ys.at(row)))) } else { None };
            ((some!(widths.at(row)), some!(heights.at(row))), point)
        };
        let mut grid = if by_scale {
            grids::with_scale(&raster.grid, across, down)?
        } else {
            grids::with_size(&raster.grid, across, down)?
        };
        if let Some(point) = point {
            grid = grids::snapped(&grid, &raster.grid, point, by_scale)?;
        }
        maker.warp(raster, &grid, algorithm).map(Some)
    })
}

fn transform(args: &Args, rows: Rows) -> Result<Made> {
    let (rasters, algorithms, sizes) = (args.rasters("r")?, algorithms(args)?, args.doubles("pixelSize")?);
    let targets = args
        .texts("crs")?
        .parse(|text| Crs::parse(text)?.ok_or_else(|| Error::query(format!("'{text}' is no CRS to transform to"))))?;
    // The planes of a cube share their grid, and surveying one round the globe takes milliseconds.
    let mut latest = None;
    rows.each(|maker, row| {
        let (raster, crs, algorithm) = (some!(rasters.get(row)), some!(targets.get(row)), some!(algorithms.at(row)));
        let size = if sizes.is_given() { Some(some!(sizes.at(row))) } else { None };
        let wanted = (&raster.grid, crs, size, algorithm == Algorithm::Sum);
        let grid = match latest.take() {
            Some((earlier, grid)) if earlier == wanted => grid,
            _ => grids::reprojected(wanted.0, crs, size, wanted.3)?,
        };
        maker.warp(raster, &latest.insert((wanted, grid)).1, algorithm).map(Some)
    })
}

struct WebTile {
    raster: std::sync::Arc<Raster>,
    grid: Grid,
    algorithm: Algorithm,
    /// How many of the raster's pixels lie along one of the tile's.
    reduction: f64,
}

impl WebTile {
    fn made_from(&self, level: &Raster, maker: &mut Maker) -> Result<Raster> {
        maker.warp(level, &self.grid, self.algorithm)
    }

    async fn made_from_best_level(self, query: Query) -> Result<Raster> {
        /// As in gdalwarp, a level that is only just too coarse will do.
        const SLACK: f64 = 0.1;
        // An overview holds means or samples, which do not add up.
        let is_reduced = self.reduction > 1.0 + SLACK && self.algorithm != Algorithm::Sum;
        let levels = if is_reduced { overviews(&self.raster, &query).await? } else { Vec::new() };
        let is_fine =
            |level: &&Raster| self.raster.grid.width as f64 / level.grid.width as f64 <= self.reduction + SLACK;
        self.made_from(levels.iter().rfind(is_fine).unwrap_or(&self.raster), &mut Maker::default())
    }
}

fn tiles(args: &Args) -> Result<Vec<Option<WebTile>>> {
    let (rasters, algorithms) = (args.rasters("r")?, algorithms(args)?);
    let (zooms, xs, ys) = (args.ints("z")?, args.ints("x")?, args.ints("y")?);
    args.each(|row| {
        let (raster, algorithm) = (some!(rasters.get(row)).clone(), some!(algorithms.at(row)));
        let grid = grids::web_tile(some!(zooms.at(row)), some!(xs.at(row)), some!(ys.at(row)))?;
        if raster.grid.crs.is_none() {
            return Err(Error::query("the raster has no CRS, and so no place on a map; use RS_SetSRID or RS_SetCRS"));
        }
        let mapping = Mapping::new(&raster.grid, &grid)?;
        mapping
            .overlaps()?
            .then(|| Ok(WebTile { raster, grid, algorithm, reduction: mapping.reduction()? }))
            .transpose()
    })
}

async fn web_tiles(args: Args, query: Query) -> Result<ArrayRef> {
    let make = |tile: Option<WebTile>| {
        let query = query.clone();
        async move { some!(tile).made_from_best_level(query).await.map(Some) }
    };
    let work: Vec<_> = tiles(&args)?.into_iter().map(make).collect();
    write_rasters(futures::stream::iter(work).buffered(OPENED_AT_ONCE).boxed().try_collect::<Vec<_>>().await?)
}
