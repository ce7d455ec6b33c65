//! The type of a CSV column, from the text in it.

use std::str::FromStr;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, StringArray, TimestampNanosecondArray,
};
use arrow::compute::kernels::cast_utils::{Parser, string_to_timestamp_nanos};
use arrow::datatypes::{DataType, Date32Type, TimeUnit};

/// What programs write for a missing value. In a column of text they are text: NA is Namibia.
const MISSING: [&str; 8] = ["", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n"];
/// What a spreadsheet saves for a formula that failed.
const FAILED: [&str; 6] = ["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"];
/// The typographic sign, which Swedish and Finnish locales write.
const MINUS: char = '\u{2212}';

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Integer,
    /// With this decimal mark.
    Decimal(char),
    Date,
    Timestamp,
    Text,
}

/// What the cells of a column so far allow.
#[derive(Clone)]
pub struct Evidence {
    /// The narrowest first.
    possible: Vec<Kind>,
    has_value: bool,
    /// Whether some number's mark cannot be one that parts thousands.
    has_sure_mark: bool,
}

impl Default for Evidence {
    fn default() -> Self {
        let possible =
            vec![Kind::Boolean, Kind::Integer, Kind::Decimal('.'), Kind::Decimal(','), Kind::Date, Kind::Timestamp];
        Self { possible, has_value: false, has_sure_mark: false }
    }
}

impl Evidence {
    pub fn add(&mut self, cell: &str) {
        if self.possible.is_empty() || is_missing(cell) {
            return;
        }
        self.has_value = true;
        self.possible.retain(|kind| kind.holds(cell));
        self.has_sure_mark |= cell.split_once(['.', ',']).is_some_and(|(whole, fraction)| {
            let whole = whole.trim_start_matches(['+', '-']);
            fraction.len() != 3 || !(1..=3).contains(&whole.len()) || whole == "0"
        });
    }

    pub fn is_empty(&self) -> bool {
        !self.has_value
    }

    /// The decimal mark that the column proves.
    pub fn mark(&self) -> Option<char> {
        match self.possible.first() {
            Some(&Kind::Decimal(mark)) if self.has_sure_mark => Some(mark),
            _ => None,
        }
    }

    /// A column of nothing but numbers like 1,234 stays text, unless that is the table's `mark`.
    pub fn kind(&self, mark: char) -> Kind {
        let fits = |kind: &&Kind| !matches!(kind, Kind::Decimal(own) if *own != mark && !self.has_sure_mark);
        self.possible.iter().find(fits).copied().filter(|_| self.has_value).unwrap_or(Kind::Text)
    }
}

impl Kind {
    pub fn data_type(self) -> DataType {
        match self {
            Self::Boolean => DataType::Boolean,
            Self::Integer => DataType::Int64,
            Self::Decimal(_) => DataType::Float64,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Nanosecond, None),
            Self::Text => DataType::Utf8,
        }
    }

    fn holds(self, cell: &str) -> bool {
        match self {
            Self::Boolean => boolean(cell).is_some(),
            Self::Integer => integer(cell).is_some(),
            Self::Decimal(mark) => decimal(cell, mark).is_some(),
            Self::Date => date(cell).is_some(),
            Self::Timestamp => timestamp(cell).is_some(),
            Self::Text => true,
        }
    }

    /// The column, or else the first cell that is not of this kind.
    pub fn column<'a>(self, cells: impl Iterator<Item = &'a str>) -> Result<ArrayRef, &'a str> {
        fn parsed<'a, T, A: FromIterator<Option<T>>>(
            cells: impl Iterator<Item = &'a str>,
            parse: impl Fn(&str) -> Option<T>,
        ) -> Result<A, &'a str> {
            cells
                .map(|cell| {
                    parse(cell)
                        .map_or_else(|| if is_missing(cell) { Ok(None) } else { Err(cell) }, |value| Ok(Some(value)))
                })
                .collect()
        }
        Ok(match self {
            Self::Boolean => Arc::new(parsed::<_, Vec<_>>(cells, boolean).map(BooleanArray::from)?),
            Self::Integer => Arc::new(parsed::<_, Int64Array>(cells, integer)?),
            Self::Decimal(mark) => Arc::new(parsed::<_, Float64Array>(cells, |cell| decimal(cell, mark))?),
            Self::Date => Arc::new(parsed::<_, Date32Array>(cells, date)?),
            Self::Timestamp => Arc::new(parsed::<_, TimestampNanosecondArray>(cells, timestamp)?),
            Self::Text => {
                Arc::new(cells.map(|cell| Some(cell).filter(|cell| !cell.is_empty())).collect::<StringArray>())
            }
        })
    }
}

/// Whether it is a number or a time, as a name such as `inf` is not.
pub fn is_value(cell: &str) -> bool {
    cell.starts_with(|first: char| first.is_ascii_digit() || ['+', '-', MINUS, '.'].contains(&first))
        && [Kind::Decimal('.'), Kind::Decimal(','), Kind::Timestamp].iter().any(|kind| kind.holds(cell))
}

pub fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell)) || FAILED.contains(&cell)
}

fn boolean(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(cell))
        .map(|(_, value)| value)
}

/// Digits that a number would spoil: those of a postal code with its leading zero, or of a long id.
fn is_code(cell: &str) -> bool {
    cell.len() > 1
        && cell.bytes().all(|letter| letter.is_ascii_digit())
        && (cell.starts_with('0') || cell.parse::<i64>().is_err())
}

fn number<T: FromStr>(cell: &str) -> Option<T> {
    cell.parse().ok().or_else(|| cell.contains(MINUS).then(|| cell.replace(MINUS, "-").parse().ok())?)
}

fn integer(cell: &str) -> Option<i64> {
    number(cell).filter(|_| !is_code(cell))
}

fn decimal(cell: &str, mark: char) -> Option<f64> {
    match mark {
        _ if is_code(cell) => None,
        '.' => number(cell),
        _ if cell.contains('.') => None,
        _ => number(&cell.replacen(mark, ".", 1)),
    }
}

fn is_dated(cell: &str) -> bool {
    matches!(cell.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..])
}

fn date(cell: &str) -> Option<i32> {
    (cell.len() == 10 && is_dated(cell)).then(|| Date32Type::parse(cell))?
}

fn timestamp(cell: &str) -> Option<i64> {
    match cell.len() {
        _ if !is_dated(cell) => None,
        // Spreadsheets leave the seconds out.
        16 => string_to_timestamp_nanos(&format!("{cell}:00")).ok(),
        _ => string_to_timestamp_nanos(cell).ok(),
    }
}
