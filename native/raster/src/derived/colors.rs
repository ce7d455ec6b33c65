//! Colour maps.

use colorous::Gradient;

use super::by_name;
use super::doubles::{read_doubles, rows_mut};
use crate::{Error, PixelBuffer, Result, Tile};

const LEVELS: usize = 256;

#[derive(Clone, Copy)]
enum Named {
    Gradient(Gradient),
    /// Places from 0 to 1, and their colours.
    Stops(&'static [(f64, [u8; 4])]),
}

const NAMED: &[(&str, Named)] = &[
    ("viridis", Named::Gradient(colorous::VIRIDIS)),
    ("magma", Named::Gradient(colorous::MAGMA)),
    ("inferno", Named::Gradient(colorous::INFERNO)),
    ("plasma", Named::Gradient(colorous::PLASMA)),
    ("cividis", Named::Gradient(colorous::CIVIDIS)),
    ("turbo", Named::Gradient(colorous::TURBO)),
    ("spectral", Named::Gradient(colorous::SPECTRAL)),
    ("rdylgn", Named::Gradient(colorous::RED_YELLOW_GREEN)),
    ("rdbu", Named::Gradient(colorous::RED_BLUE)),
    ("blues", Named::Gradient(colorous::BLUES)),
    ("greens", Named::Gradient(colorous::GREENS)),
    ("reds", Named::Gradient(colorous::REDS)),
    ("gray", Named::Stops(&[(0.0, [0, 0, 0, 255]), (1.0, [255, 255, 255, 255])])),
    (
        "terrain",
        Named::Stops(&[
            (0.0, [51, 51, 153, 255]),
            (0.15, [0, 153, 255, 255]),
            (0.25, [0, 204, 102, 255]),
            (0.5, [255, 255, 153, 255]),
            (0.75, [128, 92, 84, 255]),
            (1.0, [255, 255, 255, 255]),
        ]),
    ),
];

/// Red, green, blue and alpha for each level.
pub struct ColorMap([[u8; 4]; LEVELS]);

impl ColorMap {
    /// A name, or two or more evenly spaced `#rrggbb` or `#rrggbbaa`, parted by commas or spaces.
    pub fn parse(text: &str) -> Result<Self> {
        let words: Vec<_> = text.split([',', ' ']).filter(|word| !word.is_empty()).collect();
        if let [_, others @ ..] = &words[..]
            && !others.is_empty()
        {
            let stop = |(index, word): (usize, &&str)| Ok((index as f64 / others.len() as f64, hex_color(word)?));
            return Ok(Self::between(&words.iter().enumerate().map(stop).collect::<Result<Vec<_>>>()?));
        }
        Ok(match by_name("colour map", text.trim(), NAMED)? {
            Named::Stops(stops) => Self::between(stops),
            Named::Gradient(gradient) => Self::sampled(|place| {
                let color = gradient.eval_continuous(place);
                [color.r, color.g, color.b, u8::MAX]
            }),
        })
    }

    fn sampled(color: impl Fn(f64) -> [u8; 4]) -> Self {
        Self(std::array::from_fn(|level| color(level as f64 / (LEVELS - 1) as f64)))
    }

    fn between(stops: &[(f64, [u8; 4])]) -> Self {
        Self::sampled(|place| {
            let next = stops.partition_point(|stop| stop.0 < place).clamp(1, stops.len() - 1);
            let ((start, from), (end, to)) = (stops[next - 1], stops[next]);
            let share = (place - start) / (end - start);
            std::array::from_fn(|channel| (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share).round() as u8)
        })
    }

    /// One channel of the tile's colours, with `min` to `max` in equal levels. Invalid pixels are 0.
    pub fn channel(&self, tile: &Tile, channel: usize, min: f64, max: f64) -> Result<PixelBuffer> {
        let mut pixels = PixelBuffer::dirty(tile.window.pixels())?;
        let mut values = vec![0.0; tile.window.width as usize];
        for (row, out) in rows_mut::<u8>(&mut pixels, &tile.window) {
            read_doubles(tile, tile.window.x, row, &mut values);
            for (out, value) in out.iter_mut().zip(&values) {
                let level = ((value - min) / (max - min) * LEVELS as f64) as u8;
                *out = if value.is_nan() { 0 } else { self.0[usize::from(level)][channel] };
            }
        }
        Ok(pixels)
    }
}

fn hex_color(word: &str) -> Result<[u8; 4]> {
    let digits = word.strip_prefix('#').unwrap_or(word);
    match (u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+')), digits.len()) {
        (Some(rgb), 6) => Ok(((rgb << 8) | 0xff).to_be_bytes()),
        (Some(rgba), 8) => Ok(rgba.to_be_bytes()),
        _ => Err(Error::query(format!("the colour '{word}' is not of the form #rrggbb or #rrggbbaa"))),
    }
}
