//! The names of what a field shows, from tables that `scripts/grib-tables` makes.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;

use super::levels::Level;

pub(super) const NCEP: u16 = 7;
pub(super) const ECMWF: u16 = 98;
/// Stands for the centre in the tables that all share.
const WMO: u16 = 0;

pub(super) struct Parameter {
    /// ECMWF's short name in that centre's own files, and else NCEP's abbreviation, if there is one.
    pub name: Cow<'static, str>,
    /// The other of the two.
    pub alias: Option<&'static str>,
    pub units: Option<&'static str>,
    pub description: Option<&'static str>,
}

/// A discipline, a category and a number; in the first edition, 255, a table and a number.
type Code = [u8; 3];

#[derive(Clone, Copy)]
struct Row {
    centre: u16,
    code: Code,
    name: &'static str,
    units: &'static str,
    description: &'static str,
    /// What one of ECMWF's short names also depends on.
    surface: Option<u8>,
    level: Option<f64>,
    process: Option<u8>,
}

struct Table {
    by_code: HashMap<Code, Vec<Row>>,
    by_name: HashMap<&'static str, Vec<Row>>,
}

static NAMES: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("parameters.tsv")));
static SHORT_NAMES: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("short_names.tsv")));

impl Table {
    fn parse(text: &'static str) -> Self {
        let row = |line: &'static str| {
            let (centre, a, b, c, surface, level, process, name, units, description) =
                line.split('\t').collect_tuple()?;
            let code = [a.parse().ok()?, b.parse().ok()?, c.parse().ok()?];
            let (surface, level, process) = (surface.parse().ok(), level.parse().ok(), process.parse().ok());
            Some(Row { centre: centre.parse().ok()?, code, name, units, description, surface, level, process })
        };
        let rows = text.lines().filter_map(row);
        Self {
            by_code: rows.clone().into_group_map_by(|row| row.code),
            by_name: rows.into_group_map_by(|row| row.name),
        }
    }

    /// The row that fits most narrowly.
    fn find(&self, centre: u16, code: Code, level: Level, process: Option<u8>) -> Option<Row> {
        let fits = |row: &&Row| {
            (row.centre == WMO || row.centre == centre)
                && row.surface.is_none_or(|surface| surface == level.surface)
                && row.level.is_none_or(|value| value == level.value.unwrap_or(0.0))
                && (row.process.is_none() || row.process == process)
        };
        let narrowness =
            |row: &&Row| (row.process.is_some(), row.level.is_some(), row.surface.is_some(), row.centre != WMO);
        self.by_code.get(&code)?.iter().rev().filter(fits).max_by_key(narrowness).copied()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Row> + use<'_> {
        self.by_name.get(name).into_iter().flatten()
    }

    /// The name's row in the second edition.
    fn modern(&self, name: &str) -> Option<&Row> {
        self.named(name).find(|row| row.code[0] != u8::MAX)
    }
}

impl Parameter {
    fn of(centre: u16, code: Code, abbreviated: Option<Row>, short: Option<Row>) -> Self {
        let (own, other) = if centre == ECMWF || abbreviated.is_none() {
            (short.or(abbreviated), abbreviated)
        } else {
            (abbreviated, short)
        };
        let numbers = || format!("VAR{}", code.iter().skip(usize::from(code[0] == u8::MAX)).join("-")).into();
        let text = |of: fn(Row) -> &'static str| own.map(of).filter(|text| !text.is_empty());
        let (units, description) = (text(|row| row.units), text(|row| row.description));
        Self {
            name: own.map_or_else(numbers, |row| row.name.into()),
            alias: other.map(|row| row.name),
            units,
            description,
        }
    }

    pub fn of_first_edition(centre: u16, table: u8, number: u8, level: Level) -> Self {
        // Versions 1 to 3 of the shared table differ only by additions.
        let code = [u8::MAX, if table < 128 { 2 } else { table }, number];
        let (abbreviated, short) = (NAMES.find(centre, code, level, None), SHORT_NAMES.find(centre, code, level, None));
        let translated = |row: Option<Row>, from: &Table, into: &Table| {
            let modern = from.modern(row?.name)?;
            into.find(centre, modern.code, level, modern.process)
        };
        let (abbreviated, short) = (
            abbreviated.or_else(|| translated(short, &SHORT_NAMES, &NAMES)),
            short.or_else(|| translated(abbreviated, &NAMES, &SHORT_NAMES)),
        );
        Self::of(centre, code, abbreviated, short)
    }

    pub fn of_second_edition(centre: u16, code: Code, level: Level, process: Option<u8>) -> Self {
        Self::of(centre, code, NAMES.find(centre, code, level, process), SHORT_NAMES.find(centre, code, level, process))
    }
}

/// Every name in the tables, with repeats.
pub fn known_names() -> impl Iterator<Item = &'static str> {
    NAMES.by_name.keys().chain(SHORT_NAMES.by_name.keys()).copied()
}

/// Whether a field that an index lists under this abbreviation may have a name that is `wanted`.
pub(super) fn may_be(listed: &str, wanted: &dyn Fn(&str) -> bool) -> bool {
    let mut short_names = NAMES.named(listed).flat_map(|row| SHORT_NAMES.by_code.get(&row.code).into_iter().flatten());
    NAMES.named(listed).next().is_none() || wanted(listed) || short_names.any(|row| wanted(row.name))
}
