//! CF time coordinates: counts of a unit since a date, in one of several calendars.

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, StringArray, TimestampMicrosecondArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use chrono::NaiveDate;
use sedonaj_model::{Error, Result};

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// Years beyond this, either way, are refused. It is within what an Arrow timestamp can show.
const LAST_YEAR: i64 = 200_000;
/// In the standard calendar this day follows 4 October 1582, the last Julian one.
const FIRST_GREGORIAN_DAY: Date = Date { year: 1582, month: 10, day: 15 };

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Date {
    year: i64,
    month: i64,
    day: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Calendar {
    Standard,
    Gregorian,
    Julian,
    NoLeap,
    AllLeap,
    Days360,
}

impl Calendar {
    fn parse(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "standard" | "gregorian" => Ok(Self::Standard),
            "proleptic_gregorian" | "utc" | "tai" => Ok(Self::Gregorian),
            "julian" => Ok(Self::Julian),
            "noleap" | "no_leap" | "365_day" | "365" => Ok(Self::NoLeap),
            "all_leap" | "366_day" | "366" => Ok(Self::AllLeap),
            "360_day" | "360" => Ok(Self::Days360),
            _ => Err(Error::data(format!("the calendar '{name}' is not one of CF's"))),
        }
    }

    /// The number of the year's first day. Julian and Gregorian numbers name the same days.
    fn new_year(self, year: i64) -> i64 {
        let every = |years: i64| (year + years - 1).div_euclid(years);
        match self {
            Self::Standard | Self::Gregorian => 365 * year + every(4) - every(100) + every(400),
            Self::Julian => 365 * year + every(4) - 2,
            Self::NoLeap => 365 * year,
            Self::AllLeap => 366 * year,
            Self::Days360 => 360 * year,
        }
    }

    fn month_lengths(self, year: i64) -> [i64; 12] {
        match self.new_year(year + 1) - self.new_year(year) {
            360 => [30; 12],
            days => [31, days - 337, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31],
        }
    }

    /// `None` if this calendar has no such day.
    fn day_number(self, date: Date) -> Option<i64> {
        let rules = if self == Self::Standard && date < FIRST_GREGORIAN_DAY { Self::Julian } else { self };
        let earlier_months = usize::try_from(date.month - 1).ok()?;
        let earlier_days: i64 = rules.month_lengths(date.year).get(..earlier_months)?.iter().sum();
        let number = rules.new_year(date.year) + earlier_days + date.day - 1;
        (self.date(number) == date).then_some(number)
    }

    fn date(self, number: i64) -> Date {
        if self == Self::Standard {
            let date = Self::Gregorian.date(number);
            return if date < FIRST_GREGORIAN_DAY { Self::Julian.date(number) } else { date };
        }
        let mut year = (number * 400).div_euclid(self.new_year(400) - self.new_year(0)) + 1;
        while self.new_year(year) > number {
            year -= 1;
        }
        let mut date = Date { year, month: 1, day: number - self.new_year(year) + 1 };
        for length in self.month_lengths(year) {
            if date.day <= length {
                break;
            }
            (date.month, date.day) = (date.month + 1, date.day - length);
        }
        date
    }
}

/// A date and the microseconds since its midnight.
type Moment = (Date, i64);

/// The meaning of a time axis's numbers.
#[derive(Clone, Copy, Debug)]
pub struct TimeUnits {
    calendar: Calendar,
    /// In nanoseconds, as `epoch` is, which counts from the calendar's day 0.
    unit: i128,
    epoch: i128,
}

impl TimeUnits {
    /// `None` if `units` is not a count of some fixed span since a date. Months and years are no fixed span,
    /// except in the calendar of 360 days.
    pub fn parse(units: &str, calendar: Option<&str>) -> Result<Option<Self>> {
        let lower = units.to_ascii_lowercase();
        let Some((unit, reference)) = lower.split_once(" since ") else { return Ok(None) };
        if calendar.is_some_and(|name| name.eq_ignore_ascii_case("none")) {
            return Ok(None);
        }
        let calendar = calendar.map_or(Ok(Calendar::Standard), Calendar::parse)?;
        let unit = match unit.trim() {
            "nanoseconds" | "nanosecond" | "ns" => 1,
            "microseconds" | "microsecond" | "microsecs" | "microsec" | "us" => 1000,
            "milliseconds" | "millisecond" | "millisecs" | "millisec" | "msecs" | "msec" | "ms" => 1_000_000,
            "seconds" | "second" | "secs" | "sec" | "s" => SECOND,
            "minutes" | "minute" | "mins" | "min" => 60 * SECOND,
            "hours" | "hour" | "hrs" | "hr" | "h" => 3600 * SECOND,
            "days" | "day" | "d" => DAY,
            "weeks" | "week" => 7 * DAY,
            "months" | "month" if calendar == Calendar::Days360 => 30 * DAY,
            "years" | "year" if calendar == Calendar::Days360 => 360 * DAY,
            "common_years" | "common_year" if calendar == Calendar::NoLeap => 365 * DAY,
            _ => return Ok(None),
        };
        let epoch = epoch(reference.trim(), calendar)
            .ok_or_else(|| Error::data(format!("the units '{units}' do not end in a date of the axis's calendar")))?;
        Ok(Some(Self { calendar, unit, epoch }))
    }

    /// Timestamps without zone, or ISO text if the calendar has days that a timestamp lacks.
    pub fn decode(&self, counts: &ArrayRef) -> Result<ArrayRef> {
        let moment = |nanoseconds: Option<i128>| nanoseconds.map(|since| self.moment(since)).transpose();
        let moments: Vec<Option<Moment>> = if counts.data_type().is_integer() {
            let since = |count: i64| i128::from(count) * self.unit;
            // The lowest integer is NumPy's "not a time".
            let known = |count: Option<i64>| count.filter(|&count| count != i64::MIN);
            let counts = cast(counts, &DataType::Int64)?;
            counts
                .as_primitive::<Int64Type>()
                .iter()
                .map(|count| moment(known(count).map(since)))
                .collect::<Result<_>>()?
        } else {
            let since = |count: Option<f64>| count.filter(|count| !count.is_nan()).map(|count| self.nanoseconds(count));
            let counts = cast(counts, &DataType::Float64)?;
            counts.as_primitive::<Float64Type>().iter().map(|count| moment(since(count))).collect::<Result<_>>()?
        };
        let has_other_days = matches!(self.calendar, Calendar::Julian | Calendar::AllLeap | Calendar::Days360);
        if has_other_days || moments.iter().flatten().any(|moment| timestamp(moment).is_none()) {
            return Ok(Arc::new(moments.iter().map(|moment| moment.as_ref().map(iso_text)).collect::<StringArray>()));
        }
        Ok(Arc::new(moments.iter().map(|moment| timestamp(moment.as_ref()?)).collect::<TimestampMicrosecondArray>()))
    }

    /// A double seldom holds a fraction of a day exactly, so what is within its precision of a second is that second.
    fn nanoseconds(&self, count: f64) -> i128 {
        let whole = (count.trunc() as i128).saturating_mul(self.unit);
        let exact = whole.saturating_add((count.fract() * self.unit as f64) as i128);
        let precision = ((count.abs() * f64::EPSILON * self.unit as f64) as i128).max(1000);
        let second = exact.saturating_add(SECOND / 2).div_euclid(SECOND).saturating_mul(SECOND);
        if (second - exact).abs() <= precision { second } else { exact.saturating_add(500) }
    }

    fn moment(&self, since_epoch: i128) -> Result<Moment> {
        let nanoseconds = self.epoch.saturating_add(since_epoch);
        let day = nanoseconds.div_euclid(DAY);
        if day.abs() > i128::from(LAST_YEAR * 360) {
            return Err(Error::data(format!("a time lies more than {LAST_YEAR} years away")));
        }
        Ok((self.calendar.date(day as i64), (nanoseconds.rem_euclid(DAY) / 1000) as i64))
    }
}

/// From the start of 1970 to a time in ISO text. `None` if the calendar has no such day.
pub(crate) fn microseconds(text: &str, calendar: &str) -> Option<i64> {
    let calendar = Calendar::parse(calendar).ok()?;
    i64::try_from((epoch(&text.to_ascii_lowercase(), calendar)? - epoch("1970-01-01", calendar)?) / 1000).ok()
}

/// Microseconds since 1970 in the coarsest unit that counts them all whole: CF's `units`, and the counts.
pub(crate) fn encode(microseconds: Vec<i64>) -> (String, Vec<i64>) {
    let units = [("days", DAY), ("hours", 3600 * SECOND), ("minutes", 60 * SECOND), ("seconds", SECOND)]
        .map(|(name, unit)| (name, (unit / 1000) as i64));
    let (name, unit) = units
        .into_iter()
        .find(|(_, unit)| microseconds.iter().all(|time| time % unit == 0))
        .unwrap_or(("microseconds", 1));
    (format!("{name} since 1970-01-01 00:00:00"), microseconds.into_iter().map(|time| time / unit).collect())
}

/// Reads what UDUNITS writes, in lower case: `1900-1-1`, `2000-01-01t12:00:00.5z`, `1990-1-1 0:0 -6:00`, `19500101`.
fn epoch(text: &str, calendar: Calendar) -> Option<i128> {
    let text = ["utc", "gmt", "z"].iter().find_map(|zone| text.strip_suffix(zone)).unwrap_or(text).trim_end();
    let (date, clock) = text.split_once([' ', 't', '_']).unwrap_or((text, ""));
    let (sign, date) = date.strip_prefix('-').map_or((1, date), |date| (-1, date));
    let parts: Vec<i64> =
        date.split(['-', '/']).map(|part| part.parse::<u32>().ok().map(i64::from)).collect::<Option<_>>()?;
    let (year, month, day) = match parts[..] {
        [packed] if date.len() == 8 => (packed / 10_000, packed / 100 % 100, packed % 100),
        [year] => (year, 1, 1),
        [year, month] => (year, month, 1),
        [year, month, day] => (year, month, day),
        _ => return None,
    };
    let day = calendar.day_number(Date { year: sign * year, month, day })?;

    let clock = clock.trim();
    let (clock, zone) = clock.split_at(clock.find(['+', '-', ' ']).unwrap_or(clock.len()));
    let zone = zone.trim();
    let offset = span(zone.trim_start_matches(['+', '-']))? * if zone.starts_with('-') { -1 } else { 1 };
    Some(i128::from(day) * DAY + span(clock)? - offset)
}

/// The nanoseconds in `6`, `06:30`, `06:30:15.5`, `0630` or `063015`.
fn span(text: &str) -> Option<i128> {
    let is_packed = matches!(text.len(), 4 | 6) && text.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<&str> = match is_packed {
        true => (0..text.len()).step_by(2).map(|start| &text[start..start + 2]).collect(),
        false => text.split_terminator(':').collect(),
    };
    let nanoseconds = |(part, seconds): (&&str, f64)| {
        let count = part.parse::<f64>().ok().filter(|count| (0.0..=60.0).contains(count))?;
        Some((count * seconds * 1e9).round() as i128)
    };
    parts.iter().zip([3600.0, 60.0, 1.0]).map(nanoseconds).sum::<Option<_>>().filter(|_| parts.len() <= 3)
}

fn timestamp(&(date, microseconds): &Moment) -> Option<i64> {
    let date = NaiveDate::from_ymd_opt(date.year as i32, date.month as u32, date.day as u32)?;
    Some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp_micros() + microseconds)
}

fn iso_text(&(Date { year, month, day }, microseconds): &Moment) -> String {
    let (seconds, fraction) = (microseconds / 1_000_000, microseconds % 1_000_000);
    let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
    let sign = if year < 0 { "-" } else { "" };
    let mut text = format!("{sign}{:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}", year.abs());
    if fraction != 0 {
        write!(text, ".{fraction:06}").expect("a string takes any text");
    }
    text
}
