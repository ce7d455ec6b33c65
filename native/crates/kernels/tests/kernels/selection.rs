//! The three selection rules against a test of every pixel.

use std::collections::BTreeMap;

use geo::{Coord, Densify, Euclidean, Geometry, Intersects, LineString, MultiPolygon, Polygon, Rect, Translate};
use proptest::prelude::*;
use sedonaj_kernels::selection::{Rule, Selection};
use sedonaj_model::{Band, Cut, PixelType, Window};

use crate::scene::{Layout, assert_close, covered, holds_centre, layouts, pixels, seeded, stars};

/// Wider than one word of bits.
const GRID: Window = Window { x: 0, y: 0, width: 70, height: 24 };

/// The fraction of each selected pixel, gathered window by window.
fn selected(geometry: impl Into<Geometry>, rule: Rule, layout: Layout) -> BTreeMap<(i64, i64), f64> {
    let selection = Selection::in_pixels(&geometry.into(), GRID, rule);
    let cut = Cut::new(&Band::plane(PixelType::UInt8, GRID.width, GRID.height), &layout.block, layout.pays_per_pixel);
    let mut found = BTreeMap::new();
    for window in selection.windows(&cut) {
        selection.for_each_fraction(window, |row, columns, fraction| {
            columns.for_each(|column| assert_eq!(found.insert((column, row), fraction), None, "selected twice"));
        });
    }
    assert_eq!(selection.is_empty(), found.is_empty());
    found
}

fn square((column, row): (i64, i64), margin: f64) -> Rect {
    let (x, y) = (column as f64, row as f64);
    Rect::new((x - margin, y - margin), (x + 1.0 + margin, y + 1.0 + margin))
}

fn lines() -> impl Strategy<Value = LineString> {
    prop::collection::vec((-20.0..90.0, -10.0..34.0), 2..6).prop_map(LineString::from)
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_pixel_is_selected_once_if_any_part_holds_its_centre(parts in prop::collection::vec(stars(50.0), 1..4), layout in layouts()) {
        let found = selected(MultiPolygon(parts.clone()), Rule::Centre, layout);
        for pixel in pixels(GRID) {
            assert_eq!(found.contains_key(&pixel), parts.iter().any(|part| holds_centre(part, pixel)), "{pixel:?}");
        }
    }

    #[test]
    fn all_touched_selects_what_a_polygon_or_line_reaches(polygon in stars(50.0), line in lines(), layout in layouts()) {
        for geometry in [Geometry::from(polygon), line.into()] {
            let found = selected(geometry.clone(), Rule::Touched, layout);
            // An edge that leans by less than a hundredth of a pixel counts as straight.
            for pixel in pixels(GRID) {
                let is_selected = found.contains_key(&pixel);
                assert_eq!(geometry.intersects(&square(pixel, if is_selected { 0.011 } else { -0.011 })), is_selected, "{pixel:?}");
            }
        }
    }

    #[test]
    fn a_thin_line_stays_near_its_course_however_it_is_cut(line in lines(), a in layouts(), b in layouts()) {
        let found = selected(line.clone(), Rule::Centre, a);
        assert!(found.keys().all(|&pixel| line.intersects(&square(pixel, 1.0))));
        assert_eq!(found, selected(line, Rule::Centre, b));
    }

    #[test]
    fn a_long_border_is_trimmed_to_what_bears_on_the_grid(polygon in stars(200.0), layout in layouts()) {
        let dense = Euclidean.densify(&polygon, 0.1);
        let kept = Selection::in_pixels(&dense.clone().into(), GRID, Rule::Centre).geometry();
        let (centres, fractions) = (selected(kept, Rule::Centre, layout), selected(dense, Rule::Coverage, layout));
        for pixel in pixels(GRID) {
            assert_eq!(centres.contains_key(&pixel), holds_centre(&polygon, pixel), "{pixel:?}");
            assert_close(fractions.get(&pixel).copied().unwrap_or(0.0), covered(&polygon, pixel));
        }
    }

    #[test]
    fn coverage_is_the_clipped_area(polygon in stars(50.0), layout in layouts()) {
        let found = selected(polygon.clone(), Rule::Coverage, layout);
        for pixel in pixels(GRID) {
            assert_close(found.get(&pixel).copied().unwrap_or(0.0), covered(&polygon, pixel));
        }
    }

    /// Such edges run along borders, through corners, and a hair's breadth from either.
    #[test]
    fn coverage_holds_for_vertices_on_and_beside_borders(
        corners in prop::array::uniform3((0..8, 0..4, 0..7_usize, 0..7_usize)),
        layout in layouts(),
    ) {
        const OFFSETS: [f64; 7] = [0.0, 0.0, 0.5, 1e-14, -1e-14, 2e-9, -1e-6];
        let ring = corners.map(|(x, y, dx, dy)| (f64::from(x * 5) + OFFSETS[dx], f64::from(y * 5) + OFFSETS[dy]));
        let triangle = Polygon::new(ring.to_vec().into(), Vec::new());
        let found = selected(triangle.clone(), Rule::Coverage, layout);
        for pixel in pixels(GRID) {
            assert_close(found.get(&pixel).copied().unwrap_or(0.0), covered(&triangle, pixel));
        }
    }

    #[test]
    fn a_collapsed_ring_covers_nothing(
        rows in prop::collection::vec(0.0..20.0, 3..7),
        drift in prop::sample::select(vec![0.0, 1e-15, 1e-7, 0.3]),
        layout in layouts(),
    ) {
        let ring: LineString = rows.into_iter().map(|y| (1.5 + drift * y, y)).collect();
        assert_eq!(selected(Polygon::new(ring, Vec::new()), Rule::Coverage, layout), BTreeMap::new());
    }

    #[test]
    fn overlapping_parts_cover_their_common_area_once(shift in [0.1..9.0, 0.1..9.0], layout in layouts()) {
        let a = Rect::new((2.25, 1.5), (12.25, 11.5)).to_polygon();
        let both = MultiPolygon(vec![a.translate(shift[0], shift[1]), a]);
        let common: f64 = (10.0 - shift[0]) * (10.0 - shift[1]);
        assert_close(selected(both, Rule::Coverage, layout).values().sum(), 200.0 - common);
    }

    /// The apex is often a pixel's centre, and so the spokes run through many more.
    #[test]
    fn zones_that_share_borders_share_no_pixel(apex in (0..140, 0..48), layout in layouts()) {
        let apex = Coord { x: f64::from(apex.0) / 2.0, y: f64::from(apex.1) / 2.0 };
        let around = [(-80, -80), (0, -80), (80, -80), (80, 0), (80, 80), (0, 80), (-80, 80), (-80, 0), (-80, -80)];
        let rim = around.map(|(x, y)| apex + Coord { x: f64::from(x), y: f64::from(y) });
        let slices = rim.windows(2).map(|ends| Polygon::new(LineString(vec![apex, ends[0], ends[1]]), Vec::new()));
        let mut found: Vec<_> = slices.flat_map(|slice| selected(slice, Rule::Centre, layout).into_keys()).collect();
        found.sort_by_key(|&(column, row)| (row, column));
        assert_eq!(found, pixels(GRID).collect::<Vec<_>>());
    }
}

#[test]
fn a_zone_far_smaller_than_a_pixel_covers_its_share() {
    let layout = Layout { block: [16, 16], pays_per_pixel: false, order: 1 };
    for side in [1e-3, 1e-6, 1e-8] {
        let found = selected(Rect::new((2.5, 3.5), (2.5 + side, 3.5 + side)), Rule::Coverage, layout);
        assert_eq!(found.len(), 1);
        assert_close(found[&(2, 3)] / side / side, 1.0);
    }
}

#[test]
fn a_zone_far_larger_than_the_grid_covers_it() {
    let layout = Layout { block: [16, 16], pays_per_pixel: false, order: 1 };
    for reach in [1e6, 1e18, 1e300] {
        for rule in [Rule::Centre, Rule::Touched, Rule::Coverage] {
            let found = selected(Rect::new((-reach, -reach), (reach, reach)), rule, layout);
            assert_eq!(found.values().sum::<f64>(), GRID.pixels() as f64, "{reach} {rule:?}");
        }
    }
}

#[test]
fn a_ring_asks_for_no_block_in_its_hole() {
    let ring = |inset: f64| Rect::new((inset, inset), (100.0 - inset, 100.0 - inset)).to_polygon().exterior().clone();
    let frame = Polygon::new(ring(1.0), vec![ring(9.0)]);
    let selection = Selection::in_pixels(&frame.into(), Window::new(0, 0, 100, 100), Rule::Centre);
    assert_eq!(selection.windows(&Cut::new(&Band::plane(PixelType::UInt8, 100, 100), &[10, 10], false)).len(), 36);
}
