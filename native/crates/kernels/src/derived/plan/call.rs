//! What a user's function is given: the window of each layer in turn, with its halo, as floats. NaN is invalid.

use sedonaj_model::step::{Call, Step};
use sedonaj_model::{Error, PixelBuffer, PixelType, Recipe, Result, Tile, Window};

use super::direct::Direct;
use super::job::{Allowance, Job, Operation, input_bytes};
use crate::derived::doubles::read_doubles;

const MOST_GIVEN_BYTES: usize = 1 << 30;

/// Its job ends with the function's input. The reader makes the call.
pub struct Calling(Direct, Call);

impl Calling {
    pub fn new(call: &Call, recipe: &Recipe) -> Result<Self> {
        let Call { name, halo, side, .. } = call;
        if !(0..=Step::LARGEST_RADIUS).contains(halo) || !(1..=Call::LARGEST_SIDE).contains(side) {
            return Err(Error::data(format!("{name} cannot have windows of {side} pixels with a halo of {halo}")));
        }
        let bytes = given_bytes(call, recipe, Window::new(0, 0, *side, *side));
        if bytes > MOST_GIVEN_BYTES {
            return Err(Error::query(format!(
                "a window of {name} takes {bytes} bytes, over the limit of {MOST_GIVEN_BYTES}"
            )));
        }
        let own = call.clone();
        let mut direct = Direct::of_kernel(Box::new(move |recipe, tiles, square| given(&own, recipe, tiles, square)));
        direct.halo = *halo;
        Ok(Self(direct, call.clone()))
    }
}

fn given_bytes(call: &Call, recipe: &Recipe, square: Window) -> usize {
    call.window(square).grown(call.halo).pixels() * recipe.layers.len() * recipe.float_type().size()
}

fn given(call: &Call, recipe: &Recipe, tiles: &[Option<Tile>], square: Window) -> Result<PixelBuffer> {
    let (window, mut pixels) =
        (call.window(square).grown(call.halo), PixelBuffer::dirty(given_bytes(call, recipe, square))?);
    let (mut doubles, is_narrow) = (vec![f64::NAN; window.width as usize], recipe.float_type() == PixelType::Float32);
    for (number, (tile, row)) in itertools::iproduct!(tiles, window.rows()).enumerate() {
        match tile {
            Some(tile) => read_doubles(tile, window.x, row, &mut doubles),
            None => doubles.fill(f64::NAN),
        }
        let place = number * doubles.len()..(number + 1) * doubles.len();
        if is_narrow {
            pixels.pixels_mut::<f32>()[place].iter_mut().zip(&doubles).for_each(|(out, &value)| *out = value as f32);
        } else {
            pixels.pixels_mut::<f64>()[place].copy_from_slice(&doubles);
        }
    }
    Ok(pixels)
}

impl Operation for Calling {
    fn footprint(&self, recipe: &Recipe, square: Window, _: usize) -> (usize, usize) {
        // Java holds a copy, which the pool does not count but which bounds the calls at a time.
        let bytes = given_bytes(&self.1, recipe, square);
        (bytes, bytes + input_bytes(recipe, square))
    }

    fn start<'a>(&'a self, recipe: &'a Recipe, square: Window, allowance: Allowance) -> Result<Box<dyn Job + 'a>> {
        self.0.start(recipe, square, allowance)
    }
}
