//! Pixels as lists, which `unnest` turns into rows.

mod table;

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array};
use arrow::datatypes::{DataType, Fields};
use sedonaj_kernels::vectorize::{Figure, Invalid, plane_values};
use sedonaj_model::{Band, Error, Raster, Result, Window};

use crate::function::nested::{fields, list_of_structs, lists, structs};
use crate::function::{Args, BlockPlan, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type};

/// Under `unnest`, a raster is listed in parts of at most this many pixels.
const PART_PIXELS: i64 = 1 << 16;
/// And of at most this many in all its bands.
const PART_VALUES: i64 = 1 << 20;
const MOST_PARTS: i64 = 1 << 24;
/// What a listed pixel takes beside its WKB: two views, x, y, and its value as read and as listed.
const ITEM_BYTES: usize = 64;

const FIGURES: [(&str, Figure, &str, &str, &str); 3] = [
    (
        "RS_PixelAsCentroids",
        Figure::Centre,
        "centre",
        "ST_AsText(RS_PixelAsCentroids(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 1)[2]['geom'])",
        "POINT(15 25)",
    ),
    (
        "RS_PixelAsPoints",
        Figure::Corner,
        "upper-left corner",
        "ST_AsText(RS_PixelAsPoints(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 1)[2]['geom'])",
        "POINT(10 30)",
    ),
    (
        "RS_PixelAsPolygons",
        Figure::Outline,
        "outline",
        "ST_Area(RS_PixelAsPolygons(RS_MakeEmptyRaster(1, 4, 3, 0, 30, 10), 1)[2]['geom'])",
        "100.0",
    ),
];

pub fn functions() -> Vec<Function> {
    let array = Function::new("RS_BandAsArray", "The stored values of a band, nodata too, row by row.")
        .signature("r: raster, band: int")
        .returns(DataType::new_list(DataType::Float64, true))
        .example("RS_BandAsArray(RS_MakeEmptyRaster(1, 2, 1, 0, 0, 1), 1)", "[0.0, 0.0]")
        .estimates(|args| estimate(args, |_| size_of::<f64>()))
        .blocks(plan_arrays);
    let figures = FIGURES.map(|(name, figure, shape, sql, result)| {
        let description = format!(
            "A list of `{{geom, value, x, y}}` for the valid pixels of a band, row by row: the pixel's {shape}, \
             its value, and its column and row from 1. Directly under `unnest` it streams, for a raster of any size."
        );
        let of_part = listing(Function::new(name, "").signature("r: raster, band: int, part: int"), figure);
        let whole = Function::new(name, description).signature("r: raster, band: int").example(sql, result);
        listing(whole.in_parts(parts(), of_part), figure)
    });
    std::iter::once(array).chain(figures).chain([table::function()]).collect()
}

fn parts() -> Function {
    Function::new("RS_Parts", "")
        .signature("r: raster")
        .returns(DataType::new_list(DataType::Int64, true))
        .computes(list_parts)
}

fn listing(declared: Declaration, figure: Figure) -> Function {
    declared
        .returns(list_of_structs(item_fields()))
        .estimates(move |args| estimate(args, |_| ITEM_BYTES + figure.wkb_bytes()))
        .blocks(move |args| plan_figures(args, figure))
}

fn item_fields() -> Fields {
    fields([("geom", geometry_type()), ("value", DataType::Float64), ("x", DataType::Int64), ("y", DataType::Int64)])
}

/// A grid cut into whole rows or, where one is too long, into pieces of a row.
struct Parts {
    grid: Window,
    width: i64,
    height: i64,
    per_row: i64,
}

impl Parts {
    fn of(Raster { grid, bands, .. }: &Raster) -> Self {
        let pixels = (PART_VALUES / bands.len().max(1) as i64).min(PART_PIXELS);
        let width = grid.width.clamp(1, pixels);
        Self { grid: grid.window(), width, height: pixels / width, per_row: (grid.width - 1).max(0) / width + 1 }
    }

    /// At least one, so that a wrong band is refused for an empty raster too.
    fn count(&self) -> Result<i64> {
        let count = self.per_row.saturating_mul((self.grid.height - 1).max(0) / self.height + 1);
        if count > MOST_PARTS {
            let Window { width, height, .. } = self.grid;
            return Err(Error::query(format!(
                "{width} by {height} pixels are too many to list; use RS_Clip or RS_Resample"
            )));
        }
        Ok(count)
    }

    fn window(&self, part: i64) -> Window {
        let whole =
            Window::new(part % self.per_row * self.width, part / self.per_row * self.height, self.width, self.height);
        whole.intersection(&self.grid).unwrap_or_default()
    }
}

fn list_parts(args: &Args) -> Result<ArrayRef> {
    let rasters = args.rasters("r")?;
    let counts = args.each(|row| Parts::of(some!(rasters.get(row))).count().map(Some))?;
    let parts = Int64Array::from_iter_values(counts.iter().flatten().flat_map(|&count| 0..count));
    lists(Arc::new(parts), counts.iter().map(|count| count.map(|count| count as usize)))
}

/// The pixels that a row lists.
struct Wanted {
    raster: Arc<Raster>,
    plane: Arc<Band>,
    window: Window,
}

fn wanted(args: &Args) -> Result<Vec<Option<Wanted>>> {
    let (rasters, bands, parts) = (args.rasters("r")?, args.ints("band")?.or(1), args.ints("part")?);
    args.each(|row| {
        let raster = some!(rasters.get(row)).clone();
        let window = parts.at(row).map_or(raster.grid.window(), |part| Parts::of(&raster).window(part));
        Ok(Some(Wanted { plane: raster.plane(some!(bands.at(row)))?, raster, window }))
    })
}

fn estimate(args: &Args, pixel_bytes: impl Fn(&Raster) -> usize) -> Result<Vec<usize>> {
    let bytes = |Wanted { raster, window, .. }| match window.pixels().saturating_mul(pixel_bytes(&raster)) {
        bytes @ ..=Band::MOST_LOADED_BYTES => Ok(bytes),
        _ => Err(Error::memory(format!(
            "a list of {} by {} pixels is 2 GiB or more, too large to hold; cut the raster with RS_Tile",
            window.width, window.height
        ))),
    };
    wanted(args)?.into_iter().map(|row| row.map_or(Ok(0), bytes)).collect()
}

fn plan_arrays(args: &Args) -> Result<BlockPlan> {
    let rows = wanted(args)?;
    let task = |row: usize| {
        rows[row].as_ref().map(|row| plane_values(row.plane.clone(), row.window, Invalid::AsStored)).transpose()
    };
    args.plan_rows(task, |rows| {
        let lengths: Vec<_> = rows.iter().map(|row| row.as_ref().map(Vec::len)).collect();
        let values = itertools::concat(rows.into_iter().flatten());
        lists(Arc::new(Float64Array::from(values)), lengths.into_iter())
    })
}

fn plan_figures(args: &Args, figure: Figure) -> Result<BlockPlan> {
    let rows = Arc::new(wanted(args)?);
    let planned = rows.clone();
    let task = |row: usize| {
        planned[row].as_ref().map(|row| plane_values(row.plane.clone(), row.window, Invalid::AsNan)).transpose()
    };
    args.plan_rows(task, move |read| {
        let mut items = Items::default();
        let mut list =
            |(row, values): (&Option<Wanted>, Option<Vec<f64>>)| Some(items.add(row.as_ref()?, &values?, figure));
        let lengths: Vec<_> = rows.iter().zip(read).map(&mut list).collect();
        lists(items.finish()?, lengths.into_iter())
    })
}

#[derive(Default)]
struct Items {
    geometries: GeometryBuilder,
    values: Vec<f64>,
    columns: Vec<i64>,
    rows: Vec<i64>,
}

impl Items {
    /// Returns how many pixels were valid.
    fn add(&mut self, Wanted { raster, window, .. }: &Wanted, values: &[f64], figure: Figure) -> usize {
        let (before, mut wkb) = (self.values.len(), Vec::new());
        for (row, values) in window.rows().zip(values.chunks(window.width.max(1) as usize)) {
            for (column, &value) in window.columns().zip(values).filter(|(_, value)| !value.is_nan()) {
                figure.write(&raster.grid.transform, column, row, &mut wkb);
                self.geometries.push(&wkb, raster.grid.crs.as_ref());
                self.values.push(value);
                self.columns.push(column + 1);
                self.rows.push(row + 1);
            }
        }
        self.values.len() - before
    }

    fn finish(self) -> Result<ArrayRef> {
        let (columns, rows) = (Arc::new(Int64Array::from(self.columns)), Arc::new(Int64Array::from(self.rows)));
        structs(
            item_fields(),
            vec![self.geometries.finish(), Arc::new(Float64Array::from(self.values)), columns, rows],
            None,
        )
    }
}
