//! Turning a recipe into a band: at once, or for later.

use std::sync::Arc;

use arrow::buffer::Buffer;
use sedonaj_kernels::derived::plan::{Allowance, Plan};
use sedonaj_model::step::Step;
use sedonaj_model::{Band, Block, Nodata, PixelBuffer, PixelType, Recipe, Region, Result, Window};

use crate::query::CELL;

/// A result of loaded inputs is computed at once if it is no larger than this, or than they are as
/// doubles. A larger one may well be sampled rather than held.
const ALWAYS_AT_ONCE: usize = 64 << 20;

/// The pixels that may be looked at for such a result, since nothing can cancel that.
const MOST_WORK_AT_ONCE: usize = 1 << 27;

/// The type and nodata of most results.
pub(super) fn doubles() -> (PixelType, Nodata) {
    (PixelType::Float64, Nodata::of(f64::NAN))
}

/// Makes derived rasters, and counts the bytes of those that it computes at once.
#[derive(Default)]
pub struct Maker {
    only_counts: bool,
    is_sparing: bool,
    bytes: usize,
}

impl Maker {
    /// A maker that neither computes nor writes recipes. Its rasters are good only for itself.
    pub fn counting() -> Self {
        Self { only_counts: true, ..Self::default() }
    }

    /// A maker whose results are only read in part, so that none is computed at once if it outgrows its inputs.
    pub(super) fn sparing() -> Self {
        Self { is_sparing: true, ..Self::default() }
    }

    /// The bytes counted since this was last called.
    pub fn take_bytes(&mut self) -> usize {
        std::mem::take(&mut self.bytes)
    }

    /// The recipe's band, with the axis names of `like`. It is computed at once only if `like` is loaded.
    pub(super) fn band(&mut self, recipe: Recipe, like: &Band) -> Result<Band> {
        let window = recipe.window();
        self.window_of(recipe, like, &window)
    }

    /// Likewise, a window of it.
    pub(super) fn window_of(&mut self, recipe: Recipe, like: &Band, window: &Window) -> Result<Band> {
        let names = like.axes[like.axes.len() - recipe.shape.len()..].iter().map(|axis| axis.name.clone());
        let view =
            Band::new(recipe.pixel_type, names.zip(recipe.shape.clone())).with_nodata(recipe.nodata).cropped(window);
        if view.is_empty() {
            return Ok(view);
        }
        let input_bytes = recipe.inputs().map(|band| band.visible_region().bytes(PixelType::Float64).unwrap_or(0));
        let least = if self.is_sparing { 0 } else { ALWAYS_AT_ONCE };
        let most = input_bytes.fold(0, usize::saturating_add).clamp(least, Band::MOST_LOADED_BYTES);
        let at_hand = like.is_loaded()
            && recipe.inputs().all(|band| band.is_loaded())
            && (recipe.step.cost() == 1 || window.pixels().saturating_mul(recipe.step.cost()) <= MOST_WORK_AT_ONCE);
        match view.estimated_bytes().ok().filter(|&bytes| at_hand && bytes <= most) {
            Some(bytes) => {
                self.bytes = self.bytes.saturating_add(bytes);
                let pixels =
                    if self.only_counts { Buffer::default() } else { compute(recipe, &view.visible_region())? };
                Ok(view.with_new_pixels(pixels))
            }
            None if self.only_counts => Ok(view),
            None => Ok(view.with_source(recipe.to_source()?)),
        }
    }

    /// A mask that is 0 wherever the plane is invalid, by any rule.
    pub(super) fn validity(&mut self, plane: &Arc<Band>) -> Result<Arc<Band>> {
        if plane.nodata.is_some() || plane.pixel_type.is_float() {
            let recipe = Recipe { pixel_type: PixelType::UInt8, nodata: None, ..Recipe::over(plane, Step::Validity) };
            return self.band(recipe, plane).map(Arc::new);
        }
        Ok(plane.mask.clone().unwrap_or_else(|| all_valid(plane.window())))
    }
}

/// The masks made for the bands of one raster. Bands that share a mask go on sharing one, which for loaded pixels
/// means one buffer.
#[derive(Default)]
pub(super) struct Masks(Vec<(Option<Arc<Band>>, Arc<Band>)>);

impl Masks {
    /// `made`, which a step has made of `input`, with the pixels that the step does not reach invalid. They hold NaN or
    /// a nodata already, if there is one. Integers have no value to spare, so there `repeat` does the step to a mask.
    pub fn mark(&mut self, input: &Band, made: Band, repeat: impl FnOnce(&Arc<Band>) -> Result<Band>) -> Result<Band> {
        if made.nodata.is_some() || (input.is_alpha() && input.mask.is_none()) {
            return Ok(made);
        }
        let address = |mask: &Option<Arc<Band>>| mask.as_ref().map(Arc::as_ptr);
        let mask = match self.0.iter().find(|(own, _)| address(own) == address(&input.mask)) {
            Some((_, known)) => known.clone(),
            None => {
                let own = zero_as_nodata(&input.mask.clone().unwrap_or_else(|| all_valid(input.window())));
                let mask = Arc::new(repeat(&own)?.with_nodata(None));
                self.0.push((input.mask.clone(), mask.clone()));
                mask
            }
        };
        Ok(Band { mask: Some(mask), ..made })
    }
}

/// The nodata of a result that has gaps: the band's own, or else NaN if its type has that.
pub(super) fn spare_value(band: &Band) -> Option<Nodata> {
    band.nodata.or(Nodata::held(f64::NAN, band.pixel_type))
}

/// A mask of one repeated pixel.
fn all_valid(size: Window) -> Arc<Band> {
    let mut mask = Band::plane(PixelType::UInt8, 1, 1).with_data(vec![u8::MAX]);
    for (axis, length) in mask.axes.iter_mut().zip([size.height, size.width]) {
        (axis.step, axis.length) = (0, length);
    }
    Arc::new(mask)
}

/// A mask as a band whose own invalid pixels are those that it hides.
pub(super) fn zero_as_nodata(mask: &Band) -> Arc<Band> {
    Arc::new(Band { nodata: Nodata::held(0.0, mask.pixel_type), mask: None, ..mask.clone() })
}

/// A region of a recipe whose inputs are loaded, cell by cell so that scratch memory stays small.
fn compute(recipe: Recipe, region: &Region) -> Result<Buffer> {
    let plan = Plan::new(Arc::new(recipe))?;
    let Recipe { shape, pixel_type, .. } = &*plan.recipe;
    let cell: Vec<_> = std::iter::repeat_n(1, shape.len() - 2).chain([CELL, CELL]).collect();
    let mut pixels = PixelBuffer::dirty(region.bytes(*pixel_type)?)?;
    for part in region.blocks(&cell, shape).filter_map(|cell| cell.intersection(region)) {
        let mut run = plan.start(&part, Allowance::ALL)?;
        loop {
            let tiles =
                run.wants().into_iter().map(|(plane, window)| plane.tile(window)).collect::<Result<Vec<_>>>()?;
            if tiles.is_empty() {
                break;
            }
            run.take(&mut tiles.into_iter())?;
        }
        Block { region: part, data: run.finish()?.into() }.copy_into(&mut pixels, region, *pixel_type);
    }
    Ok(pixels.into())
}
