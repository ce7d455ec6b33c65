//! Where a variable lies: its spatial axes, transform and CRS.

use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Band, Crs, Error, GeoTransform, Grid, Raster, Result};
use sedonaj_reader::Options;

use super::axes::{Role, spatial_axes};
use super::transform::{self, Spacing};
use super::{Arrays, Attributes, Variable, coordinates, crs, grid_mapping};
use crate::unplaced;

/// What to do about a grid's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Georeference {
    /// The grid counts pixels, and has no CRS.
    Ignored,
    /// A grid that cannot be placed is an error.
    Required,
    /// A grid that cannot be placed gets a CRS that says why.
    Attempted,
}

impl Georeference {
    pub fn of(options: &Options) -> Result<Self> {
        Ok(if options.flag("georeference")?.unwrap_or(true) { Self::Required } else { Self::Ignored })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub grid: Grid,
    /// Positions among the variable's axes.
    pub y_axis: usize,
    pub x_axis: usize,
}

impl Place {
    pub async fn of(arrays: Arrays<'_>, variable: &Variable, georeference: Georeference) -> Result<Self> {
        let group = arrays.attributes(variable).await?;
        let rank = variable.shape.len();
        let found = try_join_all((0..rank).map(|axis| coordinates::find(arrays, variable, axis))).await?;
        let roles: Vec<_> =
            variable.dimensions.iter().zip(&found).map(|(name, found)| Role::of(name, found.as_ref())).collect();
        let axes = spatial_axes(variable, &roles, [&variable.attributes, &group]);
        let [y_axis, x_axis] = match georeference {
            Georeference::Attempted => axes.clone().unwrap_or([rank - 2, rank - 1]),
            _ => axes.clone()?,
        };
        let (width, height) = (variable.shape[x_axis], variable.shape[y_axis]);
        let mut place = Self { grid: Grid { width, height, transform: GeoTransform::UNIT, crs: None }, y_axis, x_axis };
        if georeference == Georeference::Ignored || width == 0 || height == 0 {
            return Ok(place);
        }
        let obstacle = match axes {
            Ok(_) => place.locate(arrays, variable, &group, &found).await?,
            Err(error) => Some(error.to_string()),
        };
        match obstacle {
            Some(why) if georeference == Georeference::Required => {
                return Err(Error::data(format!("{why}; georeference=false reads it as plain pixels")));
            }
            Some(why) => place.grid.crs = Some(unplaced::pixels(&arrays.dataset.source(&variable.path).location, &why)),
            None => {}
        }
        Ok(place)
    }

    /// Sets the transform and the CRS, or gives what prevents that. `found` are the coordinates of each axis.
    async fn locate(
        &mut self,
        arrays: Arrays<'_>,
        variable: &Variable,
        group: &Attributes,
        found: &[Option<Variable>],
    ) -> Result<Option<String>> {
        let listed =
            variable.attributes.words("coordinates").filter(|name| !variable.dimensions.contains(&(*name).into()));
        let listed = try_join_all(listed.map(|name| arrays.neighbour(variable, name)).collect_vec()).await?;
        let mut auxiliary = listed.into_iter().flatten().collect_vec();
        let mut mapping = crs::grid_mapping(arrays, variable, &auxiliary).await?;
        let stated = transform::of_geozarr([&variable.attributes, group], &self.grid);
        if stated.is_none() && self.coordinates(variable, found, &auxiliary).is_none() {
            auxiliary.extend(arrays.siblings(variable).await.into_iter().filter(|other| other.path != variable.path));
        }
        let coordinates = self.coordinates(variable, found, &auxiliary);
        let in_degrees = coordinates.is_some_and(|[x, y]| (role(x), role(y)) == (Role::Longitude, Role::Latitude));

        let unit_of = |mapping: &Attributes| {
            coordinates.map_or(1.0, |[x, _]| grid_mapping::metres_per_unit(&x.attributes, mapping))
        };
        let crs_of = |mapping: &Attributes| crs::stated([&variable.attributes, group, mapping], unit_of(mapping));
        let mut crs = crs_of(&mapping);
        if let Some([x, _]) = coordinates.filter(|_| !in_degrees && matches!(crs, Ok(None))) {
            let siblings = arrays.siblings(variable).await;
            if let Some(only) = crs::unlinked_mapping(siblings, x) {
                (crs, mapping) = (crs_of(&only), only);
            }
        }
        let known = crs.clone().ok().flatten();

        let is_curvilinear = auxiliary.iter().any(|other| other.shape.len() >= 2 && role(other) == Role::Longitude);
        let of_gdal = transform::of_gdal(&mapping);
        let transform = match coordinates {
            Some([x, y]) if !is_curvilinear || known.is_some() || in_degrees => {
                // A CRS states its own unit, which may be the coordinates' already.
                let unit = if known.as_ref().is_some_and(crs::is_in_metres) { unit_of(&mapping) } else { 1.0 };
                match futures::try_join!(Spacing::read(arrays, x, unit), Spacing::read(arrays, y, unit))? {
                    (Some(x), Some(y)) => Some(transform::of_centres(x, y, stated, of_gdal)),
                    _ if stated.is_some_and(|stated| stated.is_skewed()) => stated,
                    (across, _) => {
                        let name = if across.is_none() { x.name() } else { y.name() };
                        return Ok(Some(format!("the coordinates '{name}' are irregular: not evenly spaced")));
                    }
                }
            }
            _ => stated.or(of_gdal),
        };
        self.grid.transform = transform.unwrap_or(GeoTransform::UNIT);
        let path = &variable.path;
        Ok(match (transform, crs) {
            (_, Err(error)) => Some(error.to_string()),
            (None, _) if is_curvilinear => Some(format!("the grid of '{path}' is curvilinear")),
            (None, Ok(Some(_))) => Some(format!("'{path}' has a CRS, but no transform or coordinates")),
            (None, Ok(None)) => None,
            (Some(_), Ok(crs)) => {
                let is_named = |axis: usize, wanted| Role::of(&variable.dimensions[axis], None) == wanted;
                let by_names = is_named(self.x_axis, Role::Longitude) && is_named(self.y_axis, Role::Latitude);
                self.grid.crs = crs.or_else(|| (in_degrees || (coordinates.is_none() && by_names)).then(Crs::lon_lat));
                None
            }
        })
    }

    /// Those of x and y. Some files keep their longitudes and latitudes under other names than the axes have.
    fn coordinates<'a>(
        &self,
        variable: &Variable,
        found: &'a [Option<Variable>],
        auxiliary: &'a [Variable],
    ) -> Option<[&'a Variable; 2]> {
        let along = |axis: usize| {
            let fits = |other: &&Variable| {
                other.dimensions == variable.dimensions[axis..=axis]
                    && other.shape[0] == variable.shape[axis]
                    && (role(other).is_x() || role(other).is_y())
            };
            found[axis].as_ref().or_else(|| auxiliary.iter().find(fits)).filter(|found| found.pixel_type.is_some())
        };
        along(self.x_axis).zip(along(self.y_axis)).map(Into::into)
    }

    /// The raster of bands that have the variable's axes, each turned so that y and x come last.
    pub fn raster(&self, bands: impl IntoIterator<Item = Band>) -> Raster {
        let turned = |mut band: Band| {
            band.axes
                .sort_by_key(|axis| [self.y_axis, self.x_axis].iter().position(|&spatial| spatial == axis.source_axis));
            band
        };
        Raster::new(self.grid.clone(), bands.into_iter().map(turned))
    }
}

fn role(coordinate: &Variable) -> Role {
    Role::of(coordinate.name(), Some(coordinate))
}
