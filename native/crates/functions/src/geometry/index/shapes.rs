//! The decoded rows of an indexed argument. Those that share a large geometry share its shape.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use sedonaj_model::{Crs, Result};

use crate::geometry::{GeometryColumn, Operand};

/// What a decoded geometry and its entry in the tree take, beyond its coordinates.
const BYTES_PER_SHAPE: usize = 320;

enum Slot<T> {
    Own(Option<T>),
    AsIn(usize),
}

pub struct Shapes<T> {
    rows: Vec<Slot<T>>,
    /// The first row with each large geometry, which is known by its address and length.
    firsts: HashMap<(usize, usize, Option<Crs>), usize>,
    /// Keeps those addresses from being used again.
    columns: Vec<GeometryColumn>,
}

impl<T> Default for Shapes<T> {
    fn default() -> Self {
        Self { rows: Vec::new(), firsts: HashMap::default(), columns: Vec::new() }
    }
}

impl<T> Shapes<T> {
    /// Adds the column's rows, once `reserve` has granted the bytes of those that must be decoded.
    pub fn extend(
        &mut self,
        (column, rows): (&Operand, usize),
        reserve: impl FnOnce(usize) -> Result<()>,
        decode: impl Fn(usize) -> Result<Option<T>>,
    ) -> Result<()> {
        let (start, mut bytes) = (self.rows.len(), rows * BYTES_PER_SHAPE);
        self.rows.extend((0..rows).map(|_| Slot::Own(None)));
        if let Operand::Geometries(geometries) = column {
            self.columns.push(geometries.clone());
            for (row, (wkb, crs)) in (0..rows).filter_map(|row| Some((row, geometries.get(row)?))) {
                match column.large(row).map(|address| self.firsts.entry((address, wkb.len(), crs.cloned()))) {
                    Some(Entry::Occupied(first)) => self.rows[start + row] = Slot::AsIn(*first.get()),
                    new => {
                        new.map(|entry| entry.or_insert(start + row));
                        bytes += wkb.len();
                    }
                }
            }
        }
        reserve(bytes)?;
        for (row, slot) in self.rows[start..].iter_mut().enumerate() {
            if let Slot::Own(shape) = slot {
                *shape = decode(row)?;
            }
        }
        Ok(())
    }

    /// `None` for NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        match &self.rows[row] {
            Slot::Own(shape) => shape.as_ref(),
            Slot::AsIn(first) => self.get(*first),
        }
    }

    /// All but NULLs, with their rows.
    pub fn iter(&self) -> impl Iterator<Item = (&T, u32)> {
        (0..self.rows.len()).filter_map(|row| Some((self.get(row)?, row as u32)))
    }
}
