//! One of our functions, as DataFusion sees it until the planner lifts its calls.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{ScalarValue, exec_err};
use datafusion::error::Result;
use datafusion::logical_expr::{
    ColumnarValue, DocSection, Documentation, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    TypeSignature, Volatility,
};
use itertools::Itertools;
use sedonaj_model::layout::made_whole;

use crate::error::to_datafusion;
use sedonaj_functions::function::{Args, Body, Declaration, Function, Work};

pub struct FunctionUdf {
    pub function: Arc<Function>,
    name: String,
    aliases: Vec<String>,
    signature: Signature,
    documentation: Documentation,
}

impl FunctionUdf {
    pub fn new(function: Arc<Function>) -> Self {
        // Arguments are checked and cast by us, because DataFusion's casts drop field metadata.
        let any = vec![TypeSignature::Nullary, TypeSignature::VariadicAny];
        let volatility = match function.body {
            Body::Computes(_) => Volatility::Immutable,
            Body::Awaits(_, Work::Writes) => Volatility::Volatile,
            _ => Volatility::Stable,
        };
        Self {
            name: function.declared.name.to_lowercase(),
            aliases: aliases(&function.declared),
            signature: Signature::one_of(any, volatility),
            documentation: documentation(&function.declared),
            function,
        }
    }

    /// Our function behind a UDF, if it is one.
    pub fn function_of(udf: &ScalarUDF) -> Option<&Arc<Function>> {
        udf.inner().downcast_ref::<Self>().map(|udf| &udf.function)
    }

    fn compute(&self, args: &Args) -> Result<ArrayRef> {
        match &self.function.body {
            Body::Computes(compute) if args.has_small_results().map_err(to_datafusion)? => {
                args.compute_once(compute).map_err(|error| to_datafusion(error.within(&self.function.declared.name)))
            }
            // Constant folding keeps a call that fails.
            _ => exec_err!("{} cannot be evaluated in this position", self.function.declared.name),
        }
    }
}

pub fn aliases(declared: &Declaration) -> Vec<String> {
    declared.aliases.iter().map(|name| name.to_lowercase()).collect()
}

pub fn documentation(declared: &Declaration) -> Documentation {
    let section = DocSection { include: true, label: "sedonaj", description: None };
    // `SHOW FUNCTIONS` has no other place for the example.
    let example =
        declared.example.iter().map(|example| format!(" Example: `{}` gives `{}`.", example.sql, example.result));
    Documentation::builder(section, format!("{}{}", declared.description, example.format("")), declared.syntax())
        .build()
}

/// Of `rows` rows or, if every value is a constant and the call has no side effect, of one.
pub fn arguments(
    function: Arc<Function>,
    values: Vec<ColumnarValue>,
    fields: Vec<FieldRef>,
    rows: usize,
) -> Result<Args> {
    let constant = values.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
    let rows = if constant && !function.does(Work::Writes) { rows.min(1) } else { rows };
    let arrays: Vec<_> = values.into_iter().map(|value| value.into_array(1)).try_collect()?;
    Args::new(function, arrays.into_iter().zip(fields).collect(), rows).map_err(to_datafusion)
}

impl ScalarUDFImpl for FunctionUdf {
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

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        let types = args.arg_fields.iter().map(|field| field.data_type()).collect_vec();
        let overload = self.function.overload(&types).map_err(to_datafusion)?;
        Ok(Arc::new(self.function.declared.result_of(overload).with_name(&self.name)))
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        if call.number_rows == 0 {
            return Ok(ColumnarValue::Array(arrow::array::new_empty_array(call.return_type())));
        }
        let constant = call.args.iter().all(|value| matches!(value, ColumnarValue::Scalar(_)));
        let result = self.compute(&arguments(self.function.clone(), call.args, call.arg_fields, call.number_rows)?)?;
        if !constant {
            return Ok(result.into());
        }
        // The optimiser may look inside a constant before any rule of ours has run.
        Ok(ScalarValue::try_from_array(&made_whole(&result).map_err(to_datafusion)?, 0)?.into())
    }

    fn documentation(&self) -> Option<&Documentation> {
        Some(&self.documentation)
    }
}

impl std::fmt::Debug for FunctionUdf {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl PartialEq for FunctionUdf {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.function, &other.function)
    }
}

impl Eq for FunctionUdf {}

impl Hash for FunctionUdf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
