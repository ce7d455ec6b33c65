//! A geometry as GeoJSON and STAC spell it, to WKB.

use std::borrow::Cow;
use std::fmt;

use sedonaj_model::geometry::{Dimensions, Kind, MAX_DEPTH, write_header};
use sedonaj_model::{Crs, Error, Result};
use serde::de::{DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a geometry")]
pub struct Geometry<'a> {
    #[serde(borrow, rename = "type")]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    coordinates: Option<&'a RawValue>,
    #[serde(borrow)]
    geometries: Vec<Geometry<'a>>,
    #[serde(borrow)]
    pub crs: Option<&'a RawValue>,
}

/// Appends the WKB of a geometry's JSON, and gives its CRS: longitude and latitude unless it names another.
pub fn geometry_to_wkb(json: &str, out: &mut Vec<u8>) -> Result<Option<Crs>> {
    let geometry: Geometry = serde_json::from_str(json).map_err(json_error)?;
    geometry.write_wkb(out)?;
    geometry.crs.map_or_else(|| Ok(Some(Crs::lon_lat())), |member| CrsNames::default().resolve(member.get()))
}

/// Reads the `crs` member of 2008, remembering the last, which PostGIS repeats in every geometry.
#[derive(Default)]
pub struct CrsNames(Option<(String, Option<Crs>)>);

impl CrsNames {
    pub fn resolve(&mut self, member: &str) -> Result<Option<Crs>> {
        if let Some((_, crs)) = self.0.as_ref().filter(|(last, _)| last == member) {
            return Ok(crs.clone());
        }
        let value: Value = serde_json::from_str(member).map_err(json_error)?;
        let properties = &value["properties"];
        let name = [&properties["name"], &properties["code"], &properties["urn"], &properties["href"], &value]
            .into_iter()
            .find_map(|name| name.as_str().map(str::to_owned).or_else(|| Some(name.as_u64()?.to_string())))
            .ok_or_else(|| Error::data(format!("the \"crs\" member names no CRS: {value}")))?;
        let crs = Crs::parse(&name).map_err(|error| Error::data(format!("the \"crs\" member: {error}")))?;
        Ok(self.0.insert((member.to_owned(), crs)).1.clone())
    }
}

/// Without serde's line and column, which count from the start of a fragment.
pub fn json_error(error: serde_json::Error) -> Error {
    let message = error.to_string();
    Error::data(format!(
        "not valid GeoJSON: {}",
        message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason)
    ))
}

/// Nested arrays, flattened in the order of the text.
#[derive(Clone, Copy)]
enum Token {
    /// With its length.
    Array(usize),
    Number(f64),
}

impl Geometry<'_> {
    pub fn kind(&self) -> Result<Kind> {
        const NAMES: [&str; 7] =
            ["Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"];
        let place = NAMES.iter().position(|name| name.eq_ignore_ascii_case(&self.kind));
        place
            .map(|place| Kind::ALL[place])
            .ok_or_else(|| Error::data(format!("not GeoJSON: {:?} is no type of geometry", self.kind)))
    }

    /// Has heights if any position does; the others then get 0.
    pub fn write_wkb(&self, out: &mut Vec<u8>) -> Result<()> {
        let mut tokens = Vec::new();
        self.tokenize(&mut tokens, 0)?;
        let z = tokens.windows(2).any(|pair| matches!(pair, [Token::Array(3..), Token::Number(_)]));
        self.write(&mut Writer { tokens: &tokens, dimensions: Dimensions { z, m: false }, out })
    }

    fn tokenize(&self, tokens: &mut Vec<Token>, depth: usize) -> Result<()> {
        match (self.kind()?, self.coordinates) {
            _ if depth >= MAX_DEPTH => {
                Err(Error::data(format!("the geometry nests collections more than {MAX_DEPTH} deep")))
            }
            (Kind::GeometryCollection, _) => {
                self.geometries.iter().try_for_each(|member| member.tokenize(tokens, depth + 1))
            }
            (_, Some(coordinates)) => Tokens(tokens).deserialize(coordinates).map_err(json_error),
            (kind, None) => Err(Error::data(format!("not valid GeoJSON: the {kind:?} has no coordinates"))),
        }
    }

    fn write(&self, writer: &mut Writer) -> Result<()> {
        let kind = self.kind()?;
        if kind != Kind::GeometryCollection {
            let misshapen = || Error::data(format!("not valid GeoJSON: the coordinates are not those of a {kind:?}"));
            return writer.geometry(kind).ok_or_else(misshapen);
        }
        write_header(kind, writer.dimensions, writer.out);
        writer.out.extend((self.geometries.len() as u32).to_le_bytes());
        self.geometries.iter().try_for_each(|member| member.write(writer))
    }
}

/// Each method gives `None` if the tokens have another shape.
struct Writer<'a> {
    tokens: &'a [Token],
    dimensions: Dimensions,
    out: &'a mut Vec<u8>,
}

impl Writer<'_> {
    fn array(&mut self) -> Option<usize> {
        if let Token::Array(length) = self.tokens.split_off_first()? { Some(*length) } else { None }
    }

    fn counted(&mut self, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        let count = self.array()?;
        self.out.extend((count as u32).to_le_bytes());
        (0..count).try_for_each(|_| item(self))
    }

    fn geometry(&mut self, kind: Kind) -> Option<()> {
        write_header(kind, self.dimensions, self.out);
        match kind {
            Kind::Point if matches!(self.tokens, [Token::Array(0), ..]) => {
                self.out.extend(f64::NAN.to_le_bytes().repeat(self.dimensions.count()));
                self.array().map(drop)
            }
            Kind::Point => self.position(),
            Kind::LineString => self.counted(Self::position),
            Kind::Polygon => self.counted(Self::ring),
            _ => self.counted(|writer| writer.geometry(kind.part()?)),
        }
    }

    fn position(&mut self) -> Option<()> {
        let length = self.array().filter(|length| *length >= 2)?;
        let numbers = self.tokens.split_off(..length)?;
        for axis in 0..length.max(self.dimensions.count()) {
            let Token::Number(number) = numbers.get(axis).copied().unwrap_or(Token::Number(0.0)) else { return None };
            if axis < self.dimensions.count() {
                self.out.extend(number.to_le_bytes());
            }
        }
        Some(())
    }

    /// Closes the ring if the file did not, since JTS and GEOS refuse an open one.
    fn ring(&mut self) -> Option<()> {
        let (start, size) = (self.out.len() + 4, 8 * self.dimensions.count());
        self.counted(Self::position)?;
        let end = self.out.len();
        if end > start && self.out[start..start + 16] != self.out[end - size..end - size + 16] {
            self.out.extend_from_within(start..start + size);
            self.out[start - 4..start].copy_from_slice(&(((end - start) / size + 1) as u32).to_le_bytes());
        }
        Some(())
    }
}

struct Tokens<'a>(&'a mut Vec<Token>);

impl<'de> DeserializeSeed<'de> for Tokens<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Tokens<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("numbers as coordinates")
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.0.push(Token::Number(number));
        Ok(())
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (place, mut length) = (self.0.len(), 0);
        self.0.push(Token::Array(0));
        while items.next_element_seed(Tokens(self.0))?.is_some() {
            length += 1;
        }
        self.0[place] = Token::Array(length);
        Ok(())
    }
}
