//! Telling which two axes of a variable lie on the map.

use itertools::Itertools;
use sedonaj_model::{Error, Result};

use super::{Attributes, Variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    X,
    Y,
    Longitude,
    Latitude,
    /// Time or height.
    NotSpatial,
    Unknown,
}

impl Role {
    /// What an axis's coordinates say of it, or else its name.
    pub fn of(name: &str, coordinate: Option<&Variable>) -> Self {
        let attribute =
            |key| coordinate.and_then(|found| found.attributes.text(key)).unwrap_or_default().to_lowercase();
        let (units, name) = (attribute("units"), name.to_lowercase());
        let by_standard_name = match attribute("standard_name").as_str() {
            "longitude" => Self::Longitude,
            "latitude" => Self::Latitude,
            "projection_x_coordinate" | "projection_x_angular_coordinate" | "grid_longitude" => Self::X,
            "projection_y_coordinate" | "projection_y_angular_coordinate" | "grid_latitude" => Self::Y,
            _ => Self::Unknown,
        };
        let by_units = match units.strip_prefix("degree").map(|rest| rest.trim_start_matches(['s', '_', ' '])) {
            Some("east" | "e") => Self::Longitude,
            Some("north" | "n") => Self::Latitude,
            _ if units.contains(" since ") => Self::NotSpatial,
            _ => Self::Unknown,
        };
        let by_name = match name.as_str() {
            "lon" | "long" | "longitude" => Self::Longitude,
            "lat" | "latitude" => Self::Latitude,
            "x" | "rlon" | "easting" => Self::X,
            "y" | "rlat" | "northing" => Self::Y,
            "time" => Self::NotSpatial,
            _ => Self::Unknown,
        };
        let by_axis = match attribute("axis").as_str() {
            "x" => Self::X,
            "y" => Self::Y,
            "z" | "t" => Self::NotSpatial,
            _ => Self::Unknown,
        };
        [by_standard_name, by_units, by_name, by_axis]
            .into_iter()
            .find(|&role| role != Self::Unknown)
            .unwrap_or(Self::Unknown)
    }

    pub fn is_x(self) -> bool {
        matches!(self, Self::X | Self::Longitude)
    }

    pub fn is_y(self) -> bool {
        matches!(self, Self::Y | Self::Latitude)
    }
}

/// The positions of the y and the x axis. `stated` are the attributes that may name them, nearest first.
pub(super) fn spatial_axes(variable: &Variable, roles: &[Role], stated: [&Attributes; 2]) -> Result<[usize; 2]> {
    let position = |name: &serde_json::Value| {
        variable.dimensions.iter().position(|own| name.as_str().is_some_and(|name| name.eq_ignore_ascii_case(own)))
    };
    for (attributes, key) in stated.into_iter().cartesian_product(["spatial:dimensions", "spatial:dims"]) {
        if let [y, x] = attributes.items(key)
            && let (Some(y), Some(x)) = (position(y), position(x))
            && y != x
        {
            return Ok([y, x]);
        }
    }
    let mut unknown = roles.iter().positions(|&role| role == Role::Unknown).rev();
    let x = roles.iter().rposition(|role| role.is_x()).or_else(|| unknown.next());
    let y = roles.iter().rposition(|role| role.is_y()).or_else(|| unknown.next());
    y.zip(x).map(Into::into).ok_or_else(|| {
        let axes = variable.dimensions.iter().join(", ");
        Error::data(format!("the variable '{}' has the axes [{axes}], of which no two span a map", variable.path))
    })
}

pub(super) fn role(coordinate: &Variable) -> Role {
    Role::of(coordinate.name(), Some(coordinate))
}

/// Where each axis of a coordinate is among those of a variable, other than `taken`. Plain HDF5 has no names for
/// axes, only numbers, and there the lengths must tell.
pub(super) fn positions(coordinate: &Variable, variable: &Variable, taken: Option<usize>) -> Option<Vec<usize>> {
    let is_number = |name: &str| {
        let number = ["dim", "phony_dim_"].iter().find_map(|prefix| name.strip_prefix(prefix));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let mut found = Vec::new();
    for (name, length) in coordinate.dimensions.iter().zip(&coordinate.shape) {
        let fits = |&axis: &usize| {
            let own = &variable.dimensions[axis];
            (own == name || is_number(own) && is_number(name))
                && variable.shape[axis] == *length
                && !found.contains(&axis)
                && taken != Some(axis)
        };
        let axis = (0..variable.shape.len()).find(fits)?;
        found.push(axis);
    }
    Some(found).filter(|_| coordinate.pixel_type.is_some())
}
