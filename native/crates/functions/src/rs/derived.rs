//! The functions that make a raster from rasters. Over unloaded bands, none of them reads a pixel.

mod aggregates;
mod analysis;
mod expression;
mod maths;
mod regrid;
mod surfaces;
mod terrain;
mod values;

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::ArrayRef;
use itertools::Itertools;
use sedonaj_model::layout::{is_raster, loaded_bytes, write_rasters};
use sedonaj_model::{Error, Raster, Result};
use sedonaj_reader::BlockSignature;
use sedonaj_reader::derived::Maker;

use crate::function::{Args, Declaration, Function, some};
pub use aggregates::aggregates;

const OPENED_AT_ONCE: usize = 64;

pub fn functions() -> Vec<Function> {
    [maths::functions(), values::functions(), regrid::functions(), analysis::functions(), surfaces::functions()]
        .into_iter()
        .flatten()
        .collect()
}

/// The function by which SQL calls a block function.
pub fn block_function(function: BlockSignature, description: String) -> Function {
    let declared = Function::new(&function.name, description).signature("r: raster...");
    let body = move |args: &Args, rows: Rows| {
        let columns = args.repeated_rasters("r")?;
        rows.each(|maker, row| {
            let rasters: Vec<_> = some!(columns.iter().map(|column| Some(&**column.get(row)?)).collect::<Option<_>>());
            maker.call(&function, &rasters).map(Some)
        })
    };
    let counted = body.clone();
    declared.returns_raster().estimates(move |args| estimate(args, &counted)).computes(move |args| derive(args, &body))
}

fn derive(args: &Args, body: impl Fn(&Args, Rows) -> Result<Made>) -> Result<ArrayRef> {
    write_rasters(body(args, Rows { args, maker: Maker::default() })?.into_iter().map(|(raster, _)| raster))
}

/// Reads its arguments, and then calls [`Rows::each`].
type Derive = fn(&Args, Rows) -> Result<Made>;

/// Each row's raster, and the bytes of its pixels that were computed at once.
type Made = Vec<(Option<Arc<Raster>>, usize)>;

impl Declaration {
    /// A body that makes a derived raster for each row.
    fn derives(self, body: Derive) -> Function {
        self.returns_raster().estimates(move |args| estimate(args, body)).computes(move |args| derive(args, body))
    }

    /// A body that makes one of all the rows.
    fn gathers(self, body: fn(&Args) -> Result<Option<Raster>>) -> Function {
        self.returns_raster().computes(move |args| write_rasters([body(args)?]))
    }
}

fn the_same<T: PartialEq>(what: &str, mut values: impl Iterator<Item = T>) -> Result<Option<T>> {
    match values.all_equal_value() {
        Ok(value) => Ok(Some(value)),
        Err(None) => Ok(None),
        Err(Some(_)) => Err(Error::query(format!("the {what} must be the same in all rows of a group"))),
    }
}

fn estimate(args: &Args, body: impl Fn(&Args, Rows) -> Result<Made>) -> Result<Vec<usize>> {
    // A recipe holds its geometry as text.
    let recipes = args.geometry_bytes().into_iter().map(|bytes| bytes / 3 * 4);
    let mut arrays = parameters(args).flat_map(|name| args.arrays(name));
    if arrays.all(|(array, _)| loaded_bytes(array, 0..array.len()) == 0) {
        return Ok(recipes.collect());
    }
    Ok(body(args, Rows { args, maker: Maker::counting() })?
        .into_iter()
        .zip(recipes)
        .map(|((_, bytes), recipe)| bytes.max(recipe))
        .collect())
}

fn parameters(args: &Args) -> impl Iterator<Item = &'static str> {
    args.function()
        .declared
        .signatures
        .iter()
        .flat_map(|signature| &signature.parameters)
        .map(|(name, _)| *name)
        .unique()
}

struct Rows<'a> {
    args: &'a Args,
    maker: Maker,
}

impl Rows<'_> {
    /// Rows that differ in no argument share their result: a join repeats a raster for every zone, and
    /// its recipe may be long.
    fn each(mut self, mut make: impl FnMut(&mut Maker, usize) -> Result<Option<Raster>>) -> Result<Made> {
        let args = self.args;
        let varying =
            parameters(args).filter(|name| args.arrays(name).iter().any(|(array, _)| array.len() > 1)).collect_vec();
        let only_rasters_vary =
            varying.iter().flat_map(|name| args.arrays(name)).all(|(array, _)| is_raster(array.data_type()));
        let columns: Vec<_> = varying
            .iter()
            .filter(|_| only_rasters_vary)
            .map(|name| args.repeated_rasters(name))
            .flatten_ok()
            .try_collect()?;
        let (mut made, mut first_rows): (Made, _) = (Vec::with_capacity(args.rows()), HashMap::new());
        for row in 0..args.rows() {
            let key = || columns.iter().map(|column| column.get(row).map(Arc::as_ptr)).collect_vec();
            let first = if only_rasters_vary { *first_rows.entry(key()).or_insert(row) } else { row };
            let result = match made.get(first) {
                Some(earlier) => earlier.clone(),
                None => (make(&mut self.maker, row)?.map(Arc::new), self.maker.take_bytes()),
            };
            made.push(result);
        }
        Ok(made)
    }
}
