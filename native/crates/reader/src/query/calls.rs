//! Calling a block function for one square of its recipe.

use std::sync::Arc;

use arrow::buffer::Buffer;
use sedonaj_model::step::Call;
use sedonaj_model::{Block, Error, Recipe, Region, Result, Window};
use sedonaj_store::tasks;
use tokio::sync::Semaphore;

use crate::{BlockFunction, BlockInput, BlockSignature, Query};

/// A function as one query has found it, whatever is registered meanwhile.
struct Found {
    function: Arc<dyn BlockFunction>,
    turns: Semaphore,
}

pub(super) async fn call(
    call: &Call,
    recipe: &Recipe,
    square: &Region,
    pixels: Buffer,
    query: &Query,
) -> Result<Buffer> {
    let find = async {
        // One more than the cores, so that none waits while a window crosses over.
        Ok(Found { function: query.reader().block_function(&call.name)?, turns: Semaphore::new(tasks::workers() + 1) })
    };
    let found = query.once(&call.name, find).await?;
    let BlockSignature { name, pixel_type, nodata, halo, side } = found.function.signature();
    if (*pixel_type, *nodata, *halo, *side)
        != (recipe.pixel_type, recipe.nodata, call.halo, call.pads.then_some(call.side))
    {
        return Err(Error::query(format!(
            "the block function '{name}' had another pixel type, nodata, halo or size when the raster was made"
        )));
    }
    let (window, _turn, _running) =
        (call.window(square.window()), found.turns.acquire().await, query.memory().loading());
    let input = BlockInput { grid: &call.grid, window, pixel_type: recipe.float_type(), pixels };
    let data =
        found.function.apply(input).await.map_err(|error| error.within(format!("the block function {name} failed")))?;
    let made = [window, window.grown(*halo)].into_iter().find(|made| made.pixels() * pixel_type.size() == data.len());
    let Window { x, y, width, height } =
        made.ok_or_else(|| Error::data(format!("{name} gave {} bytes", data.len())))?;
    let region = Region { start: smallvec::smallvec![y, x], shape: smallvec::smallvec![height, width] };
    if region == *square {
        return Ok(data);
    }
    Ok(Block::assemble(&[&Block { region, data }], square.clone(), *pixel_type)?.data)
}
