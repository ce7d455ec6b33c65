//! A mark on a volatile call. DataFusion copies expressions, as for `coalesce` and `BETWEEN`, and so do our
//! guards. Copies of one marked call are equal, and two calls never are, so each can become one column.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{
    BinaryExpr, ColumnarValue, Expr, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};

use super::search::has_side_effect;

/// Marks each volatile call that has no mark yet.
pub fn mark(expr: Expr) -> Result<Transformed<Expr>> {
    if marked(&expr).is_some() {
        return Ok(Transformed::no(expr));
    }
    let mut inner = expr.map_children(mark)?;
    // A constant beside a write is marked too, or `… OR true` and `… || NULL` would be folded away.
    if let Expr::BinaryExpr(BinaryExpr { left, right, .. }) = &mut inner.data
        && (has_side_effect(left) || has_side_effect(right))
    {
        for operand in
            [left, right].into_iter().filter(|operand| matches!(***operand, Expr::Literal(..) | Expr::Cast(_)))
        {
            if !operand.any_column_refs() && !operand.is_volatile() {
                (**operand, inner.transformed) = (with_mark(std::mem::take(&mut **operand)), true);
            }
        }
    }
    Ok(if inner.data.is_volatile_node() { Transformed::yes(with_mark(inner.data)) } else { inner })
}

fn with_mark(expr: Expr) -> Expr {
    static NEXT_SITE: AtomicU64 = AtomicU64::new(0);
    let once = Once { site: NEXT_SITE.fetch_add(1, Relaxed), signature: Signature::any(1, Volatility::Volatile) };
    ScalarUDF::from(once).call(vec![expr])
}

/// The call within a mark.
pub fn marked(expr: &Expr) -> Option<&Expr> {
    let Expr::ScalarFunction(call) = expr else { return None };
    call.func.inner().downcast_ref::<Once>().and(call.args.first())
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Once {
    site: u64,
    signature: Signature,
}

impl ScalarUDFImpl for Once {
    fn name(&self) -> &str {
        "once"
    }

    fn schema_name(&self, args: &[Expr]) -> Result<String> {
        Ok(args[0].schema_name().to_string())
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        Ok(types[0].clone())
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        Ok(args.arg_fields[0].clone())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        Ok(call.args.swap_remove(0))
    }
}
