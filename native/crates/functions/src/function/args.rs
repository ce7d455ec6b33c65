//! The arguments of one call, by parameter name and as Rust values.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ArrowPrimitiveType, AsArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Field, FieldRef, Float64Type, Int64Type};
use geo::Geometry;
use itertools::Itertools;
use sedonaj_kernels::selection::{SelectionCache, Zones};
use sedonaj_model::layout::{read_rasters, write_rasters};
use sedonaj_model::{Crs, Error, Raster, Result};

use super::{Declaration, Function, Kind, Parsed, Signature};
use crate::geometry::{GeometryBuilder, GeometryColumn};

/// An argument's value in each row. A constant is held once.
#[derive(Clone, Debug)]
pub struct Column<T> {
    values: Vec<Option<T>>,
}

impl<T> Column<T> {
    /// `None` if the value is NULL, or the call leaves the argument out.
    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        self.values.get(if self.values.len() == 1 { 0 } else { row })?.as_ref()
    }

    #[inline]
    pub fn at(&self, row: usize) -> Option<T>
    where
        T: Copy,
    {
        self.get(row).copied()
    }

    /// Whether the call has this argument at all.
    pub fn is_given(&self) -> bool {
        !self.values.is_empty()
    }

    /// `default` if the call leaves the argument out. A NULL stays NULL.
    pub fn or(self, default: impl Into<T>) -> Self {
        if self.is_given() { self } else { Self { values: vec![Some(default.into())] } }
    }

    /// Converts each value, and so a constant only once.
    pub fn parse<U>(&self, mut parse: impl FnMut(&T) -> Result<U>) -> Result<Column<U>> {
        let values = self.values.iter().map(|value| value.as_ref().map(&mut parse).transpose());
        Ok(Column { values: values.try_collect()? })
    }
}

impl TryFrom<&ArrayRef> for Column<Arc<Raster>> {
    type Error = Error;

    fn try_from(array: &ArrayRef) -> Result<Self> {
        Ok(Self { values: read_rasters(array)? })
    }
}

impl Column<i64> {
    /// The band in this argument or, if the call leaves it out, by the single-band rule.
    pub fn band_of(&self, raster: &Raster, row: usize) -> Result<Option<i64>> {
        if self.is_given() { Ok(self.at(row)) } else { raster.sole_band().map(Some) }
    }
}

#[derive(Clone)]
pub struct Args {
    function: Arc<Function>,
    overload: usize,
    /// A constant is an array of one row.
    pub(super) values: Vec<(ArrayRef, FieldRef)>,
    rows: usize,
    zones: Arc<Zones>,
    parsed: Option<Arc<Parsed>>,
}

impl Function {
    /// The index of the first signature that takes these types.
    pub fn overload(&self, types: &[&DataType]) -> Result<usize> {
        let signatures = &self.declared.signatures;
        signatures.iter().position(|signature| signature.accepts(types)).ok_or_else(|| {
            let given = types.iter().map(|data_type| Kind::describe(data_type)).join(", ");
            let wanted = signatures.iter().map(|signature| signature.text).join(") or (");
            Error::query(format!("{} does not take ({given}); it takes ({wanted})", self.declared.name))
        })
    }
}

impl Declaration {
    pub fn result_of(&self, overload: usize) -> Field {
        let own = self.returns_by_overload.get(overload).unwrap_or(self.returns.data_type());
        self.returns.clone().with_data_type(own.clone())
    }
}

impl Args {
    /// Each array has `rows` rows, or one if it is a constant.
    pub fn new(function: Arc<Function>, values: Vec<(ArrayRef, FieldRef)>, rows: usize) -> Result<Self> {
        let overload = function.overload(&values.iter().map(|(array, _)| array.data_type()).collect_vec())?;
        Ok(Self { function, overload, values, rows, zones: Arc::default(), parsed: None })
    }

    /// The same, sharing what it prepares of large geometries with other calls.
    pub fn sharing(self, zones: Arc<Zones>) -> Self {
        Self { zones, ..self }
    }

    /// The same, sharing the rasters that it parses.
    pub fn parsing_with(self, parsed: Arc<Parsed>) -> Self {
        Self { parsed: Some(parsed), ..self }
    }

    pub fn selections(&self) -> SelectionCache<'_> {
        SelectionCache::new(&self.zones)
    }

    pub fn function(&self) -> &Arc<Function> {
        &self.function
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        let is_cut = |array: &ArrayRef| array.len() == self.rows && rows < self.rows;
        let slice = |array: &ArrayRef| if is_cut(array) { array.slice(offset, rows) } else { array.clone() };
        let values = self.values.iter().map(|(array, field)| (slice(array), field.clone())).collect();
        Self {
            function: self.function.clone(),
            overload: self.overload,
            values,
            rows,
            zones: self.zones.clone(),
            parsed: self.parsed.clone(),
        }
    }

    /// The bytes of each row's result; 0 if the function gives no estimate.
    pub fn estimated_bytes(&self) -> Result<Vec<usize>> {
        let Declaration { estimate, name, .. } = &self.function.declared;
        estimate
            .as_ref()
            .map_or_else(|| Ok(vec![0; self.rows]), |estimate| estimate(self).map_err(|error| error.within(name)))
    }

    pub fn estimated_total(&self) -> Result<usize> {
        Ok(self.estimated_bytes()?.into_iter().fold(0, usize::saturating_add))
    }

    /// Whether the results may become constants of a plan, outside the memory pool.
    pub fn has_small_results(&self) -> Result<bool> {
        Ok(self.estimated_total()? <= 1 << 20)
    }

    fn signature(&self) -> &Signature {
        &self.function.declared.signatures[self.overload]
    }

    /// The arguments of this name as they came: none, one, or many for a parameter that repeats.
    /// A constant has one row.
    pub fn arrays(&self, name: &str) -> &[(ArrayRef, FieldRef)] {
        self.values.get(self.signature().places(name, self.values.len())).unwrap_or_default()
    }

    pub fn has(&self, name: &str) -> bool {
        !self.arrays(name).is_empty()
    }

    fn column<T>(&self, name: &str, to: DataType, read: impl Fn(&ArrayRef) -> Vec<Option<T>>) -> Result<Column<T>> {
        let Some((array, _)) = self.arrays(name).first() else { return Ok(Column { values: Vec::new() }) };
        let array = cast_with_options(array, &to, &CastOptions { safe: false, ..Default::default() })
            .map_err(|error| Error::query(format!("{name}: {error}")))?;
        Ok(Column { values: read(&array) })
    }

    fn numbers<T: ArrowPrimitiveType>(&self, name: &str) -> Result<Column<T::Native>> {
        self.column(name, T::DATA_TYPE, |array| array.as_primitive::<T>().iter().collect())
    }

    fn lists<T: ArrowPrimitiveType>(&self, name: &str) -> Result<Column<Vec<T::Native>>> {
        let lists =
            self.column(name, DataType::new_list(T::DATA_TYPE, true), |array| array.as_list::<i32>().iter().collect())?;
        lists.parse(|list| match list.logical_null_count() {
            0 => Ok(list.as_primitive::<T>().values().to_vec()),
            _ => Err(Error::query(format!("the list of {name} holds a NULL"))),
        })
    }

    pub fn ints(&self, name: &str) -> Result<Column<i64>> {
        self.numbers::<Int64Type>(name)
    }

    pub fn doubles(&self, name: &str) -> Result<Column<f64>> {
        self.numbers::<Float64Type>(name)
    }

    /// For each row, all the numbers and truths among its arguments, in order; `None` if any is NULL.
    pub fn all_numbers(&self) -> Result<impl Fn(usize) -> Option<Vec<f64>> + Send + use<>> {
        let given = self.signature().parameters.iter().take(self.values.len());
        let numeric = given.filter(|(_, kind)| matches!(kind, Kind::Int | Kind::Double | Kind::Bool));
        let columns: Vec<_> = numeric.map(|(name, _)| self.doubles(name)).try_collect()?;
        Ok(move |row| columns.iter().map(|column| column.at(row)).collect())
    }

    pub fn int_lists(&self, name: &str) -> Result<Column<Vec<i64>>> {
        self.lists::<Int64Type>(name)
    }

    pub fn double_lists(&self, name: &str) -> Result<Column<Vec<f64>>> {
        self.lists::<Float64Type>(name)
    }

    /// Of a list of lists.
    pub fn double_rows(&self, name: &str) -> Result<Column<Vec<Vec<f64>>>> {
        let row = DataType::new_list(DataType::Float64, true);
        let tables =
            self.column(name, DataType::new_list(row, true), |array| array.as_list::<i32>().iter().collect())?;
        let numbers = |row: Option<ArrayRef>| row?.as_primitive::<Float64Type>().iter().collect();
        let rows = |table: &ArrayRef| table.as_list::<i32>().iter().map(numbers).collect::<Option<_>>();
        tables.parse(|table| rows(table).ok_or_else(|| Error::query(format!("the list of {name} holds a NULL"))))
    }

    pub fn bools(&self, name: &str) -> Result<Column<bool>> {
        self.column(name, DataType::Boolean, |array| array.as_boolean().iter().collect())
    }

    /// Also for a `crs` parameter, whose SRID comes as digits.
    pub fn texts(&self, name: &str) -> Result<Column<String>> {
        let read = |array: &ArrayRef| array.as_string_view().iter().map(|text| text.map(str::to_owned)).collect();
        self.column(name, DataType::Utf8View, read)
    }

    pub fn bytes(&self, name: &str) -> Result<Column<bytes::Bytes>> {
        let read = |array: &ArrayRef| {
            array.as_binary_view().iter().map(|value| value.map(bytes::Bytes::copy_from_slice)).collect()
        };
        self.column(name, DataType::BinaryView, read)
    }

    /// Equal rasters share one `Arc`.
    pub fn rasters(&self, name: &str) -> Result<Column<Arc<Raster>>> {
        Ok(self.repeated_rasters(name)?.pop().unwrap_or(Column { values: Vec::new() }))
    }

    pub fn repeated_rasters(&self, name: &str) -> Result<Vec<Column<Arc<Raster>>>> {
        let column = |array: &ArrayRef| match &self.parsed {
            Some(parsed) => Ok(Column { values: parsed.rasters(array)? }),
            None => array.try_into(),
        };
        self.arrays(name).iter().map(|(array, _)| column(array)).collect()
    }

    pub fn geometries(&self, name: &str) -> Result<GeometryColumn> {
        self.arrays(name)
            .first()
            .map_or_else(|| Ok(GeometryColumn::absent()), |(array, field)| GeometryColumn::new(array, field))
    }

    /// Each row's result; `None` is NULL.
    pub fn each<T>(&self, mut result: impl FnMut(usize) -> Result<Option<T>>) -> Result<Vec<Option<T>>> {
        let mut results = Vec::with_capacity(self.rows);
        for row in 0..self.rows {
            results.push(result(row)?);
        }
        Ok(results)
    }

    /// [`Self::each`], as an array.
    pub fn build<A, T>(&self, result: impl FnMut(usize) -> Result<Option<T>>) -> Result<ArrayRef>
    where
        A: Array + FromIterator<Option<T>> + 'static,
    {
        Ok(Arc::new(A::from_iter(self.each(result)?)))
    }

    /// [`Self::each`], as a raster column.
    pub fn build_rasters(&self, result: impl FnMut(usize) -> Result<Option<Raster>>) -> Result<ArrayRef> {
        write_rasters(self.each(result)?)
    }

    /// [`Self::each`], as a geometry column.
    pub fn build_geometries(
        &self,
        mut result: impl FnMut(usize) -> Result<Option<(Geometry, Option<Crs>)>>,
    ) -> Result<ArrayRef> {
        let mut builder = GeometryBuilder::default();
        for row in 0..self.rows() {
            match result(row)? {
                Some((geometry, crs)) => builder.push_geometry(&geometry, crs.as_ref()),
                None => builder.push_null(),
            }
        }
        Ok(builder.finish())
    }
}
