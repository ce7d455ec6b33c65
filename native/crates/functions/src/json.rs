//! Values in JSON text, such as the properties of a STAC item.

use std::borrow::Cow;
use std::collections::HashMap;

use arrow::array::{Array, AsArray, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use sedonaj_model::{Error, Result};
use serde_json::value::RawValue;

use crate::function::{Function, some};

pub fn functions() -> Vec<Function> {
    let description = "The value at a path of member names and array places, from 0, as text to cast; NULL if there is none. \
        A string comes without its quotes.";
    vec![
        Function::new("JSON_Get", description)
            .signature("json: text, key: any...")
            .returns(DataType::Utf8)
            .example(r#"JSON_Get('{"eo:cloud_cover": 12.5}', 'eo:cloud_cover')::double"#, "12.5")
            .computes(|args| {
                let texts = args.texts("json")?;
                let keys = args
                    .arrays("key")
                    .iter()
                    .map(|(keys, _)| cast(keys, &DataType::Utf8))
                    .collect::<Result<Vec<_>, _>>()?;
                args.build::<StringArray, _>(|row| {
                    let mut value: &RawValue = serde_json::from_str(some!(texts.get(row))).map_err(not_json)?;
                    for keys in &keys {
                        let row = row.min(keys.len() - 1);
                        let key = some!(keys.is_valid(row).then(|| keys.as_string::<i32>().value(row)));
                        value = some!(child(value, key).map_err(not_json)?);
                    }
                    Ok(match value.get() {
                        "null" => None,
                        text if text.starts_with('"') => Some(serde_json::from_str(text).map_err(not_json)?),
                        text => Some(text.to_owned()),
                    })
                })
            }),
    ]
}

fn child<'a>(value: &'a RawValue, key: &str) -> serde_json::Result<Option<&'a RawValue>> {
    Ok(match value.get().as_bytes()[0] {
        b'{' => serde_json::from_str::<HashMap<Cow<str>, &RawValue>>(value.get())?.remove(key),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(value.get())?;
            key.parse().ok().and_then(|place: usize| items.get(place).copied())
        }
        _ => None,
    })
}

fn not_json(error: serde_json::Error) -> Error {
    Error::data(format!("not valid JSON: {error}"))
}
