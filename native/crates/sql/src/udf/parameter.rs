//! A value that is no literal of the SQL, as a function that only its statement knows.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::common::{ScalarValue, exec_datafusion_err};
use datafusion::error::Result;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility, lit,
};
use parking_lot::Mutex;

/// The value of a literal or a parameter. A plan that asks for one that comes later suits no other value.
pub fn constant_of(expr: &Expr) -> Option<&ScalarValue> {
    match Parameter::of(expr).map(|parameter| &parameter.value) {
        Some(Value::Known(value)) => Some(value),
        Some(Value::Later(slot)) => {
            slot.was_missed.store(true, Relaxed);
            None
        }
        None => expr.as_literal(),
    }
}

/// Empty while a plan is made, so that nothing in the plan can follow from one value.
#[derive(Debug, Default)]
pub struct Slot {
    value: Mutex<Option<ScalarValue>>,
    was_missed: AtomicBool,
}

impl Slot {
    pub fn set(&self, value: Option<ScalarValue>) {
        *self.value.lock() = value;
    }

    pub fn was_missed(&self) -> bool {
        self.was_missed.load(Relaxed)
    }
}

#[derive(Clone, Debug)]
pub enum Value {
    Known(ScalarValue),
    Later(Arc<Slot>),
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Among the values of its statement.
    pub place: usize,
    name: String,
    field: FieldRef,
    value: Value,
    signature: Signature,
}

impl Parameter {
    /// Columns are named after the field.
    pub fn new(place: usize, field: Field, value: Value) -> Self {
        let (name, signature) = (format!("${}", place + 1), Signature::nullary(Volatility::Immutable));
        Self { place, name, field: field.into(), value, signature }
    }

    pub fn of(expr: &Expr) -> Option<&Self> {
        if let Expr::ScalarFunction(call) = expr { call.func.inner().downcast_ref() } else { None }
    }

    pub fn with(&self, value: Value) -> Self {
        Self { value, ..self.clone() }
    }

    pub fn call(self) -> Expr {
        ScalarUDF::from(self).call(Vec::new())
    }
}

impl ScalarUDFImpl for Parameter {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema_name(&self, _: &[Expr]) -> Result<String> {
        Ok(self.field.name().clone())
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.field.data_type().clone())
    }

    fn return_field_from_args(&self, _: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(self.field.clone())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let value = match &self.value {
            Value::Known(value) => Some(value.clone()),
            Value::Later(slot) => slot.value.lock().clone(),
        };
        value.map(Into::into).ok_or_else(|| exec_datafusion_err!("{} has no value yet", self.field.name()))
    }

    fn simplify(&self, args: Vec<Expr>, _: &SimplifyContext) -> Result<ExprSimplifyResult> {
        Ok(match &self.value {
            Value::Known(value) => ExprSimplifyResult::Simplified(lit(value.clone())),
            Value::Later(_) => ExprSimplifyResult::Original(args),
        })
    }
}

/// No two of one statement have the same place.
impl PartialEq for Parameter {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
            && match (&self.value, &other.value) {
                (Value::Known(one), Value::Known(other)) => one == other,
                (Value::Later(one), Value::Later(other)) => Arc::ptr_eq(one, other),
                _ => false,
            }
    }
}

impl Eq for Parameter {}

impl Hash for Parameter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place.hash(state);
    }
}
