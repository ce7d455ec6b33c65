//! The shortcuts for a point and an area, against the full topology.

use geo::{Geometry, Point, Polygon, Relate};
use itertools::{Itertools, iproduct};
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
