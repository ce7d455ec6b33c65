//! Rational polynomial coefficients, which give the pixel that shows a place.

use std::collections::BTreeMap;

use geo::{Coord, Vector2DOps};
use itertools::Itertools;
use sedonaj_model::{Error, Result};

/// In the order of TIFF's tag, after two errors. The last four have twenty numbers each.
const NAMES: [&str; 14] = [
    "LINE_OFF",
    "SAMP_OFF",
    "LAT_OFF",
    "LONG_OFF",
    "HEIGHT_OFF",
    "LINE_SCALE",
    "SAMP_SCALE",
    "LAT_SCALE",
    "LONG_SCALE",
    "HEIGHT_SCALE",
    "LINE_NUM_COEFF",
    "LINE_DEN_COEFF",
    "SAMP_NUM_COEFF",
    "SAMP_DEN_COEFF",
];
const TERMS: usize = 20;

pub(super) fn named(tag: &[f64]) -> BTreeMap<String, String> {
    let (single, lists) = tag.get(2..).and_then(|numbers| numbers.split_at_checked(10)).unwrap_or_default();
    let texts = single.chunks(1).chain(lists.chunks(TERMS)).map(|numbers| numbers.iter().join(" "));
    NAMES.iter().map(|name| name.to_string()).zip(texts).collect()
}

/// With no model of the terrain, the ground is taken to be at height 0, as GDAL takes it.
pub(super) struct Rational(Vec<Vec<f64>>);

impl Rational {
    pub fn of(stated: &BTreeMap<String, String>) -> Result<Self> {
        let numbers = |(place, name): (usize, &&str)| {
            // A unit may follow a number.
            let numbers = stated.get(*name)?.split_whitespace().map_while(|word| word.parse().ok()).collect_vec();
            (numbers.len() == if place < 10 { 1 } else { TERMS }).then_some(numbers)
        };
        NAMES
            .iter()
            .enumerate()
            .map(numbers)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or_else(|| Error::data("they are incomplete"))
    }

    /// Of a longitude and a latitude that are scaled, as the result is.
    fn pixel(&self, Coord { x: l, y: p }: Coord) -> Coord {
        let h = -self.0[4][0] / self.0[9][0];
        let terms = [
            1.0,
            l,
            p,
            h,
            l * p,
            l * h,
            p * h,
            l * l,
            p * p,
            h * h,
            p * l * h,
            l * l * l,
            l * p * p,
            l * h * h,
            l * l * p,
            p * p * p,
            p * h * h,
            l * l * h,
            p * p * h,
            h * h * h,
        ];
        let sum = |list: usize| self.0[list].iter().zip(terms).map(|(factor, term)| factor * term).sum::<f64>();
        Coord { x: sum(12) / sum(13), y: sum(10) / sum(11) }
    }

    /// By Newton's method. Not finite if that finds none.
    pub fn place(&self, pixel: Coord) -> Coord {
        const STEP: f64 = 1e-6;
        let number = |place: usize| self.0[place][0];
        // RPCs count from the centre of the first pixel.
        let wanted = Coord { x: (pixel.x - 0.5 - number(1)) / number(6), y: (pixel.y - 0.5 - number(0)) / number(5) };
        let mut at = Coord::zero();
        for _ in 0..20 {
            let (reached, miss) = (self.pixel(at), wanted - self.pixel(at));
            if miss.magnitude() < 1e-11 {
                return Coord { x: at.x * number(8) + number(3), y: at.y * number(7) + number(2) };
            }
            let [east, north] = [(STEP, 0.0), (0.0, STEP)].map(|way| (self.pixel(at + way.into()) - reached) / STEP);
            at = at + Coord { x: miss.wedge_product(north), y: east.wedge_product(miss) } / east.wedge_product(north);
        }
        Coord { x: f64::NAN, y: f64::NAN }
    }
}
