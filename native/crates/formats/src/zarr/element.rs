//! Zarr's data types, as far as rasters and their coordinates need them.

use sedonaj_model::PixelType;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Element {
    Number(PixelType),
    /// Widened to Float32.
    Half,
    /// NumPy's datetime64: an Int64 that counts this CF unit since 1970.
    Time(&'static str),
    /// Text padded with zeros to this many bytes, in UTF-8 or in little-endian UTF-32.
    Utf8(usize),
    Utf32(usize),
    /// Text of any length.
    Text,
    Other,
}

impl Element {
    /// From Zarr 2's `dtype`, such as `<f4`.
    pub fn of_numpy(dtype: &str) -> Self {
        let (Some(kind), Some(rest)) = (dtype.get(1..2), dtype.get(2..)) else { return Self::Other };
        let named = |family: &str| {
            rest.parse::<u16>().map_or(Self::Other, |bytes| Self::named(&format!("{family}{}", u32::from(bytes) * 8)))
        };
        let length = rest.parse::<u16>().map(usize::from);
        match (kind, length) {
            ("b", _) => Self::named("bool"),
            ("i", _) => named("int"),
            ("u", _) => named("uint"),
            ("f", _) => named("float"),
            ("M", _) => Self::time(rest.trim_start_matches("8[").trim_end_matches(']')),
            ("m", _) => Self::Number(PixelType::Int64),
            ("S", Ok(length @ 1..)) => Self::Utf8(length),
            ("U", Ok(length @ 1..)) if dtype.starts_with('<') => Self::Utf32(4 * length),
            ("O", _) => Self::Text,
            _ => Self::Other,
        }
    }

    /// From Zarr 3's `data_type`.
    pub fn of_data_type(data_type: &Value) -> Self {
        let configuration = &data_type["configuration"];
        let length = configuration["length_bytes"].as_u64().filter(|length| (1..1 << 18).contains(length));
        match (data_type.as_str().or(data_type["name"].as_str()).unwrap_or_default(), length) {
            ("numpy.datetime64", _) if configuration["scale_factor"] == 1 => {
                Self::time(configuration["unit"].as_str().unwrap_or_default())
            }
            ("numpy.timedelta64", _) => Self::Number(PixelType::Int64),
            ("null_terminated_bytes", Some(length)) => Self::Utf8(length as usize),
            ("fixed_length_utf32", Some(length)) => Self::Utf32(length as usize),
            (name, _) => Self::named(name),
        }
    }

    fn named(name: &str) -> Self {
        match name {
            "bool" => Self::Number(PixelType::UInt8),
            "float16" => Self::Half,
            "string" => Self::Text,
            _ => PixelType::all().find(|pixel_type| pixel_type.name() == name).map_or(Self::Other, Self::Number),
        }
    }

    fn time(unit: &str) -> Self {
        match unit {
            "W" => Self::Time("weeks"),
            "D" => Self::Time("days"),
            "h" => Self::Time("hours"),
            "m" => Self::Time("minutes"),
            "s" => Self::Time("seconds"),
            "ms" => Self::Time("milliseconds"),
            "us" | "μs" => Self::Time("microseconds"),
            "ns" => Self::Time("nanoseconds"),
            _ => Self::Other,
        }
    }

    pub fn pixel_type(&self) -> Option<PixelType> {
        match self {
            Self::Number(pixel_type) => Some(*pixel_type),
            Self::Half => Some(PixelType::Float32),
            Self::Time(_) => Some(PixelType::Int64),
            _ => None,
        }
    }

    /// A core data type of Zarr 3 with the same bytes, which zarrs can decode.
    pub fn stored_as(&self) -> Option<String> {
        match self {
            Self::Half => Some("float16".into()),
            Self::Utf8(length) | Self::Utf32(length) => Some(format!("r{}", 8 * length)),
            Self::Text => Some("string".into()),
            _ => self.pixel_type().map(|pixel_type| pixel_type.name().into()),
        }
    }

    /// The texts in a chunk of [`Self::Utf8`] or [`Self::Utf32`].
    pub fn padded_labels(&self, chunk: &[u8]) -> Vec<String> {
        let letter = |code: &[u8; 4]| char::from_u32(u32::from_le_bytes(*code)).unwrap_or(char::REPLACEMENT_CHARACTER);
        let labels: Vec<String> = match *self {
            Self::Utf8(length) => chunk.chunks(length).map(|label| String::from_utf8_lossy(label).into()).collect(),
            Self::Utf32(length) => {
                chunk.chunks(length).map(|label| label.as_chunks().0.iter().map(letter).collect()).collect()
            }
            _ => Vec::new(),
        };
        labels.iter().map(|label| label.trim_end_matches('\0').to_owned()).collect()
    }
}
