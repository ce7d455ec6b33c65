//! JSON objects, one after another or in one array.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{DataType, Fields, Schema, SchemaRef};
use arrow::error::ArrowError;
use arrow::json::ReaderBuilder;
use arrow::json::reader::{Decoder, infer_json_schema_from_iterator};
use bytes::{Buf, Bytes};
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt, stream};
use sedonaj_model::{Error, Result};
use sedonaj_store::tasks;
use serde_json::{Value, json};

use super::source::{Input, Text, check_row_size};

const BATCH_ROWS: usize = 8192;

/// Reads every object, since Arrow would drop a late key and cut a late fraction without a word.
pub async fn survey(files: Vec<Input>) -> Result<SchemaRef> {
    let (names, surveys): (Vec<_>, Vec<_>) =
        files.into_iter().map(|file| (file.name.clone(), survey_file(file))).unzip();
    let (mut surveys, mut schema) = (tasks::in_order(surveys, tasks::workers()).boxed(), Schema::empty());
    for name in names {
        let join =
            |own: Option<Schema>| infer([schema].into_iter().chain(own).map(|it| Ok(example_object(it.fields()))));
        schema = surveys.try_next().await.and_then(join).map_err(|error| error.within(name))?;
    }
    if schema.fields().is_empty() {
        return Err(Error::data("the file holds no object with a key"));
    }
    Ok(Arc::new(schema))
}

async fn survey_file(file: Input) -> Result<Schema> {
    let (mut objects, mut schema, mut lines_above) = (Objects::new(file), Schema::empty(), 0);
    while let Some(text) = objects.next().await? {
        schema = widen(&schema, &text, lines_above)?;
        lines_above += text.iter().filter(|&&byte| byte == b'\n').count();
    }
    Ok(schema)
}

/// Arrow infers from one run of objects, so an example stands in for the earlier ones.
fn widen(schema: &Schema, text: &[u8], lines_above: usize) -> Result<Schema> {
    let objects = serde_json::Deserializer::from_slice(text).into_iter::<Value>().map(|value| match value {
        Ok(value) if value.is_object() => Ok(value),
        Ok(value) => Err(format!("each row must be a JSON object, not {:.40}", value.to_string())),
        Err(error) => {
            let message = error.to_string();
            let fault = message.split(" at line ").next().unwrap_or_default();
            Err(format!("not valid JSON: {fault} at line {}", lines_above + error.line()))
        }
    });
    infer([Ok(example_object(schema.fields()))].into_iter().chain(objects))
}

fn infer(objects: impl Iterator<Item = Result<Value, String>>) -> Result<Schema> {
    infer_json_schema_from_iterator(objects.map(|object| object.map_err(ArrowError::JsonError))).map_err(from_arrow)
}

fn example_object(fields: &Fields) -> Value {
    fields.iter().map(|field| (field.name().clone(), example(field.data_type()))).collect()
}

fn example(data_type: &DataType) -> Value {
    match data_type {
        DataType::Null => Value::Null,
        DataType::Boolean => json!(true),
        DataType::Int64 => json!(0),
        DataType::Float64 => json!(0.5),
        DataType::List(item) if item.data_type().is_null() => json!([]),
        DataType::List(item) => json!([example(item.data_type())]),
        DataType::Struct(fields) => example_object(fields),
        _ => json!(""),
    }
}

pub fn read(file: Input, schema: SchemaRef) -> Result<BoxStream<'static, Result<RecordBatch>>> {
    let decoder = ReaderBuilder::new(schema).with_coerce_primitive(true).with_batch_size(BATCH_ROWS).build_decoder()?;
    let step = |(mut objects, mut unread, mut decoder): (Objects, Bytes, Decoder)| async move {
        loop {
            unread.advance(decoder.decode(&unread).map_err(from_arrow)?);
            if let Some(batch) = decoder.flush().map_err(from_arrow)? {
                return Ok(Some((batch, (objects, unread, decoder))));
            }
            let Some(text) = objects.next().await? else { return Ok(None) };
            unread = text.into();
        }
    };
    Ok(stream::try_unfold((Objects::new(file), Bytes::new(), decoder), step).boxed())
}

fn from_arrow(error: ArrowError) -> Error {
    match error {
        ArrowError::JsonError(message) => Error::data(message),
        error => error.into(),
    }
}

/// The text, cut between objects, with spaces for the brackets and commas of an outermost array.
struct Objects {
    text: Text,
    unfinished: Vec<u8>,
    in_array: bool,
    /// Within the current row.
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Objects {
    fn new(file: Input) -> Self {
        let text = Text::new(file, None);
        Self { text, unfinished: Vec::new(), in_array: false, depth: 0, in_string: false, escaped: false }
    }

    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        while let Some(piece) = self.text.next().await? {
            let (mut piece, start) = (piece.into_bytes(), self.unfinished.len());
            let end = self.unwrap(&mut piece);
            self.unfinished.append(&mut piece);
            if let Some(end) = end {
                let rest = self.unfinished.split_off(start + end);
                return Ok(Some(std::mem::replace(&mut self.unfinished, rest)));
            }
            check_row_size(self.unfinished.len())?;
        }
        if self.in_array {
            return Err(Error::data("the file is truncated: its array is not closed"));
        }
        Ok(Some(std::mem::take(&mut self.unfinished)).filter(|rest| !rest.is_empty()))
    }

    /// Gives the end of the last row that ends in the piece.
    fn unwrap(&mut self, piece: &mut [u8]) -> Option<usize> {
        let mut end = None;
        for (index, byte) in piece.iter_mut().enumerate() {
            match *byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'[' if self.depth == 0 && !self.in_array => (*byte, self.in_array) = (b' ', true),
                b',' | b']' if self.depth == 0 && self.in_array => (*byte, self.in_array) = (b' ', *byte == b','),
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' if self.depth > 1 => self.depth -= 1,
                b']' | b'}' => (self.depth, end) = (0, Some(index + 1)),
                _ => {}
            }
        }
        end
    }
}
