//! One variable through several files, whose rows follow each other.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, new_null_array};
use arrow::compute::{cast, interleave};
use arrow::datatypes::{DataType, Field};
use itertools::Itertools;
use sedonaj_model::{Error, Raster, Result};
use sedonaj_store::redact;

use super::CALENDAR;
use crate::cf::{Column, Planes};

pub(super) struct Stack {
    pub fields: Vec<Field>,
    /// For each field, its values in each file.
    columns: Vec<Vec<Column>>,
    files: Vec<Arc<Planes>>,
    /// The first row of each file, and then the count.
    starts: Vec<u64>,
}

/// The type that holds the values of both; `None` if they are of different kinds.
pub(super) fn common_type(one: &DataType, other: &DataType) -> Option<DataType> {
    match (one, other) {
        _ if one == other => Some(one.clone()),
        _ if one.is_numeric() && other.is_numeric() => Some(DataType::Float64),
        // Times are text in a file that has a day which timestamps lack.
        (DataType::Timestamp(..), DataType::Utf8) | (DataType::Utf8, DataType::Timestamp(..)) => Some(DataType::Utf8),
        _ => None,
    }
}

/// A Float32 becomes the double that is shown as it is, so that 0.1 in one file is 0.1 in another.
pub(super) fn converted(values: &ArrayRef, wanted: &DataType) -> Result<ArrayRef> {
    let widens = *values.data_type() == DataType::Float32 && *wanted == DataType::Float64;
    Ok(if widens { cast(&cast(values, &DataType::Utf8)?, wanted)? } else { cast(values, wanted)? })
}

fn named<'a>(planes: &'a Planes, name: &str) -> Option<&'a Column> {
    planes.axes.iter().chain(&planes.scalars).find(|column| *column.name == *name)
}

impl Stack {
    /// Each file with its location. `is_unnamed` if each has given its only variable.
    pub fn of(files: Vec<(&str, Arc<Planes>)>, is_unnamed: bool) -> Result<Self> {
        let (first_location, first) = &files[0];
        if let Some((location, other)) = files.iter().find(|(_, other)| is_unnamed && other.name != first.name) {
            let (one, other_location) = (redact(first_location), redact(location));
            return Err(Error::query(format!(
                "{one} holds '{}', but {other_location} holds '{}'; name one",
                first.name, other.name
            )));
        }
        let axes = files.iter().flat_map(|(_, planes)| &planes.axes).map(|axis| &axis.name).unique().collect_vec();
        let differs =
            |name: &&Arc<str>| !files.iter().map(|(_, planes)| named(planes, name).map(|own| &own.values)).all_equal();
        let scalars = files.iter().flat_map(|(_, planes)| &planes.scalars).map(|scalar| &scalar.name).unique();
        let scalars = scalars.filter(|name| !axes.contains(name)).filter(differs).collect_vec();

        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        for name in scalars.iter().chain(&axes) {
            let having = || files.iter().filter_map(|(location, planes)| Some((*location, named(planes, name)?)));
            let (witness, sample) = having().next().expect("the name is that of some file's column");
            let refuse = |location: &str, fault: &str| {
                Error::data(format!(
                    "{} {fault} '{name}' that {} has, so they are not one cube",
                    redact(location),
                    redact(witness)
                ))
            };
            let data_type = having().try_fold(sample.values.data_type().clone(), |so_far, (location, own)| {
                common_type(&so_far, own.values.data_type())
                    .ok_or_else(|| refuse(location, "has another kind of the coordinate"))
            })?;
            let column = |(location, planes): &(&str, Arc<Planes>)| match named(planes, name) {
                Some(own) => Ok(Column { values: converted(&own.values, &data_type)?, ..own.clone() }),
                None if axes.contains(name) => Err(refuse(location, "lacks the axis")),
                None => Ok(Column::new(name, new_null_array(&data_type, 1))),
            };
            columns.push(files.iter().map(column).try_collect()?);
            let calendar = having().filter_map(|(_, own)| own.calendar.clone()).all_equal_value().ok();
            let metadata = HashMap::from_iter(calendar.map(|calendar| (CALENDAR.to_owned(), calendar)));
            fields.push(Field::new(&***name, data_type, true).with_metadata(metadata));
        }
        let mut starts = vec![0_u64];
        for (location, planes) in &files {
            let end = starts[starts.len() - 1].checked_add(planes.count);
            starts
                .push(end.ok_or_else(|| Error::data(format!("{}: the rows are too many to count", redact(location))))?);
        }
        Ok(Self { fields, columns, files: files.into_iter().map(|(_, planes)| planes).collect(), starts })
    }

    pub fn rows(&self) -> u64 {
        self.starts[self.files.len()]
    }

    /// Whether its rows are the fields of GRIB files.
    pub fn is_listed(&self) -> bool {
        matches!(self.files[0].rasters, crate::cf::Rasters::Listed(_))
    }

    /// The file, and the row in that.
    fn locate(&self, row: u64) -> (usize, u64) {
        let file = self.starts.partition_point(|&start| start <= row) - 1;
        (file, row - self.starts[file])
    }

    pub fn column(&self, place: usize, rows: &[u64]) -> Result<ArrayRef> {
        let columns = &self.columns[place];
        let indices = rows.iter().map(|&row| self.locate(row)).map(|(file, row)| (file, columns[file].index(row)));
        let arrays = columns.iter().map(|column| &*column.values as &dyn Array).collect_vec();
        Ok(interleave(&arrays, &indices.collect_vec())?)
    }

    pub fn raster(&self, row: u64) -> Raster {
        let (file, row) = self.locate(row);
        self.files[file].raster(row)
    }
}
