//! Moving areas between CRSs, against moving single points the other way.

use geo::{Coord, CoordsIter, Geometry, Intersects, LineString, Rect};
use itertools::iproduct;
use sedonaj_model::crs::Transformer;
use sedonaj_model::geometry::{Figure, Placement, Predicate, into_crs};
use sedonaj_model::{Crs, GeoTransform, Grid};

const MAPS: [&str; 14] = [
    "+proj=utm +zone=60",
    "+proj=tmerc +lon_0=-2",
    "+proj=stere +lat_0=-90",
    "+proj=laea +lat_0=52 +lon_0=10",
    "+proj=aeqd +lat_0=-30 +lon_0=170",
    "+proj=ortho +lat_0=60 +lon_0=-100",
    "+proj=lcc +lat_1=33 +lat_2=45 +lon_0=-97",
    "+proj=aea +lat_1=-18 +lat_2=-36 +lon_0=132",
    "+proj=merc +lon_0=150",
    "+proj=cea +lat_ts=30",
    "+proj=moll +lon_0=160",
    "+proj=robin",
    "+proj=igh",
    "+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18",
];

#[test]
fn a_moved_box_holds_the_points_that_it_held_and_can_be_moved_back() {
    let boxes = [[-180.0, -90.0, 180.0, 90.0], [-180.0, 61.0, 180.0, 90.0], [101.0, -51.0, 251.0, 33.0]];
    let lattice =
        iproduct!((-175..180).step_by(20), (-85..90).step_by(10)).map(|(x, y)| Coord::from((x.into(), y.into())));
    let degrees = Crs::lon_lat();
    for (map, [west, south, east, north]) in iproduct!(MAPS, boxes) {
        let crs = Crs::from_proj_string(&format!("{map} +datum=WGS84")).unwrap();
        let (zone, there) = (Rect::new((west, south), (east, north)), Transformer::new(&degrees, &crs).unwrap());
        let moved = into_crs(zone.to_polygon().into(), Some(&degrees), Some(&crs)).expect(map).geometry;
        let back = into_crs(moved.clone(), Some(&crs), Some(&degrees)).expect(map).geometry;
        let [moved, back] = [moved, back].map(|area| Figure::new(area).unwrap());
        let holds = |area: &Figure, at: Coord| {
            Predicate::Intersects.test(area, &Figure::new(Geometry::Point(at.into())).unwrap()).unwrap()
        };
        for at in lattice.clone() {
            // Nearer than this to their origin, all these maps are sound.
            let Some(place) = there.transform_point(at.x, at.y).unwrap().filter(|(x, y)| x.hypot(*y) < 1.05e7) else {
                continue;
            };
            let expected = zone.intersects(&at) || zone.intersects(&Coord { x: at.x + 360.0, y: at.y });
            assert_eq!([holds(&moved, place.into()), holds(&back, at)], [expected; 2], "{at:?} of {zone:?} on {map}");
        }
    }
}

/// The last of the 25 columns is the first again. The line leaves by column 23 and comes back in column 0.
#[test]
fn a_line_across_the_seam_stays_out_of_a_repeated_column() {
    let transform = GeoTransform::from_gdal([20.0, 15.0, 0.0, 90.0, 0.0, -15.0]);
    let grid = Grid { width: 25, height: 12, transform, crs: Some(Crs::lon_lat()) };
    let line = LineString::from(vec![(10.0, 5.0), (30.0, 5.0)]);
    let placed = Placement::new(&grid, grid.crs.as_ref()).unwrap().to_pixels(line.into()).unwrap();
    assert_eq!(placed.coords_iter().map(|at| at.x.floor()).collect::<Vec<_>>(), [23.0, 23.0, 0.0, 0.0]);
}
