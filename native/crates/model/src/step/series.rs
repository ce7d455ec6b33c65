//! An expression over aggregates, for each pixel of a stack of rasters.

use serde::{Deserialize, Serialize};

use super::{Composite, Instruction, Program, Register};
use crate::{Error, Result};

/// The recipe's layers are those of its rows in turn. A row counts only where its layers lie.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Series {
    /// How many layers each row has.
    pub bands: usize,
    /// One for each row, or none.
    pub times: Vec<Option<f64>>,
    /// Works out the aggregates' arguments. Its inputs are a row's layers, and then its time.
    pub each: Program,
    pub aggregates: Vec<Aggregate>,
    /// Its inputs are the aggregates.
    pub result: Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aggregate {
    pub statistic: Composite,
    /// A statistic of one value has it twice.
    pub of: [Register; 2],
}

impl Series {
    /// Whether it needs all of a pixel's values at once.
    pub fn ranks(&self) -> bool {
        self.aggregates.iter().any(|aggregate| aggregate.statistic.ranks())
    }

    const MOST_AGGREGATES: usize = 64;

    /// Of rows with one layer each.
    pub fn of(statistic: Composite) -> Self {
        let mut input = Program::default();
        let of = [input.push(Instruction::Input(0)); 2];
        Self {
            bands: 1,
            times: Vec::new(),
            each: input.clone(),
            aggregates: vec![Aggregate { statistic, of }],
            result: input,
        }
    }

    /// Checks all that running relies on.
    pub fn check(&self, layers: usize) -> Result<()> {
        if self.aggregates.len() > Self::MOST_AGGREGATES {
            return Err(Error::query(format!("the expression has more than {} aggregates", Self::MOST_AGGREGATES)));
        }
        self.each.check(self.bands.saturating_add(usize::from(!self.times.is_empty())))?;
        self.result.check(self.aggregates.len())?;
        let is_sound = |aggregate: &Aggregate| {
            aggregate.of.iter().all(|&register| register < self.each.instructions().len())
                && !matches!(aggregate.statistic, Composite::Quantile(fraction) if !(0.0..=1.0).contains(&fraction))
        };
        let has_rows =
            layers.checked_rem(self.bands) == Some(0) && [0, layers / self.bands].contains(&self.times.len());
        match has_rows && self.aggregates.iter().all(is_sound) {
            true => Ok(()),
            false => Err(Error::data("the series does not suit its inputs")),
        }
    }
}
