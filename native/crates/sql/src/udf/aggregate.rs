//! One of our functions as an aggregate: its body is given the rows of a group, and returns one value.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, UInt64Array, new_empty_array};
use arrow::compute::{SortColumn, SortOptions, concat, lexsort_to_indices, take};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::utils::SingleRowListArrayBuilder;
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::utils::{AggregateOrderSensitivity, format_state_name};
use datafusion::logical_expr::{Accumulator, AggregateUDF, AggregateUDFImpl, Documentation, Signature, Volatility};
use itertools::Itertools;
use sedonaj_model::memory::{Memory, uncounted_bytes};

use super::held::Held;
use super::scalar::{aliases, documentation};
use crate::error::to_datafusion;
use crate::trim::trimmed;
use sedonaj_functions::function::{Args, Body, Function};

pub struct FunctionUdaf {
    pub function: Arc<Function>,
    memory: Arc<Memory>,
    name: String,
    aliases: Vec<String>,
    signature: Signature,
    documentation: Documentation,
}

impl FunctionUdaf {
    /// The function's body is [`Body::Computes`].
    pub fn udaf(function: Function, memory: Arc<Memory>) -> Arc<AggregateUDF> {
        Arc::new(AggregateUDF::from(Self {
            name: function.declared.name.to_lowercase(),
            aliases: aliases(&function.declared),
            signature: Signature::variadic_any(Volatility::Immutable),
            documentation: documentation(&function.declared),
            function: Arc::new(function),
            memory,
        }))
    }

    fn group(&self, call: &AccumulatorArgs, folds: bool) -> Result<Box<dyn Accumulator>> {
        if call.is_distinct {
            return plan_err!("{} does not take DISTINCT", self.function.declared.name);
        }
        let arguments = call.expr_fields.iter().map(|field| Ok(field.data_type().clone()));
        let types: Vec<_> =
            arguments.chain(call.order_bys.iter().map(|key| key.expr.data_type(call.schema))).try_collect()?;
        Ok(Box::new(Group {
            function: self.function.clone(),
            memory: self.memory.clone(),
            fields: call.expr_fields.to_vec(),
            order: call.order_bys.iter().map(|key| key.options).collect(),
            columns: types.iter().map(|data_type| vec![new_empty_array(data_type)]).collect(),
            bytes: 0,
            folds,
        }))
    }
}

impl AggregateUDFImpl for FunctionUdaf {
    fn name(&self) -> &str {
        &self.name
    }

    fn aliases(&self) -> &[String] {
        &self.aliases
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.function.declared.returns.data_type().clone())
    }

    fn return_field(&self, fields: &[FieldRef]) -> Result<FieldRef> {
        self.function.overload(&fields.iter().map(|field| field.data_type()).collect_vec()).map_err(to_datafusion)?;
        Ok(Arc::new(self.function.declared.returns.clone().with_name(&self.name)))
    }

    fn accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.group(&call, self.function.declared.folds)
    }

    fn create_sliding_accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.group(&call, false)
    }

    fn state_fields(&self, call: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let list = |(index, field): (usize, &FieldRef)| {
            let item = Field::new_list_field(field.data_type().clone(), true);
            Arc::new(Field::new_list(format_state_name(call.name, &index.to_string()), item, true))
        };
        Ok(call.input_fields.iter().chain(call.ordering_fields).enumerate().map(list).collect())
    }

    /// Groups sort their own rows, so that aggregates with different orders can stand side by side.
    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        AggregateOrderSensitivity::Beneficial
    }

    fn with_beneficial_ordering(self: Arc<Self>, _: bool) -> Result<Option<Arc<dyn AggregateUDFImpl>>> {
        Ok(Some(self))
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.documentation)
    }
}

struct Group {
    function: Arc<Function>,
    memory: Arc<Memory>,
    fields: Vec<FieldRef>,
    order: Vec<SortOptions>,
    /// The pieces of each argument, and then of each sort key.
    columns: Vec<Vec<ArrayRef>>,
    bytes: usize,
    /// Not in a moving window, which must be able to drop rows again.
    folds: bool,
}

impl Group {
    fn whole_columns(&self) -> Result<Vec<ArrayRef>> {
        let whole = |pieces: &Vec<ArrayRef>| concat(&pieces.iter().map(|piece| &**piece).collect_vec());
        Ok(self.columns.iter().map(whole).try_collect()?)
    }
}

/// The same values, in the pool for as long as they live, and once however many groups share them.
fn counted(values: &ArrayRef, memory: &Arc<Memory>) -> sedonaj_model::Result<ArrayRef> {
    Ok(memory
        .overdraw(uncounted_bytes(std::slice::from_ref(values)), "the groups of an aggregate")?
        .attach_to_array(values))
}

impl Accumulator for Group {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        for (pieces, piece) in self.columns.iter_mut().zip(values.iter().map(trimmed)) {
            let held = Held::by(&piece);
            self.bytes += held.bytes;
            pieces.pop_if(|last| last.is_empty());
            pieces.push(if held.has_shared { counted(&piece, &self.memory).map_err(to_datafusion)? } else { piece });
        }
        if self.folds && matches!(values, [only] if only.data_type() == self.function.declared.returns.data_type()) {
            let folded = self.evaluate()?.to_array()?;
            (self.bytes, self.columns) = (Held::by(&folded).bytes, vec![vec![folded]]);
        }
        Ok(())
    }

    fn supports_retract_batch(&self) -> bool {
        true
    }

    /// A moving window drops its oldest rows.
    fn retract_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let rest = |column: ArrayRef| trimmed(&column.slice(values[0].len(), column.len() - values[0].len()));
        self.columns = self.whole_columns()?.into_iter().map(|column| vec![rest(column)]).collect();
        self.bytes = self.columns.iter().map(|pieces| Held::by(&pieces[0]).bytes).sum();
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(self
            .whole_columns()?
            .into_iter()
            .map(|column| SingleRowListArrayBuilder::new(column).build_list_scalar())
            .collect())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for row in (0..states[0].len()).filter(|&row| states[0].is_valid(row)) {
            self.update_batch(&states.iter().map(|state| state.as_list::<i32>().value(row)).collect_vec())?;
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let mut columns = self.whole_columns()?;
        let (keys, rows) = (columns.split_off(self.fields.len()), columns[0].len());
        if !keys.is_empty() {
            let keys = keys
                .into_iter()
                .zip(&self.order)
                .map(|(values, &options)| SortColumn { values, options: Some(options) });
            let arrival = SortColumn { values: Arc::new(UInt64Array::from_iter_values(0..rows as u64)), options: None };
            let order = lexsort_to_indices(&keys.chain([arrival]).collect_vec(), None)?;
            columns = columns.iter().map(|column| take(column, &order, None)).try_collect()?;
        }
        let Function { declared, body: Body::Computes(compute) } = &*self.function else {
            return plan_err!("{} cannot be an aggregate", self.function.declared.name);
        };
        let args = Args::new(self.function.clone(), columns.into_iter().zip(self.fields.clone()).collect(), rows);
        let made = self.memory.force_reserve(0).spend_now(|| counted(&compute(&args?)?, &self.memory));
        let result = made.map_err(|error| to_datafusion(error.within(&declared.name)))?;
        ScalarValue::try_from_array(&result, 0)
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.bytes
    }
}

impl std::fmt::Debug for Group {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.function.declared.name)
    }
}

impl std::fmt::Debug for FunctionUdaf {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl PartialEq for FunctionUdaf {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for FunctionUdaf {}

impl Hash for FunctionUdaf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
