//! The steps that read one window of each layer, once.

use sedonaj_kernels::derived::{convert, fill, focal, terrain};
use sedonaj_kernels::selection::Selection;
use sedonaj_model::{PixelBuffer, Result, Tile, Window};

use super::{Job, Plan, Want};
use crate::derived::recipe::{Recipe, Step, Tool, Zone};

pub(super) struct Direct<'a> {
    plan: &'a Plan,
    window: Window,
    wants: Vec<Want>,
    /// By layer.
    tiles: Vec<Option<Tile>>,
}

impl<'a> Direct<'a> {
    pub fn new(plan: &'a Plan, window: Window) -> Self {
        let needed = match &plan.tool {
            Tool::Selections(selections) if !plan.recipe.layers.is_empty() => {
                selections.first().and_then(|zone| zone.tight(window))
            }
            _ => Some(window.grown(plan.recipe.halo())),
        };
        let wants = needed.into_iter().flat_map(|needed| plan.parts(needed)).collect();
        Self { plan, window, wants, tiles: vec![None; plan.recipe.layers.len()] }
    }
}

impl Job for Direct<'_> {
    fn wants(&mut self) -> Vec<Want> {
        std::mem::take(&mut self.wants)
    }

    fn take(&mut self, tiles: Vec<(usize, Tile)>) -> Result<()> {
        tiles.into_iter().for_each(|(layer, tile)| self.tiles[layer] = Some(tile));
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<PixelBuffer> {
        let (Recipe { pixel_type, nodata, step, .. }, window) = (&self.plan.recipe, self.window);
        match (step, &self.plan.tool, self.tiles.first().and_then(Option::as_ref), *nodata) {
            (Step::Calc(program), ..) => program.run(&self.tiles, window),
            (Step::Rasterize(zones), Tool::Selections(selections), ..) => burn(zones, selections, window),
            (_, Tool::Areas(areas), ..) => areas.measure(window),
            (Step::Fill { .. }, Tool::Selections(zones), Some(tile), Some(fill)) => {
                let mut spans = Vec::new();
                zones[0].for_each_span(tile.window, |row, columns| spans.push((row, columns)));
                fill::keep_spans(tile, spans.into_iter(), &window, fill)
            }
            (Step::Fill { .. }, _, Some(tile), Some(fill)) => {
                fill::keep_spans(tile, tile.window.rows().map(|row| (row, tile.window.columns())), &window, fill)
            }
            (Step::Convert, _, Some(tile), _) => convert::convert(tile, *pixel_type, *nodata),
            (Step::Validity, _, Some(tile), _) => fill::validity(tile),
            (Step::Focal { statistic, radius }, _, Some(tile), _) => {
                focal::focal(tile, window, *statistic, *radius, self.plan.recipe.layers[0].turn)
            }
            (Step::Terrain { measure, .. }, Tool::Ground(ground), Some(tile), _) => {
                terrain::measure(tile, window, *measure, ground)
            }
            (Step::Color { channel, min, max, .. }, Tool::Colors(map), Some(tile), _) => {
                map.channel(tile, *channel, *min, *max)
            }
            // No layer reaches the window.
            _ => fill::filled(&window, *pixel_type, *nodata),
        }
    }
}

fn burn(zones: &[(Zone, f64)], selections: &[Selection], window: Window) -> Result<PixelBuffer> {
    let mut pixels = PixelBuffer::filled(window.pixels(), f64::NAN)?;
    let values = pixels.pixels_mut::<f64>();
    for (selection, (_, value)) in selections.iter().zip(zones) {
        selection.for_each_span(window, |row, columns| {
            let start = (row - window.y) * window.width - window.x;
            values[(start + columns.start) as usize..(start + columns.end) as usize].fill(*value);
        });
    }
    Ok(pixels)
}
