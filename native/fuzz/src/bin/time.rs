//! CF times. An input is three lines: the units, the calendar, and eight bytes for each count.
#![no_main]

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, Int64Array};
use sedonaj_formats::cf::time::TimeUnits;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut lines = input.splitn(3, |&byte| byte == b'\n');
    let [units, calendar] = [(); 2].map(|()| lines.next().map(String::from_utf8_lossy));
    let Ok(Some(units)) = TimeUnits::parse(&units.unwrap_or_default(), calendar.as_deref()) else { return };
    for &count in lines.next().unwrap_or_default().as_chunks().0 {
        let whole: ArrayRef = Arc::new(Int64Array::from(vec![i64::from_le_bytes(count)]));
        for counts in [whole, Arc::new(Float64Array::from(vec![f64::from_le_bytes(count)]))] {
            assert!(units.decode(&counts).map_or(true, |times| times.len() == 1));
        }
    }
});
