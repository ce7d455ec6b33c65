//! How the layers of a series lie in blocks, which decides how it is cut and how many of them are read at once.

use sedonaj_kernels::derived::plan::Plan;
use sedonaj_model::{Band, Recipe, Result, Source, Window};

use super::{CELL, room_of};
use crate::query::stacks::is_series;
use crate::{Bed, Query};

/// Fewer are taken as they come.
const LEAST_LAYERS: usize = 5;

/// The blocks of all layers at one place. They are taken to be like the first layer's.
pub(super) struct Pile {
    pub bed: Bed,
    /// How many layers of chunks the last plane lies from the first, or 0 if they are not of one file.
    pub span: i64,
    /// For each layer, its share of them, if they are too many to hold.
    share_bytes: Option<usize>,
    /// Whether a layer or the series is read in smaller parts than the blocks, which would each decode them again.
    is_cut: bool,
}

impl Pile {
    pub async fn of(recipe: &Recipe, query: &Query) -> Result<Option<Self>> {
        let count = recipe.layers.len();
        if !is_series(&recipe.step) || count < LEAST_LAYERS || recipe.layers[0].window() != recipe.window() {
            return Ok(None);
        }
        let (first, last) = (&*recipe.layers[0].band, &*recipe.layers[count - 1].band);
        let is_one_file = first.source.as_ref().map(Source::file) == last.source.as_ref().map(Source::file);
        let ends: [&Band; 2] = [first, if is_one_file { last } else { first }];
        let [Some(start), Some(end)] = &query.layouts(&ends).await?[..] else { return Ok(None) };
        let Some((bed, cell)) = start.bed_of(first).zip(start.block_of(first)) else { return Ok(None) };
        let span = end.layer_of(ends[1]).saturating_sub(start.layer_of(first)).saturating_abs();
        let blocks = if is_one_file { span.saturating_add(1).min(count as i64) } else { count as i64 };
        let bytes = (bed.depth.saturating_mul(blocks) as usize).max(count).saturating_mul(bed.plane_bytes);
        let share_bytes = (bytes > room_of(query) / 2).then_some(bytes / count);
        Ok(Some(Self { bed, span, share_bytes, is_cut: bed.area() > cell.area().min(CELL * CELL) }))
    }

    /// What reading a layer holds, if the pile is too large to hold. Series that skip planes and are read in step, as
    /// those of the twelve months are, meet in the same blocks.
    pub fn layer_bytes(&self, peers: usize) -> Option<usize> {
        Some((self.share_bytes? / peers).max(self.bed.plane_bytes))
    }

    pub fn outgrows_cells(&self) -> bool {
        self.share_bytes.is_some() && self.is_cut
    }

    /// The height and width of the largest part of a block whose totals have room.
    pub fn largest_cell(&self, plan: &Plan, query: &Query) -> (i64, i64) {
        let whole = plan.recipe.window();
        let (height, width) = (self.bed.height.min(whole.height).max(1), self.bed.width.min(whole.width).max(1));
        let row_bytes = plan.footprint(Window::new(0, 0, width, 1), 0).0;
        let passes = (height as usize).div_ceil((room_of(query) / 4 * 3 / row_bytes.max(1)).max(1));
        ((height as usize).div_ceil(passes) as i64, width)
    }
}
