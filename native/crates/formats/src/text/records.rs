//! Cutting CSV into rows and cells. Arrow's decoder, which has the same parser inside, does not tell how many cells a
//! row had or which were quoted, and that is what sets a row of data apart from a comment or an empty row.

use std::ops::Range;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use sedonaj_model::{Error, Result};

const BATCH_BYTES: usize = 16 << 20;

#[derive(Clone)]
struct Cell {
    text: Range<usize>,
    is_quoted: bool,
}

struct Line {
    cells: Range<usize>,
    follows_gap: bool,
    is_torn: bool,
}

/// Whole rows. Empty lines are not among them.
pub struct Records {
    text: String,
    cells: Vec<Cell>,
    lines: Vec<Line>,
}

impl Records {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        let Line { cells, follows_gap, is_torn } = &self.lines[index];
        Row { text: &self.text, cells: &self.cells[cells.clone()], follows_gap: *follows_gap, is_torn: *is_torn }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.len()).map(|index| self.row(index))
    }

    pub fn retain(&mut self, mut keeps: impl FnMut(Row) -> bool) {
        let mut kept = self.rows().map(&mut keeps).collect::<Vec<_>>().into_iter();
        self.lines.retain(|_| kept.next() == Some(true));
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    text: &'a str,
    cells: &'a [Cell],
    /// Whether an empty line lies above it.
    pub follows_gap: bool,
    /// Whether a quoted cell that spans lines or holds quotes ends in its middle, as a stray quote does at the next.
    pub is_torn: bool,
}

impl<'a> Row<'a> {
    /// The number of cells, empty ones included.
    pub fn width(self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that is not empty.
    pub fn reach(self) -> usize {
        (0..self.width()).rposition(|column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// Empty beyond the row's end.
    pub fn untrimmed(self, column: usize) -> &'a str {
        self.cells.get(column).map_or("", |cell| &self.text[cell.text.clone()])
    }

    pub fn cell(self, column: usize) -> &'a str {
        self.untrimmed(column).trim()
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> {
        (0..self.width()).map(move |column| self.cell(column))
    }

    pub fn is_quoted(self, column: usize) -> bool {
        self.cells.get(column).is_some_and(|cell| cell.is_quoted)
    }

    /// A spreadsheet's empty row. Quotes make it a row of NULLs.
    pub fn is_blank(self) -> bool {
        !self.is_quoted(0) && self.cells().all(str::is_empty)
    }

    pub fn may_be_comment(self) -> bool {
        !self.is_quoted(0) && self.cell(0).starts_with('#')
    }
}

impl std::fmt::Display for Row<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:.60}", itertools::join(self.cells(), ", "))
    }
}

/// Takes text in pieces that may end anywhere.
pub struct Parser {
    reader: Box<Reader>,
    delimiter: u8,
    text: Vec<u8>,
    cells: Vec<Cell>,
    lines: Vec<Line>,
    /// What has begun, and not ended.
    line: Option<Line>,
    cell: Option<Cell>,
    /// That cell as the file has it, if it is quoted.
    quoted: Vec<u8>,
    /// Since the last cell, with the byte that came last.
    line_ends: (usize, u8),
}

impl Parser {
    pub fn new(delimiter: u8) -> Self {
        let reader = Box::new(ReaderBuilder::new().delimiter(delimiter).build());
        let (text, cells, lines, line, cell, quoted, line_ends) = Default::default();
        Self { reader, delimiter, text, cells, lines, line, cell, quoted, line_ends }
    }

    pub fn is_full(&self, most_rows: usize) -> bool {
        self.line.is_none() && (self.lines.len() >= most_rows || self.held_bytes() >= BATCH_BYTES)
    }

    pub fn held_bytes(&self) -> usize {
        self.text.len() + self.cells.len() * size_of::<Cell>()
    }

    /// Reads until it is full, and says how many bytes that took.
    pub fn push(&mut self, input: &[u8], most_rows: usize) -> usize {
        let (mut rest, mut output) = (input, [0; 1024]);
        while let Some(&first) = rest.first().filter(|_| !self.is_full(most_rows)) {
            if self.passes_over(first) {
                rest = &rest[1..];
                continue;
            }
            let (cells, bytes) = (self.cells.len(), self.text.len());
            self.line.get_or_insert(Line { cells: cells..cells, follows_gap: self.line_ends.0 > 1, is_torn: false });
            let is_quoted = self.cell.get_or_insert(Cell { text: bytes..bytes, is_quoted: first == b'"' }).is_quoted;
            let (result, read, written) = self.reader.read_field(rest, &mut output);
            self.text.extend_from_slice(&output[..written]);
            if is_quoted {
                self.quoted.extend_from_slice(&rest[..read]);
            }
            if let ReadFieldResult::Field { record_end } = result {
                self.end_cell(record_end);
                self.line_ends = (1, rest[read - 1]);
            }
            rest = &rest[read..];
        }
        input.len() - rest.len()
    }

    /// Empty lines are counted here, and a space before a cell would hide its quote from the reader.
    fn passes_over(&mut self, byte: u8) -> bool {
        if self.line.is_none() && matches!(byte, b'\r' | b'\n') {
            let (count, last) = self.line_ends;
            self.line_ends = (count + usize::from((last, byte) != (b'\r', b'\n')), byte);
            return true;
        }
        self.cell.is_none() && byte == b' ' && self.delimiter != b' '
    }

    fn end_cell(&mut self, ends_line: bool) {
        let (Some(mut cell), Some(line)) = (self.cell.take(), &mut self.line) else { return };
        // The reader keeps the spaces that follow a closing quote.
        let quoted = self.quoted.split_last().map_or(&[][..], |(_, quoted)| quoted);
        cell.text.end = self.text.len() - quoted.iter().rev().take_while(|&&byte| byte == b' ').count();
        let text = &self.text[cell.text.clone()];
        if cell.is_quoted && text.iter().any(|byte| matches!(byte, b'\n' | b'\r' | b'"')) {
            let quotes = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'"').count();
            line.is_torn |= !quoted.trim_ascii_end().ends_with(b"\"") || quotes(quoted) != 2 + 2 * quotes(text);
        }
        self.quoted.clear();
        self.cells.push(cell);
        line.cells.end = self.cells.len();
        self.lines.extend(self.line.take_if(|_| ends_line));
    }

    /// Ends the last row, and says whether it could: not within a quote.
    pub fn finish(&mut self) -> bool {
        self.push(b"\n", usize::MAX);
        self.line.is_none()
    }

    /// The whole rows so far. Call it when the parser is full, or has had all that it will get.
    pub fn take(&mut self) -> Result<Records> {
        let text = String::from_utf8(std::mem::take(&mut self.text)).map_err(|error| Error::data(error.to_string()))?;
        Ok(Records { text, cells: std::mem::take(&mut self.cells), lines: std::mem::take(&mut self.lines) })
    }
}
