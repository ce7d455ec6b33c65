//! One feature, with its values left as JSON text until a query wants them.

use std::borrow::Cow;
use std::fmt;

use sedonaj_model::{Crs, Error, Result};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::json_geometry::{CrsNames, Geometry, json_error};

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a feature")]
pub struct Feature<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    #[serde(borrow)]
    pub properties: Properties<'a>,
    #[serde(borrow)]
    pub geometry: Option<Geometry<'a>>,
    #[serde(borrow)]
    crs: Option<&'a RawValue>,
}

impl<'a> Feature<'a> {
    /// A bare geometry is a feature without properties.
    pub fn parse(text: &'a str) -> Result<Self> {
        let feature: Self = serde_json::from_str(text).map_err(json_error)?;
        match &*feature.kind {
            kind if kind.eq_ignore_ascii_case("Feature") => Ok(feature),
            "" if feature.geometry.is_some() => Ok(feature),
            "" => {
                let start: String = text.chars().take(120).collect();
                Err(Error::data(format!("not GeoJSON: this object has no \"type\": {start}")))
            }
            "FeatureCollection" => Err(Error::data("not valid GeoJSON: the collection has no array of \"features\"")),
            _ => {
                let geometry: Geometry = serde_json::from_str(text).map_err(json_error)?;
                geometry.kind()?;
                Ok(Self { geometry: Some(geometry), ..feature })
            }
        }
    }

    /// `None` if neither the feature nor its geometry names one.
    pub fn crs(&self, names: &mut CrsNames) -> Result<Option<Option<Crs>>> {
        let member = self.geometry.as_ref().and_then(|geometry| geometry.crs).or(self.crs);
        member.map(|member| names.resolve(member.get())).transpose()
    }
}

/// A JSON string, borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Default)]
pub struct Properties<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Properties<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Properties<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object of properties")
            }

            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Properties::default())
            }

            /// PHP writes an empty object as `[]`. serde refuses an array that has more.
            fn visit_seq<A: SeqAccess<'de>>(self, _: A) -> Result<Self::Value, A::Error> {
                Ok(Properties::default())
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Properties)
            }
        }
        deserializer.deserialize_any(Members)
    }
}

/// The WKB and the CRS of a geometry, of a feature, or of a collection of one, unless that has none.
pub fn read_geometry(text: &str) -> Result<Option<(Vec<u8>, Option<Crs>)>> {
    // This text is no fragment, so serde's line and column are right.
    serde_json::from_str::<serde::de::IgnoredAny>(text)
        .map_err(|error| Error::data(format!("not valid GeoJSON: {error}")))?;
    #[derive(Deserialize)]
    struct Collection<'a> {
        #[serde(borrow)]
        features: Vec<&'a RawValue>,
        #[serde(borrow)]
        crs: Option<&'a RawValue>,
    }
    let (text, crs) = match serde_json::from_str::<Collection>(text) {
        Ok(Collection { features, crs }) => match features[..] {
            [] => return Ok(None),
            [only] => (only.get(), crs),
            _ => {
                return Err(Error::data(format!(
                    "the collection has {} features, not one; read_vector reads them all",
                    features.len()
                )));
            }
        },
        Err(_) => (text, None),
    };
    let (mut feature, mut wkb) = (Feature::parse(text)?, Vec::new());
    feature.crs = feature.crs.or(crs);
    let Some(geometry) = &feature.geometry else { return Ok(None) };
    geometry.write_wkb(&mut wkb)?;
    Ok(Some((wkb, feature.crs(&mut CrsNames::default())?.unwrap_or_else(|| Some(Crs::lon_lat())))))
}
