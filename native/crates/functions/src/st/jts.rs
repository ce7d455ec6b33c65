//! Asking JTS, which runs in Java: `Topology.java` has each operation under the same name.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, Float64Array, RecordBatch, StringArray, new_null_array};
use arrow::datatypes::DataType;
use futures::future::BoxFuture;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Query;

use crate::function::Declaration;

/// Of geometry in one call, unless a single row has more.
const MOST_BYTES: usize = 8 << 20;

/// Answers a batch of questions with a column of bytes.
pub struct Jts(pub Box<dyn Fn(RecordBatch) -> BoxFuture<'static, Result<RecordBatch>> + Send + Sync>);

pub struct Question {
    pub a: Vec<u8>,
    pub b: Option<Vec<u8>>,
    /// At most two.
    pub numbers: Vec<f64>,
}

impl Declaration {
    pub(super) fn asking_java(self) -> Self {
        Self { asks_java: true, ..self }
    }
}

/// An answer is WKB, a little-endian double, or text.
pub async fn ask(operation: &str, questions: Vec<Option<Question>>, query: &Query) -> Result<Vec<Option<Vec<u8>>>> {
    let (mut answers, mut bytes) = (vec![None; questions.len()], 0);
    let mut asked: Vec<(usize, &Question)> = Vec::new();
    let rest: Vec<_> =
        questions.iter().enumerate().filter_map(|(row, question)| Some((row, question.as_ref()?))).collect();
    let mut rest = rest.into_iter().peekable();
    while let Some((row, question)) = rest.next() {
        asked.push((row, question));
        bytes += question.a.len() + question.b.as_ref().map_or(0, Vec::len);
        if bytes < MOST_BYTES && rest.peek().is_some() {
            continue;
        }
        let jts =
            query.reader().service::<Jts>().ok_or_else(|| Error::query("this needs JTS, which the context lacks"))?;
        let given = jts.0(batch(operation, &asked)?).await?;
        for ((row, _), answer) in asked.drain(..).zip(given.column(0).as_binary::<i32>()) {
            answers[row] = answer.map(<[u8]>::to_vec);
        }
        bytes = 0;
    }
    Ok(answers)
}

/// A last column of NULLs tells Java the result's type.
fn batch(operation: &str, asked: &[(usize, &Question)]) -> Result<RecordBatch> {
    let all = || asked.iter().map(|(_, question)| question);
    let number = |place: usize| {
        Arc::new(Float64Array::from_iter_values(all().map(|own| own.numbers.get(place).copied().unwrap_or(0.0))))
    };
    let columns: [(_, ArrayRef); 6] = [
        ("operation", Arc::new(StringArray::from_iter_values(all().map(|_| operation)))),
        ("a", Arc::new(BinaryArray::from_iter_values(all().map(|own| &own.a)))),
        ("b", Arc::new(BinaryArray::from_iter(all().map(|own| own.b.as_ref())))),
        ("first", number(0)),
        ("second", number(1)),
        ("result", new_null_array(&DataType::Binary, asked.len())),
    ];
    Ok(RecordBatch::try_from_iter_with_nullable(columns.map(|(name, column)| (name, column, true)))?)
}
