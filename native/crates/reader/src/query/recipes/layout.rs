//! The cells in which a derived band is computed, which follow the blocks beneath it.

use itertools::Itertools;
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Recipe, Result, Shape};

use super::series::Pile;
use super::{CELL, CELL_PIXELS, derivation, plan_of, room_of};
use crate::query::stacks::is_series;
use crate::{Access, Bed, Claimed, Layout, Query};

/// About the side of the source that one cell of a warp draws on, so that a reduction uses all cores.
const WARPED_SIDE: f64 = 2048.0;
/// Blocks that are long in time may have so little of a plane that starting its job costs more than its pixels.
const LEAST_CELL_AREA: i64 = 64 * 64;

/// There is no version, because finding one would open every input of a mosaic. So computed pixels are
/// cached for one query, and those of the inputs for longer.
pub(super) async fn layout(source: &Claimed, query: &Query) -> Result<Layout> {
    let plan = plan_of(source, query).await?;
    let recipe = &plan.recipe;
    let reduction = plan.reduction()?;
    let leader = recipe.layers.first().filter(|layer| reduction.is_some() || layer.window() == recipe.window());
    let input = match leader {
        Some(layer) => query.layouts(&[&layer.band]).await?.remove(0).map(|layout| (&layer.band, layout)),
        None => None,
    };
    if input.as_ref().is_some_and(|(_, layout)| layout.interleaved > 1) {
        // So that the first block is loaded for all the bands that will want it.
        let file = |band: &Band| band.source.as_ref().map(|source| source.file().to_owned());
        let own = file(&recipe.layers[0].band);
        query
            .layouts(&recipe.layers.iter().map(|layer| &*layer.band).filter(|band| file(band) == own).collect_vec())
            .await?;
    }
    let pile = Pile::of(recipe, query).await?;
    let (height, width) = match (reduction, input.as_ref().and_then(|(band, layout)| layout.block_of(band))) {
        _ if let Some(side) = plan.side() => (side, side),
        _ if let Some(pile) = pile.as_ref().filter(|pile| pile.outgrows_cells()) => pile.largest_cell(&plan, query),
        (Some(reduction), _) => {
            let side = 1 << ((WARPED_SIDE / reduction) as i64).clamp(16, CELL).ilog2();
            (side, side)
        }
        (_, Some(block)) => cell_of_blocks(block, plan.halo(), room_of(query)),
        _ => (CELL, CELL),
    };
    let cell: Shape = std::iter::repeat_n(1, recipe.shape.len() - 2).chain([height, width]).collect();
    let layer = input.as_ref().map_or(0, |(band, layout)| layout.layer_of(band));
    // Series that start within each other's span, as those of the twelve months do, are computed together.
    let layer = layer.wrapping_sub(layer.rem_euclid(pile.as_ref().map_or(1, |pile| pile.span.max(1))));
    let bed = input.as_ref().filter(|_| !is_series(&recipe.step)).and_then(|(band, layout)| layout.bed_of(band));
    let bed = bed.map(|bed| reduction.map_or(bed, |reduction| warped(bed, reduction, recipe)));
    let waits = input.is_some_and(|(_, layout)| layout.remote || matches!(layout.access, Access::Windows(_)));
    let access = match &recipe.step {
        Step::Call(call) => Access::Blocks(smallvec::smallvec![call.side; 2]),
        _ => Access::Computed { cell, is_strict: plan.side().is_some() || pile.is_some() },
    };
    Ok(Layout {
        layer,
        bed,
        is_piled: pile.is_some(),
        ..Layout::new(None, access, waits || derivation(source)?.is_remote()?)
    })
}

/// About where a block of a warp's layer lies in the result.
fn warped(bed: Bed, reduction: f64, recipe: &Recipe) -> Bed {
    let (layer, whole) = (recipe.layers[0].window(), recipe.window());
    if bed.height >= layer.height && bed.width >= layer.width {
        return Bed { height: whole.height, width: whole.width, ..bed };
    }
    let [height, width] = [bed.height, bed.width].map(|length| (length as f64 / reduction).ceil().max(1.0) as i64);
    Bed { height, width, ..bed }
}

/// The height and width of a cell that uses blocks up, and is large beside its halo.
fn cell_of_blocks(block: Bed, halo: i64, room: usize) -> (i64, i64) {
    let (height, width, pixels) = (block.height, block.width, block.area().saturating_mul(block.depth));
    let affordable = room / 8 / block.plane_bytes / block.depth as usize;
    let blocks = (CELL_PIXELS.0 / pixels).max((LEAST_CELL_AREA / block.area()).min(affordable as i64)).max(1);
    let across = (((blocks * height) as f64 / width as f64).sqrt() as i64).clamp(1, blocks);
    let least_side = (32 * halo).min(CELL);
    let (tall, wide) = (height * (blocks / across).max(least_side / height), width * across.max(least_side / width));
    match CELL_PIXELS.1 / wide / height * height {
        most if most >= tall => (tall, wide),
        // Strips: as many as fit, or parts of as few as the halo is worth.
        most if most >= (8 * halo).max(1) => (most, wide),
        _ if height < CELL => {
            let tall = height * ((8 * halo).min(CELL) / height).max(1);
            (tall, wide.min(CELL * CELL / tall))
        }
        _ => (CELL, CELL),
    }
}
