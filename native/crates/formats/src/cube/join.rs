//! Several variables side by side. Rows meet where they agree on the axes that both have, and none is dropped.

use std::collections::HashMap;

use arrow::array::{Array, ArrayRef, UInt64Array, new_null_array};
use arrow::compute::{interleave, take};
use arrow::datatypes::Field;
use arrow::row::{RowConverter, SortField};
use itertools::Itertools;
use sedonaj_model::{Error, Result};

use super::stack::{Stack, common_type, converted};
use crate::grib::LEVEL_COLUMNS;

const MOST_ROWS: u64 = 10_000_000;

#[derive(Default)]
pub(super) struct Joined {
    pub fields: Vec<Field>,
    columns: Vec<ArrayRef>,
    /// For each variable, its own row in each of these.
    pub rows: Vec<Vec<Option<u64>>>,
}

fn check_rows(rows: u64) -> Result<()> {
    match rows {
        ..=MOST_ROWS => Ok(()),
        _ => Err(Error::query(format!(
            "several variables side by side can have at most {MOST_ROWS} rows; read them one by one"
        ))),
    }
}

impl Joined {
    pub fn of(stacks: &[Stack]) -> Result<Self> {
        let mut all: Vec<_> = stacks.iter().map(Self::alone).try_collect()?;
        // Wind at 10 m belongs beside the temperature at 2 m: a GRIB variable with one level is taken to have none.
        let has_one_level = |own: &Self| {
            own.levels().all(|values| (1..values.len()).all(|row| *values.slice(row, 1) == *values.slice(0, 1)))
        };
        let flat = all.iter().zip(stacks).map(|(own, stack)| stack.is_listed() && has_one_level(own)).collect_vec();
        let is_shared = flat.iter().all(|flat| *flat)
            && all.iter().map(|own| own.levels().map(|values| values.slice(0, 1)).collect_vec()).all_equal();
        for (own, _) in all.iter_mut().zip(flat).filter(|(_, flat)| *flat && !is_shared) {
            let kept = std::mem::take(&mut own.fields).into_iter().zip(std::mem::take(&mut own.columns));
            (own.fields, own.columns) = kept.filter(|(field, _)| !LEVEL_COLUMNS.contains(&&**field.name())).unzip();
        }
        let first = all.remove(0);
        all.into_iter().try_fold(first, Self::beside)
    }

    fn levels(&self) -> impl Iterator<Item = &ArrayRef> {
        LEVEL_COLUMNS.iter().filter_map(|name| Some(&self.columns[self.place(name)?]))
    }

    fn alone(stack: &Stack) -> Result<Self> {
        check_rows(stack.rows())?;
        let rows = (0..stack.rows()).collect_vec();
        let columns = (0..stack.fields.len()).map(|place| stack.column(place, &rows)).try_collect()?;
        Ok(Self { fields: stack.fields.clone(), columns, rows: vec![rows.into_iter().map(Some).collect()] })
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name() == name)
    }

    fn beside(mut self, mut other: Self) -> Result<Self> {
        let shared =
            (0..self.fields.len()).filter_map(|own| Some((own, other.place(self.fields[own].name())?))).collect_vec();
        for &(own, theirs) in &shared {
            let refuse =
                || Error::data(format!("the variables have different kinds of the axis '{}'", self.fields[own].name()));
            let data_type =
                common_type(self.fields[own].data_type(), other.fields[theirs].data_type()).ok_or_else(refuse)?;
            self.columns[own] = converted(&self.columns[own], &data_type)?;
            other.columns[theirs] = converted(&other.columns[theirs], &data_type)?;
            self.fields[own].set_data_type(data_type);
        }
        let (own, theirs): (Vec<_>, Vec<_>) = shared.iter().copied().unzip();
        let is_square = own.len() == self.fields.len() && own.len() == other.fields.len();
        let pairs = pairs(&self.keys(&own, is_square)?, &other.keys(&theirs, is_square)?)?;

        let added = other.fields.iter().filter(|field| self.place(field.name()).is_none());
        let fields = self.fields.iter().chain(added).cloned().collect_vec();
        let column = |field: &Field| {
            let (null, sides) = (
                new_null_array(field.data_type(), 1),
                [&self, &other].map(|side| Some(&side.columns[side.place(field.name())?])),
            );
            let arrays =
                [sides[0].unwrap_or(&null), sides[1].unwrap_or(&null), &null].map(|array| &**array as &dyn Array);
            let index = |pair: &[Option<usize>; 2]| {
                (0..2).find_map(|side| Some((side, sides[side].and(pair[side])?))).unwrap_or((2, 0))
            };
            interleave(&arrays, &pairs.iter().map(index).collect_vec())
        };
        let columns = fields.iter().map(column).try_collect()?;
        let sides = self.rows.iter().map(|rows| (0, rows)).chain(other.rows.iter().map(|rows| (1, rows)));
        let rows = sides.map(|(side, rows)| pairs.iter().map(|pair| rows[pair[side]?]).collect()).collect();
        Ok(Self { fields, columns, rows })
    }

    /// The values of some columns in each row. `numbered` tells the repeats of one place apart, so that they meet in order.
    fn keys(&self, places: &[usize], numbered: bool) -> Result<Vec<(Vec<u8>, usize)>> {
        let columns = places.iter().map(|&place| self.columns[place].clone()).collect_vec();
        let converter =
            RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect())?;
        let (keys, mut counts) = (converter.convert_columns(&columns)?, HashMap::new());
        let key = |row: usize| {
            let key = if places.is_empty() { Vec::new() } else { keys.row(row).data().to_vec() };
            let repeat =
                if numbered { *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0) } else { 0 };
            (key, repeat)
        };
        Ok((0..self.rows[0].len()).map(key).collect())
    }

    pub fn column(&self, place: usize, rows: &[u64]) -> Result<ArrayRef> {
        Ok(take(&self.columns[place], &UInt64Array::from(rows.to_vec()), None)?)
    }
}

/// The rows with equal keys, and those that have no match.
fn pairs<K: std::hash::Hash + Eq>(left: &[K], right: &[K]) -> Result<Vec<[Option<usize>; 2]>> {
    let (by_key, mut is_met, mut pairs) =
        (right.iter().zip(0..).into_group_map(), vec![false; right.len()], Vec::new());
    for (row, key) in left.iter().enumerate() {
        let Some(matches) = by_key.get(key) else {
            pairs.push([Some(row), None]);
            continue;
        };
        check_rows((pairs.len() + matches.len()) as u64)?;
        matches.iter().for_each(|&other: &usize| is_met[other] = true);
        pairs.extend(matches.iter().map(|&other| [Some(row), Some(other)]));
    }
    pairs.extend(is_met.iter().positions(|is_met| !is_met).map(|other| [None, Some(other)]));
    Ok(pairs)
}
