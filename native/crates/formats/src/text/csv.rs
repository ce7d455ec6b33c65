//! Finding a CSV table's columns, and reading its rows.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema, SchemaRef};
use bytes::{Buf, Bytes};
use encoding_rs::Encoding;
use futures::stream::BoxStream;
use futures::{StreamExt, stream};
use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Options;

use super::formulas::unguarded;
use super::layout::{DELIMITERS, Given, HEAD_ROWS, Layout};
use super::records::{Parser, Records, Row};
use super::source::{Input, Text, check_row_size};
use super::values::{Evidence, Kind, is_missing};

/// The layout is told from no more of a file's start than this.
const MOST_HEAD_BYTES: usize = 4 << 20;
const MOST_COLUMNS: usize = 16_384;
/// Types are told from this many rows, shared among the files.
const SURVEYED_ROWS: usize = 200_000;
/// So many are opened side by side, and stand for any number of files that are alike.
const FEW_FILES: usize = 16;
const BATCH_CELLS: usize = 128 << 10;
const BATCH_ROWS: usize = 8192;

/// What the options say of each file.
#[derive(Clone, Copy)]
struct Dialect {
    layout: Given,
    encoding: Option<&'static Encoding>,
    /// Whether an apostrophe before a formula is the text's own.
    formulas: bool,
}

pub struct Csv {
    dialect: Dialect,
    schema: SchemaRef,
    kinds: HashMap<String, Kind>,
    /// Whether some files were left out of the survey.
    is_sampled: bool,
}

impl Csv {
    pub async fn survey(files: Vec<Input>, options: &Options, are_alike: bool) -> Result<Self> {
        let delimiter = options.text("delimiter").map(|text| character("delimiter", text, &DELIMITERS)).transpose()?;
        let marks = [("comma", b','), ("point", b'.')];
        let mark = options.text("decimal").map(|text| character("decimal mark", text, &marks)).transpose()?;
        let dialect = Dialect {
            layout: Given { delimiter, header: options.flag("header")?, skip: options.number("skip")? },
            encoding: options.encoding("encoding")?,
            formulas: options.flag("formulas")?.unwrap_or(false),
        };
        let step = if are_alike { files.len().div_ceil(FEW_FILES).max(1) } else { 1 };
        let files = files.into_iter().step_by(step).collect_vec();
        let (mut survey, enough) = (Survey::default(), SURVEYED_ROWS / files.len().max(1));
        let open = |file: Input| async move { (file.name.clone(), Rows::open(file, dialect).await) };
        let mut opened = stream::iter(files.into_iter().map(open).collect_vec()).buffered(FEW_FILES);
        while let Some((name, rows)) = opened.next().await {
            async { survey.add(rows?, enough).await }.await.map_err(|error| error.within(name))?;
        }
        let mut columns = survey.columns;
        columns.retain(|(name, evidence)| name.is_given || !evidence.is_empty());
        let proven = columns.iter().filter_map(|(_, evidence)| evidence.mark()).all_equal_value().ok();
        let mark = mark.map(char::from).or(proven).unwrap_or('.');
        let kinds = columns.into_iter().map(|(name, evidence)| (name.text, evidence.kind(mark))).collect_vec();
        let fields = kinds.iter().map(|(name, kind)| Field::new(name, kind.data_type(), true)).collect_vec();
        Ok(Self {
            dialect,
            schema: Arc::new(Schema::new(fields)),
            kinds: kinds.into_iter().collect(),
            is_sampled: step > 1,
        })
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// `schema` holds some of the table's columns.
    pub async fn read(
        self: Arc<Self>,
        file: Input,
        schema: SchemaRef,
    ) -> Result<BoxStream<'static, Result<RecordBatch>>> {
        let mut rows = Rows::open(file, self.dialect).await?;
        rows.has_remarks = rows.names.first().and_then(|name| self.kinds.get(&name.text)) != Some(&Kind::Text);
        let is_unseen = |name: &&Name| self.is_sampled && name.is_given && !self.kinds.contains_key(&name.text);
        if let Some(Name { text, .. }) = rows.names.iter().find(is_unseen) {
            return Err(Error::data(format!(
                "the column '{text}' is not in the folder's other files; a glob joins the columns of all"
            )));
        }
        let step = |(csv, mut rows, schema): (Arc<Self>, Rows, SchemaRef)| async move {
            let Some(records) = rows.next(schema.fields().len()).await? else { return Ok(None) };
            Ok(Some((csv.batch(&records, &rows.names, &schema)?, (csv, rows, schema))))
        };
        Ok(stream::try_unfold((self, rows, schema), step).boxed())
    }

    fn batch(&self, records: &Records, names: &[Name], schema: &SchemaRef) -> Result<RecordBatch> {
        let advice = "state the columns with CREATE EXTERNAL TABLE";
        for place in names.iter().positions(|name| !name.is_given && !self.kinds.contains_key(&name.text)) {
            if let Some(row) = records.rows().find(|row| !is_missing(row.cell(place))) {
                return Err(Error::data(format!(
                    "the row ({row}) has a value in column {}, which has no name and was empty at first; {advice}",
                    place + 1
                )));
            }
        }
        let places: HashMap<_, _> = names.iter().map(|name| &name.text).zip(0..).collect();
        let column = |name: &String| {
            let (kind, place) = (self.kinds[name], places.get(name).copied().unwrap_or(usize::MAX));
            let cell = |row| if kind == Kind::Text { self.dialect.text(row, place) } else { Row::cell(row, place) };
            kind.column(records.rows().map(cell)).map_err(|value| {
                let made = kind.data_type();
                Error::data(format!("the column '{name}' holds '{value}', but its first rows made it {made}; {advice}"))
            })
        };
        let columns = schema.fields().iter().map(|field| column(field.name())).try_collect()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(records.len()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &rows)?)
    }
}

impl Dialect {
    /// Spaces belong to the text only within quotes.
    fn text<'a>(&self, row: Row<'a>, column: usize) -> &'a str {
        let text = if row.is_quoted(column) { row.untrimmed(column) } else { row.cell(column) };
        unguarded(text).filter(|_| !self.formulas).unwrap_or(text)
    }
}

/// Options are parted by semicolons and trimmed, so that those characters need names.
fn character(what: &str, text: &str, named: &[(&str, u8)]) -> Result<u8> {
    let found =
        named.iter().find(|(name, character)| name.eq_ignore_ascii_case(text) || text.as_bytes() == [*character]);
    found.map(|(_, character)| *character).ok_or_else(|| Error::unknown(what, text, named.iter().map(|(name, _)| name)))
}

/// The columns of all files, joined by name.
#[derive(Default)]
struct Survey {
    columns: Vec<(Name, Evidence)>,
    places: HashMap<String, usize>,
}

impl Survey {
    async fn add(&mut self, mut rows: Rows, enough: usize) -> Result<()> {
        let mut seen = 0;
        while seen <= enough {
            let records = rows.next(0).await?;
            for (column, name) in rows.names.iter().enumerate() {
                let place = *self.places.entry(name.text.clone()).or_insert_with(|| {
                    self.columns.push((name.clone(), Evidence::default()));
                    self.columns.len() - 1
                });
                // With its apostrophe, so that text such as '-5 stays text.
                records.iter().flat_map(Records::rows).for_each(|row| self.columns[place].1.add(row.cell(column)));
            }
            let Some(records) = records else { break };
            seen += records.len();
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Name {
    text: String,
    is_given: bool,
}

/// A file's rows beneath its header.
struct Rows {
    text: Text,
    unread: Bytes,
    parser: Parser,
    dialect: Dialect,
    header: Option<Records>,
    /// One for each column so far, no two alike.
    names: Vec<Name>,
    /// Not if the first column is text, where such a line may be a short row.
    has_remarks: bool,
}

impl Rows {
    async fn open(file: Input, dialect: Dialect) -> Result<Self> {
        let (mut text, mut head) = (Text::new(file, dialect.encoding), String::new());
        let wanted = dialect.layout.skip.unwrap_or(0).saturating_add(HEAD_ROWS);
        while head.len() < MOST_HEAD_BYTES && head.matches(['\r', '\n']).nth(wanted).is_none() {
            let Some(piece) = text.next().await? else { break };
            head += &piece;
        }
        if head.contains('\0') {
            return Err(Error::data(
                "the file is not text in UTF-8; if it is text, name its encoding, as in read_csv(location, 'encoding=utf-16le')",
            ));
        }
        let Layout { delimiter, rows_above } = Layout::of(&head, text.has_ended(), dialect.layout)?;
        let (unread, parser) = (Bytes::from(head), Parser::new(delimiter));
        let mut rows = Self { text, unread, parser, dialect, header: None, names: Vec::new(), has_remarks: true };
        let empty = || Error::data("the file is empty");
        for _ in 0..rows_above {
            rows.read(1).await?.ok_or_else(empty)?;
        }
        if dialect.layout.header != Some(false) {
            let header =
                rows.read(1).await?.filter(|header| header.row(0).reach() > 0 || dialect.layout.skip.is_some());
            let width = rows.header.insert(header.ok_or_else(empty)?).row(0).width();
            rows.name_columns(width)?;
        }
        Ok(rows)
    }

    fn name_columns(&mut self, count: usize) -> Result<()> {
        if count > MOST_COLUMNS {
            return Err(Error::data(format!("a row has more than the limit of {MOST_COLUMNS} cells")));
        }
        let mut taken: HashSet<_> = self.names.iter().map(|name| name.text.clone()).collect();
        for column in self.names.len()..count {
            let given = self.header.as_ref().map(|header| self.dialect.text(header.row(0), column).trim());
            let given = given.filter(|name| !name.is_empty());
            let base = given.map_or_else(|| format!("column_{}", column + 1), str::to_owned);
            let (mut text, mut number) = (base.clone(), 1);
            while !taken.insert(text.clone()) {
                number += 1;
                text = format!("{base}_{number}");
            }
            self.names.push(Name { text, is_given: given.is_some() });
        }
        Ok(())
    }

    async fn read(&mut self, most_rows: usize) -> Result<Option<Records>> {
        loop {
            self.unread.advance(self.parser.push(&self.unread, most_rows));
            if self.parser.is_full(most_rows) {
                break;
            }
            check_row_size(self.parser.held_bytes())?;
            match self.text.next().await? {
                Some(piece) => self.unread = piece.into(),
                None if self.parser.finish() => break,
                None => return Err(Error::data("a quote is never closed; the file may be truncated")),
            }
        }
        let records = self.parser.take()?;
        if let Some(row) = records.rows().find(|row| row.is_torn) {
            return Err(Error::data(format!("a quote in the row ({row}) is not closed where its cell ends")));
        }
        Ok(Some(records).filter(|records| records.len() > 0))
    }

    /// Some rows of data, few enough for a batch of this many columns.
    async fn next(&mut self, columns: usize) -> Result<Option<Records>> {
        let most_rows = (BATCH_CELLS / columns.max(self.names.len()).max(1)).clamp(1, BATCH_ROWS);
        let Some(mut records) = self.read(most_rows).await? else { return Ok(None) };
        let header = self.header.as_ref().map(|header| header.row(0));
        records.retain(|row| holds_data(row, header, self.has_remarks));
        if let Some(row) = records.rows().filter(|row| row.width() > self.names.len()).max_by_key(|row| row.reach())
            && row.reach() > self.names.len()
        {
            if self.dialect.layout.header.is_none() {
                return Err(Error::data(format!(
                    "the row ({row}) has more cells than the header has names; quote any value that holds the \
                     delimiter, or keep the extra columns with read_csv(location, 'header=true')"
                )));
            }
            self.name_columns(row.reach())?;
        }
        Ok(Some(records))
    }
}

/// Not an empty row, a line that is only a remark, or the header again where files were joined.
fn holds_data(row: Row, header: Option<Row>, has_remarks: bool) -> bool {
    let is_other = |header: Row| {
        let is_remark = has_remarks && row.width() == 1 && row.may_be_comment() && row.cell(0).starts_with("# ");
        let cells = row.cells().map(|cell| cell.trim_start_matches('\u{feff}'));
        is_remark || (row.is_quoted(0) == header.is_quoted(0) && cells.eq(header.cells()))
    };
    !row.is_blank() && !header.filter(|header| header.width() > 1).is_some_and(is_other)
}
