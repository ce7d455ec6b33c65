//! Choosing the grid of the output.

use std::f64::consts::PI;

use geo::Coord;
use itertools::Itertools;
use sedonaj_model::crs::nearest_turn;
use sedonaj_model::{Crs, Error, GeoTransform, Grid, Result, Window};

use super::outline::Outline;

/// As in GDAL and in a TIFF that others can read.
pub const LONGEST_SIDE: i64 = i32::MAX as i64;
const WEB_MERCATOR: u32 = 3857;
const HALF_EQUATOR: f64 = PI * 6_378_137.0;
const TILE_SIDE: i64 = 256;
const DEEPEST_ZOOM: i64 = 30;
/// The share of a pixel that counts as a rounding error.
const SLACK: f64 = 1e-6;

/// How many columns, or parts of one, make a turn of longitude.
pub fn turn_in_columns(grid: &Grid) -> Option<f64> {
    let turn = grid.crs.as_ref().and_then(Crs::turn).filter(|_| !grid.transform.is_skewed())?;
    Some(grid.columns_in_turn().map_or(turn / grid.transform.scale_x.abs(), |columns| columns as f64))
}

/// The fewest whole columns that hold every place of the grid's lattice.
pub fn columns_for_turn(grid: &Grid) -> Option<i64> {
    turn_in_columns(grid).map(|columns| whole_pixels(columns).min(LONGEST_SIDE as f64) as i64)
}

fn sized(width: f64, height: f64, transform: GeoTransform, crs: Option<Crs>) -> Result<Grid> {
    match [width, height].map(|side| (1.0..=LONGEST_SIDE as f64).contains(&side) && side.fract() == 0.0) {
        [true, true] => {
            transform.check_invertible().map(|()| Grid { width: width as i64, height: height as i64, transform, crs })
        }
        _ => Err(Error::query(format!(
            "a grid of {width} by {height} pixels needs whole sides from 1 to {LONGEST_SIDE}"
        ))),
    }
}

fn whole_pixels(pixels: f64) -> f64 {
    (pixels - SLACK).ceil().max(1.0)
}

/// The same directions, with pixels so many times as wide and as high.
fn stretched(transform: &GeoTransform, across: f64, down: f64) -> GeoTransform {
    let GeoTransform { scale_x, skew_x, skew_y, scale_y, .. } = *transform;
    GeoTransform {
        scale_x: scale_x * across,
        skew_y: skew_y * across,
        skew_x: skew_x * down,
        scale_y: scale_y * down,
        ..*transform
    }
}

/// The same extent in another number of pixels.
pub fn with_size(grid: &Grid, width: f64, height: f64) -> Result<Grid> {
    let transform = stretched(&grid.transform, grid.width as f64 / width, grid.height as f64 / height);
    sized(width, height, transform, grid.crs.clone())
}

/// The same origin, with as many pixels of this size as cover the extent. The grid keeps its
/// directions, whatever the signs.
pub fn with_scale(grid: &Grid, scale_x: f64, scale_y: f64) -> Result<Grid> {
    if let Some(scale) = [scale_x, scale_y].into_iter().find(|scale| !scale.is_normal()) {
        return Err(Error::query(format!("the pixel size {scale} must be finite and not 0")));
    }
    let own = &grid.transform;
    let (across, down) =
        (scale_x.abs() / libm::hypot(own.scale_x, own.skew_y), scale_y.abs() / libm::hypot(own.scale_y, own.skew_x));
    let upright =
        GeoTransform { scale_x: scale_x.copysign(own.scale_x), scale_y: scale_y.copysign(own.scale_y), ..*own };
    let transform = if own.is_skewed() { stretched(own, across, down) } else { upright };
    sized(
        whole_pixels(grid.width as f64 / across),
        whole_pixels(grid.height as f64 / down),
        transform,
        grid.crs.clone(),
    )
}

/// `grid` with its origin moved onto its lattice through a point, and refitted to the far corner of
/// `source`: in its number of pixels if `keep_scale`, else in their size.
pub fn snapped(grid: &Grid, source: &Grid, (x, y): (f64, f64), keep_scale: bool) -> Result<Grid> {
    if !x.is_finite() || !y.is_finite() {
        return Err(Error::query(format!("the grid point ({x}, {y}) is not finite")));
    }
    let lattice = GeoTransform { origin_x: x, origin_y: y, ..grid.transform };
    let (column, row) = lattice.to_pixel(grid.transform.origin_x, grid.transform.origin_y);
    let transform = lattice.moved_to((column + SLACK).floor(), (row + SLACK).floor());
    let (far_x, far_y) = source.corners()[2];
    let (columns, rows) = transform.to_pixel(far_x, far_y);
    let (width, height) = (grid.width as f64, grid.height as f64);
    match keep_scale {
        true => sized(whole_pixels(columns.abs()), whole_pixels(rows.abs()), transform, grid.crs.clone()),
        false => sized(width, height, stretched(&transform, columns / width, rows / height), grid.crs.clone()),
    }
}

/// The north-up grid that gdalwarp chooses: over the extent, with square pixels, as many of which span
/// the diagonal as did before. It rounds its size, which may cut off half a pixel unless it must `cover`.
/// A grid round the globe is never cut short, and closes on itself unless it is given a `pixel_size` that cannot.
pub fn reprojected(source: &Grid, crs: &Crs, pixel_size: Option<f64>, cover: bool) -> Result<Grid> {
    crs.check()?;
    if source.crs.is_none() {
        return Err(Error::query("the raster has no CRS to transform from; give it one with RS_SetSRID or RS_SetCRS"));
    }
    if let Some(size) = pixel_size.filter(|size| !(size.is_finite() && *size > 0.0)) {
        return Err(Error::query(format!("the pixel size {size} must be above 0")));
    }
    source.transform.check_invertible()?;
    let same = Crs::same(source.crs.as_ref(), Some(crs));
    if same && pixel_size.is_none() && !source.transform.is_skewed() && source.transform.scale_y < 0.0 {
        return Ok(Grid { crs: Some(crs.clone()), ..source.clone() });
    }
    let has_area = |outline: &Outline| outline.extent.width() > 0.0 && outline.extent.height() > 0.0;
    let Some(Outline { extent, diagonal, goes_round }) = Outline::of(source, crs)?.filter(has_area) else {
        return Err(Error::query(format!("the raster lies outside the area of the CRS {crs}")));
    };
    let natural = diagonal / libm::hypot(source.width as f64, source.height as f64);
    let closing = extent.width() / (extent.width() / natural).round().max(1.0);
    let size = pixel_size.unwrap_or(if goes_round { closing } else { natural });
    let count = |length: f64| if cover { whole_pixels(length / size) } else { (length / size).round().max(1.0) };
    let transform = GeoTransform::from_gdal([extent.min().x, size, 0.0, extent.max().y, 0.0, -size]);
    let width = if goes_round { whole_pixels(extent.width() / size) } else { count(extent.width()) };
    sized(width, count(extent.height()), transform, Some(crs.clone()))
}

/// A tile of the web map, counted from the north-west.
pub fn web_tile(zoom: i64, x: i64, y: i64) -> Result<Grid> {
    if !(0..=DEEPEST_ZOOM).contains(&zoom) {
        return Err(Error::query(format!("the zoom level {zoom} is not between 0 and {DEEPEST_ZOOM}")));
    }
    let tiles = 1_i64 << zoom;
    if !(0..tiles).contains(&x) || !(0..tiles).contains(&y) {
        return Err(Error::query(format!("there is no tile {zoom}/{x}/{y}: x and y run from 0 to {}", tiles - 1)));
    }
    let side = 2.0 * HALF_EQUATOR / tiles as f64;
    let size = side / TILE_SIDE as f64;
    let transform = GeoTransform::from_gdal([
        x as f64 * side - HALF_EQUATOR,
        size,
        0.0,
        HALF_EQUATOR - y as f64 * side,
        0.0,
        -size,
    ]);
    Ok(Grid { width: TILE_SIDE, height: TILE_SIDE, transform, crs: Some(Crs::epsg(WEB_MERCATOR)) })
}

/// Whether two grids can be compared coordinate by coordinate. One without a CRS is in the other's.
pub fn in_one_crs(one: &Grid, other: &Grid) -> bool {
    one.crs.is_none() || other.crs.is_none() || Crs::same(one.crs.as_ref(), other.crs.as_ref())
}

/// The window of `lattice` that is `grid`, if their pixels coincide.
pub fn coinciding(grid: &Grid, lattice: &Grid) -> Option<Window> {
    if !in_one_crs(grid, lattice) {
        return None;
    }
    if grid.transform == lattice.transform {
        return Some(grid.window());
    }
    let corners = grid.corners().map(|(x, y)| lattice.transform.to_pixel(x, y));
    let (x, y, width, height) = (corners[0].0.round(), corners[0].1.round(), grid.width as f64, grid.height as f64);
    let wanted = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)];
    // The nearest pixel is the same for anything well under half a pixel.
    let fits =
        corners.iter().zip(wanted).all(|(own, wanted)| (own.0 - wanted.0).abs().max((own.1 - wanted.1).abs()) < 0.01);
    (fits && x.abs().max(y.abs()) <= LONGEST_SIDE as f64)
        .then(|| Window::new(x as i64, y as i64, grid.width, grid.height))
}

/// Whether all of `inner` is known to lie on `outer`.
pub fn holds(outer: &Grid, inner: &Grid) -> bool {
    let is_inside = |(x, y): (f64, f64)| {
        let (column, row) = outer.transform.to_pixel(x, y);
        (-SLACK..outer.width as f64 + SLACK).contains(&column) && (-SLACK..outer.height as f64 + SLACK).contains(&row)
    };
    in_one_crs(outer, inner) && inner.corners().into_iter().all(is_inside)
}

/// The smallest window of `lattice`, on its grid or off it, that holds `grid`. Where x repeats, a grid
/// from another CRS lies on the turn where it is nearest.
pub fn covering(grid: &Grid, lattice: &Grid) -> Result<Option<Window>> {
    lattice.transform.check_invertible()?;
    let corners = match &lattice.crs {
        Some(crs) if !in_one_crs(grid, lattice) => match Outline::of(grid, crs)? {
            Some(outline) => outline.extent.to_polygon().exterior().coords().map(Coord::x_y).collect_vec(),
            None => return Ok(None),
        },
        _ => grid.corners().to_vec(),
    };
    let turn = lattice.crs.as_ref().and_then(Crs::turn).filter(|_| !in_one_crs(grid, lattice));
    let middle = corners[..4].iter().map(|corner| corner.0).sum::<f64>() / 4.0;
    let shift = nearest_turn(0.0, lattice.extent().center().x - middle, turn);
    let (columns, rows): (Vec<_>, Vec<_>) =
        corners.into_iter().map(|(x, y)| lattice.transform.to_pixel(x + shift, y)).unzip();
    let along = |coordinates: Vec<f64>| {
        let (low, high) = coordinates.into_iter().minmax().into_option()?;
        let (first, end) = ((low + 0.01).floor(), (high - 0.01).ceil());
        (first.abs().max(end.abs()) <= LONGEST_SIDE as f64).then(|| first as i64..end.max(first + 1.0) as i64)
    };
    match (along(columns), along(rows)) {
        (Some(columns), Some(rows)) => Ok(Some(Window::spanning(columns, rows))),
        _ => Err(Error::query(format!("two rasters lie more than {LONGEST_SIDE} pixels apart"))),
    }
}
