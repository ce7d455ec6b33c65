//! Where a variable lies: its spatial axes, transform and CRS.

mod curvilinear;

use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Band, Crs, Error, GeoTransform, Grid, Raster, Result};
use sedonaj_reader::Options;

use self::curvilinear::Curvilinear;
use super::axes::{Role, positions, role, spatial_axes};
use super::transform::{self, Centres};
use super::{Arrays, Attributes, Variable, coordinates, crs, grid_mapping};
use crate::unplaced;

/// What to do about a grid's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Georeference {
    /// The grid counts pixels, and has no CRS.
    Ignored,
    /// A grid that cannot be placed is an error.
    Required,
    /// As `Required`, and the grid may move from step to step.
    Moving,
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
    /// The axes along which the grid moves, and the grid at each of their positions, in C order.
    pub moving: Vec<usize>,
    pub grids: Vec<Grid>,
}

impl Place {
    pub async fn of(arrays: Arrays<'_>, variable: &Variable, georeference: Georeference) -> Result<Self> {
        let group = arrays.attributes(variable).await?;
        let rank = variable.shape.len();
        let mut found = try_join_all((0..rank).map(|axis| coordinates::find(arrays, variable, axis))).await?;
        let mut auxiliary = arrays.auxiliary(variable).await?;
        let roles_of = |found: &[Option<Variable>]| {
            variable.dimensions.iter().zip(found).map(|(name, found)| Role::of(name, found.as_ref())).collect_vec()
        };
        let spans_map = |found: &[Option<Variable>]| {
            let roles = || found.iter().flatten().map(role);
            roles().any(Role::is_x) && roles().any(Role::is_y)
        };
        if !spans_map(&found) && georeference != Georeference::Ignored {
            adopt(variable, &mut found, &auxiliary);
        }
        if !spans_map(&found) && georeference != Georeference::Ignored {
            auxiliary.extend(nearest_first(variable, arrays.siblings(variable).await));
            adopt(variable, &mut found, &auxiliary);
        }
        let axes = spatial_axes(variable, &roles_of(&found), [&variable.attributes, &group]);
        let mut place = Self::unplaced(variable, axes.clone().unwrap_or([rank - 2, rank - 1]));
        if georeference == Georeference::Ignored || place.grid.width == 0 || place.grid.height == 0 {
            return axes.map(|_| place);
        }
        let obstacle = match (curvilinear::is_unstructured(variable, &auxiliary) && !spans_map(&found), axes) {
            (true, _) => {
                Some(format!("'{}' is on an unstructured grid, whose cells lie in no rows and columns", variable.path))
            }
            (_, Err(error)) if Curvilinear::among(variable, &auxiliary).is_none() => Some(error.to_string()),
            _ => place.locate(arrays, variable, &group, &found, &auxiliary).await?,
        };
        let moves = (georeference != Georeference::Moving && !place.moving.is_empty())
            .then(|| format!("the grid of '{}' moves from step to step, which only read_cube can show", variable.path));
        match obstacle.or(moves) {
            Some(why) if georeference != Georeference::Attempted => {
                return Err(Error::data(format!("{why}; georeference=false reads it as plain pixels")));
            }
            Some(why) => {
                place = Self::unplaced(variable, [place.y_axis, place.x_axis]);
                place.grid.crs = Some(unplaced::pixels(&arrays.dataset.source(&variable.path).location, &why));
            }
            None => {}
        }
        Ok(place)
    }

    fn unplaced(variable: &Variable, [y_axis, x_axis]: [usize; 2]) -> Self {
        let (width, height) = (variable.shape[x_axis], variable.shape[y_axis]);
        Self {
            grid: Grid { width, height, transform: GeoTransform::UNIT, crs: None },
            y_axis,
            x_axis,
            moving: Vec::new(),
            grids: Vec::new(),
        }
    }

    /// Sets the grid, or gives what prevents that. `found` are the coordinates of each axis.
    async fn locate(
        &mut self,
        arrays: Arrays<'_>,
        variable: &Variable,
        group: &Attributes,
        found: &[Option<Variable>],
        auxiliary: &[Variable],
    ) -> Result<Option<String>> {
        let mut mapping = crs::grid_mapping(arrays, variable, auxiliary).await?;
        let along = |axis: usize| found[axis].as_ref().filter(|found| found.pixel_type.is_some());
        let coordinates: Option<[&Variable; 2]> = along(self.x_axis).zip(along(self.y_axis)).map(Into::into);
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
        let stated = [transform::of_geozarr([&variable.attributes, group], &self.grid), transform::of_gdal(&mapping)];
        let has_transform = stated.iter().any(Option::is_some);

        let is_placed =
            in_degrees || stated[0].is_some() || known.is_some() && (coordinates.is_some() || has_transform);
        if let Some(curvilinear) = Curvilinear::among(variable, auxiliary).filter(|_| !is_placed) {
            return curvilinear.locate(arrays, variable, self).await;
        }
        let crs = match crs {
            Ok(crs) => crs,
            Err(error) => return Ok(Some(error.to_string())),
        };
        let path = &variable.path;
        match (coordinates, stated[0].or(stated[1])) {
            (Some([x, y]), _) => {
                // A CRS states its own unit, which may be the coordinates' already.
                let unit = if known.as_ref().is_some_and(crs::is_in_metres) { unit_of(&mapping) } else { 1.0 };
                let (across, down) =
                    futures::try_join!(Centres::read(arrays, x, unit), Centres::read(arrays, y, unit))?;
                match transform::grid_of([&across, &down], stated, crs.or_else(|| in_degrees.then(Crs::lon_lat))) {
                    Ok(grid) => self.grid = grid,
                    Err(why) => {
                        return Ok(Some(format!(
                            "the coordinates '{}' and '{}' are irregular: {why}",
                            x.name(),
                            y.name()
                        )));
                    }
                }
            }
            (None, Some(transform)) => {
                let is_named = |axis: usize, wanted| Role::of(&variable.dimensions[axis], None) == wanted;
                let by_names = is_named(self.x_axis, Role::Longitude) && is_named(self.y_axis, Role::Latitude);
                (self.grid.transform, self.grid.crs) = (transform, crs.or_else(|| by_names.then(Crs::lon_lat)));
            }
            (None, None) => return Ok(crs.map(|_| format!("'{path}' has a CRS, but no transform or coordinates"))),
        }
        Ok(None)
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

/// Gives axes that have no coordinates those that lie along them under another name.
fn adopt(variable: &Variable, found: &mut [Option<Variable>], others: &[Variable]) {
    let only = |is_wanted: fn(Role) -> bool, taken: Option<usize>| {
        let mut fitting = others.iter().filter(|other| other.shape.len() == 1 && is_wanted(role(other)));
        fitting.find_map(|other| Some((*positions(other, variable, taken)?.first()?, other)))
    };
    let y = only(Role::is_y, None);
    let x = only(Role::is_x, y.map(|(axis, _)| axis));
    for (axis, other) in x.into_iter().chain(y) {
        found[axis].get_or_insert_with(|| other.clone());
    }
}

/// The other variables, those of its own group first.
fn nearest_first(variable: &Variable, mut others: Vec<Variable>) -> Vec<Variable> {
    others.retain(|other| other.path != variable.path);
    let shared_groups = |other: &Variable| {
        other.path.split('/').zip(variable.path.split('/')).take_while(|(one, own)| one == own).count()
    };
    others.sort_by_key(|other| std::cmp::Reverse(shared_groups(other)));
    others
}
