//! The parameters of one overload, written as the manual shows them.

use arrow::datatypes::DataType;
use sedonaj_model::layout::is_raster;

use crate::geometry::is_geometry;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Raster,
    Geometry,
    Int,
    Double,
    Bool,
    Text,
    Bytes,
    /// An SRID or text.
    Crs,
    Ints,
    Doubles,
    Any,
}

const KINDS: [(&str, Kind); 11] = [
    ("raster", Kind::Raster),
    ("geometry", Kind::Geometry),
    ("int", Kind::Int),
    ("double", Kind::Double),
    ("bool", Kind::Bool),
    ("text", Kind::Text),
    ("bytes", Kind::Bytes),
    ("crs", Kind::Crs),
    ("ints", Kind::Ints),
    ("doubles", Kind::Doubles),
    ("any", Kind::Any),
];

impl Kind {
    pub fn accepts(self, data_type: &DataType) -> bool {
        use DataType::*;
        match (self, data_type) {
            (Self::Any, _) | (_, Null) => true,
            (_, Dictionary(_, values)) => self.accepts(values),
            (Self::Raster, _) => is_raster(data_type),
            (Self::Geometry, _) => is_geometry(data_type),
            (Self::Int, _) => data_type.is_integer(),
            (Self::Double, _) => data_type.is_numeric(),
            (Self::Crs, _) => Self::Int.accepts(data_type) || Self::Text.accepts(data_type),
            (Self::Ints, List(item) | LargeList(item) | FixedSizeList(item, _)) => Self::Int.accepts(item.data_type()),
            (Self::Doubles, List(item) | LargeList(item) | FixedSizeList(item, _)) => {
                Self::Double.accepts(item.data_type())
            }
            (Self::Bool, Boolean) | (Self::Text, Utf8 | LargeUtf8 | Utf8View) => true,
            (Self::Bytes, Binary | LargeBinary | BinaryView) => true,
            _ => false,
        }
    }

    /// The first kind that a value of this type fits, for messages.
    pub fn describe(data_type: &DataType) -> String {
        match KINDS.iter().find(|(_, kind)| *kind != Self::Any && kind.accepts(data_type)) {
            Some((name, _)) if !data_type.is_null() => name.to_string(),
            _ => data_type.to_string(),
        }
    }
}

/// `name: kind`, parted by commas. Brackets mark optional parameters, which drop from the right, and
/// `...` after the last lets it repeat.
#[derive(Debug)]
pub struct Signature {
    pub text: &'static str,
    pub parameters: Vec<(&'static str, Kind)>,
    required: usize,
    repeats: bool,
}

impl Signature {
    /// Panics on a malformed signature, which is a constant of ours.
    pub fn parse(text: &'static str) -> Self {
        let words = || text.split(',').map(str::trim).filter(|word| !word.is_empty());
        let parameter = |word: &'static str| {
            let (name, kind) = word.trim_matches(['[', ']', '.']).split_once(": ")?;
            Some((name, KINDS.iter().find(|(known, _)| *known == kind)?.1))
        };
        let parameters = words().map(parameter).collect::<Option<_>>();
        Self {
            text,
            parameters: parameters.unwrap_or_else(|| panic!("malformed signature: {text}")),
            required: words().filter(|word| !word.starts_with('[')).count(),
            repeats: text.contains("..."),
        }
    }

    pub fn accepts(&self, types: &[&DataType]) -> bool {
        let kinds = self.parameters.iter().chain(self.parameters.last().filter(|_| self.repeats).into_iter().cycle());
        (types.len() >= self.required && (self.repeats || types.len() <= self.parameters.len()))
            && kinds.zip(types).all(|((_, kind), data_type)| kind.accepts(data_type))
    }

    /// The places, among `count` arguments, that have this name: none, one, or many if it repeats.
    pub fn places(&self, name: &str, count: usize) -> std::ops::Range<usize> {
        match self.parameters.iter().position(|(own, _)| *own == name) {
            Some(last) if self.repeats && last + 1 == self.parameters.len() => last..count,
            Some(place) => place..count.min(place + 1),
            None => 0..0,
        }
    }
}
