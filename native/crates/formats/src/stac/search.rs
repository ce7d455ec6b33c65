//! Which items are wanted: asked of an API, and checked for every item, since a file cannot be asked.

use std::ops::RangeInclusive;

use chrono::{DateTime, Days, Months, NaiveDate, NaiveTime, SecondsFormat};
use itertools::Itertools;
use sedonaj_model::geometry::meets_box;
use sedonaj_model::{Error, Result};
use sedonaj_reader::Options;
use url::Url;

use super::Item;
use super::item::instant;

/// Servers must cut a larger page to their own most, but some refuse it.
const PAGE_ITEMS: usize = 100;
/// Beyond this, a list of names is too long for a URL.
const MOST_NAMES: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct Search {
    pub collections: Option<Vec<String>>,
    pub ids: Option<Vec<String>>,
    /// West, south, east and north. Across the antimeridian, east is the less.
    pub bbox: Option<[f64; 4]>,
    /// In microseconds since 1970. An open end is the least or greatest number.
    pub time: Option<RangeInclusive<i64>>,
    /// How many items will probably do.
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Endpoint {
    Search,
    /// Of one collection.
    Items,
}

impl Endpoint {
    pub fn of(location: &str) -> Option<Self> {
        match Url::parse(location).ok()?.path_segments()?.rfind(|segment| !segment.is_empty())? {
            "search" => Some(Self::Search),
            "items" => Some(Self::Items),
            _ => None,
        }
    }
}

impl Search {
    pub const OPTIONS: [&str; 3] = ["collections", "bbox", "datetime"];

    pub fn of(options: &Options) -> Result<Self> {
        Ok(Self {
            collections: options
                .text("collections")
                .map(|names| names.split(',').map(|name| name.trim().to_owned()).collect()),
            bbox: options.text("bbox").map(parse_bbox).transpose()?,
            time: options.text("datetime").map(parse_interval).transpose()?,
            ..Self::default()
        })
    }

    /// The URL of an API's endpoint with this search, except what the URL asks already. Anything else stays as it is.
    pub(super) fn request(&self, location: String, endpoint: Option<Endpoint>) -> String {
        let Some(mut url) =
            Url::parse(&location).ok().filter(|url| endpoint.is_some() && url.scheme().starts_with("http"))
        else {
            return location;
        };
        let is_search = endpoint == Some(Endpoint::Search);
        let names = |names: &Option<Vec<String>>| {
            let fit = |names: &&Vec<String>| {
                names.len() <= MOST_NAMES && names.iter().all(|name| !name.is_empty() && !name.contains(','))
            };
            names.as_ref().filter(|_| is_search).filter(fit).map(|names| names.join(","))
        };
        let end = |time: i64| {
            let time =
                DateTime::from_timestamp_micros(time).filter(|time| (1..=9999).contains(&chrono::Datelike::year(time)));
            time.map_or("..".into(), |time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
        };
        let interval = self
            .time
            .as_ref()
            .filter(|time| !time.is_empty())
            .map(|time| [end(*time.start()), end(*time.end())].iter().dedup().join("/"));
        let parameters = [
            ("collections", names(&self.collections)),
            ("ids", names(&self.ids)),
            ("bbox", self.bbox.map(|edges| edges.iter().join(","))),
            ("datetime", interval.filter(|interval| interval != "..")),
            ("limit", Some(self.limit.unwrap_or(PAGE_ITEMS).clamp(1, PAGE_ITEMS).to_string())),
        ];
        for (name, value) in parameters {
            // A server refuses a box beside a geometry.
            let is_asked =
                url.query_pairs().any(|(known, _)| known == name || (name == "bbox" && known == "intersects"));
            if let Some(value) = value.filter(|_| !is_asked) {
                url.query_pairs_mut().append_pair(name, &value);
            }
        }
        url.into()
    }

    pub(super) fn takes_collection(&self, collection: Option<&str>) -> bool {
        self.collections.as_ref().is_none_or(|wanted| wanted.iter().any(|name| Some(&**name) == collection))
    }

    pub(super) fn takes(&self, item: &Item) -> Result<bool> {
        let overlaps = |time: &RangeInclusive<i64>| {
            item.span.as_ref().is_some_and(|span| span.start() <= time.end() && time.start() <= span.end())
        };
        let fits = self.takes_collection(item.collection.as_deref())
            && self.ids.as_ref().is_none_or(|ids| ids.contains(&item.id))
            && self.time.as_ref().is_none_or(overlaps);
        match (self.bbox.filter(|_| fits), &item.geometry) {
            (None, _) => Ok(fits),
            (Some(_), None) => Ok(false),
            (Some([west, south, east, north]), Some((wkb, _))) if west > east => {
                Ok(meets_box(wkb, [west, south, 180.0, north])? || meets_box(wkb, [-180.0, south, east, north])?)
            }
            (Some(bbox), Some((wkb, _))) => meets_box(wkb, bbox),
        }
    }
}

fn parse_bbox(text: &str) -> Result<[f64; 4]> {
    let numbers: Vec<f64> =
        text.trim_matches(['[', ']']).split(',').map(|number| number.trim().parse()).try_collect().unwrap_or_default();
    match numbers[..] {
        [west, south, east, north] | [west, south, _, east, north, _]
            if west.abs() <= 180.0 && east.abs() <= 180.0 && -90.0 <= south && south <= north && north <= 90.0 =>
        {
            Ok([west, south, east, north])
        }
        _ => Err(Error::query(format!("the option bbox must be west,south,east,north in degrees, not '{text}'"))),
    }
}

/// `start/end` or one time, where `..` or nothing is an open end.
fn parse_interval(text: &str) -> Result<RangeInclusive<i64>> {
    let (start, end) = text.split_once('/').unwrap_or((text, text));
    let interval = period(start.trim()).zip(period(end.trim())).map(|(start, end)| *start.start()..=*end.end());
    interval.filter(|interval| !interval.is_empty()).ok_or_else(|| {
        Error::query(format!(
            "the option datetime must be a time, a date or start/end, such as 2024-06-01/2024-08-31, not '{text}'"
        ))
    })
}

/// All of a year, month or day, or one instant.
fn period(text: &str) -> Option<RangeInclusive<i64>> {
    let day = |rest: &str| NaiveDate::parse_from_str(&format!("{text}{rest}"), "%Y-%m-%d").ok();
    let (first, next) = match text.len() {
        _ if matches!(text, "" | "..") => return Some(i64::MIN..=i64::MAX),
        4 => (day("-01-01")?, day("-01-01")? + Months::new(12)),
        7 => (day("-01")?, day("-01")? + Months::new(1)),
        10 => (day("")?, day("")? + Days::new(1)),
        _ => return instant(text).ok().map(|time| time..=time),
    };
    let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_micros();
    Some(midnight(first)..=midnight(next) - 1)
}
