//! A Shapefile's attributes: rows of one length, in which all is text.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field};
use bytes::Bytes;
use encoding_rs::Encoding;
use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_store::File;

use super::{Cell, column, cut_short};

/// Of the file's own header, and of each column's.
const ENTRY_BYTES: usize = 32;

pub struct Dbase {
    pub file: Arc<File>,
    start: u64,
    record_bytes: usize,
    columns: Vec<(Field, Range<usize>)>,
    encoding: &'static Encoding,
}

/// By a `.cpg` file's text, or else by the header's language.
fn encoding(stated: &str, language: u8) -> Option<&'static Encoding> {
    let stated = stated.to_ascii_lowercase();
    let page = match language {
        _ if !stated.is_empty() => {
            ["ansi", "oem", "cp", "windows", "-", " "].iter().fold(&*stated, |rest, word| rest.trim_start_matches(word))
        }
        0 => "utf-8",
        0x03 | 0x57..=0x59 => "1252",
        0x13 | 0x7b => "932",
        0x26 | 0x65 => "866",
        0x4d | 0x7a => "936",
        0x4e | 0x79 => "949",
        0x4f | 0x78 => "950",
        0x50 | 0x7c => "874",
        0xc8..=0xcc => ["1250", "1251", "1254", "1253", "1257"][usize::from(language - 0xc8)],
        _ => return None,
    };
    let named = [("65001", "utf-8"), ("932", "shift_jis"), ("936", "gbk"), ("949", "euc-kr"), ("950", "big5")];
    let part = page.strip_prefix("8859").map(|part| format!("iso-8859-{}", part.trim_start_matches('-')));
    let label = part
        .unwrap_or_else(|| named.iter().find(|(number, _)| *number == page).map_or(page, |(_, name)| name).to_owned());
    Encoding::for_label(label.as_bytes()).or_else(|| Encoding::for_label(format!("windows-{label}").as_bytes()))
}

fn decoded(bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default().trim_ascii();
    let mut text = String::with_capacity(3 * bytes.len() + 4);
    // A width in bytes may cut the last letter in two, which is then left out.
    match encoding.new_decoder_without_bom_handling().decode_to_string_without_replacement(bytes, &mut text, false).0 {
        encoding_rs::DecoderResult::InputEmpty => Ok(text),
        _ => Err(not_text(encoding)),
    }
}

fn not_text(encoding: &'static Encoding) -> Error {
    Error::data(format!("its text is not {}; state the encoding in a .cpg file", encoding.name()))
}

pub fn is_deleted(row: &[u8]) -> bool {
    row[0] == b'*'
}

impl Dbase {
    /// `None` for an encoding or a kind of column that is not known here.
    pub async fn open(file: Arc<File>, code_page: &str, shapes: usize) -> Result<Option<Self>> {
        let header = file.read(0..file.size().min(u16::MAX.into())).await?;
        let own = header.first_chunk::<ENTRY_BYTES>().ok_or_else(|| cut_short(".dbf file"))?;
        let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte));
        let (rows, start, record_bytes) = (number(&own[4..8]), number(&own[8..10]), number(&own[10..12]));
        let Some(encoding) = encoding(code_page, own[29]) else { return Ok(None) };
        let entries =
            header.get(ENTRY_BYTES..start).ok_or_else(|| cut_short(".dbf file"))?.as_chunks::<ENTRY_BYTES>().0;
        let (mut columns, mut end) = (Vec::<(Field, _)>::new(), 1);
        for entry in entries.iter().take_while(|entry| entry[0] != b'\r') {
            let data_type = match (entry[11], entry[16], entry[17]) {
                (b'C', ..) => DataType::Utf8,
                (b'N', ..10, 0) => DataType::Int32,
                (b'N', ..19, 0) => DataType::Int64,
                (b'N' | b'F', ..) => DataType::Float64,
                (b'D', ..) => DataType::Date32,
                (b'L', ..) => DataType::Boolean,
                _ => return Ok(None),
            };
            let mut name = decoded(&entry[..11], encoding)?;
            while columns.iter().any(|(field, _)| *field.name() == name) {
                name.push('_');
            }
            columns.push((Field::new(name, data_type, true), end..end + usize::from(entry[16])));
            end += usize::from(entry[16]);
        }
        if end > record_bytes || (start + rows * record_bytes) as u64 > file.size() {
            return Err(cut_short(".dbf file"));
        }
        if rows != shapes {
            return Err(Error::data(format!("the Shapefile has {shapes} shapes, but {rows} rows in its .dbf file")));
        }
        Ok(Some(Self { file, start: start as u64, record_bytes, columns, encoding }))
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.columns.iter().map(|(field, _)| field.clone())
    }

    pub fn record_bytes(&self) -> usize {
        self.record_bytes
    }

    pub fn range(&self, record: u32) -> Range<u64> {
        let start = self.start + u64::from(record) * self.record_bytes as u64;
        start..start + self.record_bytes as u64
    }

    pub fn column(&self, place: usize, rows: &[Bytes]) -> Result<ArrayRef> {
        let (field, range) = &self.columns[place];
        let cell = |row: &Bytes| {
            let bytes = &row[range.clone()];
            // Text that does not fill its width was not cut.
            if matches!(bytes, [.., b' ' | 0])
                && self.encoding == encoding_rs::UTF_8
                && str::from_utf8(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).is_err()
            {
                return Err(not_text(self.encoding));
            }
            let text = decoded(bytes, self.encoding)?;
            Ok(match field.data_type() {
                _ if text.is_empty() => Cell::Null,
                DataType::Utf8 => Cell::Text(text),
                DataType::Boolean => ["FfNn", "TtYy"]
                    .iter()
                    .position(|letters| letters.contains(&text))
                    .map_or(Cell::Null, |truth| Cell::Integer(truth as i64)),
                DataType::Date32 if text.bytes().all(|digit| digit == b'0') => Cell::Null,
                DataType::Date32 if text.len() == 8 && text.is_ascii() => {
                    Cell::Text(format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]))
                }
                _ if text.starts_with('*') => Cell::Null,
                _ => Cell::Text(text.replace(',', ".")),
            })
        };
        column(field, rows.iter().map(cell).try_collect()?)
    }
}
