//! What a field shows, and when and where in height.

use chrono::{Months, NaiveDate, NaiveDateTime, TimeDelta};
use sedonaj_model::Result;

use super::levels::Level;
use super::octets::Octets;
use super::parameters::{ECMWF, NCEP, Parameter};

pub(super) struct Product {
    pub parameter: Parameter,
    pub reference_time: Option<NaiveDateTime>,
    /// These two differ for a sum or a mean over time.
    pub start_time: Option<NaiveDateTime>,
    pub time: Option<NaiveDateTime>,
    pub level: Level,
    pub member: Option<u16>,
}

/// `clock` is the month, the day, the hour, the minute and the second.
fn time(year: u64, clock: [u8; 5]) -> Option<NaiveDateTime> {
    let [month, day, hour, minute, second] = clock.map(u32::from);
    NaiveDate::from_ymd_opt(year as i32, month, day)?.and_hms_opt(hour, minute, second)
}

/// Seven octets, of which the year has two.
fn time_at(section: Octets, first: usize) -> Result<Option<NaiveDateTime>> {
    let [.., month, day, hour, minute, second] = section.unsigned(first + 2, 5)?.to_be_bytes();
    Ok(time(section.unsigned(first, 2)?, [month, day, hour, minute, second]))
}

/// `unit` is the first edition's code.
fn after(start: NaiveDateTime, count: i64, unit: u8) -> Option<NaiveDateTime> {
    let months = |each: i64| start.checked_add_months(Months::new(u32::try_from(count * each).ok()?));
    let seconds = match unit {
        3..=7 => return months([1, 12, 120, 360, 1200][usize::from(unit) - 3]),
        0..=2 => [60, 3600, 86_400][usize::from(unit)],
        10..=14 => [10_800, 21_600, 43_200, 900, 1800][usize::from(unit) - 10],
        254 => 1,
        _ => return (count == 0).then_some(start),
    };
    start.checked_add_signed(TimeDelta::try_seconds(count * seconds)?)
}

/// Where a template has its parts, as the octets of template 0 lie in it.
struct Template {
    /// By so many octets, what follows the parameter is moved.
    shift: usize,
    has_member: bool,
    /// That of the end of a span of time.
    end: Option<usize>,
}

impl Template {
    fn of(number: u64) -> Option<Self> {
        let (shift, has_member, end) = match number {
            0 | 2..=7 | 15 | 51 => (0, false, None),
            1 | 60 => (0, true, None),
            8..=14 => (0, number == 11, Some([35, 48, 36, 38, 37, 69, 65][number as usize - 8])),
            61 => (0, true, Some(45)),
            40..=43 => (2, number % 2 == 1, [None, None, Some(35), Some(38)][number as usize - 40]),
            45 => (13, true, None),
            46 => (13, false, Some(35)),
            48 | 49 => (24, number == 49, None),
            70..=73 => (5, number % 2 == 1, [None, None, Some(35), Some(38)][number as usize - 70]),
            _ => return None,
        };
        Some(Self { shift, has_member, end })
    }
}

impl Product {
    pub fn of_first_edition(section: Octets) -> Result<Self> {
        let [_, _, _, year, month, day, hour, minute] = section.unsigned(13, 5)?.to_be_bytes();
        let year = 100 * section.unsigned(25, 1)?.saturating_sub(1) + u64::from(year);
        let reference_time = time(year, [month, day, hour, minute, 0]);
        let (first, second) = (section.unsigned(19, 1)?, section.unsigned(20, 1)?);
        let steps = match section.byte(21)? {
            1 => [0; 2],
            2..=5 => [first, second],
            10 => [first << 8 | second; 2],
            _ => [first; 2],
        };
        let unit = section.byte(18)?;
        let [start_time, time] = steps.map(|steps| after(reference_time?, steps as i64, unit));
        let level = Level::of_first_edition(section.byte(10)?, [section.byte(11)?, section.byte(12)?]);
        let centre = if u16::from(section.byte(26)?) == ECMWF { ECMWF } else { section.byte(5)?.into() };
        // Only a centre's own extension of the section numbers the members.
        let member = match (centre, section.byte(41)) {
            (ECMWF, Ok(4 | 12 | 15 | 16 | 23)) => section.unsigned(50, 2).ok(),
            (ECMWF, Ok(1 | 18 | 26 | 30 | 36)) => section.unsigned(50, 1).ok(),
            (NCEP, Ok(1)) => section.unsigned(43, 1).ok().map(|number| match section.byte(42) {
                Ok(2) => (2 * number).saturating_sub(1),
                Ok(3) => 2 * number,
                _ => 0,
            }),
            _ => None,
        };
        let parameter = Parameter::of_first_edition(centre, section.byte(4)?, section.byte(9)?, level);
        Ok(Self { parameter, reference_time, start_time, time, level, member: member.map(|member| member as u16) })
    }

    pub fn of_second_edition(discipline: u8, identification: Octets, section: Octets) -> Result<Self> {
        let (reference_time, number) = (time_at(identification, 13)?, section.unsigned(8, 2)?);
        let forecast = |shift: usize| -> Result<_> {
            let (unit, count) = (section.byte(18 + shift)?, section.signed(19 + shift, 4)?);
            Ok(reference_time.and_then(|start| after(start, count, if unit == 13 { 254 } else { unit })))
        };
        let (mut level, mut member, mut process) = (Level::NONE, None, None);
        let (start_time, time) = match Template::of(number) {
            Some(Template { shift, has_member, end }) => {
                let (surface, value) = (section.byte(23 + shift)?, section.scaled(24 + shift)?);
                let is_layer = section.byte(29 + shift)? == surface;
                level = Level { surface, value, other_value: section.scaled(30 + shift)?.filter(|_| is_layer) };
                member = has_member.then(|| section.byte(36 + shift)).transpose()?.map(u16::from);
                process = end.map(|end| section.byte(end + shift + 12)).transpose()?;
                (forecast(shift)?, end.map_or_else(|| forecast(shift), |end| time_at(section, end + shift))?)
            }
            // Radar and satellite images, and those that a model simulates.
            None if matches!(number, 20 | 30 | 31) => (reference_time, reference_time),
            None if matches!(number, 32 | 33) => (forecast(0)?, forecast(0)?),
            None => (None, None),
        };
        let (centre, code) =
            (identification.unsigned(6, 2)? as u16, [discipline, section.byte(10)?, section.byte(11)?]);
        let parameter = Parameter::of_second_edition(centre, code, level, process);
        Ok(Self { parameter, reference_time, start_time, time, level, member })
    }
}
