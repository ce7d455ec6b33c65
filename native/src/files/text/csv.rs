//! Finding a CSV file's delimiter, header and columns, and reading its rows.

use std::io::{Cursor, Read};
use std::sync::Arc;

use arrow::array::{Array, AsArray, RecordBatch};
use arrow::csv::{Reader, ReaderBuilder};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use itertools::Itertools;
use sedonaj_io::Options;
use sedonaj_raster::{Error, Result};

use super::Sink;
use super::source::{Sources, Text, from_arrow, from_io};
use super::values::{Evidence, Kind};

const DELIMITERS: [(&str, u8); 5] =
    [("comma", b','), ("semicolon", b';'), ("tab", b'\t'), ("pipe", b'|'), ("space", b' ')];
/// The layout is told from this much of a file's start.
const HEAD_BYTES: u64 = 256 << 10;
const HEAD_ROWS: usize = 200;
const MOST_COLUMNS: usize = 16_384;
/// Types are told from this many rows, shared among the files.
const SURVEYED_ROWS: usize = 200_000;
const BATCH_CELLS: usize = 128 << 10;
/// A row that is put after the file's last. An open quote swallows it.
const END: &str = "\u{3}end\u{3}";

/// What the options say of the layout.
#[derive(Clone, Copy)]
struct Given {
    delimiter: Option<u8>,
    header: Option<bool>,
    skip: Option<usize>,
}

pub struct Csv {
    given: Given,
    columns: Vec<(String, Kind)>,
}

impl Csv {
    pub fn survey(sources: &Sources, options: &Options) -> Result<Self> {
        let delimiter = options.text("delimiter").map(|text| character("delimiter", text, &DELIMITERS)).transpose()?;
        let marks = [("comma", b','), ("point", b'.')];
        let mark = options.text("decimal").map(|text| character("decimal mark", text, &marks)).transpose()?;
        let given = Given { delimiter, header: options.flag("header")?, skip: options.number("skip")? };
        let mut columns: Vec<(Name, Evidence)> = Vec::new();
        sources.each(|text| {
            let mut rows = Rows::open(text, given)?;
            let mut places = Vec::new();
            for name in &rows.names {
                places.push(columns.iter().position(|(known, _)| known.text == name.text).unwrap_or_else(|| {
                    columns.push((name.clone(), Evidence::default()));
                    columns.len() - 1
                }));
            }
            let mut seen = 0;
            while seen <= SURVEYED_ROWS / sources.count() {
                let Some((batch, kept)) = rows.next()? else { break };
                for (column, &place) in places.iter().enumerate() {
                    kept.iter().for_each(|&row| columns[place].1.add(cell(&batch, row, column)));
                }
                seen += batch.num_rows();
            }
            Ok(true)
        })?;
        columns.retain(|(name, evidence)| name.is_given || !evidence.is_empty());
        let proven = columns.iter().filter_map(|(_, evidence)| evidence.mark()).all_equal_value().ok();
        let mark = mark.map(char::from).or(proven).unwrap_or('.');
        Ok(Self {
            given,
            columns: columns.into_iter().map(|(name, evidence)| (name.text, evidence.kind(mark))).collect(),
        })
    }

    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(
            self.columns.iter().map(|(name, kind)| Field::new(name, kind.data_type(), true)).collect_vec(),
        ))
    }

    pub fn read(&self, text: Text, schema: &Schema, sink: Sink) -> Result<bool> {
        let mut rows = Rows::open(text, self.given)?;
        let wanted =
            schema.fields().iter().filter_map(|field| self.columns.iter().find(|(name, _)| name == field.name()));
        let wanted =
            wanted.map(|(name, kind)| (name, *kind, rows.names.iter().position(|own| own.text == *name))).collect_vec();
        while let Some((batch, kept)) = rows.next()? {
            let column = |&(name, kind, place): &(&String, Kind, Option<usize>)| {
                kind.column(kept.iter().map(|&row| place.map_or("", |column| cell(&batch, row, column)))).map_err(|value| {
                    Error::data(format!(
                        "the column '{name}' holds '{value}', but its first rows made it {}; state the types with CREATE EXTERNAL TABLE",
                        kind.data_type()
                    ))
                })
            };
            if !sink(wanted.iter().map(column).try_collect()?, kept.len())? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Options are parted by semicolons and trimmed, so that those characters need names.
fn character(what: &str, text: &str, named: &[(&str, u8)]) -> Result<u8> {
    let found =
        named.iter().find(|(name, character)| name.eq_ignore_ascii_case(text) || text.as_bytes() == [*character]);
    found.map(|(_, character)| *character).ok_or_else(|| Error::unknown(what, text, named.iter().map(|(name, _)| name)))
}

#[derive(Clone)]
struct Name {
    text: String,
    is_given: bool,
}

impl Name {
    /// A name for each of `count` columns, no two alike.
    fn all(header: &[String], count: usize) -> Vec<Self> {
        let mut taken = std::collections::HashSet::new();
        let name = |column: usize| {
            let given = header.get(column).filter(|name| !name.is_empty());
            let base = given.cloned().unwrap_or_else(|| format!("column_{}", column + 1));
            let (mut text, mut number) = (base.clone(), 1);
            while !taken.insert(text.clone()) {
                number += 1;
                text = format!("{base}_{number}");
            }
            Self { text, is_given: given.is_some() }
        };
        (0..count).map(name).collect()
    }
}

/// A file's rows beneath its header, as text.
struct Rows {
    reader: Reader<Text>,
    names: Vec<Name>,
    header: Vec<String>,
    /// How many cells a row may fill.
    most_filled: usize,
    to_skip: usize,
    has_ended: bool,
}

impl Rows {
    fn open(mut text: Text, given: Given) -> Result<Self> {
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(from_io)?;
        if head.contains(&0) {
            return Err(Error::data(
                "the file is not text in UTF-8; if it is text, name its encoding, as in read_csv(location, 'encoding=utf-16le')",
            ));
        }
        let Layout { delimiter, rows, usual, width } = Layout::of(&String::from_utf8_lossy(&head), given)?;
        let is_comment = |row: &Vec<String>| row[0].starts_with('#') && row.len() != usual;
        let first = given.skip.or_else(|| rows.iter().position(|row| row.len() >= usual.max(1) && !is_comment(row)));
        let (first, mut header) = first
            .and_then(|first| Some((first, rows.get(first)?.clone())))
            .ok_or_else(|| Error::data("the file is empty"))?;
        match given.header {
            None => check_header(&header, rows.get(first + 1))?,
            Some(true) => {}
            Some(false) => header.clear(),
        }
        let text = Cursor::new(head).chain(text).chain(Cursor::new(format!("\n{END}\n")));
        let reader = reader(Box::new(text) as Text, delimiter, width, BATCH_CELLS / width)?;
        let to_skip = first + usize::from(given.header != Some(false));
        let most_filled = if given.header.is_none() { header.len() } else { width };
        Ok(Self { reader, names: Name::all(&header, width), header, most_filled, to_skip, has_ended: false })
    }

    /// A batch, and which of its rows hold data: not the empty ones, nor the header again where files were joined.
    fn next(&mut self) -> Result<Option<(RecordBatch, Vec<usize>)>> {
        let Some(batch) = self.reader.next().transpose().map_err(from_arrow)? else {
            return if self.has_ended {
                Ok(None)
            } else {
                Err(Error::data("a quote is never closed; the file may be truncated"))
            };
        };
        self.has_ended = cell(&batch, batch.num_rows() - 1, 0) == END;
        let skipped = self.to_skip.min(batch.num_rows());
        self.to_skip -= skipped;
        let holds_data = |&row: &usize| {
            let cells = || (0..batch.num_columns()).map(|column| cell(&batch, row, column));
            let is_header = self.header.len() > 1 && cells().zip(&self.header).all(|(cell, name)| cell == name);
            let is_remark =
                self.header.len() > 1 && cell(&batch, row, 0).starts_with("# ") && cells().skip(1).all(str::is_empty);
            !is_header && !is_remark && cells().any(|cell| !cell.is_empty())
        };
        let kept = (skipped..batch.num_rows() - usize::from(self.has_ended)).filter(holds_data).collect_vec();
        let overflows = |&&row: &&usize| {
            (self.most_filled..batch.num_columns()).any(|column| !cell(&batch, row, column).is_empty())
        };
        if let Some(&row) = kept.iter().find(overflows) {
            return Err(Error::data(format!(
                "the row ({:.60}) has more cells than the header has names; quote any value that holds the delimiter, \
                 or keep the extra columns with read_csv(location, 'header=true')",
                (0..batch.num_columns()).map(|column| cell(&batch, row, column)).join(", ")
            )));
        }
        Ok(Some((batch, kept)))
    }
}

/// Refuses to take a row of data for the names of the columns. Years are fair names beside others.
fn check_header(header: &[String], next: Option<&Vec<String>>) -> Result<()> {
    let is_value = |cell: &String| {
        cell.starts_with(|first: char| first.is_ascii_digit() || first == '-') && !Kind::Integer.holds(cell)
    };
    let holds_value = |cell: &String| {
        is_value(cell) && [Kind::Decimal('.'), Kind::Decimal(','), Kind::Timestamp].iter().any(|kind| kind.holds(cell))
    };
    if next.is_some() && (header.iter().any(holds_value) || header.iter().all(|cell| Kind::Integer.holds(cell))) {
        return Err(Error::data(format!(
            "the first row ({:.60}) looks like data, not names; say which with read_csv(location, 'header=false') or 'header=true'",
            header.join(", ")
        )));
    }
    Ok(())
}

/// A file's first rows under one delimiter.
struct Layout {
    delimiter: u8,
    /// Each up to its last cell that is not empty.
    rows: Vec<Vec<String>>,
    /// The most common length of those.
    usual: usize,
    /// The most cells that any row may have, empty ones included.
    width: usize,
}

impl Layout {
    fn of(head: &str, given: Given) -> Result<Self> {
        let skip = given.skip.unwrap_or(0);
        if let Some(delimiter) = given.delimiter {
            return Self::under(head, delimiter, skip);
        }
        // Most text holds spaces, so that only an option makes them the delimiter.
        let candidates =
            DELIMITERS.iter().filter(|(_, delimiter)| *delimiter != b' ' && head.contains(char::from(*delimiter)));
        let layouts: Vec<_> = candidates.map(|(_, delimiter)| Self::under(head, *delimiter, skip)).try_collect()?;
        let fitness = |layout: &Self| {
            let count = |fits: &dyn Fn(usize) -> bool| layout.rows.iter().filter(|row| fits(row.len())).count();
            (count(&|length| length > 1), count(&|length| length == layout.usual), layout.usual)
        };
        let splits = |layout: &Self| layout.usual > 1 || layout.rows.first().is_some_and(|row| row.len() > 1);
        layouts.into_iter().filter(splits).rev().max_by_key(fitness).map_or_else(|| Self::under(head, b',', skip), Ok)
    }

    fn under(head: &str, delimiter: u8, skip: usize) -> Result<Self> {
        let width = most_cells(head, delimiter);
        if width > MOST_COLUMNS {
            return Err(Error::data(format!("a row has more than the limit of {MOST_COLUMNS} cells")));
        }
        let batch = reader(head.as_bytes(), delimiter, width, skip.min(1 << 12) + HEAD_ROWS)?
            .next()
            .transpose()
            .map_err(from_arrow)?;
        let row = |batch: &RecordBatch, row: usize| {
            let length = (0..width).rposition(|column| !cell(batch, row, column).is_empty()).map_or(0, |last| last + 1);
            (0..length).map(|column| cell(batch, row, column).to_owned()).collect_vec()
        };
        let rows =
            batch.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect_vec();
        let counted = rows.iter().skip(skip).filter(|row| row.first().is_some_and(|first| !first.starts_with('#')));
        let usual = counted.map(Vec::len).counts().into_iter().max_by_key(|&(length, count)| (count, length));
        Ok(Self { delimiter, usual: usual.map_or(0, |(length, _)| length), rows, width })
    }
}

/// Arrow's reader must be told how many cells a row may have.
fn most_cells(text: &str, delimiter: u8) -> usize {
    let (mut most, mut cells, mut quoted, mut may_open) = (1, 1, false, true);
    for letter in text.bytes() {
        match letter {
            b'"' if quoted || may_open => (quoted, may_open) = (!quoted, true),
            _ if quoted => {}
            b'\n' | b'\r' => (cells, may_open) = (1, true),
            _ if letter == delimiter => (cells, may_open) = (cells + 1, true),
            _ => may_open = false,
        }
        most = most.max(cells);
    }
    most
}

fn reader<R: Read>(text: R, delimiter: u8, width: usize, rows: usize) -> Result<Reader<R>> {
    let schema = Schema::new(vec![Field::new("", DataType::Utf8, true); width]);
    let builder = ReaderBuilder::new(Arc::new(schema)).with_delimiter(delimiter).with_truncated_rows(true);
    Ok(builder.with_batch_size(rows.clamp(1, 8192)).build(text)?)
}

/// Without the spaces around it, and the quotes that such a space hides from the parser.
fn cell(batch: &RecordBatch, row: usize, column: usize) -> &str {
    let cells = batch.column(column).as_string::<i32>();
    let whole = if cells.is_null(row) { "" } else { cells.value(row) };
    let text = whole.trim();
    let unquoted = || text.strip_prefix('"')?.strip_suffix('"').filter(|_| whole.starts_with(' '));
    unquoted().unwrap_or(text)
}
