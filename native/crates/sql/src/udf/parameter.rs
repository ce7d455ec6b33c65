//! A value that SQL has no literal for, as a function that only its statement knows.

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility, lit};

/// The value of a literal or a parameter.
pub fn constant_of(expr: &Expr) -> Option<&ScalarValue> {
    match expr {
        Expr::ScalarFunction(call) => call.func.inner().downcast_ref::<Parameter>().map(|parameter| &parameter.value),
        _ => expr.as_literal(),
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    name: String,
    value: ScalarValue,
    signature: Signature,
}

impl Parameter {
    pub fn new(name: &str, value: ScalarValue) -> Self {
        Self { name: name.to_owned(), value, signature: Signature::nullary(Volatility::Immutable) }
    }
}

impl ScalarUDFImpl for Parameter {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema_name(&self, _: &[Expr]) -> Result<String> {
        Ok(self.name.clone())
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(self.value.data_type())
    }

    fn invoke_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(self.value.clone().into())
    }

    fn simplify(&self, _: Vec<Expr>, _: &SimplifyContext) -> Result<ExprSimplifyResult> {
        Ok(ExprSimplifyResult::Simplified(lit(self.value.clone())))
    }
}
