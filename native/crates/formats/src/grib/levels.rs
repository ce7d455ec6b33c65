//! The surface that a field lies on, or the layer between two.

const ISOBARIC: u8 = 100;
const NONE: u8 = 255;

/// The second edition's code of each kind of surface, ecCodes' name, and the abbreviation that GDAL shows.
const SURFACES: [(u8, &str, &str); 31] = [
    (1, "surface", "SFC"),
    (2, "cloudBase", "CBL"),
    (3, "cloudTop", "CTL"),
    (4, "isothermZero", "0DEG"),
    (5, "adiabaticCondensation", "ADCL"),
    (6, "maxWind", "MWSL"),
    (7, "tropopause", "TRO"),
    (8, "nominalTop", "NTAT"),
    (9, "seaBottom", "SEAB"),
    (10, "atmosphere", "EATM"),
    (20, "isothermal", "TMPL"),
    (ISOBARIC, "isobaricInhPa", "ISBL"),
    (101, "meanSea", "MSL"),
    (102, "heightAboveSea", "GPML"),
    (103, "heightAboveGround", "HTGL"),
    (104, "sigma", "SIGL"),
    (105, "hybrid", "HYBL"),
    (106, "depthBelowLand", "DBLL"),
    (107, "theta", "THEL"),
    (108, "pressureFromGround", "SPDL"),
    (109, "potentialVorticity", "PVL"),
    (111, "eta", "EtaL"),
    (150, "generalVertical", "GVHC"),
    (151, "soil", "SOL"),
    (160, "depthBelowSea", "DBSL"),
    (200, "atmosphereSingleLayer", "EATM"),
    (214, "lowCloud", "LCY"),
    (215, "cloudCeiling", "CEIL"),
    (220, "planetaryBoundary", "PBLRI"),
    (224, "middleCloud", "MCY"),
    (234, "highCloud", "HCY"),
];

/// In the second edition's codes and units, whichever edition it came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub surface: u8,
    pub value: Option<f64>,
    /// Of a layer's second surface, if that is of the same kind.
    pub other_value: Option<f64>,
}

impl Level {
    pub const NONE: Self = Self { surface: NONE, value: None, other_value: None };

    /// `octets` hold one value, or one each for the top and the bottom of a layer.
    pub fn of_first_edition(kind: u8, octets: [u8; 2]) -> Self {
        // The surface, and a fraction that converts its unit.
        let (surface, (times, per), is_layer) = match kind {
            100 => (ISOBARIC, (100.0, 1.0), false),
            101 => (ISOBARIC, (1000.0, 1.0), true),
            102 => (101, (1.0, 1.0), false),
            103 | 105 | 109 | 113 => {
                ([102, 103, 105, 107][[103, 105, 109, 113].partition_point(|&code| code < kind)], (1.0, 1.0), false)
            }
            104 | 106 => (102 + (kind - 104) / 2, (100.0, 1.0), true),
            107 => (104, (1.0, 1e4), false),
            108 => (104, (1.0, 100.0), true),
            110 => (105, (1.0, 1.0), true),
            111 | 112 => (106, (1.0, 100.0), kind == 112),
            115 | 116 => (108, (100.0, 1.0), kind == 116),
            117 => (109, (1.0, 1e9), false),
            210 => (ISOBARIC, (1.0, 1.0), false),
            other => (other, (1.0, 1.0), false),
        };
        let scaled = |number: u16| Some(f64::from(number) * times / per);
        match is_layer {
            true => Self { surface, value: scaled(octets[0].into()), other_value: scaled(octets[1].into()) },
            false => Self { surface, value: scaled(u16::from_be_bytes(octets)), other_value: None },
        }
    }

    fn known(&self) -> Option<&'static (u8, &'static str, &'static str)> {
        SURFACES.iter().find(|(code, ..)| *code == self.surface)
    }

    pub fn type_name(&self) -> Option<String> {
        Some(match (self.known(), self.other_value) {
            _ if self.surface == NONE => return None,
            (Some((_, name, _)), Some(_)) if (100..200).contains(&self.surface) => {
                format!("{}Layer", name.trim_end_matches("InhPa"))
            }
            (Some((_, name, _)), _) => (*name).to_owned(),
            (None, _) => self.surface.to_string(),
        })
    }

    /// Pressure is in hectopascals, as everybody says it.
    pub fn shown(&self) -> Option<f64> {
        (self.surface != NONE).then(|| self.value.unwrap_or(0.0) / if self.surface == ISOBARIC { 100.0 } else { 1.0 })
    }

    pub fn short_name(&self) -> String {
        let other = self.other_value.map(|value| format!("{value}-")).unwrap_or_default();
        let surface = self.known().map_or_else(|| format!("RESERVED({})", self.surface), |known| known.2.to_owned());
        format!("{}-{other}{surface}", self.value.unwrap_or(0.0))
    }
}
