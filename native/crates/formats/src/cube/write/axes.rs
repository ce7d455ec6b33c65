//! The columns that are no rasters. The sorted values of each are an axis.

use std::collections::HashSet;

use arrow::array::{Array as _, ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, FieldRef, Int64Type, SchemaRef, TimeUnit};
use arrow::row::{RowConverter, SortField};
use arrow::util::display::array_value_to_string;
use itertools::Itertools;
use sedonaj_model::layout::is_raster;
use sedonaj_model::memory::Reservation;
use sedonaj_model::{Error, PixelType, Result, Shape};
use sedonaj_reader::Query;
use sedonaj_reader::format::{Attributes, arrow_type};

use super::attributes;
use crate::cf::time;
use crate::cube::CALENDAR;
use crate::spool::{Array, Content, Spool};

const MOST_AXES: usize = 16;
/// Of a row's keys, and of the places of its first chunks.
const BYTES_PER_ROW: usize = 256;

pub(super) struct Axes {
    /// With its place among the columns, and the type that it is written in.
    columns: Vec<(usize, FieldRef, DataType)>,
    converters: Vec<RowConverter>,
    /// For each row, its value on each axis, as bytes that sort as it does.
    keys: Vec<Vec<Box<[u8]>>>,
    seen: HashSet<Vec<u8>>,
    room: Vec<Reservation>,
}

impl Axes {
    pub fn new(schema: &SchemaRef) -> Result<Self> {
        let column = |(place, field): (usize, &FieldRef)| {
            let written = match field.data_type() {
                DataType::Dictionary(_, values) if values.is_string() => DataType::Utf8,
                DataType::Timestamp(_, zone) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
                DataType::Date32 | DataType::Date64 => DataType::Timestamp(TimeUnit::Microsecond, None),
                own @ (DataType::Float32 | DataType::UInt64) => own.clone(),
                own if own.is_integer() || *own == DataType::Boolean => DataType::Int64,
                own if own.is_numeric() => DataType::Float64,
                own if own.is_string() => DataType::Utf8,
                _ => {
                    return Err(Error::query(format!(
                        "the column {} cannot be an axis, which holds numbers, times or text",
                        field.name()
                    )));
                }
            };
            Ok((place, field.clone(), written))
        };
        let columns: Vec<_> = schema
            .fields()
            .iter()
            .enumerate()
            .filter(|(_, field)| !is_raster(field.data_type()))
            .map(column)
            .try_collect()?;
        if columns.len() > MOST_AXES {
            return Err(Error::query(format!("a cube can have at most {MOST_AXES} axes beside those of its grid")));
        }
        let converters = columns
            .iter()
            .map(|(.., written)| RowConverter::new(vec![SortField::new(written.clone())]))
            .try_collect()?;
        Ok(Self { columns, converters, keys: Vec::new(), seen: HashSet::new(), room: Vec::new() })
    }

    pub fn rows(&self) -> usize {
        self.keys.len()
    }

    /// Returns the number of the batch's first row.
    pub async fn add(&mut self, batch: &RecordBatch, query: &Query) -> Result<usize> {
        self.room.push(query.memory().reserve(batch.num_rows() * BYTES_PER_ROW, "the axes of a cube").await?);
        let (first, mut converted) = (self.rows(), Vec::new());
        for ((place, _, written), converter) in self.columns.iter().zip(&self.converters) {
            converted.push(converter.convert_columns(&[cast(batch.column(*place), written)?])?);
        }
        for row in 0..batch.num_rows() {
            let key: Vec<Box<[u8]>> = converted.iter().map(|rows| rows.row(row).data().into()).collect();
            if !self.seen.insert(key.concat()) {
                let shown = |(place, field, _): &(usize, FieldRef, _)| {
                    array_value_to_string(batch.column(*place), row).map(|value| format!("{} = {value}", field.name()))
                };
                return Err(Error::query(
                    match self.columns.iter().map(shown).try_collect::<_, Vec<_>, _>()?.join(", ") {
                        place if place.is_empty() => {
                            "there is more than one row, and no column beside the rasters tells them apart".into()
                        }
                        place => format!("more than one row has {place}, and a cube has one plane there"),
                    },
                ));
            }
            self.keys.push(key);
        }
        Ok(first)
    }

    /// The coordinates of each axis, and each row's position on them. A column that is all NULL is none.
    pub fn finish(self, spool: &mut Spool) -> Result<(Vec<Array>, Vec<Shape>)> {
        let (mut arrays, mut positions) = (Vec::new(), vec![Shape::new(); self.keys.len()]);
        for (axis, ((_, field, _), converter)) in self.columns.iter().zip(&self.converters).enumerate() {
            let (sorted, parser) =
                (self.keys.iter().map(|key| &*key[axis]).sorted_unstable().dedup().collect_vec(), converter.parser());
            let values = converter.convert_rows(sorted.iter().map(|key| parser.parse(key)))?.remove(0);
            match values.null_count() {
                0 => arrays.push(coordinate(field, &values, spool)?),
                _ if values.len() == 1 => continue,
                _ => {
                    return Err(Error::query(format!(
                        "the column {} has a NULL, which is no place on an axis",
                        field.name()
                    )));
                }
            }
            for (position, key) in positions.iter_mut().zip(&self.keys) {
                position.push(sorted.partition_point(|other| **other < *key[axis]) as i64);
            }
        }
        Ok((arrays, positions))
    }
}

fn coordinate(field: &FieldRef, values: &ArrayRef, spool: &mut Spool) -> Result<Array> {
    let (name, axes) = (field.name(), vec![(field.name().clone(), values.len() as i64)]);
    let texts = values.as_string_opt::<i32>().map(|texts| texts.iter().flatten().collect_vec());
    let in_calendar = |calendar: &String| {
        Some((
            calendar.clone(),
            texts.as_ref()?.iter().map(|text| time::microseconds(text, calendar)).collect::<Option<_>>()?,
        ))
    };
    let times = match values.data_type() {
        DataType::Timestamp(..) => Some((
            "proleptic_gregorian".into(),
            cast(values, &DataType::Int64)?.as_primitive::<Int64Type>().values().to_vec(),
        )),
        _ => field.metadata().get(CALENDAR).and_then(in_calendar),
    };
    if let Some((calendar, microseconds)) = times {
        let (units, counts) = time::encode(microseconds);
        let stated =
            attributes([("standard_name", "time".into()), ("units", units.into()), ("calendar", calendar.into())]);
        return spool.small(name, axes, PixelType::Int64, bytemuck::cast_slice(&counts), stated);
    }
    match PixelType::all().find(|&pixel_type| arrow_type(pixel_type) == *values.data_type()) {
        Some(pixel_type) => spool.small(name, axes, pixel_type, &values.to_data().buffers()[0], Attributes::default()),
        None => {
            let content = Content::Labels(texts.into_iter().flatten().map(String::from).collect());
            Ok(Array { name: name.clone(), axes, attributes: Attributes::default(), content })
        }
    }
}
