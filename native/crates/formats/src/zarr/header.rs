//! An array's metadata, of Zarr 2 or 3, in one form.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{Error, Nodata, Result, Shape};
use sedonaj_reader::Scaling;
use sedonaj_reader::format::{Attributes, Container, Variable};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::element::Element;
use crate::cf::missing_value;

const MOST_AXES: usize = 32;

/// Read leniently, so that an array which no query needs fails none. [`super::array::Array`] checks the rest.
#[derive(Debug)]
pub(super) struct Header {
    pub variable: Variable,
    pub element: Element,
    /// As the document spells it.
    pub data_type: Value,
    pub chunk_shape: Value,
    pub fill_value: Value,
    /// In the order of encoding.
    pub codecs: Vec<CodecSpec>,
    /// What comes before the indices in a chunk's key, and what between them.
    pub key_prefix: String,
    pub key_separator: String,
}

/// A codec under its name in Zarr 3, without any `numcodecs.` in front.
#[derive(Clone, Debug)]
pub(super) struct CodecSpec {
    pub name: String,
    pub configuration: Value,
}

impl CodecSpec {
    /// Reads Zarr 3's list of codecs.
    pub fn list(codecs: &Value) -> Vec<Self> {
        let of = |codec: &Value| {
            let name = codec.as_str().or(codec["name"].as_str()).unwrap_or_default();
            Self::new(name.trim_start_matches("numcodecs."), codec.get("configuration").cloned().unwrap_or(json!({})))
        };
        codecs.as_array().into_iter().flatten().map(of).collect()
    }

    fn new(name: &str, configuration: Value) -> Self {
        Self { name: name.to_owned(), configuration }
    }

    fn of_numcodecs(codec: &Value) -> Self {
        let mut configuration = codec.as_object().cloned().unwrap_or_default();
        let id = configuration.remove("id").unwrap_or_default();
        Self::new(id.as_str().unwrap_or_default(), configuration.into())
    }
}

impl Header {
    pub fn of_v3(path: &str, document: &Value) -> Result<Self> {
        if document["storage_transformers"].as_array().is_some_and(|transformers| !transformers.is_empty()) {
            return Err(Error::data("storage transformers are not supported"));
        }
        let element = Element::of_data_type(&document["data_type"]);
        let keys = &document["chunk_key_encoding"];
        let has_v2_keys = keys == "v2" || keys["name"] == "v2";
        let separator = separator(&keys["configuration"]["separator"], if has_v2_keys { "." } else { "/" })?;
        let mut variable = variable(path, document, &document["attributes"], &element)?;
        // Only GDAL keeps its nodata here, and it leaves 0 where there is none.
        variable.fill = fill(document, &variable, false).filter(|_| is_of_gdal(&variable));
        Ok(Self {
            variable,
            element,
            data_type: document["data_type"].clone(),
            chunk_shape: document["chunk_grid"]["configuration"]["chunk_shape"].clone(),
            fill_value: document["fill_value"].clone(),
            codecs: CodecSpec::list(&document["codecs"]),
            key_prefix: if has_v2_keys { String::new() } else { format!("c{separator}") },
            key_separator: separator,
        })
    }

    pub fn of_v2(path: &str, document: &Value, attributes: &Value) -> Result<Self> {
        let dtype = document["dtype"].as_str().unwrap_or_default();
        let element = Element::of_numpy(dtype);
        let mut variable = variable(path, document, attributes, &element)?;
        // xarray and GDAL keep their nodata here, but 0 is also what every other writer leaves by default.
        let means_zero = variable.attributes.scaling() != Scaling::NONE || is_of_gdal(&variable);
        variable.fill = fill(document, &variable, means_zero);

        let mut codecs = Vec::new();
        if document["order"] == "F" && variable.shape.len() > 1 {
            codecs.push(CodecSpec::new("transpose", json!({"order": (0..variable.shape.len()).rev().collect_vec()})));
        }
        // Zarr 2 has no codec that turns numbers into bytes. It belongs after the last filter that works on numbers.
        let stated = document["filters"].as_array().into_iter().flatten().chain(document.get("compressor"));
        let stated = stated.filter(|codec| !codec.is_null()).map(CodecSpec::of_numcodecs).collect_vec();
        let on_numbers =
            |codec: &CodecSpec| matches!(&*codec.name, "bitround" | "fixedscaleoffset" | "quantize" | "vlen-utf8");
        let (before, after) = stated.split_at(stated.iter().rposition(on_numbers).map_or(0, |last| last + 1));
        codecs.extend_from_slice(before);
        if element != Element::Text {
            codecs.push(CodecSpec::new(
                "bytes",
                json!({"endian": if dtype.starts_with('>') { "big" } else { "little" }}),
            ));
        }
        codecs.extend_from_slice(after);
        Ok(Self {
            variable,
            element,
            data_type: document["dtype"].clone(),
            chunk_shape: document["chunks"].clone(),
            fill_value: document["fill_value"].clone(),
            codecs,
            key_prefix: String::new(),
            key_separator: separator(&document["dimension_separator"], ".")?,
        })
    }
}

fn separator(stated: &Value, default: &str) -> Result<String> {
    match stated.as_str().unwrap_or(default) {
        separator @ ("." | "/") => Ok(separator.to_owned()),
        other => Err(Error::data(format!("'{other}' is no separator of chunk keys"))),
    }
}

fn variable(path: &str, document: &Value, attributes: &Value, element: &Element) -> Result<Variable> {
    let shape = Vec::<i64>::deserialize(&document["shape"]).ok();
    let shape: Shape = shape
        .filter(|shape| shape.len() <= MOST_AXES && shape.iter().all(|&length| length >= 0))
        .ok_or_else(|| Error::data(format!("the shape is not a list of at most {MOST_AXES} lengths")))?
        .into();
    let mut attributes: Map<_, _> = attributes.as_object().cloned().unwrap_or_default();
    let of_xarray = attributes.remove("_ARRAY_DIMENSIONS").unwrap_or_default();
    let name = |axis: usize| -> Arc<str> {
        match (document["dimension_names"][axis].as_str().or(of_xarray[axis].as_str()), shape.len() - axis) {
            (Some(name), _) if !name.is_empty() => name.into(),
            (_, 1) => "x".into(),
            (_, 2) => "y".into(),
            _ => format!("dim_{axis}").into(),
        }
    };
    if let Element::Time(unit) = element {
        attributes.insert("units".into(), format!("{unit} since 1970-01-01").into());
        attributes.insert("calendar".into(), "proleptic_gregorian".into());
    }
    Ok(Variable {
        path: path.to_owned(),
        dimensions: (0..shape.len()).map(name).collect(),
        shape,
        pixel_type: element.pixel_type(),
        attributes: Attributes(attributes),
        fill: None,
        container: Container::Other,
    })
}

fn is_of_gdal(variable: &Variable) -> bool {
    variable.attributes.get("_CRS").is_some()
}

fn fill(document: &Value, variable: &Variable, may_be_zero: bool) -> Option<Nodata> {
    let pixel_type = variable.pixel_type?;
    missing_value(&document["fill_value"], pixel_type).filter(|fill| may_be_zero || fill.to_f64(pixel_type) != 0.0)
}
