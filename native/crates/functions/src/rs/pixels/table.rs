//! `RS_Pixels`: each pixel with all its bands, as a model is trained on them.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Float64Builder, ListBuilder};
use arrow::datatypes::{DataType, Fields};
use geo::Coord;
use itertools::{Itertools, iproduct};
use sedonaj_kernels::vectorize::{Invalid, plane_values};
use sedonaj_model::{Crs, Result};

use super::{ITEM_BYTES, Wanted, estimate, parts, wanted};
use crate::function::nested::{fields, list_of_structs, lists, structs};
use crate::function::{Args, BlockPlan, Declaration, Function};

pub fn function() -> Function {
    let body = |declared: Declaration| {
        let bytes = |args: &Args| estimate(args, |raster| ITEM_BYTES + 2 * size_of::<f64>() * raster.bands.len());
        declared.returns(list_of_structs(item_fields())).estimates(bytes).blocks(plan)
    };
    let whole = Function::new(
        "RS_Pixels",
        "A list of `{x, y, values}` for the pixels that have any valid band, row by row: the centre in the raster's CRS, \
         and a list of each band's value or NULL. Directly under `unnest` it streams, for a raster of any size.",
    );
    let of_part = body(Function::new("RS_Pixels", "").signature("r: raster, part: int"));
    body(
        whole
            .signature("r: raster")
            .example("RS_Pixels(RS_Example())[2]['values']", "[1.0, 2.0, 3.0]")
            .in_parts(parts(), of_part),
    )
}

fn item_fields() -> Fields {
    fields([
        ("x", DataType::Float64),
        ("y", DataType::Float64),
        ("values", DataType::new_list(DataType::Float64, true)),
    ])
}

fn plan(args: &Args) -> Result<BlockPlan> {
    let (rows, mut bands) = (wanted(args)?, Vec::new());
    for Wanted { raster, window, .. } in rows.iter().flatten() {
        for band in 1..=raster.bands.len() as i64 {
            bands.push(plane_values(raster.plane(band)?, *window, Invalid::AsNan)?);
        }
    }
    let tasks = bands.iter().map(|task| task.clone() as _).collect();
    let finish = move || {
        let (mut read, mut centres, mut lengths) = (bands.iter(), Vec::new(), Vec::new());
        let mut values = ListBuilder::new(Float64Builder::new());
        for row in &rows {
            let Some(Wanted { raster, window, .. }) = row else {
                lengths.push(None);
                continue;
            };
            let planes: Vec<_> = read.by_ref().take(raster.bands.len()).map(|task| task.result()).try_collect()?;
            let before = centres.len();
            for (pixel, (y, x)) in iproduct!(window.rows(), window.columns()).enumerate() {
                if planes.iter().any(|plane| !plane[pixel].is_nan()) {
                    values.append_value(planes.iter().map(|plane| Some(plane[pixel]).filter(|value| !value.is_nan())));
                    centres.push(Coord::from(raster.grid.transform.to_world(x as f64 + 0.5, y as f64 + 0.5)));
                }
            }
            if let Some(mesh) = raster.grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten() {
                mesh.to_base(&mut centres[before..]);
            }
            lengths.push(Some(centres.len() - before));
        }
        let column =
            |of: fn(&Coord) -> f64| Arc::new(Float64Array::from_iter_values(centres.iter().map(of))) as ArrayRef;
        let items =
            structs(item_fields(), vec![column(|at| at.x), column(|at| at.y), Arc::new(values.finish())], None)?;
        lists(items, lengths.into_iter())
    };
    Ok(BlockPlan { tasks, bytes: 0, finish: Box::new(finish) })
}
