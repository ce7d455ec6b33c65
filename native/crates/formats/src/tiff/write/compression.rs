//! The kinds of compression that are written, and their levels.

use sedonaj_model::{Error, Result};

/// With its level, or JPEG's quality from 1 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    PackBits,
    Lzw,
    Deflate(i32),
    Zstd(i32),
    Jpeg(i32),
}

/// After prediction, higher levels take twice the time to gain a percent or two.
const NAMES: [(&str, Compression); 6] = [
    ("none", Compression::None),
    ("packbits", Compression::PackBits),
    ("lzw", Compression::Lzw),
    ("deflate", Compression::Deflate(3)),
    ("zstd", Compression::Zstd(1)),
    ("jpeg", Compression::Jpeg(75)),
];

impl Compression {
    pub fn parse(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
        found
            .map(|(_, compression)| *compression)
            .ok_or_else(|| Error::unknown("compression", name, NAMES.map(|(name, _)| name)))
    }

    pub fn with_level(self, level: i32) -> Result<Self> {
        let (leveled, highest) = match self {
            Self::Deflate(_) => (Self::Deflate(level), 12),
            Self::Zstd(_) => (Self::Zstd(level), 22),
            Self::Jpeg(_) => (Self::Jpeg(level), 100),
            _ => return Err(Error::query("only deflate, zstd and jpeg take a level")),
        };
        if !(1..=highest).contains(&level) {
            return Err(Error::query(format!(
                "the level of this compression must be from 1 to {highest}, not {level}"
            )));
        }
        Ok(leveled)
    }

    pub(super) fn code(self) -> u16 {
        match self {
            Self::None => 1,
            Self::Lzw => 5,
            Self::Jpeg(_) => 7,
            Self::Deflate(_) => 8,
            Self::PackBits => 32773,
            Self::Zstd(_) => 50_000,
        }
    }

    pub(super) fn gains_from_prediction(self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate(_) | Self::Zstd(_))
    }
}

/// That of masks, whatever the bands have.
pub(super) const MASK_COMPRESSION: Compression = Compression::Deflate(3);
