//! The shortcuts of predicates and distances, against the full topology.

use geo::{Coord, Distance, Euclidean, Geometry, LineString, MultiPoint, MultiPolygon, Point, Polygon, Rect, Relate};
use itertools::{Itertools, iproduct};
use proptest::array::{uniform2, uniform3};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use sedonaj_model::geometry::{Figure, Predicate};

#[test]
fn a_point_is_located_in_boxes_and_in_shapes_that_nearly_are() {
    let shells = [
        [(1.0, 1.0), (3.0, 1.0), (3.0, 4.0), (1.0, 4.0)],
        [(3.0, 4.0), (3.0, 1.0), (1.0, 1.0), (1.0, 4.0)],
        [(1.0, 1.0), (3.0, 1.0), (3.0, 4.0), (1.0, 3.0)],
        [(2.0, 1.0), (3.0, 2.0), (2.0, 3.0), (1.0, 2.0)],
    ];
    let hole = vec![(1.75, 1.75), (2.25, 1.75), (2.0, 2.25)];
    let steps = (0..10).map(|step| f64::from(step) / 2.0).collect_vec();
    for (shell, holes, &x, &y) in iproduct!(shells, [vec![], vec![hole.into()]], &steps, &steps) {
        let (area, point) = (Polygon::new(shell.to_vec().into(), holes), Point::new(x, y));
        let matrix = area.relate(&point);
        let [one, other] = [Geometry::from(area), point.into()].map(|geometry| Figure::new(geometry).unwrap());
        let found = [Predicate::Intersects, Predicate::Contains, Predicate::Touches, Predicate::Covers]
            .map(|predicate| predicate.test(&one, &other).unwrap());
        let expected = [matrix.is_intersects(), matrix.is_contains(), matrix.is_touches(), matrix.is_covers()];
        assert_eq!(found, expected, "({x} {y}) and {shell:?}");
    }
}

/// On a coarse lattice, so that every way of touching occurs. The large ones get an index.
fn shape((kind, [x, y, side], steps): (u8, [u8; 3], [(i8, i8); 2])) -> Geometry {
    let (x, y, side) = (f64::from(x), f64::from(y), f64::from(side));
    let [one, other] = steps.map(|(east, north)| Coord { x: x + f64::from(east), y: y + f64::from(north) });
    let square = |x: f64, y: f64, side: f64| Rect::new((x, y), (x + side, y + side)).to_polygon();
    match kind {
        0 => Point(one).into(),
        1 => MultiPoint::from(vec![one, other]).into(),
        2 => LineString::from(vec![one + (0.5, 0.0).into(), other]).into(),
        3 => square(x + 0.5, y + 0.25, side / 4.0).into(),
        4 => Polygon::new(
            square(x - 2.0, y - 2.0, side + 4.0).exterior().clone(),
            vec![square(x, y, side).exterior().clone()],
        )
        .into(),
        5 => MultiPolygon(vec![square(x, y, 1.0), square(x + 2.0, y - 3.0, side)]).into(),
        6 => Polygon::new(vec![(x, y), (x + side, y - 1.0), (x + 1.0, y + side + 1.0)].into(), Vec::new()).into(),
        _ => {
            let teeth = (0..=80).map(|step| (x + f64::from(step) / 8.0, y + side + f64::from(step % 2)));
            Polygon::new(teeth.chain([(x + 10.0, y), (x, y)]).collect(), Vec::new()).into()
        }
    }
}

#[test]
fn edges_give_what_the_full_topology_gives() {
    use Predicate::*;
    let (shapes, mut runner) =
        ((0..8_u8, uniform3(1..12_u8), uniform2((-4..5_i8, -4..5_i8))).prop_map(shape), TestRunner::deterministic());
    let figures = (0..150).map(|_| Figure::new(shapes.new_tree(&mut runner).unwrap().current()).unwrap()).collect_vec();
    for (one, other) in iproduct!(&figures, &figures) {
        let (a, b) = (one.geometry(), other.geometry());
        let matrix = a.relate(b);
        for (predicate, expected) in [
            (Intersects, matrix.is_intersects()),
            (Contains, matrix.is_contains()),
            (Covers, matrix.is_covers()),
            (Touches, matrix.is_touches()),
            (Crosses, matrix.is_crosses()),
            (Overlaps, matrix.is_overlaps()),
            (Equals, matrix.is_equal_topo()),
        ] {
            assert_eq!(predicate.test(one, other).unwrap(), expected, "{predicate:?} of {a:?} and {b:?}");
        }
        assert!((one.distance(other).unwrap() - Euclidean.distance(a, b)).abs() < 1e-12, "{a:?} and {b:?}");
    }
}
