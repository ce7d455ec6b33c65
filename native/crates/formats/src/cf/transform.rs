//! A variable's transform, from its coordinates or its attributes.

use itertools::Itertools;
use sedonaj_model::crs::{Cells, nearest_turn};
use sedonaj_model::{Crs, GeoTransform, Grid, PixelType, Region, Result};

use super::axes::Role;
use super::{Arrays, Attributes, Variable, coordinates};

/// How far, in cells, a centre may lie from its place on an even grid. Gaussian latitudes stay within it.
const UNEVENNESS: f64 = 0.05;

/// Evenly spaced cell centres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spacing {
    first: f64,
    /// `None` for a single cell.
    step: Option<f64>,
    /// The size of a single cell, by its bounds.
    size: Option<f64>,
    count: f64,
    /// How exactly the file's type holds a centre.
    rounding: f64,
}

/// The coordinates along one spatial axis.
pub(super) struct Centres {
    centres: Vec<f64>,
    /// Two for each cell, or none.
    bounds: Vec<f64>,
    role: Role,
    pixel_type: Option<PixelType>,
}

impl Centres {
    pub fn new(mut centres: Vec<f64>, coordinate: &Variable) -> Self {
        let role = Role::of(coordinate.name(), Some(coordinate));
        if role == Role::Longitude && !is_full_turn(&centres) {
            unwrap_longitudes(&mut centres);
        }
        Self { centres, bounds: Vec::new(), role, pixel_type: coordinate.pixel_type }
    }

    pub async fn read(arrays: Arrays<'_>, coordinate: &Variable, unit: f64) -> Result<Self> {
        let bounds = async {
            match coordinates::bounds(arrays, coordinate, 2).await? {
                Some(bounds) => coordinates::numbers_in(arrays, &bounds, Region::whole(&bounds.shape)).await,
                None => Ok(Vec::new()),
            }
        };
        let (centres, bounds) = futures::try_join!(coordinates::numbers(arrays, coordinate), bounds)?;
        let mut own = Self { bounds, ..Self::new(centres, coordinate) };
        // A cell from 0 to 360 is all round.
        for (bounds, &centre) in own.bounds.chunks_mut(2).zip(&own.centres).filter(|(bounds, _)| !is_full_turn(bounds))
        {
            let turn = (own.role == Role::Longitude).then_some(360.0);
            bounds.iter_mut().for_each(|bound| *bound = nearest_turn(*bound, centre, turn));
        }
        own.centres.iter_mut().chain(&mut own.bounds).for_each(|number| *number *= unit);
        Ok(own)
    }

    /// Each reaches to its bounds, or else half way to its neighbours.
    pub fn cells(&self) -> Cells {
        let (centres, last) = (self.centres.clone(), self.centres.len() - 1);
        if let Some(spacing) = self.spacing() {
            let (edge, step) = spacing.edge_and_step(None, 1.0);
            return Cells {
                edges: (0..=last + 1).map(|index| edge + index as f64 * step).collect(),
                centres,
                is_even: true,
            };
        }
        if last == 0 {
            return Cells { edges: vec![f64::NAN; 2], centres, is_even: false };
        }
        let sides = self.stated_sides().unwrap_or_else(|| {
            let mut outer = [centres[0] - centres[1], centres[last] - centres[last - 1]];
            let span = centres[last] - centres[0];
            let gap = 360_f64.copysign(span) - span;
            if self.role == Role::Longitude && (0.5..1.5).contains(&(2.0 * gap / (outer[1] - outer[0]))) {
                outer = [-gap, gap];
            }
            let mut sides = centres.iter().map(|&centre| (centre, centre)).collect_vec();
            (sides[0].0, sides[last].1) = (centres[0] + outer[0] / 2.0, centres[last] + outer[1] / 2.0);
            sides
        });
        let edges = [sides[0].0].into_iter().chain(inner_edges(&sides)).chain([sides[last].1]);
        let pole = if self.role == Role::Latitude { 90.0 } else { f64::INFINITY };
        Cells { edges: edges.map(|edge| edge.clamp(-pole, pole)).collect(), centres, is_even: false }
    }

    /// Where each cell begins and ends, if there are bounds, and each pair holds its centre.
    fn stated_sides(&self) -> Option<Vec<(f64, f64)>> {
        let way = (self.centres[self.centres.len() - 1] - self.centres[0]).signum();
        let in_order =
            |(&one, &other): (&f64, &f64)| if (other - one) * way < 0.0 { (other, one) } else { (one, other) };
        let sides = self.bounds.iter().tuples().map(in_order).collect_vec();
        let holds = |(&(from, to), centre): (&(f64, f64), &f64)| {
            from != to && (centre - from) * (to - centre) >= -1e-3 * (to - from).powi(2)
        };
        (!sides.is_empty() && sides.iter().zip(&self.centres).all(holds)).then_some(sides)
    }

    /// `None` if they are uneven.
    pub fn spacing(&self) -> Option<Spacing> {
        let Self { centres, bounds, .. } = self;
        let (first, last, count) = (centres[0], centres[centres.len() - 1], centres.len() as f64);
        let step = (last - first) / (count - 1.0).max(1.0);
        let epsilon = if self.pixel_type == Some(PixelType::Float32) { f32::EPSILON.into() } else { f64::EPSILON };
        let rounding = first.abs().max(last.abs()) * epsilon;
        if let [one, other] = bounds[..]
            && (one - other).abs() > 0.0
        {
            return Some(Spacing {
                first: one.midpoint(other),
                step: None,
                size: Some((one - other).abs()),
                count,
                rounding,
            });
        }
        let is_regular = |places: &[f64]| {
            let in_place = |(place, index): (&f64, u32)| {
                (place - (places[0] + f64::from(index) * step)).abs() <= step.abs() * UNEVENNESS + rounding
            };
            places.iter().zip(0..).all(in_place)
        };
        // Wide and narrow cells by turns have even centres. The outer cells may be cut short, as at a pole.
        let edges = self.stated_sides().map(|sides| inner_edges(&sides).collect_vec()).unwrap_or_default();
        let is_even = is_regular(centres) && is_regular(&edges) && (step != 0.0 || count == 1.0);
        is_even.then_some(Spacing { first, step: (count > 1.0).then_some(step), size: None, count, rounding })
    }
}

impl Spacing {
    /// Whether the coordinates lie `inset` cells inside the cells of this outer edge and step.
    fn lies_at(&self, (edge, step): (f64, f64), inset: f64) -> bool {
        let own_step = self.step.unwrap_or(step);
        let apart = |index: f64| (edge + (index + inset) * step - (self.first + index * own_step)).abs();
        apart(0.0).max(apart(self.count - 1.0)) <= step.abs() * 1e-6 + self.rounding
    }

    /// The outer edge and the step: the `stated` ones if they give the same centres, since those are not rounded.
    fn edge_and_step(&self, stated: Option<(f64, f64)>, lone_step: f64) -> (f64, f64) {
        let by_bounds = self.size.map(|size| size.copysign(lone_step));
        let step = self.step.or(by_bounds).or(stated.map(|(_, step)| step)).unwrap_or(lone_step);
        stated
            .filter(|&stated| by_bounds.is_none() && self.lies_at(stated, 0.5))
            .unwrap_or((self.first - step / 2.0, step))
    }
}

fn inner_edges(sides: &[(f64, f64)]) -> impl Iterator<Item = f64> {
    sides.iter().tuple_windows().map(|(one, next)| one.1.midpoint(next.0))
}

fn is_full_turn(longitudes: &[f64]) -> bool {
    matches!(longitudes, [one, other] if (one - other).abs() == 360.0)
}

/// Makes 350, 355, 0, 5 go on as 360, 365.
fn unwrap_longitudes(centres: &mut [f64]) {
    for index in 1..centres.len() {
        centres[index] -= ((centres[index] - centres[index - 1]) / 360.0).round_ties_even() * 360.0;
    }
}

/// Coordinates beat a stated transform, which xarray leaves as it was when it cuts or flips a cube.
fn of_centres(x: Spacing, y: Spacing, of_geozarr: Option<GeoTransform>, of_gdal: Option<GeoTransform>) -> GeoTransform {
    let across = |stated: GeoTransform| (stated.origin_x, stated.scale_x);
    let down = |stated: GeoTransform| (stated.origin_y, stated.scale_y);
    // Beside GeoZarr's transform, some writers number the cells, or give their corners.
    let say_nothing_new = |stated: &GeoTransform| {
        [(across(*stated), down(*stated)), ((0.0, 1.0), (0.0, 1.0))]
            .into_iter()
            .any(|(across, down)| x.lies_at(across, 0.0) && y.lies_at(down, 0.0))
    };
    let stated = of_geozarr.or(of_gdal);
    if let Some(kept) = stated.filter(GeoTransform::is_skewed).or(of_geozarr.filter(say_nothing_new)) {
        return kept;
    }
    let square = x.step.or(y.step).or(x.size).or(y.size).map_or(1.0, f64::abs);
    let (origin_x, scale_x) = x.edge_and_step(stated.map(across), square);
    let (origin_y, scale_y) = y.edge_and_step(stated.map(down), -square);
    GeoTransform::from_gdal([origin_x, scale_x, 0.0, origin_y, 0.0, scale_y])
}

pub(super) fn of_gdal(mapping: &Attributes) -> Option<GeoTransform> {
    let transform = GeoTransform::from_gdal(mapping.numbers("GeoTransform").try_into().ok()?);
    transform.check_invertible().is_ok().then_some(transform)
}

/// `stated` are the attributes of the variable and of its group.
pub(super) fn of_geozarr(stated: [&Attributes; 2], grid: &Grid) -> Option<GeoTransform> {
    // With node registration, the transform and the box give the centres of cells.
    let registration = stated.iter().find_map(|attributes| attributes.text("spatial:registration"));
    let inset = if registration == Some("node") { 0.5 } else { 0.0 };
    let of_matrix = |attributes: &Attributes| match attributes.numbers("spatial:transform")[..] {
        [a, b, c, d, e, f] | [a, b, c, d, e, f, _, _, _] => Some([c, a, b, f, d, e]),
        _ => None,
    };
    let of_box = |attributes: &Attributes| {
        let [west, south, east, north] = attributes.numbers("spatial:bbox").try_into().ok()?;
        let across = (east - west) / (grid.width as f64 - 2.0 * inset);
        let down = (north - south) / (grid.height as f64 - 2.0 * inset);
        (across > 0.0 && down > 0.0).then_some([west, across, 0.0, north, 0.0, -down])
    };
    let candidates = stated.into_iter().flat_map(|attributes| [of_matrix(attributes), of_box(attributes)]);
    let mut transforms = candidates.flatten().map(|terms| GeoTransform::from_gdal(terms).moved_to(-inset, -inset));
    transforms.find(|transform| transform.check_invertible().is_ok())
}

/// The grid of two axes. `stated` are GeoZarr's transform and GDAL's. An error says why they give none.
pub(super) fn grid_of([x, y]: [&Centres; 2], stated: [Option<GeoTransform>; 2], crs: Option<Crs>) -> Result<Grid> {
    let transform = match (x.spacing(), y.spacing()) {
        (Some(x), Some(y)) => of_centres(x, y, stated[0], stated[1]),
        _ => match stated[0].filter(GeoTransform::is_skewed) {
            Some(skewed) => skewed,
            None => return Grid::of_axes(&x.cells(), &y.cells(), crs.as_ref()),
        },
    };
    Ok(Grid { width: x.centres.len() as i64, height: y.centres.len() as i64, transform, crs })
}
