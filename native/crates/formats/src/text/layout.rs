//! Telling a CSV file's delimiter and header from its start. A row is passed over as a title only on evidence.

use itertools::Itertools;
use sedonaj_model::{Error, Result};

use super::records::{Parser, Records, Row};
use super::values::{is_missing, is_value};

pub const DELIMITERS: [(&str, u8); 5] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|'), ("space", b' ')];
/// The rows that tell the layout.
pub const HEAD_ROWS: usize = 200;
const YEARS: std::ops::Range<i64> = 1800..2200;

/// What the options say of the layout.
#[derive(Clone, Copy)]
pub struct Given {
    pub delimiter: Option<u8>,
    pub header: Option<bool>,
    pub skip: Option<usize>,
}

pub struct Layout {
    pub delimiter: u8,
    /// Above the header, or else the data.
    pub rows_above: usize,
}

impl Layout {
    /// `head` is the file's start, or all of it.
    pub fn of(head: &str, is_whole: bool, given: Given) -> Result<Self> {
        let hint = excel_hint(head);
        let skip = given.skip.unwrap_or(usize::from(hint.is_some()));
        let under = |delimiter: u8| Sample::of(head, is_whole, delimiter, skip);
        let sample = match given.delimiter.or(hint) {
            Some(delimiter) => under(delimiter)?,
            None => {
                // Most text holds spaces, so that only an option makes them the delimiter.
                let candidates = DELIMITERS.iter().map(|&(_, delimiter)| delimiter);
                let candidates =
                    candidates.filter(|&delimiter| delimiter != b' ' && head.contains(char::from(delimiter)));
                let samples: Vec<_> = candidates.map(under).try_collect()?;
                let best = samples.into_iter().filter(Sample::splits).rev().max_by_key(Sample::fitness);
                best.map_or_else(|| under(b','), Ok)?
            }
        };
        let is_guessed = given.delimiter.or(hint).is_none() && sample.delimiter != b',';
        let rows = sample.records.rows().skip(skip).collect_vec();
        let titles = match given.skip {
            Some(_) => 0,
            None => match sample.titles(&rows, given.header, is_guessed)? {
                Some(titles) => titles,
                None => return Self::of(head, is_whole, Given { delimiter: Some(b','), ..given }),
            },
        };
        if let (None, Some((&header, below))) = (given.header, rows[titles..].split_first())
            && looks_like_data(header, below)
        {
            return Err(Error::data(format!(
                "the first row ({header}) looks like data, not names; say which with read_csv(location, 'header=false') or 'header=true'"
            )));
        }
        Ok(Self { delimiter: sample.delimiter, rows_above: skip + titles })
    }
}

/// From a first line such as `sep=;`.
fn excel_hint(head: &str) -> Option<u8> {
    match head.strip_prefix("sep=")?.as_bytes() {
        &[delimiter, b'\r' | b'\n', ..] if delimiter.is_ascii_punctuation() || delimiter == b'\t' => Some(delimiter),
        _ => None,
    }
}

/// A file's first rows under one delimiter.
struct Sample {
    delimiter: u8,
    records: Records,
    /// Of the rows that are surely the table's or its titles.
    widths: Vec<usize>,
    usual_width: usize,
    usual_reach: usize,
}

impl Sample {
    fn of(head: &str, is_whole: bool, delimiter: u8, skip: usize) -> Result<Self> {
        let mut parser = Parser::new(delimiter);
        if parser.push(head.as_bytes(), skip.saturating_add(HEAD_ROWS)) == head.len() && is_whole {
            parser.finish();
        }
        let records = parser.take()?;
        let mut rows = records.rows().skip(skip).filter(|row| row.reach() > 0).collect_vec();
        if !rows.iter().all(|row| row.may_be_comment()) {
            rows.retain(|row| !row.may_be_comment());
        }
        let widths = rows.iter().map(|row| row.width()).collect_vec();
        let (usual_width, usual_reach) =
            (commonest(widths.iter().copied()), commonest(rows.iter().map(|row| row.reach())));
        Ok(Self { delimiter, records, widths, usual_width, usual_reach })
    }

    fn splits(&self) -> bool {
        self.usual_width > 1 || self.widths.first().is_some_and(|&width| width > 1)
    }

    fn fitness(&self) -> (usize, usize, usize) {
        let split = self.widths.iter().filter(|&&width| width > 1).count();
        (split, self.widths.iter().filter(|&&width| width == self.usual_width).count(), self.usual_width)
    }

    /// How many of `rows` lie above the table. `None` if it is one column, whose values hold the guessed delimiter.
    fn titles(&self, rows: &[Row], header: Option<bool>, is_guessed: bool) -> Result<Option<usize>> {
        let is_comment = |row: Row| row.may_be_comment() && row.width() != self.usual_width;
        let is_empty = |row: Row| if header == Some(false) { row.is_blank() } else { row.reach() == 0 };
        let Some(first) = rows.iter().position(|&row| !is_empty(row) && !is_comment(row)) else { return Ok(Some(0)) };
        let is_full = |&index: &usize| !rows[index].may_be_comment() && rows[index].reach() >= self.usual_reach;
        let Some(full) = (first..rows.len()).find(is_full).filter(|&full| full > first && header != Some(false)) else {
            return Ok(Some(first));
        };
        let (top, names, below) = (rows[first], rows[full], &rows[full + 1..]);
        let is_unsplit = is_guessed && top.width() == 1;
        let top_is_header = Ok(Some(first).filter(|_| !is_unsplit));
        if looks_like_data(names, below) {
            return top_is_header;
        }
        let is_lone = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count() <= 1;
        let could_name = |column: usize| {
            top.width() == self.usual_width && !top.may_be_comment() && !is_lone(&top) && !top.cell(column).is_empty()
        };
        let is_apart =
            (names.follows_gap || rows[full - 1].reach() == 0) && !below.first().is_some_and(|row| row.follows_gap);
        if is_apart || (0..names.width()).any(|column| !could_name(column) && names_values(names, below, column)) {
            return Ok(Some(full));
        }
        // All is text, so only the shape is left to go by.
        if header.is_some()
            || !rows[first..full].iter().all(|row| is_lone(row) || row.may_be_comment())
            || !is_lone(&top)
        {
            return top_is_header;
        }
        let is_phrase = top.cells().any(|cell| cell.contains(' '));
        let may_be_header = is_unsplit || (top.width(), self.usual_width) == (2, 2);
        let is_ragged = below.iter().any(|row| row.width() != self.usual_width);
        match (is_phrase, may_be_header) {
            (true, false) => Ok(Some(full)),
            (_, true) if !is_phrase || is_ragged => top_is_header,
            _ => Err(Error::data(format!(
                "the row ({top}) may be a title or the header; say which with read_csv(location, 'skip={full}') or 'header=true'"
            ))),
        }
    }
}

fn commonest(lengths: impl Iterator<Item = usize>) -> usize {
    lengths.counts().into_iter().max_by_key(|&(length, count)| (count, length)).map_or(0, |(length, _)| length)
}

/// Whether the row has a word where most rows below it have numbers or dates.
fn names_values(row: Row, below: &[Row], column: usize) -> bool {
    let cells = || below.iter().map(|row| row.cell(column)).filter(|cell| !is_missing(cell));
    let name = row.cell(column);
    !is_missing(name) && !is_value(name) && 2 * cells().filter(|cell| is_value(cell)).count() > cells().count()
}

/// Whether the row holds numbers or dates. Some are fair names: quoted ones, years, a count, and those of pandas.
fn looks_like_data(row: Row, below: &[Row]) -> bool {
    let next = below.first().copied();
    let is_marked = |column: usize| row.is_quoted(column) && !next.is_some_and(|next| next.is_quoted(column));
    let columns = (0..row.width()).filter(|&column| is_value(row.cell(column)) && !is_marked(column)).collect_vec();
    let integers = |row: Row| columns.iter().map(|&column| row.cell(column).parse().ok()).collect::<Option<Vec<i64>>>();
    let Some(own) = integers(row) else { return true };
    if own.is_empty() || (row.cell(0).is_empty() && next.is_some_and(|next| !next.cell(0).is_empty())) {
        return false;
    }
    let are_years = |numbers: &[i64]| numbers.iter().all(|number| YEARS.contains(number));
    let are_counted = |numbers: &[i64]| {
        numbers.len() > 2
            && numbers[0] < numbers[1]
            && numbers.windows(2).map(|pair| pair[1].checked_sub(pair[0])).all_equal()
    };
    let beneath = next.and_then(integers);
    let sets_apart = |is_so: &dyn Fn(&[i64]) -> bool| is_so(&own) && !beneath.as_deref().is_some_and(is_so);
    own.len() == row.reach() || !(sets_apart(&are_years) || sets_apart(&are_counted))
}
