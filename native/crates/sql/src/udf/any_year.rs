//! `date_trunc` and `date_bin` for any year. DataFusion's own work in nanoseconds, which reach only from 1677 to 2262.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::compute::kernels::numeric::{add, sub};
use arrow::datatypes::{DataType, FieldRef, Int64Type, TimeUnit};
use datafusion::common::{ScalarValue, exec_err};
use datafusion::error::Result;
use datafusion::functions::datetime::{date_bin, date_trunc};
use datafusion::logical_expr::sort_properties::{ExprProperties, SortProperties};
use datafusion::logical_expr::{
    ColumnarValue, Documentation, ReturnFieldArgs, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
};

const DAY_NANOSECONDS: i128 = 86_400_000_000_000;
/// The calendar repeats after 400 years, weekdays too.
const CYCLE_MONTHS: i32 = 4_800;
const CYCLE_NANOSECONDS: i128 = 146_097 * DAY_NANOSECONDS;

/// A function of a unit or a stride, and a time.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct AnyYear(Arc<ScalarUDF>);

impl AnyYear {
    pub fn functions() -> [Arc<ScalarUDF>; 2] {
        [date_trunc(), date_bin()].map(|function| Arc::new(Self(function).into()))
    }
}

/// After how many ticks of this type the bins of a unit or a stride repeat.
fn period(bins: &ColumnarValue, time_type: &DataType) -> Option<i64> {
    let tick = match time_type {
        DataType::Timestamp(TimeUnit::Second, _) => 1_000_000_000,
        DataType::Timestamp(TimeUnit::Millisecond, _) => 1_000_000,
        DataType::Timestamp(TimeUnit::Microsecond, _) => 1_000,
        _ => return None,
    };
    let nanoseconds = match bins {
        ColumnarValue::Scalar(ScalarValue::IntervalMonthDayNano(Some(stride))) => match stride.months {
            0 => i128::from(stride.days) * DAY_NANOSECONDS + i128::from(stride.nanoseconds),
            months => (months > 0 && CYCLE_MONTHS % months == 0).then_some(CYCLE_NANOSECONDS)?,
        },
        unit => unit.data_type().is_string().then_some(CYCLE_NANOSECONDS)?,
    };
    i64::try_from(nanoseconds / tick).ok().filter(|&ticks| ticks > 0 && nanoseconds % tick == 0)
}

impl ScalarUDFImpl for AnyYear {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn aliases(&self) -> &[String] {
        self.0.aliases()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    fn return_field_from_args(&self, args: ReturnFieldArgs) -> Result<FieldRef> {
        self.0.return_field_from_args(args)
    }

    fn output_ordering(&self, inputs: &[ExprProperties]) -> Result<SortProperties> {
        self.0.output_ordering(inputs)
    }

    fn documentation(&self) -> Option<&Documentation> {
        self.0.documentation()
    }

    /// Moves each time by whole periods to near 1970, and its result back.
    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let (time_type, is_scalar) = (call.args[1].data_type(), matches!(call.args[1], ColumnarValue::Scalar(_)));
        let array = |times: ColumnarValue| -> Result<ArrayRef> {
            if let ColumnarValue::Array(times) = times { Ok(times) } else { times.into_array(1) }
        };
        let times = array(call.args[1].clone())?;
        let results = match period(&call.args[0], &time_type) {
            Some(period) => {
                let ticks = cast(&times, &DataType::Int64)?;
                let shifts: Int64Array = (ticks.as_primitive::<Int64Type>())
                    .unary(|time| time.saturating_add(period / 2).div_euclid(period).saturating_mul(period));
                call.args[1] = cast(&sub(&ticks, &shifts)?, &time_type)?.into();
                let near = cast(&array(self.0.invoke_with_args(call)?)?, &DataType::Int64)?;
                cast(&add(&near, &shifts)?, &time_type)?
            }
            None => array(self.0.invoke_with_args(call)?)?,
        };
        // `date_bin` gives NULL where it overflows.
        if results.logical_null_count() > times.logical_null_count() {
            return exec_err!("{}: a time lies too far from the origin for this stride", self.name());
        }
        Ok(if is_scalar { ScalarValue::try_from_array(&results, 0)?.into() } else { results.into() })
    }
}
