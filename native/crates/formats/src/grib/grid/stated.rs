//! The grid section of either edition, in one form.

use geo::Coord;
use itertools::Itertools;
use sedonaj_model::{Error, Result};

use super::super::octets::{Octets, damaged};
use super::NORTHWARDS;

pub(super) struct Stated {
    pub columns: usize,
    pub rows: usize,
    /// In place of `columns`.
    pub row_points: Option<Vec<usize>>,
    pub scanning: u8,
    /// In degrees.
    pub first: Coord,
    pub map: Map,
}

pub(super) enum Map {
    /// The rows of a Gaussian grid lie within a hundredth of a cell of even ones. `rotated` is a PROJ string.
    Angles {
        last: Coord,
        steps: Coord,
        rotated: Option<String>,
    },
    Projected {
        definition: String,
        steps: Coord,
    },
}

fn spectral() -> Error {
    Error::data("it holds spectral coefficients, which lie on no grid")
}

fn unstructured() -> Error {
    Error::data("it is on an unstructured grid of triangles, whose cells lie in no rows and columns")
}

/// Of the kind that another library may read.
fn unknown(kind: impl std::fmt::Display) -> Error {
    Error::query(format!("its grid, {kind}, is one that only GDAL may read"))
}

fn rotated(south_pole: Coord, angle: u64, earth: &str) -> Result<String> {
    if angle != 0 {
        return Err(unknown("which is turned about its own pole"));
    }
    Ok(format!(
        "+proj=ob_tran +o_proj=longlat +o_lat_p={} +o_lon_p=0 +lon_0={} {earth}",
        -south_pole.y,
        wrapped(south_pole.x)
    ))
}

fn wrapped(longitude: f64) -> f64 {
    if longitude > 180.0 { longitude - 360.0 } else { longitude }
}

fn polar(is_south: bool, true_latitude: f64, meridian: f64, earth: &str) -> String {
    let sign = if is_south { -1.0 } else { 1.0 };
    format!(
        "+proj=stere +lat_0={} +lat_ts={} +lon_0={} {earth}",
        90.0 * sign,
        true_latitude.abs() * sign,
        wrapped(meridian)
    )
}

fn conic(name: &str, origin: Coord, [first, second]: [f64; 2], earth: &str) -> String {
    format!("+proj={name} +lat_0={} +lon_0={} +lat_1={first} +lat_2={second} {earth}", origin.y, wrapped(origin.x))
}

fn row_points(section: Octets, first: usize, size: usize, rows: usize) -> Result<Vec<usize>> {
    if !(1..=4).contains(&size) || first == 0 {
        return Err(damaged("its rows have no lengths"));
    }
    (0..rows).map(|row| Ok(section.unsigned(first + row * size, size)? as usize)).try_collect()
}

impl Stated {
    pub fn of_first_edition(section: Octets) -> Result<Self> {
        if section.0.is_empty() {
            return Err(unknown("which only its centre's catalogue defines"));
        }
        let kind = section.byte(6)?;
        match kind {
            0 | 1 | 3 | 4 | 5 | 10 | 14 => {}
            50 | 60 | 70 | 80 => return Err(spectral()),
            192 => return Err(unstructured()),
            _ => return Err(unknown(format_args!("of type {kind}"))),
        }
        let angle = |octet| Ok::<_, Error>(section.signed(octet, 3)? as f64 / 1e3);
        let place = |octet| Ok::<_, Error>(Coord { y: angle(octet)?, x: angle(octet + 3)? });
        let pair = |octet, size| {
            Ok::<_, Error>(Coord {
                x: section.unsigned(octet, size)? as f64,
                y: section.unsigned(octet + size, size)? as f64,
            })
        };
        let earth = if section.byte(17)? & 0x40 == 0 { "+R=6367470" } else { "+a=6378160 +b=6356775" };
        let map = match kind {
            1 => {
                Map::Projected { definition: format!("+proj=merc +lat_ts={} {earth}", angle(24)?), steps: pair(29, 3)? }
            }
            3 => {
                let parallels = [angle(29)?, angle(32)?];
                Map::Projected {
                    definition: conic("lcc", Coord { x: angle(18)?, y: parallels[0] }, parallels, earth),
                    steps: pair(21, 3)?,
                }
            }
            5 => Map::Projected {
                definition: polar(section.byte(27)? & 0x80 != 0, 60.0, angle(18)?, earth),
                steps: pair(21, 3)?,
            },
            _ => {
                let rotated = (kind >= 10).then(|| rotated(place(33)?, section.unsigned(39, 4)?, earth)).transpose()?;
                Map::Angles { last: place(18)?, steps: pair(24, 2)? / 1e3, rotated }
            }
        };
        let (columns, rows) = (section.stated(7, 2)?, section.unsigned(9, 2)? as usize);
        let lengths =
            || row_points(section, usize::from(section.byte(5)?) + 4 * usize::from(section.byte(4)?), 2, rows);
        let row_points = columns.is_none().then(lengths).transpose()?;
        Self {
            columns: columns.unwrap_or(0) as usize,
            rows,
            row_points,
            scanning: section.byte(28)? & 0xe0,
            first: place(11)?,
            map,
        }
        .checked()
    }

    pub fn of_second_edition(section: Octets) -> Result<Self> {
        let template = section.unsigned(13, 2)?;
        match template {
            0 | 1 | 10 | 20 | 30 | 31 | 40 | 41 | 140 => {}
            50..=53 | 61..=63 => return Err(spectral()),
            100 | 101 | 150 => return Err(unstructured()),
            _ => return Err(unknown(format_args!("of template 3.{template}"))),
        }
        let is_angular = matches!(template, 0 | 1 | 40 | 41);
        let (times, per) = match (section.stated(39, 4)?, section.stated(43, 4)?) {
            (Some(basic @ 1..), Some(parts @ 1..)) if is_angular => (basic as f64, parts as f64),
            _ => (1.0, 1e6),
        };
        let angle = |octet| Ok::<_, Error>(section.signed(octet, 4)? as f64 * times / per);
        let place = |octet| Ok::<_, Error>(Coord { y: angle(octet)?, x: angle(octet + 4)? });
        let pair = |octet| {
            Ok::<_, Error>(Coord {
                x: section.signed(octet, 4)?.abs() as f64,
                y: section.signed(octet + 4, 4)?.abs() as f64,
            })
        };
        let earth = earth(section)?;
        let projected = |definition, steps, scanning| {
            Ok::<_, Error>((Map::Projected { definition, steps: pair(steps)? / 1e3 }, scanning))
        };
        let (map, scanning) = match template {
            10 => projected(format!("+proj=merc +lat_ts={} {earth}", angle(48)?), 65, 60)?,
            20 => projected(polar(section.byte(64)? & 0x80 != 0, angle(48)?, angle(52)?, &earth), 56, 65)?,
            30 | 31 => projected(
                conic(if template == 30 { "lcc" } else { "aea" }, place(48)?, [angle(66)?, angle(70)?], &earth),
                56,
                65,
            )?,
            140 => {
                projected(format!("+proj=laea +lat_0={} +lon_0={} {earth}", angle(47)?, wrapped(angle(51)?)), 56, 64)?
            }
            _ => {
                let rotated =
                    (template % 2 == 1).then(|| rotated(place(73)?, section.unsigned(81, 4)?, &earth)).transpose()?;
                (Map::Angles { last: place(56)?, steps: pair(64)? * times / per, rotated }, 72)
            }
        };
        let (columns, rows) = (section.stated(31, 4)?, section.unsigned(35, 4)? as usize);
        let lengths = || row_points(section, if template % 2 == 1 { 85 } else { 73 }, section.byte(11)?.into(), rows);
        let row_points = (columns.is_none() && is_angular).then(lengths).transpose()?;
        let columns = columns.unwrap_or(0) as usize;
        if row_points.as_ref().map_or(columns * rows, |rows| rows.iter().sum()) as u64 != section.unsigned(7, 4)? {
            return Err(if row_points.is_some() {
                unknown("a part of a reduced one")
            } else {
                damaged("its grid has another number of points than it says")
            });
        }
        let first = place(if is_angular { 47 } else { 39 })?;
        Self { columns, rows, row_points, scanning: section.byte(scanning)?, first, map }.checked()
    }

    /// The latitudes of the ends tell the direction, where a writer has set the flag wrongly.
    fn checked(mut self) -> Result<Self> {
        if let Map::Angles { last, .. } = self.map
            && last.y != self.first.y
        {
            self.scanning = self.scanning & !NORTHWARDS | if last.y > self.first.y { NORTHWARDS } else { 0 };
        }
        if self.first.y.abs() > 90.001 { Err(damaged("its first point lies beyond a pole")) } else { Ok(self) }
    }
}

/// As a PROJ string.
fn earth(section: Octets) -> Result<String> {
    // Writers mix up metres and kilometres.
    let metres = |octet| {
        Ok::<_, Error>(
            section
                .scaled(octet)?
                .filter(|&length| length > 0.0)
                .map(|length| if length < 1e4 { length * 1e3 } else { length }),
        )
    };
    Ok(match (section.byte(15)?, metres(16)?, metres(21)?.zip(metres(26)?)) {
        (0, ..) => "+R=6367470".into(),
        (1, Some(radius), _) => format!("+R={radius}"),
        (2, ..) => "+a=6378160 +b=6356775".into(),
        (3 | 7, _, Some((major, minor))) => format!("+a={major} +b={minor}"),
        (4, ..) => "+ellps=GRS80".into(),
        (5 | 10, ..) => "+datum=WGS84".into(),
        (8, ..) => "+R=6371200".into(),
        (9, ..) => "+ellps=airy".into(),
        _ => "+R=6371229".into(),
    })
}
