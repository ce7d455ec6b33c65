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
