//! How a projection lays the globe out on its map.

use geo::Coord;

/// Projections in which a parallel is a level line of even scale, so that the map repeats to the east and west.
const CYLINDRICAL: [&str; 9] = ["cc", "cea", "comill", "eqc", "gall", "merc", "mill", "patterson", "webmerc"];
const HOMOLOSINE: [&str; 2] = ["igh", "imoll"];
const AZIMUTHAL: [&str; 11] =
    ["aeqd", "airy", "geos", "gnom", "laea", "nsper", "ortho", "stere", "sterea", "tpers", "ups"];
const TRANSVERSE: [&str; 7] = ["cass", "etmerc", "gstmerc", "tcc", "tcea", "tmerc", "utm"];
/// Made for one country, and torn or folded somewhere far from it.
const LOCAL: [&str; 9] = ["col_urban", "krovak", "labrd", "mod_krovak", "nzmg", "ocea", "omerc", "rouss", "somerc"];
/// PROJ gives their hidden or distant places the coordinates of others. For `geos` it does so on a sphere.
const FOLDING: [&str; 9] = ["cass", "col_urban", "geos", "krovak", "labrd", "mod_krovak", "nzmg", "rouss", "somerc"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// The globe is slit opposite the central meridian, and the two sides of the slit fit together again.
    Cylinder,
    /// The globe is slit there, and the map has nothing beyond: conic and most world projections.
    Slit,
    /// Slit there and between Goode's lobes.
    Lobes,
    /// One piece, which reaches at most this many degrees from the centre.
    Cap(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Projection {
    pub layout: Layout,
    /// In degrees, from the datum's prime meridian.
    pub centre: Coord,
    pub folds: bool,
}

impl Projection {
    /// Of `+proj=… +lon_0=…`. Most of PROJ's projections are slit, so an unknown one is taken to be.
    pub(super) fn parse(text: &str) -> Self {
        let value = |key: &str| {
            text.split_whitespace().find_map(|word| word.strip_prefix('+')?.strip_prefix(key)?.strip_prefix('='))
        };
        let number = |key: &str| value(key)?.parse::<f64>().ok();
        let name = value("proj").unwrap_or_default();
        let layout = match name {
            _ if CYLINDRICAL.contains(&name) => Layout::Cylinder,
            _ if HOMOLOSINE.contains(&name) => Layout::Lobes,
            _ if AZIMUTHAL.contains(&name) => Layout::Cap(178.0),
            _ if TRANSVERSE.contains(&name) => Layout::Cap(110.0),
            _ if LOCAL.contains(&name) => Layout::Cap(60.0),
            _ => Layout::Slit,
        };
        let longitude = number("zone").map(|zone| 6.0 * zone - 183.0).or_else(|| number("lonc").or(number("lon_0")));
        let latitude = match name {
            "ups" if text.contains("+south") => -90.0,
            "ups" => 90.0,
            // Their latitude of origin only moves the map.
            _ if TRANSVERSE.contains(&name) => 0.0,
            _ => number("lat_0").unwrap_or(0.0),
        };
        Self { layout, centre: Coord { x: longitude.unwrap_or(0.0), y: latitude }, folds: FOLDING.contains(&name) }
    }
}
