//! One item.

use std::ops::RangeInclusive;

use arrow::compute::kernels::cast_utils::string_to_datetime;
use chrono::Utc;
use geo::{Coord, MapCoords, Rect};
use sedonaj_model::geometry::{bounds, check_finite, cut_at_antimeridian, from_wkb, literal, to_wkb};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_store::is_remote;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::link::{Link, Target};
use super::{Visit, not_stac};
use crate::json_geometry::geometry_to_wkb;
use sedonaj_store::resolve;

pub struct Item {
    pub id: String,
    pub collection: Option<String>,
    /// In microseconds since 1970. An item that covers a span of time need have none.
    pub datetime: Option<i64>,
    pub(super) span: Option<RangeInclusive<i64>>,
    /// WKB.
    pub geometry: Option<(Vec<u8>, Option<Crs>)>,
    /// JSON.
    pub properties: String,
    pub assets: Vec<Asset>,
}

pub struct Asset {
    pub name: String,
    /// Absolute.
    pub location: String,
    /// See [`Target::decoded`].
    pub(super) decoded: Option<String>,
    /// Its members but `href`, as JSON.
    pub metadata: String,
}

#[derive(Deserialize)]
#[serde(expecting = "an item")]
struct Members<'a> {
    id: String,
    collection: Option<String>,
    #[serde(borrow)]
    geometry: Option<&'a RawValue>,
    #[serde(borrow)]
    properties: &'a RawValue,
    #[serde(default)]
    bbox: Value,
    assets: Option<Map<String, Value>>,
    links: Option<Vec<Link>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object of properties")]
struct Times {
    datetime: Option<String>,
    start_datetime: Option<String>,
    end_datetime: Option<String>,
}

impl Item {
    /// `is_listed` if the item is one of many in the visited document, and so may say where it really lies.
    pub(super) fn parse(text: &str, visit: &Visit, is_listed: bool) -> Result<Self> {
        let members: Members = serde_json::from_str(text).map_err(not_stac)?;
        let id = members.id.clone();
        Self::of(members, visit, is_listed).map_err(|error| error.within(format_args!("item '{id}'")))
    }

    fn of(members: Members, visit: &Visit, is_listed: bool) -> Result<Self> {
        let times: Times = serde_json::from_str(members.properties.get()).map_err(not_stac)?;
        let [datetime, start, end] = [times.datetime, times.start_datetime, times.end_datetime]
            .map(|text| text.as_deref().map(instant).transpose());
        let times = [datetime?, start?, end?];
        let mut wkb = Vec::new();
        let crs = members.geometry.map(|geometry| geometry_to_wkb(geometry.get(), &mut wkb)).transpose()?;
        let own = members.links.iter().flatten().find(|link| is_listed && link.rel == "self");
        let own = own
            .map(|link| resolve(&visit.location, &link.href))
            .filter(|own| is_remote(own) || !is_remote(&visit.location));
        let base = own.as_ref().unwrap_or(&visit.location);
        let asset = |(name, mut members): (String, Value)| {
            let href = members.as_object_mut()?.shift_remove("href")?;
            let Target { location, decoded } = Target::of(base, href.as_str()?);
            Some(Asset { name, location, decoded, metadata: members.to_string() })
        };
        Ok(Self {
            id: members.id,
            collection: members.collection.or_else(|| visit.collection.clone()),
            datetime: times[0],
            span: times.iter().flatten().min().zip(times.iter().flatten().max()).map(|(start, end)| *start..=*end),
            geometry: crs
                .map(|crs| cut_footprint(wkb, members.bbox, crs.as_ref()).map(|wkb| (wkb, crs)))
                .transpose()?,
            properties: members.properties.get().to_owned(),
            assets: members.assets.into_iter().flatten().filter_map(asset).collect(),
        })
    }
}

/// The footprint as GeoJSON should have it: between -180 and 180, in parts if it crosses the antimeridian.
fn cut_footprint(wkb: Vec<u8>, bbox: Value, crs: Option<&Crs>) -> Result<Vec<u8>> {
    let gap = match serde_json::from_value::<Vec<f64>>(bbox).unwrap_or_default()[..] {
        [west, _, east, _] | [west, _, _, east, _, _] if west > east => Some(east.midpoint(west)),
        _ => None,
    };
    let may_cross = |own: Rect| gap.is_some() || own.width() > 180.0 || own.min().x < -180.0 || own.max().x > 180.0;
    if !bounds(&wkb)?.is_some_and(may_cross) || crs.and_then(Crs::full_turn) != Some(360.0) {
        return Ok(wkb);
    }
    let given = from_wkb(&wkb)?;
    check_finite(&given)?;
    let unroll = |at: Coord| if gap.is_some_and(|gap| at.x < gap) { Coord { x: at.x + 360.0, ..at } } else { at };
    let unrolled = given.map_coords(unroll);
    let cut = cut_at_antimeridian(unrolled);
    if cut == given {
        return Ok(wkb);
    }
    let cut = to_wkb(&cut);
    Ok(literal(&cut, None)?.unwrap_or(cut))
}

/// Microseconds since 1970. A time without a zone is in UTC.
pub fn instant(text: &str) -> Result<i64> {
    let time = string_to_datetime(&Utc, text)
        .map_err(|_| Error::data(format!("'{text}' is not a time such as 2024-06-01T10:30:00Z")))?;
    Ok(time.timestamp_micros())
}
