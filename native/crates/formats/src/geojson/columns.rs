//! Properties as columns, whose types widen to hold every feature's value.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, ListArray, StringArray};
use arrow::buffer::OffsetBuffer;
use arrow::datatypes::{DataType, Field};
use sedonaj_model::{Error, Result};
use serde_json::value::RawValue;

use super::feature::{Feature, Text};

const MOST_COLUMNS: usize = 20_000;

/// Each holds the values of those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Scalar {
    #[default]
    Null,
    Bool,
    Int,
    Real,
    /// Also an object, or anything else as its JSON.
    Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Type {
    scalar: Scalar,
    is_list: bool,
}

impl Type {
    const TEXT: Self = Self { scalar: Scalar::Text, is_list: false };

    fn of(json: &str) -> Self {
        let scalar = match json.as_bytes()[0] {
            b'n' => Scalar::Null,
            b't' | b'f' => Scalar::Bool,
            b'"' | b'{' => Scalar::Text,
            b'[' => {
                let items = items(json).unwrap_or_default();
                if items.iter().any(|item| item.starts_with(['[', '{'])) {
                    return Self::TEXT;
                }
                return Self {
                    scalar: items.iter().map(|item| Self::of(item).scalar).max().unwrap_or_default(),
                    is_list: true,
                };
            }
            _ if json.parse::<i64>().is_ok() => Scalar::Int,
            _ => Scalar::Real,
        };
        Self { scalar, is_list: false }
    }

    fn widen(&mut self, other: Self) {
        *self = match (*self, other) {
            (null, known) | (known, null) if null == Self::default() => known,
            (one, other) if one.is_list == other.is_list => Self { scalar: one.scalar.max(other.scalar), ..one },
            _ => Self::TEXT,
        };
    }

    fn data_type(self) -> DataType {
        let scalar = match self.scalar {
            Scalar::Bool => DataType::Boolean,
            Scalar::Int => DataType::Int64,
            Scalar::Real => DataType::Float64,
            Scalar::Null | Scalar::Text => DataType::Utf8,
        };
        if self.is_list { DataType::new_list(scalar, true) } else { scalar }
    }

    /// `None` if a value does not fit.
    fn build(self, values: &[Option<&str>]) -> Option<ArrayRef> {
        fn all<'a, T, A: FromIterator<Option<T>>>(
            values: &[Option<&'a str>],
            parse: impl Fn(&'a str) -> Option<T>,
        ) -> Option<A> {
            values
                .iter()
                .map(|value| value.filter(|json| *json != "null").map_or(Some(None), |json| parse(json).map(Some)))
                .collect()
        }
        let flag = |json: &str| json.parse::<bool>().ok();
        if self.is_list {
            let lists: Vec<Option<Vec<&str>>> = all(values, items)?;
            let item_type = Self { is_list: false, ..self };
            let items = item_type.build(&lists.iter().flatten().flatten().copied().map(Some).collect::<Vec<_>>())?;
            let offsets = OffsetBuffer::from_lengths(lists.iter().map(|list| list.as_ref().map_or(0, Vec::len)));
            let nulls = Some(lists.iter().map(Option::is_some).collect());
            return Some(Arc::new(ListArray::new(
                Arc::new(Field::new_list_field(item_type.data_type(), true)),
                offsets,
                items,
                nulls,
            )));
        }
        Some(match self.scalar {
            Scalar::Bool => Arc::new(all::<_, BooleanArray>(values, flag)?),
            Scalar::Int => {
                Arc::new(all::<_, Int64Array>(values, |json| json.parse().ok().or_else(|| flag(json).map(i64::from)))?)
            }
            Scalar::Real => Arc::new(all::<_, Float64Array>(values, |json| {
                json.parse().ok().or_else(|| flag(json).map(f64::from))
            })?),
            Scalar::Null | Scalar::Text => Arc::new(all::<_, StringArray>(values, |json| Some(text(json)))?),
        })
    }
}

fn items(json: &str) -> Option<Vec<&str>> {
    Some(serde_json::from_str::<Vec<&RawValue>>(json).ok()?.into_iter().map(RawValue::get).collect())
}

fn text(json: &str) -> Cow<'_, str> {
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if !inner.contains('\\') => inner.into(),
        // Half a surrogate pair, from a name that was cut short, is no Unicode, and stays as it was written.
        Some(inner) => serde_json::from_str::<Text>(json).map_or(inner.into(), |text| text.0),
        None => json.into(),
    }
}

/// The properties in the order in which they first appear.
#[derive(Debug, Default)]
pub struct Columns {
    properties: Vec<(String, Type)>,
    places: HashMap<String, usize>,
    /// Of the features' `id` members.
    id: Type,
}

impl Columns {
    pub fn observe(&mut self, feature: &Feature) -> Result<()> {
        self.id.widen(feature.id.map_or_else(Type::default, |id| Type::of(id.get())));
        feature
            .properties
            .0
            .iter()
            .enumerate()
            .try_for_each(|(i, (name, value))| self.widen(&name.0, i, Type::of(value.get())))
    }

    pub fn merge(&mut self, later: Self) -> Result<()> {
        self.id.widen(later.id);
        later.properties.iter().enumerate().try_for_each(|(i, (name, found))| self.widen(name, i, *found))
    }

    /// Most files give every feature the same properties in the same order, so `likely` saves a lookup.
    fn place(&self, name: &str, likely: usize) -> Option<usize> {
        if self.properties.get(likely).is_some_and(|(known, _)| known == name) {
            Some(likely)
        } else {
            self.places.get(name).copied()
        }
    }

    fn widen(&mut self, name: &str, likely: usize, found: Type) -> Result<()> {
        match self.place(name, likely) {
            Some(place) => self.properties[place].1.widen(found),
            None if self.properties.len() == MOST_COLUMNS => {
                return Err(Error::data(format!("the features have more than {MOST_COLUMNS} different properties")));
            }
            None => {
                self.places.insert(name.to_owned(), self.properties.len());
                self.properties.push((name.to_owned(), found));
            }
        }
        Ok(())
    }

    /// The `id` members come first, unless a property has that name.
    fn id_columns(&self) -> usize {
        usize::from(self.id != Type::default() && !self.places.keys().any(|name| name.eq_ignore_ascii_case("id")))
    }

    fn all(&self) -> impl Iterator<Item = (&str, Type)> {
        let properties = self.properties.iter().map(|(name, found)| (name.as_str(), *found));
        std::iter::repeat_n(("id", self.id), self.id_columns()).chain(properties)
    }

    pub fn fields(&self) -> Vec<Field> {
        self.all().map(|(name, found)| Field::new(name, found.data_type(), true)).collect()
    }
}

/// Collects the JSON of the wanted columns.
pub struct Builders<'a> {
    columns: &'a Columns,
    id_columns: usize,
    /// For each column, its place in `values` if it is wanted.
    wanted: Vec<Option<usize>>,
    values: Vec<(Type, Vec<Option<&'a str>>)>,
}

impl<'a> Builders<'a> {
    pub fn new(columns: &'a Columns, places: &[usize]) -> Self {
        let types: Vec<Type> = columns.all().map(|(_, found)| found).collect();
        let mut wanted = vec![None; types.len()];
        places.iter().enumerate().for_each(|(slot, &place)| wanted[place] = Some(slot));
        let values = places.iter().map(|&place| (types[place], Vec::new())).collect();
        Self { columns, id_columns: columns.id_columns(), wanted, values }
    }

    pub fn push(&mut self, feature: &Feature<'a>) {
        self.values.iter_mut().for_each(|(_, values)| values.push(None));
        let id = feature.id.filter(|_| self.id_columns > 0).map(|id| (0, id));
        let properties = feature.properties.0.iter().enumerate();
        let properties = properties
            .filter_map(|(i, (name, value))| Some((self.columns.place(&name.0, i)? + self.id_columns, *value)));
        for (place, value) in id.into_iter().chain(properties) {
            if let Some(last) = self.wanted[place].and_then(|slot| self.values[slot].1.last_mut()) {
                *last = Some(value.get());
            }
        }
    }

    /// `None` if a value does not fit its column.
    pub fn finish(self) -> Option<Vec<ArrayRef>> {
        self.values.iter().map(|(found, values)| found.build(values)).collect()
    }
}
