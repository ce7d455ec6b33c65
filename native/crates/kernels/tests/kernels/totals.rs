//! `Sum` across poles, rims and tears, against the source's own total and the areas of its pixels.

use itertools::Itertools;
use sedonaj_kernels::derived::warp::{Algorithm, Canvas, Mapping, grids, plan};
use sedonaj_model::{Crs, GeoTransform, Grid, Nodata, PixelType};

use crate::scene::{pixels, plane_of};

const DEGREES: &str = "+proj=longlat";
const ROTATED: &str = "+proj=ob_tran +o_proj=longlat +o_lat_p=39.25 +lon_0=18";
const EUROPE: &str = "+proj=laea +lat_0=52 +lon_0=10";
const ARCTIC: &str = "+proj=stere +lat_0=90";

fn crs(map: &str) -> Crs {
    Crs::from_proj_string(&format!("{map} +datum=WGS84")).unwrap()
}

fn grid(map: &str, (width, height): (i64, i64), [west, south, east, north]: [f64; 4]) -> Grid {
    let transform = [west, (east - west) / width as f64, 0.0, north, 0.0, (south - north) / height as f64];
    Grid { width, height, transform: GeoTransform::from_gdal(transform), crs: Some(crs(map)) }
}

fn summed(source: &Grid, values: &[f64], output: &Grid) -> Vec<f64> {
    let (plane, window) = (plane_of(values, source.width, source.height), output.window());
    let mut canvas = Canvas::new(Algorithm::Sum, window, PixelType::Float64, Some(Nodata::of(f64::NAN))).unwrap();
    let mapping = Mapping::new(source, output).unwrap().keeping_totals(true);
    for piece in plan(&mapping, Algorithm::Sum, window).unwrap() {
        canvas.paint(&piece, &plane.tile(piece.source).unwrap()).unwrap();
    }
    canvas.finish().pixels::<f64>().to_vec()
}

#[test]
fn totals_are_kept() {
    let globe = grid(DEGREES, (36, 18), [-180.0, -90.0, 180.0, 90.0]);
    let cap = grid(DEGREES, (12, 25), [-15.0, -90.0, 345.0, -40.0]);
    let arctic = grid(ARCTIC, (20, 20), [-3e6, -3e6, 3e6, 3e6]);
    let pacific = grid("+proj=eqearth +lon_0=150", (9, 7), [12e6, 0.0, 15e6, 2e6]);
    let cylinder = grid("+proj=eqc", (24, 12), [-20_037_508.34, -10_018_754.17, 20_037_508.34, 10_018_754.17]);
    let world = |map| grid(map, (12, 6), [-180.0, -90.0, 180.0, 90.0]);
    let maps = [EUROPE, ROTATED, "+proj=aeqd +lat_0=90", "+proj=moll", "+proj=sinu", "+proj=eqearth", "+proj=igh"];
    let chosen = maps.map(|map| (&globe, map)).into_iter().chain([(&cap, ROTATED), (&cylinder, EUROPE)]);
    let chosen = chosen.map(|(source, map)| (source, map, grids::reprojected(source, &crs(map), None, true).unwrap()));
    let given = [
        (&arctic, ROTATED, world(ROTATED)),
        (&arctic, DEGREES, world(DEGREES)),
        (&pacific, DEGREES, world(DEGREES)),
        (&globe, "one pixel", grid("+proj=moll", (1, 1), [-2e7, -1e7, 2e7, 1e7])),
    ];
    for (source, name, output) in chosen.chain(given) {
        // Most of the total lies in the first and the last row, beside the poles.
        let value = |(column, row)| if row % (source.height - 1) == 0 { 100 + column } else { row } as f64;
        let values = pixels(source.window()).map(value).collect_vec();
        let total: f64 = summed(source, &values, &output).iter().filter(|value| !value.is_nan()).sum();
        let share = total / values.iter().sum::<f64>();
        assert!((share - 1.0).abs() < 1e-3, "{share} of the total of {source:?} is on {name}");
    }
}

/// Both maps keep areas, so a pixel that is wholly on the output's holds as many of the source's as fit into it.
#[test]
fn an_even_spread_stays_even_up_to_the_rim() {
    let sphere = |map: &str| Some(Crs::from_proj_string(&format!("{map} +R=1000000")).unwrap());
    let half_turn = std::f64::consts::PI * 1e6;
    let source = Grid { crs: sphere("+proj=cea"), ..grid(DEGREES, (30, 20), [-half_turn, -1e6, half_turn, 1e6]) };
    let output = Grid { crs: sphere(EUROPE), ..grid(DEGREES, (20, 20), [-2e6, -2e6, 2e6, 2e6]) };
    let right = (output.transform.determinant() / source.transform.determinant()).abs();
    for (found, (column, row)) in summed(&source, &[1.0; 600], &output).into_iter().zip(pixels(output.window())) {
        let farthest = |index: i64| (index as f64 - 9.5).abs() + 0.5;
        if farthest(column).hypot(farthest(row)) < 10.0 {
            assert!((found / right - 1.0).abs() < 4e-3, "{column}, {row} has {found}, not {right}");
        }
    }
}
