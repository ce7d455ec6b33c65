//! CF grid mappings that come without WKT.

use std::fmt::Write;

use itertools::Itertools;
use sedonaj_model::{Crs, Error, Result};

use super::Attributes;
use crate::heights::{FOOT, US_SURVEY_FOOT};

/// Above any false easting, even one that begins with the number of its zone.
const LARGEST_OFFSET_METRES: f64 = 7e7;

/// CF's name of each projection, and PROJ's.
const PROJECTIONS: [(&str, &str); 16] = [
    ("albers_conical_equal_area", "aea"),
    ("azimuthal_equidistant", "aeqd"),
    ("geostationary", "geos"),
    ("lambert_azimuthal_equal_area", "laea"),
    ("lambert_conformal_conic", "lcc"),
    ("lambert_cylindrical_equal_area", "cea"),
    ("latitude_longitude", "longlat"),
    ("mercator", "merc"),
    ("oblique_mercator", "omerc"),
    ("orthographic", "ortho"),
    ("polar_stereographic", "stere"),
    ("rotated_latitude_longitude", "ob_tran"),
    ("sinusoidal", "sinu"),
    ("stereographic", "stere"),
    ("transverse_mercator", "tmerc"),
    ("vertical_perspective", "nsper"),
];

/// Parameters that mean the same in every projection that has them.
const PARAMETERS: [(&str, &str); 9] = [
    ("latitude_of_projection_origin", "lat_0"),
    ("longitude_of_projection_origin", "lon_0"),
    ("longitude_of_central_meridian", "lon_0"),
    ("straight_vertical_longitude_from_pole", "lon_0"),
    ("scale_factor_at_projection_origin", "k_0"),
    ("scale_factor_at_central_meridian", "k_0"),
    ("perspective_point_height", "h"),
    ("azimuth_of_central_line", "alpha"),
    ("longitude_of_prime_meridian", "pm"),
];

/// The metres in one unit of a projected coordinate. A satellite's scanning angles count at its height.
pub(super) fn metres_per_unit(coordinate: &Attributes, mapping: &Attributes) -> f64 {
    let height = || mapping.number("perspective_point_height").unwrap_or(1.0);
    // UDUNITS lets a number come first, as in `100 km`.
    let units = coordinate.text("units").unwrap_or_default().to_lowercase();
    let multiple = units.split_once([' ', '*']).and_then(|(factor, name)| Some((factor.parse::<f64>().ok()?, name)));
    let (factor, name) = multiple.unwrap_or((1.0, &units));
    let metres = match name.trim_start_matches([' ', '*']).trim_end_matches('s') {
        "km" | "kilometer" | "kilometre" => 1000.0,
        "ft" | "foot" | "feet" => FOOT,
        "us_survey_foot" | "us_survey_feet" => US_SURVEY_FOOT,
        "rad" | "radian" => height(),
        "microradian" => height() / 1e6,
        _ => 1.0,
    };
    factor * metres
}

/// The CRS, in metres or degrees, that a grid mapping's parameters define. `unit` is [`metres_per_unit`].
pub(super) fn crs(mapping: &Attributes, unit: f64) -> Result<Option<Crs>> {
    let Some(name) = mapping.text("grid_mapping_name") else { return Ok(None) };
    let Some(&(_, projection)) = PROJECTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
        return Err(Error::data(format!("the grid mapping '{name}' is not one of CF's, and has no crs_wkt")));
    };
    let mut shift = mapping.numbers("towgs84");
    shift.resize(7, 0.0);
    let is_shifted = shift.iter().any(|&term| term != 0.0);
    if projection == "longlat" && !is_shifted && mapping.number("longitude_of_prime_meridian").unwrap_or(0.0) == 0.0 {
        return Ok(Some(Crs::lon_lat()));
    }

    let mut text = format!("+proj={projection}");
    let mut set = |key: &str, value: Option<f64>| {
        if let Some(value) = value {
            write!(text, " +{key}={value}").expect("a string takes any text");
        }
    };
    let parallels = mapping.numbers("standard_parallel");
    match projection {
        "aea" | "lcc" => {
            set("lat_1", parallels.first().copied());
            set("lat_2", parallels.last().copied());
        }
        "omerc" => set("lonc", mapping.number("longitude_of_projection_origin")),
        "ob_tran" => {
            set("o_lat_p", mapping.number("grid_north_pole_latitude"));
            set("o_lon_p", Some(mapping.number("north_pole_grid_longitude").unwrap_or(0.0)));
            set("lon_0", mapping.number("grid_north_pole_longitude").map(|longitude| longitude + 180.0));
        }
        _ => set("lat_ts", parallels.first().copied()),
    }
    // Of a parameter that is given twice, PROJ takes the first.
    for (attribute, key) in PARAMETERS.into_iter().rev() {
        set(key, mapping.number(attribute).filter(|&value| key != "pm" || value != 0.0));
    }
    // CF wants these in the unit of the axes, but pyproj writes metres whatever that is.
    let offsets = ["false_easting", "false_northing"].map(|name| mapping.number(name));
    let in_metres = offsets.iter().flatten().any(|offset| (offset * unit).abs() > LARGEST_OFFSET_METRES);
    for (key, offset) in ["x_0", "y_0"].into_iter().zip(offsets) {
        set(key, offset.map(|offset| if in_metres { offset } else { offset * unit }));
    }

    let flattening = mapping.number("inverse_flattening").filter(|&inverse| inverse > 0.0);
    match (mapping.number("earth_radius"), mapping.number("semi_major_axis")) {
        // Some weather models give the radius in kilometres.
        (Some(radius), _) => set("R", Some(if radius < 10_000.0 { radius * 1000.0 } else { radius })),
        (None, Some(major)) => {
            set("a", Some(major));
            set("rf", flattening);
            set("b", Some(mapping.number("semi_minor_axis").unwrap_or(major)).filter(|_| flattening.is_none()));
        }
        (None, None) => text += if is_shifted { " +ellps=WGS84" } else { " +datum=WGS84" },
    }
    if is_shifted {
        text += &format!(" +towgs84={}", shift.iter().join(","));
    }
    if projection == "ob_tran" {
        text += " +o_proj=longlat";
    }
    let is = |key, axis: &str| mapping.text(key).is_some_and(|text| text.eq_ignore_ascii_case(axis));
    if is("sweep_angle_axis", "x") || is("fixed_angle_axis", "y") {
        text += " +sweep=x";
    }
    Crs::from_proj_string(&text).map(Some)
}
