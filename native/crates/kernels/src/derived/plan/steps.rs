//! For each step: what it demands of its recipe, and the operation that carries it out.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::geometry::{check_finite, from_wkb};
use sedonaj_model::step::{Algorithm, Focal, Series, Step, Zone};
use sedonaj_model::{Crs, Error, Layer, PixelBuffer, PixelType, Recipe, Result, Window};

use super::call::Calling;
use super::direct::Direct;
use super::distance::Distances;
use super::job::Operation;
use super::mosaic::Mosaicking;
use super::regions::Regions;
use super::warp::Warping;
use crate::derived::area::PixelAreas;
use crate::derived::colors::ColorMap;
use crate::derived::interpolate::Stations;
use crate::derived::reclassify::Classes;
use crate::derived::terrain::Ground;
use crate::derived::warp::Mapping;
use crate::derived::{calc, convert, fill, focal, neighbours, terrain};
use crate::selection::{Rule, Selection};

/// Far beyond any raster, and small enough for sums and squares of pixels not to overflow.
const FARTHEST: i64 = 1 << 40;

/// Checks all that the kernels rely on, since a stored recipe may come from anywhere.
pub fn operation(recipe: &Recipe) -> Result<Box<dyn Operation>> {
    let unsuitable = || Error::data("the recipe's step does not suit its inputs, its shape or its pixel type");
    if !has_sound_shapes(recipe) {
        return Err(unsuitable());
    }
    let (&Recipe { pixel_type, nodata, ref layers, .. }, whole) = (recipe, recipe.window());
    let keeps_type = layers.iter().all(|layer| layer.band.pixel_type == pixel_type);
    let has_one_on = |window: Window| matches!(&layers[..], [layer] if layer.window() == window);
    let (is_byte, is_double) = (pixel_type == PixelType::UInt8, pixel_type == PixelType::Float64);
    let select = |zone: &Zone| -> Result<Selection> {
        let geometry = from_wkb(&zone.wkb.0)?;
        check_finite(&geometry)?;
        Ok(Selection::in_pixels(&geometry, whole, Rule::all_touched(zone.all_touched)))
    };
    let series = |series: Series| -> Result<Box<dyn Operation>> {
        series.check(layers.len())?;
        let lie_alike =
            layers.chunks(series.bands).all(|row| row.iter().map(|layer| (layer.window(), layer.turn)).all_equal());
        if lie_alike { Ok(Box::new(series)) } else { Err(unsuitable()) }
    };
    let is_of_plane = has_one_on(whole) && recipe.shape.len() == 2;
    let may_reach = |radius: i64| has_one_on(whole) && is_double && (0..=Step::LARGEST_RADIUS).contains(&radius);
    let reaching = |radius: i64, mut direct: Direct| {
        (direct.halo, direct.widens) = (radius, true);
        direct
    };
    Ok(Box::new(match recipe.step {
        Step::Mosaic if keeps_type => return Ok(Box::new(Mosaicking)),
        Step::Composite(statistic) if is_double => return series(Series::of(statistic)),
        Step::Series(ref own) if is_double => return series(own.clone()),
        Step::Distance { ref grid, most } if is_of_plane && is_double => {
            return Ok(Box::new(Distances::new(grid, whole, most)?));
        }
        Step::Call(ref call) if recipe.shape.len() == 2 && call.grid.window() == whole => {
            return Ok(Box::new(Calling::new(call, recipe)?));
        }
        Step::RegionSize if is_of_plane && is_double => return Ok(Box::new(Regions::new(&layers[0], None)?)),
        Step::Sieve { least } if is_of_plane && keeps_type => {
            return Ok(Box::new(Regions::new(&layers[0], Some(least))?));
        }
        Step::Warp { algorithm, ref source, ref output } if has_one_on(source.window()) && output.window() == whole => {
            let is_sum = algorithm == Algorithm::Sum;
            if !(if is_sum { is_double && nodata.is_some() } else { keeps_type }) {
                return Err(unsuitable());
            }
            let mapping = Mapping::new(source, output)?.keeping_totals(is_sum);
            return Ok(Box::new(Warping(mapping.closed(layers[0].turn == Some(source.width)), algorithm)));
        }
        Step::Fill { ref zone } if layers.len() == 1 && keeps_type => {
            let (zone, nodata) = (zone.as_ref().map(select).transpose()?.map(Arc::new), nodata.ok_or_else(unsuitable)?);
            let kept = zone.clone();
            let mut direct = Direct::of_one(move |tile, window| {
                let mut spans = Vec::new();
                match &kept {
                    Some(zone) => zone.for_each_span(tile.window, |row, columns| spans.push((row, columns))),
                    None => spans.extend(tile.window.rows().map(|row| (row, tile.window.columns()))),
                }
                fill::keep_spans(tile, spans.into_iter(), &window, nodata)
            });
            direct.zone = zone;
            direct
        }
        Step::Convert if has_one_on(whole) => Direct::of_one(move |tile, _| convert::convert(tile, pixel_type, nodata)),
        Step::Validity if has_one_on(whole) && is_byte => Direct::of_one(|tile, _| fill::validity(tile)),
        Step::Calc(ref program) if is_double => {
            program.check(layers.len())?;
            let program = program.clone();
            Direct::new(move |tiles, window| calc::run(&program, tiles, window))
        }
        Step::Focal { statistic: Focal::Quantile(fraction), .. } if !(0.0..=1.0).contains(&fraction) => {
            return Err(unsuitable());
        }
        Step::Focal { statistic, radius } if may_reach(radius) => {
            let (turn, kernel) =
                (layers[0].turn, if statistic.is_separable() { focal::focal } else { neighbours::focal });
            reaching(radius, Direct::of_one(move |tile, window| kernel(tile, window, statistic, radius, turn)))
        }
        Step::Convolve(ref weights) => {
            let (radius, weights) = (neighbours::radius_of(weights)?, weights.clone());
            may_reach(radius).then_some(()).ok_or_else(unsuitable)?;
            reaching(radius, Direct::of_one(move |tile, window| neighbours::convolve(tile, window, &weights, radius)))
        }
        Step::FillGaps { radius } if may_reach(radius) => {
            reaching(radius, Direct::of_one(move |tile, window| neighbours::fill_gaps(tile, window, radius)))
        }
        Step::Reclassify { ref classes, otherwise } if has_one_on(whole) && is_double => {
            let classes = Classes::new(classes, otherwise, layers[0].band.pixel_type);
            Direct::of_one(move |tile, _| classes.apply(tile))
        }
        Step::Interpolate { ref grid, ref points } if is_double => {
            let stations = Stations::new(grid, points)?;
            Direct::new(move |_, window| stations.surface(window))
        }
        Step::Terrain { measure, transform, in_degrees, ref crs, metres_per_height }
            if has_one_on(whole) && pixel_type == measure.pixels().0 =>
        {
            let ground = match crs.clone().or_else(|| in_degrees.then(Crs::lon_lat)) {
                Some(crs) => Ground::new(transform, &crs, metres_per_height)?,
                None => Ground::flat(transform),
            };
            let mut direct = Direct::of_one(move |tile, window| terrain::measure(tile, window, measure, &ground));
            direct.halo = 1;
            direct
        }
        Step::Area(ref grid) if is_double => {
            let areas = PixelAreas::new(grid)?;
            Direct::new(move |_, window| areas.measure(window))
        }
        Step::Rasterize(ref zones) if is_double => {
            let zones: Vec<_> =
                zones.iter().map(|(zone, value)| select(zone).map(|zone| (zone, *value))).try_collect()?;
            Direct::new(move |_, window| burn(&zones, window))
        }
        Step::Color { ref map, channel, min, max } if has_one_on(whole) && is_byte && channel < 4 => {
            let map = ColorMap::parse(map)?;
            Direct::of_one(move |tile, _| map.channel(tile, channel, min, max))
        }
        _ => return Err(unsuitable()),
    }))
}

fn has_sound_shapes(recipe: &Recipe) -> bool {
    let is_sound = |shape: &[i64]| shape.len() >= 2 && shape.iter().all(|length| (0..FARTHEST).contains(length));
    let fits = |layer: &Layer| {
        let shape = layer.band.shape();
        is_sound(&shape)
            && shape[..shape.len() - 2] == recipe.shape[..recipe.shape.len() - 2]
            && [layer.x, layer.y].iter().all(|offset| (-FARTHEST..FARTHEST).contains(offset))
            && layer.turn.is_none_or(|turn| (1..=layer.window().width).contains(&turn))
    };
    is_sound(&recipe.shape) && recipe.layers.iter().all(fits)
}

fn burn(zones: &[(Selection, f64)], window: Window) -> Result<PixelBuffer> {
    let mut pixels = PixelBuffer::filled(window.pixels(), f64::NAN)?;
    let values = pixels.pixels_mut::<f64>();
    for (selection, value) in zones {
        selection.for_each_span(window, |row, columns| {
            let start = (row - window.y) * window.width - window.x;
            values[(start + columns.start) as usize..(start + columns.end) as usize].fill(*value);
        });
    }
    Ok(pixels)
}
