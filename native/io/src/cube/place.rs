//! Where a variable lies: its spatial axes, transform and CRS.

use futures::future::try_join_all;
use sedonaj_raster::{Band, Crs, Error, GeoTransform, Grid, PixelType, Raster, Result};

use super::axes::{Role, spatial_axes};
use super::{Attributes, Dataset, Variable, coordinates, crs, grid_mapping};

/// How far, in cells, a centre may lie from its place on an even grid. Gaussian latitudes stay within it.
const UNEVENNESS: f64 = 0.05;
const HINT: &str = "georeference=false reads it as plain pixels";

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub grid: Grid,
    /// Positions among the variable's axes.
    pub y_axis: usize,
    pub x_axis: usize,
}

impl Place {
    pub async fn of(dataset: &dyn Dataset, variable: &Variable, georeference: bool) -> Result<Self> {
        let group = dataset.attributes(&variable.path).await?;
        let found =
            try_join_all((0..variable.shape.len()).map(|axis| coordinates::find(dataset, variable, axis))).await?;
        let roles: Vec<_> =
            variable.dimensions.iter().zip(&found).map(|(name, found)| Role::of(name, found.as_ref())).collect();
        let stated = [&variable.attributes, &group];
        let [y_axis, x_axis] = spatial_axes(variable, &roles, stated)?;
        let (width, height) = (variable.shape[x_axis], variable.shape[y_axis]);
        let mut grid = Grid { width, height, transform: GeoTransform::UNIT, crs: None };
        if !georeference || width == 0 || height == 0 {
            return Ok(Self { grid, y_axis, x_axis });
        }

        let auxiliary =
            variable.attributes.words("coordinates").filter(|name| !variable.dimensions.contains(&(*name).into()));
        let auxiliary =
            try_join_all(auxiliary.map(|name| variable.neighbour(name, dataset)).collect::<Vec<_>>()).await?;
        let auxiliary: Vec<_> = auxiliary.into_iter().flatten().collect();
        let mapping = crs::grid_mapping(dataset, variable, &auxiliary).await?;
        // Some files keep their longitudes and latitudes under other names than the axes have.
        let along = |axis: usize| {
            let is_spatial = |role: Role| role.is_x() || role.is_y();
            let fits = |other: &&Variable| {
                other.dimensions == variable.dimensions[axis..=axis] && is_spatial(Role::of(other.name(), Some(other)))
            };
            found[axis].as_ref().or_else(|| auxiliary.iter().find(fits)).filter(|found| found.pixel_type.is_some())
        };
        let coordinates = along(x_axis).zip(along(y_axis));
        let role = |found: &Variable| Role::of(found.name(), Some(found));
        let (x_role, y_role) = coordinates.map_or((roles[x_axis], roles[y_axis]), |(x, y)| (role(x), role(y)));
        let in_degrees = (x_role, y_role) == (Role::Longitude, Role::Latitude);

        let unit = coordinates.map_or(1.0, |(x, _)| grid_mapping::metres_per_unit(&x.attributes, &mapping));
        grid.crs = crs::stated([&variable.attributes, &group, &mapping], unit)?;
        let is_curvilinear = auxiliary.iter().any(|other| other.shape.len() == 2 && role(other) == Role::Longitude);
        let transform = match (geozarr_transform(stated, &grid), coordinates) {
            (Some(transform), _) => Some(transform),
            (None, Some((x, y))) if !is_curvilinear || grid.crs.is_some() || in_degrees => {
                // A CRS states its own unit, which may be the coordinates' already.
                let unit = if grid.crs.as_ref().is_some_and(crs::is_in_metres) { unit } else { 1.0 };
                let (x, y) = futures::try_join!(Spacing::read(dataset, x, unit), Spacing::read(dataset, y, unit))?;
                Some(transform_of_centres(x, y, gdal_transform(&mapping)))
            }
            (None, _) => gdal_transform(&mapping),
        };
        match transform {
            Some(transform) => grid.transform = transform,
            None if is_curvilinear => {
                return Err(Error::data(format!("the grid of '{}' is curvilinear; {HINT}", variable.path)));
            }
            None if grid.crs.is_some() => {
                return Err(Error::data(format!(
                    "'{}' has a CRS, but no transform or coordinates; {HINT}",
                    variable.path
                )));
            }
            None => {}
        }
        if grid.crs.is_none() && in_degrees && transform.is_some() {
            grid.crs = Some(Crs::lon_lat());
        }
        Ok(Self { grid, y_axis, x_axis })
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

/// Evenly spaced cell centres.
#[derive(Clone, Copy, Debug)]
struct Spacing {
    first: f64,
    /// `None` for a single cell.
    step: Option<f64>,
    count: f64,
    /// How exactly the file's type holds a centre.
    rounding: f64,
}

impl Spacing {
    async fn read(dataset: &dyn Dataset, coordinate: &Variable, unit: f64) -> Result<Self> {
        let mut centres = coordinates::numbers(dataset, coordinate).await?;
        if Role::of(coordinate.name(), Some(coordinate)) == Role::Longitude {
            unwrap_longitudes(&mut centres);
        }
        centres.iter_mut().for_each(|centre| *centre *= unit);
        let (first, last, count) = (centres[0], centres[centres.len() - 1], centres.len() as f64);
        let step = (last - first) / (count - 1.0).max(1.0);
        let epsilon =
            if coordinate.pixel_type == Some(PixelType::Float32) { f32::EPSILON.into() } else { f64::EPSILON };
        let rounding = first.abs().max(last.abs()) * epsilon;
        let in_place = |(centre, index): (&f64, u32)| {
            (centre - (first + f64::from(index) * step)).abs() <= step.abs() * UNEVENNESS + rounding
        };
        if !centres.iter().zip(0..).all(in_place) || (step == 0.0 && count > 1.0) {
            let name = coordinate.name();
            return Err(Error::data(format!("the coordinates '{name}' are irregular: not evenly spaced; {HINT}")));
        }
        Ok(Self { first, step: (count > 1.0).then_some(step), count, rounding })
    }

    /// The outer edge and the step: the `stated` ones if they give the same centres, since those are not rounded.
    fn edge_and_step(&self, stated: Option<(f64, f64)>, lone_step: f64) -> (f64, f64) {
        let step = self.step.or(stated.map(|(_, step)| step)).unwrap_or(lone_step);
        let agrees = |&(edge, stated_step): &(f64, f64)| {
            let apart = |index: f64| (edge + (index + 0.5) * stated_step - (self.first + index * step)).abs();
            apart(0.0).max(apart(self.count - 1.0)) <= step.abs() * 1e-6 + self.rounding
        };
        stated.filter(agrees).unwrap_or((self.first - step / 2.0, step))
    }
}

/// Makes 350, 355, 0, 5 go on as 360, 365.
fn unwrap_longitudes(centres: &mut [f64]) {
    for index in 1..centres.len() {
        centres[index] -= ((centres[index] - centres[index - 1]) / 360.0).round_ties_even() * 360.0;
    }
}

/// Coordinates beat a `GeoTransform`, which xarray leaves as it was when it cuts or flips a cube.
fn transform_of_centres(x: Spacing, y: Spacing, stated: Option<GeoTransform>) -> GeoTransform {
    if let Some(skewed) = stated.filter(GeoTransform::is_skewed) {
        return skewed;
    }
    let square = x.step.or(y.step).map_or(1.0, f64::abs);
    let (origin_x, scale_x) = x.edge_and_step(stated.map(|stated| (stated.origin_x, stated.scale_x)), square);
    let (origin_y, scale_y) = y.edge_and_step(stated.map(|stated| (stated.origin_y, stated.scale_y)), -square);
    GeoTransform::from_gdal([origin_x, scale_x, 0.0, origin_y, 0.0, scale_y])
}

fn gdal_transform(mapping: &Attributes) -> Option<GeoTransform> {
    let transform = GeoTransform::from_gdal(mapping.numbers("GeoTransform").try_into().ok()?);
    transform.check_invertible().is_ok().then_some(transform)
}

fn geozarr_transform(stated: [&Attributes; 2], grid: &Grid) -> Option<GeoTransform> {
    let of_matrix = |attributes: &Attributes| match attributes.numbers("spatial:transform")[..] {
        [a, b, c, d, e, f] | [a, b, c, d, e, f, _, _, _] => Some([c, a, b, f, d, e]),
        _ => None,
    };
    let of_box = |attributes: &Attributes| {
        let [west, south, east, north] = attributes.numbers("spatial:bbox").try_into().ok()?;
        // With node registration the box runs through the centres of the outer cells.
        let inset = if attributes.text("spatial:registration") == Some("node") { 0.5 } else { 0.0 };
        let across = (east - west) / (grid.width as f64 - 2.0 * inset);
        let down = (north - south) / (grid.height as f64 - 2.0 * inset);
        (across > 0.0 && down > 0.0).then_some([west - inset * across, across, 0.0, north + inset * down, 0.0, -down])
    };
    let candidates = stated.into_iter().flat_map(|attributes| [of_matrix(attributes), of_box(attributes)]);
    candidates.flatten().map(GeoTransform::from_gdal).find(|transform| transform.check_invertible().is_ok())
}
