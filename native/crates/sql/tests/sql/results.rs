//! Printing rows as the SQL files hold them, and comparing such text within a tolerance.

use std::sync::LazyLock;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use arrow::util::display::array_value_to_string;
use itertools::Itertools;
use regex::Regex;
use sedonaj_functions::geometry::is_item_level;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?\d+(\.\d+)?([eE][-+]?\d+)?\b|\w+|\S").unwrap());
/// `java.time` leaves out seconds that are 0.
static WHOLE_MINUTE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(T\d\d:\d\d):00($|[Z+-])").unwrap());

pub fn rows(batches: &[RecordBatch]) -> Vec<String> {
    let row = |batch: &RecordBatch, row: usize| {
        batch.columns().iter().zip(batch.schema().fields()).map(|(column, field)| cell(column, field, row)).join(" | ")
    };
    batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |index| row(batch, index))).collect()
}

fn cell(column: &ArrayRef, field: &Field, row: usize) -> String {
    let value = column.slice(row, 1);
    if value.logical_null_count() > 0 {
        return "NULL".into();
    }
    let text = match value.data_type() {
        geometry if is_item_level(geometry) => wkt_of(value.as_struct().column(0)),
        _ if field.extension_type_name() == Some("geoarrow.wkb") => wkt_of(&value),
        DataType::Struct(fields) => {
            let members = value.as_struct().columns().iter().zip(fields);
            format!(
                "{{{}}}",
                members.map(|(member, own)| format!("{}: {}", own.name(), cell(member, own, 0))).join(", ")
            )
        }
        DataType::List(item) => {
            let items = value.as_list::<i32>().value(0);
            format!("[{}]", (0..items.len()).map(|index| cell(&items, item, index)).join(", "))
        }
        DataType::Timestamp(..) => WHOLE_MINUTE.replace(&shown(&value), "$1$2").into_owned(),
        number if number.is_floating() => shown(&value).replace("inf", "Infinity"),
        _ => shown(&value),
    };
    if text.is_empty() { "(empty)".into() } else { text }
}

fn shown(value: &ArrayRef) -> String {
    array_value_to_string(value, 0).unwrap()
}

fn wkt_of(value: &ArrayRef) -> String {
    let (bytes, mut text) = (cast(value, &DataType::Binary).unwrap(), String::new());
    wkt::to_wkt::write_geometry(&mut text, &wkb::reader::read_wkb(bytes.as_binary::<i32>().value(0)).unwrap()).unwrap();
    text
}

pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    pub fn agree(&self, expected: &[String], rows: &[String]) -> bool {
        let same_row = |(wanted, given): (&String, &String)| {
            let tokens = TOKEN.find_iter(wanted).zip_longest(TOKEN.find_iter(given));
            tokens.map(|pair| pair.both()).all(|pair| pair.is_some_and(|(a, b)| self.same(a.as_str(), b.as_str())))
        };
        expected.len() == rows.len() && expected.iter().zip(rows).all(same_row)
    }

    fn same(&self, wanted: &str, given: &str) -> bool {
        let integers = wanted.parse::<i128>().is_ok() && given.parse::<i128>().is_ok();
        match (wanted.parse::<f64>(), given.parse::<f64>()) {
            (Ok(wanted), Ok(given)) if !integers && wanted.is_finite() => {
                (wanted - given).abs() <= self.absolute.max(self.relative * wanted.abs())
            }
            _ => wanted == given,
        }
    }
}
