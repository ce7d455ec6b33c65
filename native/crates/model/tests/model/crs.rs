use sedonaj_model::crs::{Crs, Transformer};

/// A CTable2 grid of 2 × 2 nodes, a radian wide around the origin, that shifts everything by a hundredth of a radian.
fn datum_grid() -> Vec<u8> {
    let mut bytes = b"CTABLE V2".to_vec();
    bytes.resize(96, 0);
    bytes.extend([-0.5f64, -0.5, 1.0, 1.0].map(f64::to_le_bytes).concat());
    bytes.extend([2i32; 2].map(i32::to_le_bytes).concat());
    bytes.resize(160, 0);
    bytes.extend([0.01f32; 8].map(f32::to_le_bytes).concat());
    bytes
}

#[test]
fn a_file_that_a_crs_names_is_not_read() {
    let path = format!("{}/datum.ct2", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, datum_grid()).unwrap();
    let crs = Crs::from_proj_string(&format!("+proj=longlat +ellps=WGS84 +nadgrids={path}")).unwrap();
    let moved = Transformer::new(&crs, &Crs::lon_lat()).and_then(|transformer| transformer.transform_point(1.0, 1.0));
    assert!(!matches!(moved, Ok(Some((_, y))) if y > 1.5), "the grid was applied: {moved:?}");
}

#[test]
fn a_map_is_itself_in_wkt_1_which_has_no_word_for_its_sweep() {
    let view = |rest: &str| Crs::from_proj_string(&format!("+proj=geos +h=35786023 +lon_0=-137 {rest}")).unwrap();
    let goes = view("+sweep=x +datum=WGS84");
    let respelled = Crs::parse(&goes.to_wkt1().unwrap()).unwrap().unwrap();
    assert!(goes.is_equivalent(&respelled) && respelled.is_equivalent(&goes));
    assert!(!respelled.is_equivalent(&view("+datum=WGS84")));
    // The PROJ strings of these are equal too, but their datums are not.
    assert!(!Crs::epsg(3006).is_equivalent(&Crs::epsg(25833)));
}

/// At 100 m from the pole, a sinusoidal map reaches 100 pi m to each side.
#[test]
fn a_point_beside_the_tip_of_a_map_is_no_place() {
    let map = Crs::from_proj_string("+proj=sinu +R=6371000").unwrap();
    let y = 6_371_000.0 * std::f64::consts::FRAC_PI_2 - 100.0;
    let mut points = [0.0, -313.0, 315.0, 1500.0].map(|x| geo::Coord { x, y });
    Transformer::new(&map, &Crs::lon_lat()).unwrap().transform_places(&mut points).unwrap();
    assert_eq!(points.map(|point| point.x.is_finite()), [true, true, false, false]);
}

/// GDA94 lies within two metres of WGS 84, and the origin of its Albers map is on the equator at 132 degrees east.
#[test]
fn a_view_from_space_leads_to_a_datum_whose_country_it_does_not_show() {
    let (albers, view) = (Crs::epsg(3577), Crs::from_proj_string("+proj=geos +h=35785831 +datum=WGS84").unwrap());
    let (there, back) = (Transformer::new(&view, &albers).unwrap(), Transformer::new(&albers, &view).unwrap());
    assert_eq!(back.transform_point(0.0, 0.0).unwrap(), None);
    let nadir = there.transform_point(0.0, 0.0).unwrap().unwrap();
    let (x, y) = Transformer::new(&Crs::lon_lat(), &albers).unwrap().transform_point(0.0, 0.0).unwrap().unwrap();
    assert!((nadir.0 - x).hypot(nadir.1 - y) < 5.0, "{nadir:?} is not {x}, {y}");
}
