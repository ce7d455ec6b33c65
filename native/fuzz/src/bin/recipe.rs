//! A stored recipe, followed for one window. An input is the JSON of one line.
#![no_main]

use sedonaj_fuzz::in_query;
use serde_json::{Value, from_value};
use sedonaj_model::{Band, Window};

const URI: &str = "derived:1:0#0";

/// The band that the recipe claims to make.
fn band_of(json: &str) -> Option<Band> {
    let line: Value = serde_json::from_str(json).ok()?;
    let [height, width]: [i64; 2] = from_value(line.get("shape")?.clone()).ok()?;
    let band = Band::plane(from_value(line.get("type")?.clone()).ok()?, width, height);
    let band = band.with_origin(URI, format!("derived:1\n{URI} {json}"));
    band.validate().ok().map(|()| band)
}

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Some(band) = band_of(json) else { return };
    let Some(window) = band.window().intersection(&Window::new(0, 0, 9, 7)) else { return };
    drop(in_query(async |query| query.read(&[(&band, window)]).await));
});
