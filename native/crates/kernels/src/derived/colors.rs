//! Colour maps.

use sedonaj_model::{Error, PixelBuffer, Result, Tile};

use super::doubles::{read_doubles, rows_mut};
use sedonaj_model::step::by_name;

const LEVELS: usize = 256;
const NAMED: &str = include_str!("colors.txt");

/// Red, green, blue and alpha for each level.
pub struct ColorMap([[u8; 4]; LEVELS]);

impl ColorMap {
    /// A name, which `_r` reverses, or two or more evenly spaced `#rrggbb` or `#rrggbbaa`, parted by
    /// commas or spaces.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if text.starts_with('#') || text.contains([',', ' ']) {
            return Self::through(&text);
        }
        let named: Vec<_> = NAMED.split("\n\n").skip(1).filter_map(|paragraph| paragraph.split_once('\n')).collect();
        let mut map = Self::through(by_name("colour map", text.strip_suffix("_r").unwrap_or(&text), &named)?)?;
        if text.ends_with("_r") {
            map.0.reverse();
        }
        Ok(map)
    }

    fn through(colors: &str) -> Result<Self> {
        let words = colors.split([',', ' ', '\n']).filter(|word| !word.is_empty());
        let stops = words.map(hex_color).collect::<Result<Vec<_>>>()?;
        if stops.len() < 2 {
            return Err(Error::query(format!("the colour map '{colors}' needs two colours or more")));
        }
        Ok(Self(std::array::from_fn(|level| {
            let place = (level * (stops.len() - 1)) as f64 / (LEVELS - 1) as f64;
            let before = (place as usize).min(stops.len() - 2);
            let (from, to, share) = (stops[before], stops[before + 1], place - before as f64);
            std::array::from_fn(|channel| {
                (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share).round() as u8
            })
        })))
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
