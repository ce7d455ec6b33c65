//! What the names in an expression stand for, which only its arguments tell.

use itertools::Itertools;
use sedonaj_kernels::derived::calc::{Instruction, Program};
use sedonaj_model::{Error, Raster, Result};
use sqlparser::ast::Ident;

pub struct Name {
    /// In lower case, unless it is quoted.
    text: String,
    is_quoted: bool,
    /// For messages: as it was written, and where.
    mention: String,
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, self.is_quoted) == (&other.text, other.is_quoted)
    }
}

impl Name {
    pub(super) fn new(name: &Ident, mention: String) -> Self {
        let is_quoted = name.quote_style.is_some();
        Self { text: if is_quoted { name.value.clone() } else { name.value.to_lowercase() }, is_quoted, mention }
    }

    /// As in `b2`, from 1.
    fn number_after(&self, letter: char) -> Option<usize> {
        let digits = self.text.strip_prefix([letter, letter.to_ascii_uppercase()])?;
        digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))
    }
}

pub struct Arguments<'a> {
    pub rasters: &'a [&'a Raster],
    pub numbers: &'a [f64],
    pub has_time: bool,
}

enum Meaning {
    /// Counted from 1 through all the rasters.
    Band(usize),
    Number(f64),
    Time,
}

impl Arguments<'_> {
    fn meaning(&self, name: &Name) -> Result<Meaning> {
        let number = name
            .number_after('p')
            .and_then(|number| self.numbers.get(number - 1))
            .map(|&number| Meaning::Number(number));
        let fixed = name
            .number_after('b')
            .map(Meaning::Band)
            .or(number)
            .or((self.has_time && name.text == "t").then_some(Meaning::Time));
        let names = || self.rasters.iter().flat_map(|raster| &raster.bands).map(|band| band.name.as_deref());
        let is_meant = |own: &str| if name.is_quoted { own == name.text } else { own.to_lowercase() == name.text };
        let refuse = |reason: String| Err(Error::query(format!("{} {reason}", name.mention)));
        match fixed {
            Some(fixed) if !name.is_quoted => Ok(fixed),
            _ => match (&names().positions(|own| own.is_some_and(is_meant)).collect_vec()[..], fixed) {
                ([only], _) => Ok(Meaning::Band(only + 1)),
                ([one, other, ..], _) => refuse(format!("is the name of both b{} and b{}", one + 1, other + 1)),
                (_, Some(fixed)) => Ok(fixed),
                _ if name.text == "t" => refuse("needs a time, as in RS_Calc_Aggr(expression, r, time)".into()),
                _ if name.number_after('p').is_some() => {
                    refuse(format!("is none of the {} numbers among the arguments", self.numbers.len()))
                }
                _ => {
                    let named = names().flatten().unique().take(20).map(|name| format!(", or \"{name}\"")).join("");
                    refuse(format!("is not a band; they are b1, b2 and so on{named}"))
                }
            },
        }
    }

    /// The program, whose inputs are now these bands and then the time. It reads at least `least` bands.
    pub fn bind(&self, program: &Program, names: &[Name], least: usize) -> Result<(Program, Vec<usize>)> {
        let meanings: Vec<_> = names.iter().map(|name| self.meaning(name)).try_collect()?;
        let mut bands = meanings
            .iter()
            .filter_map(|meaning| if let Meaning::Band(band) = meaning { Some(*band) } else { None })
            .collect_vec();
        bands.resize(bands.len().max(least), 1);
        let mut places = 0..;
        let input = |meaning: &Meaning| match *meaning {
            Meaning::Band(_) => Instruction::Input(places.next().unwrap_or_default()),
            Meaning::Time => Instruction::Input(bands.len()),
            Meaning::Number(number) if number.is_finite() => Instruction::Constant(number),
            Meaning::Number(_) => Instruction::Null,
        };
        Ok((program.with_inputs(&meanings.iter().map(input).collect_vec()), bands))
    }
}
