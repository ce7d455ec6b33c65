//! Short ways to write our functions: `a - b` and `avg(r)` of rasters, and the aggregates that end in a scalar function.

use std::sync::Arc;

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{DFSchema, internal_err};
use datafusion::error::Result;
use datafusion::logical_expr::expr::{AggregateFunction, WindowFunction, WindowFunctionParams};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawAggregateExpr, RawBinaryExpr, RawWindowExpr};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, ExprSchemable, Signature, WindowFunctionDefinition, col, lit,
};
use datafusion::sql::sqlparser::ast::BinaryOperator;
use sedonaj_model::layout::is_raster;

use crate::udf::{FunctionUdaf, scalar_function};

/// SQL's aggregates, with the statistic of `RS_Reduce_Aggr` that each is.
const STATISTICS: [(&str, &str); 9] = [
    ("avg", "mean"),
    ("sum", "sum"),
    ("min", "min"),
    ("max", "max"),
    ("median", "median"),
    ("stddev", "stddev_samp"),
    ("stddev_pop", "stddev"),
    ("var", "var_samp"),
    ("var_pop", "var_pop"),
];

#[derive(Debug)]
pub struct ShortForms {
    pub reduce: Arc<AggregateUDF>,
}

impl ShortForms {
    /// DataFusion gives no schema here, so the analyser decides.
    fn undecided(&self, own: Arc<AggregateUDF>, arguments: &[Expr]) -> Arc<AggregateUDF> {
        match STATISTICS
            .iter()
            .find(|(name, _)| *name == own.name())
            .filter(|_| matches!(arguments, [only] if may_be_raster(only)))
        {
            Some((_, statistic)) => Arc::new(Undecided { own, reduce: self.reduce.clone(), statistic }.into()),
            None => own,
        }
    }
}

/// An operator's result is none, since that would have become a call. Asking each link of a chain would take its square.
fn may_be_raster(expr: &Expr) -> bool {
    !matches!(expr, Expr::BinaryExpr(_) | Expr::Literal(..) | Expr::Cast(_))
}

fn has_rasters(expr: &Expr, schema: &DFSchema) -> bool {
    may_be_raster(expr) && expr.get_type(schema).is_ok_and(|own| is_raster(&own))
}

fn then(function: &AggregateUDF) -> Option<&'static str> {
    function.inner().downcast_ref::<FunctionUdaf>()?.function.declared.then
}

impl ExprPlanner for ShortForms {
    fn plan_binary_op(&self, raw: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        use BinaryOperator::*;
        let is_sum = matches!(
            raw.op,
            Plus | Minus | Multiply | Divide | Modulo | Lt | LtEq | Gt | GtEq | BitwiseAnd | BitwiseOr
        );
        if !is_sum && !matches!(raw.op, Eq | NotEq) {
            return Ok(PlannerResult::Original(raw));
        }
        let is_number = |expr: &Expr| expr.get_type(schema).is_ok_and(|own| own.is_numeric());
        let (names, operands) = match [&raw.left, &raw.right].map(|operand| has_rasters(operand, schema)) {
            [true, true] if is_sum => (["b1", "b2"], [raw.left, raw.right]),
            [true, false] if is_sum || is_number(&raw.right) => (["b1", "p1"], [raw.left, raw.right]),
            [false, true] if is_sum || is_number(&raw.left) => (["p1", "b1"], [raw.right, raw.left]),
            _ => return Ok(PlannerResult::Original(raw)),
        };
        let expression = lit(format!("{} {} {}", names[0], raw.op, names[1]));
        Ok(PlannerResult::Planned(
            scalar_function("rs_calceach").call([expression].into_iter().chain(operands).collect()),
        ))
    }

    fn plan_aggregate(&self, raw: RawAggregateExpr) -> Result<PlannerResult<RawAggregateExpr>> {
        let Some(outer) = then(&raw.func) else {
            return Ok(PlannerResult::Original(RawAggregateExpr { func: self.undecided(raw.func, &raw.args), ..raw }));
        };
        let RawAggregateExpr { func, args, distinct, filter, order_by, null_treatment } = raw;
        let inner = AggregateFunction::new_udf(func, args, distinct, filter, order_by, null_treatment);
        Ok(PlannerResult::Planned(scalar_function(outer).call(vec![Expr::AggregateFunction(inner)])))
    }

    fn plan_window(&self, raw: RawWindowExpr) -> Result<PlannerResult<RawWindowExpr>> {
        let WindowFunctionDefinition::AggregateUDF(own) = &raw.func_def else {
            return Ok(PlannerResult::Original(raw));
        };
        let Some(outer) = then(own) else {
            return Ok(PlannerResult::Original(RawWindowExpr {
                func_def: self.undecided(own.clone(), &raw.args).into(),
                ..raw
            }));
        };
        let RawWindowExpr {
            func_def: fun,
            args,
            partition_by,
            order_by,
            window_frame,
            filter,
            null_treatment,
            distinct,
        } = raw;
        let params =
            WindowFunctionParams { args, partition_by, order_by, window_frame, filter, null_treatment, distinct };
        Ok(PlannerResult::Planned(scalar_function(outer).call(vec![WindowFunction { fun, params }.into()])))
    }
}

/// Stands for an aggregate until its argument's type is known.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Undecided {
    own: Arc<AggregateUDF>,
    reduce: Arc<AggregateUDF>,
    statistic: &'static str,
}

impl AggregateUDFImpl for Undecided {
    fn name(&self) -> &str {
        self.own.name()
    }

    fn signature(&self) -> &Signature {
        self.reduce.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.own.return_type(types)
    }

    fn return_field(&self, fields: &[FieldRef]) -> Result<FieldRef> {
        if is_raster(fields[0].data_type()) {
            return Ok(Arc::new(sedonaj_model::layout::raster_field(self.name())));
        }
        let schema = DFSchema::from_unqualified_fields(
            vec![fields[0].as_ref().clone().with_name("value")].into(),
            Default::default(),
        )?;
        Ok(self.own.call(vec![col("value")]).to_field(&schema)?.1)
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        internal_err!("{} was not analysed", self.name())
    }
}

fn aggregate_of(expr: &Expr) -> Option<&Undecided> {
    match expr {
        Expr::AggregateFunction(call) => call.func.inner().downcast_ref(),
        Expr::WindowFunction(call) if let WindowFunctionDefinition::AggregateUDF(function) = &call.fun => {
            function.inner().downcast_ref()
        }
        _ => None,
    }
}

pub fn is_undecided(expr: &Expr) -> bool {
    aggregate_of(expr).is_some()
}

pub fn decide(expr: &mut Expr, schema: &DFSchema) {
    let (function, arguments) = match expr {
        Expr::AggregateFunction(call) => (&mut call.func, &mut call.params.args),
        Expr::WindowFunction(call) => match &mut **call {
            WindowFunction { fun: WindowFunctionDefinition::AggregateUDF(function), params } => {
                (function, &mut params.args)
            }
            _ => return,
        },
        _ => return,
    };
    if let Some(Undecided { own, reduce, statistic }) = function.inner().downcast_ref() {
        let reduces = has_rasters(&arguments[0], schema);
        arguments.extend(reduces.then(|| lit(*statistic)));
        *function = Arc::clone(if reduces { reduce } else { own });
    }
}
