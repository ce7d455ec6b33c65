//! The forms that a lifted call takes on its way through DataFusion's physical planner.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use async_trait::async_trait;
use datafusion::common::{ScalarValue, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::async_udf::{AsyncScalarUDF, AsyncScalarUDFImpl};
use datafusion::logical_expr::{
    ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, TypeSignature,
    Volatility, lit,
};
use datafusion::physical_expr::async_scalar_function::AsyncFuncExpr;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::prelude::SessionConfig;
use sedonaj_functions::function::{Body, Function, Work};
use sedonaj_reader::Query;
use tokio_util::sync::CancellationToken;

use super::evaluate::evaluate;
use crate::error::to_datafusion;
use crate::session::{CANCELLED, cancellation_of, query_of, wait};
use crate::udf::arguments;

/// How `EnsureLoadedExec` treats the batches of a call, in the order in which modes are stacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// As they come.
    Plain,
    /// Many at once, from all partitions, so that each block is read once.
    Gathered,
    /// Cut to the budget.
    Sliced,
}

impl Mode {
    pub fn of(function: &Function) -> Self {
        match function.body {
            _ if function.declared.estimate.is_some() => Self::Sliced,
            Body::Blocks(_) => Self::Gathered,
            _ => Self::Plain,
        }
    }
}

/// The call as an asynchronous UDF. That type hides what it wraps, so our function rides in a last
/// argument, `only_if(guard)`, which also says which rows need the call.
pub fn asynchronous(function: &Arc<Function>, args: &[Expr], guard: Option<Expr>) -> Expr {
    let only_if = ScalarUDF::from(Form::new(function, Role::OnlyIf)).call(vec![guard.unwrap_or(lit(true))]);
    let udf = AsyncScalarUDF::new(Arc::new(Form::new(function, Role::Asynchronous))).into_scalar_udf();
    udf.call(args.iter().cloned().chain([only_if]).collect())
}

/// The function as an ordinary UDF that blocks its thread.
pub fn blocking(function: &Arc<Function>, config: &SessionConfig) -> ScalarUDF {
    Form::new(function, Role::Blocking(query_of(config), cancellation_of(config))).into()
}

/// One of our calls in a physical plan.
#[derive(Clone)]
pub struct Call {
    pub function: Arc<Function>,
    pub args: Vec<Arc<dyn PhysicalExpr>>,
    pub guard: Arc<dyn PhysicalExpr>,
}

impl Call {
    pub fn of(expr: &AsyncFuncExpr) -> Option<Self> {
        let (last, args) = expr.func.downcast_ref::<ScalarFunctionExpr>()?.args().split_last()?;
        let only_if = last.downcast_ref::<ScalarFunctionExpr>()?;
        let function = only_if.fun().inner().downcast_ref::<Form>()?.function.clone();
        Some(Self { function, args: args.to_vec(), guard: only_if.args().first()?.clone() })
    }
}

enum Role {
    Asynchronous,
    OnlyIf,
    Blocking(Query, CancellationToken),
}

struct Form {
    function: Arc<Function>,
    role: Role,
    name: String,
    signature: Signature,
}

impl Form {
    fn new(function: &Arc<Function>, role: Role) -> Self {
        let name = if matches!(role, Role::OnlyIf) { "only_if".into() } else { function.declared.name.to_lowercase() };
        let volatility = if function.does(Work::Writes) { Volatility::Volatile } else { Volatility::Stable };
        let signature = Signature::one_of(vec![TypeSignature::Nullary, TypeSignature::VariadicAny], volatility);
        Self { function: function.clone(), role, name, signature }
    }
}

impl ScalarUDFImpl for Form {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("return_field_from_args is implemented")
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(match self.role {
            Role::OnlyIf => args.arg_fields[0].clone(),
            _ => Arc::new(self.function.declared.returns.clone().with_name(&self.name)),
        })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let Role::Blocking(query, cancelled) = &self.role else {
            return internal_err!("{} was not replaced", self.name);
        };
        if call.number_rows == 0 {
            return Ok(arrow::array::new_empty_array(call.return_type()).into());
        }
        let args = arguments(self.function.clone(), call.args, call.arg_fields, call.number_rows)?;
        // While planning, the planner's token counts; later, the execution's.
        let cancelled = CANCELLED.try_get().unwrap_or_else(|_| cancelled.clone());
        let result =
            CANCELLED.sync_scope(cancelled, || wait(evaluate(vec![args], query))).map_err(to_datafusion)?.remove(0);
        Ok(if result.len() == 1 { ScalarValue::try_from_array(&result, 0)?.into() } else { result.into() })
    }
}

#[async_trait]
impl AsyncScalarUDFImpl for Form {
    async fn invoke_async_with_args(&self, _: ScalarFunctionArgs) -> Result<ColumnarValue> {
        internal_err!("{} runs only in EnsureLoadedExec", self.name)
    }
}

impl std::fmt::Debug for Form {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        // DataFusion merges equal asynchronous calls, which must not happen to writes.
        let same = Arc::ptr_eq(&self.function, &other.function) && self.name == other.name;
        std::ptr::eq(self, other) || (same && !self.function.does(Work::Writes))
    }
}

impl Eq for Form {}

impl Hash for Form {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}
