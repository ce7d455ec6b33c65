//! A call that no operator of ours can serve, as an ordinary UDF that blocks its thread.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDFImpl, Signature};
use datafusion::prelude::SessionConfig;
use sedonaj_functions::function::Function;
use sedonaj_reader::Query;
use tokio_util::sync::CancellationToken;

use crate::error::to_datafusion;
use crate::exec::evaluate;
use crate::session::{CANCELLED, cancellation_of, query_of, wait};
use crate::udf::{FunctionUdf, arguments};

pub struct Blocking {
    udf: FunctionUdf,
    query: Query,
    cancelled: CancellationToken,
}

impl Blocking {
    pub fn new(function: &Arc<Function>, config: &SessionConfig) -> Self {
        Self { udf: FunctionUdf::new(function.clone()), query: query_of(config), cancelled: cancellation_of(config) }
    }
}

impl ScalarUDFImpl for Blocking {
    fn name(&self) -> &str {
        self.udf.name()
    }

    fn signature(&self) -> &Signature {
        self.udf.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.udf.return_type(types)
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        self.udf.return_field_from_args(args)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if call.number_rows == 0 {
            return Ok(arrow::array::new_empty_array(call.return_type()).into());
        }
        let args = arguments(self.udf.function.clone(), call.args, call.arg_fields, call.number_rows)?;
        // While planning, the planner's token counts; later, the execution's.
        let cancelled = CANCELLED.try_get().unwrap_or_else(|_| self.cancelled.clone());
        let results = CANCELLED.sync_scope(cancelled, || wait(evaluate(vec![args], &self.query)));
        let result = results.map_err(to_datafusion)?.remove(0);
        Ok(if result.len() == 1 { ScalarValue::try_from_array(&result, 0)?.into() } else { result.into() })
    }
}

impl std::fmt::Debug for Blocking {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.udf.fmt(formatter)
    }
}

impl PartialEq for Blocking {
    fn eq(&self, other: &Self) -> bool {
        self.udf == other.udf
    }
}

impl Eq for Blocking {}

impl Hash for Blocking {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.udf.hash(state);
    }
}
