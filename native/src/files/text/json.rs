//! JSON objects, one after another or in one array.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use arrow::datatypes::{Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::json::ReaderBuilder;
use arrow::json::reader::infer_json_schema_from_iterator;
use sedonaj_raster::{Error, Result};
use serde_json::Value;

use super::Sink;
use super::source::{Sources, Text, from_arrow};

/// Reads every object, since Arrow would drop a late key and cut a late fraction without a word.
pub fn survey(sources: &Sources) -> Result<SchemaRef> {
    let mut schemas = Vec::new();
    sources.each(|text| {
        let objects =
            serde_json::Deserializer::from_reader(Unwrapped::new(text)).into_iter::<Value>().map(|value| match value {
                Ok(value) if value.is_object() => Ok(value),
                Ok(value) => {
                    Err(ArrowError::JsonError(format!("each row must be a JSON object, not {:.40}", value.to_string())))
                }
                Err(error) if error.is_io() => Err(io::Error::from(error).into()),
                Err(error) => Err(ArrowError::JsonError(format!("not valid JSON in UTF-8: {error}"))),
            });
        schemas.push(infer_json_schema_from_iterator(objects).map_err(from_arrow)?);
        Ok(true)
    })?;
    let mut fields: Vec<arrow::datatypes::Field> = Vec::new();
    for field in schemas.iter().flat_map(|schema| schema.fields()) {
        match fields.iter_mut().find(|known| known.name() == field.name()) {
            Some(known) if known.data_type().is_numeric() && field.data_type().is_floating() => {
                *known = field.as_ref().clone()
            }
            Some(known) if known.data_type().is_floating() && field.data_type().is_numeric() => {}
            Some(known) => {
                known.try_merge(field).map_err(|error| Error::data(format!("the files disagree: {error}")))?
            }
            None => fields.push(field.as_ref().clone()),
        }
    }
    if fields.is_empty() {
        return Err(Error::data("the file holds no object with a key"));
    }
    Ok(Arc::new(Schema::new(fields)))
}

pub fn read(text: Text, schema: &SchemaRef, sink: Sink) -> Result<bool> {
    let reader = ReaderBuilder::new(schema.clone()).with_coerce_primitive(true).with_batch_size(8192);
    for batch in reader.build(Unwrapped::new(text))? {
        let batch = batch.map_err(from_arrow)?;
        if !sink(batch.columns().to_vec(), batch.num_rows())? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The text with spaces for the brackets and commas of an outermost array.
struct Unwrapped {
    text: Text,
    in_array: bool,
    /// Within the current row.
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Unwrapped {
    fn new(text: Text) -> BufReader<Self> {
        BufReader::with_capacity(64 << 10, Self { text, in_array: false, depth: 0, in_string: false, escaped: false })
    }
}

impl Read for Unwrapped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        if length == 0 && self.in_array {
            return Err(io::Error::other("the file is truncated: its array is not closed"));
        }
        for byte in &mut buffer[..length] {
            match *byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'[' if self.depth == 0 && !self.in_array => (*byte, self.in_array) = (b' ', true),
                b',' | b']' if self.depth == 0 && self.in_array => (*byte, self.in_array) = (b' ', *byte == b','),
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
        }
        Ok(length)
    }
}
