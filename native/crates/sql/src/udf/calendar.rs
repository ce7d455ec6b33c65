//! `year`, `month`, `day` and `season` of a time in any calendar: a timestamp, a date or a cube's ISO text.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int32Array, StringArray};
use arrow::compute::{CastOptions, DatePart, cast, cast_with_options, date_part};
use arrow::datatypes::{DataType, Int32Type};
use datafusion::common::{ScalarValue, plan_err};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility};

const SEASONS: [&str; 4] = ["DJF", "MAM", "JJA", "SON"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Part {
    Year,
    Month,
    Day,
    Season,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct CalendarPart(Part, Signature);

impl CalendarPart {
    pub fn functions() -> [Arc<ScalarUDF>; 4] {
        let function = |part| Arc::new(Self(part, Signature::any(1, Volatility::Immutable)).into());
        [Part::Year, Part::Month, Part::Day, Part::Season].map(function)
    }

    fn numbers(&self, times: &ArrayRef) -> Result<Int32Array> {
        let (place, part) = match self.0 {
            Part::Year => (0, DatePart::Year),
            Part::Month | Part::Season => (1, DatePart::Month),
            Part::Day => (2, DatePart::Day),
        };
        let is_text = !times.data_type().is_temporal();
        if is_text && let Some(numbers) = of_iso_texts(cast(times, &DataType::Utf8)?.as_string(), place) {
            return Ok(numbers);
        }
        let strict = CastOptions { safe: false, ..CastOptions::default() };
        let times = if is_text { cast_with_options(times, &DataType::Date32, &strict)? } else { times.clone() };
        Ok(date_part(&times, part)?.as_primitive::<Int32Type>().clone())
    }
}

/// The year, the month or the day of each. `None` unless all begin with a date of some calendar, in which a month may
/// have a day more than ours.
fn of_iso_texts(texts: &StringArray, place: usize) -> Option<Int32Array> {
    let part = |text: &str| {
        let (sign, text) = text.strip_prefix('-').map_or((1, text), |text| (-1, text));
        let mut parts = text.split(['T', ' ']).next()?.splitn(3, '-').map(|part| part.parse::<i32>().ok());
        let date = [sign * parts.next()??, parts.next()??, parts.next()??];
        ((1..=12).contains(&date[1]) && (1..=31).contains(&date[2])).then_some(date[place])
    };
    texts.iter().map(|text| text.map_or(Some(None), |text| part(text).map(Some))).collect()
}

impl ScalarUDFImpl for CalendarPart {
    fn name(&self) -> &str {
        ["year", "month", "day", "season"][self.0 as usize]
    }

    fn signature(&self) -> &Signature {
        &self.1
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        use DataType::{Date32, Date64, Null, Timestamp};
        if !types[0].is_string() && !matches!(types[0], Timestamp(..) | Date32 | Date64 | Null) {
            return plan_err!("{} takes a timestamp, a date or ISO text, not {}", self.name(), types[0]);
        }
        Ok(if self.0 == Part::Season { DataType::Utf8 } else { DataType::Int32 })
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let numbers = self.numbers(&ColumnarValue::values_to_arrays(&call.args)?[0])?;
        let season = |month: Option<i32>| Some(SEASONS[month? as usize % 12 / 3]);
        let results: ArrayRef = match self.0 {
            Part::Season => Arc::new(numbers.iter().map(season).collect::<StringArray>()),
            _ => Arc::new(numbers),
        };
        let is_scalar = matches!(call.args[0], ColumnarValue::Scalar(_));
        Ok(if is_scalar { ScalarValue::try_from_array(&results, 0)?.into() } else { results.into() })
    }
}
