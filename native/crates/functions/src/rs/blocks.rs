//! How a band's source is cut up.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};
use arrow::datatypes::{DataType, Fields};
use sedonaj_model::{Axis, Band, Result};
use sedonaj_reader::{Access, Layout, Query};

use crate::function::nested::{fields, structs};
use crate::function::{Args, Function, Work, some};

pub fn functions() -> Vec<Function> {
    vec![
        Function::new(
            "RS_BlockSize",
            "`{width, height}` of the tiles, strips or chunks in which a band, the first by default, is read; at \
             most the raster's own size. A loaded band is one block.",
        )
        .signature("r: raster, [band: int]")
        .returns(DataType::Struct(size_fields()))
        .example("RS_BlockSize(RS_FromPath('examples/dem.tif'))['width']", "128")
        .awaits(Work::Opens, block_sizes),
    ]
}

fn size_fields() -> Fields {
    fields(["width", "height"].map(|name| (name, DataType::Int64)))
}

async fn block_sizes(args: Args, query: Query) -> Result<ArrayRef> {
    let (rasters, numbers) = (args.rasters("r")?, args.ints("band")?.or(1));
    let bands = args.each(|row| Ok(Some(some!(rasters.get(row)).band(some!(numbers.at(row)))?.clone())))?;
    let present: Vec<&Band> = bands.iter().flatten().map(|band| &**band).collect();
    let mut layouts = query.layouts(&present).await?.into_iter();
    let sizes: Vec<_> = bands.iter().map(|band| Some(block_size(band.as_ref()?, layouts.next()?))).collect();
    let side = |side: usize| Arc::new(sizes.iter().map(|size| Some((*size)?[side])).collect::<Int64Array>()) as _;
    structs(size_fields(), vec![side(0), side(1)], Some(sizes.iter().map(Option::is_some).collect()))
}

fn block_size(band: &Band, layout: Option<Layout>) -> [i64; 2] {
    let shape = layout.and_then(|layout| match layout.access {
        Access::Blocks(shape) | Access::Computed { cell: shape, .. } => Some(shape),
        Access::Windows(shape) => shape,
    });
    let side = |axis: &Axis| shape.as_ref().map_or(axis.length, |shape| shape[axis.source_axis].min(axis.length));
    let (rows, columns) = band.plane_axes();
    [side(columns), side(rows)]
}
