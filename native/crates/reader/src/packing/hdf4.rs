//! What `scale_factor` and `add_offset` mean in HDF4, and in files that were converted from it.

use std::collections::BTreeMap;

use crate::Scaling;

/// Attributes that only HDF4 products have, and that converters copy.
pub const MARKS: [&str; 2] = ["calibrated_nt", "Slope_and_Offset_Usage"];

/// HDF4 subtracts the offset before it scales, unless the file states CF's formula, and MODIS's land products
/// state divisors. `texts` are the attributes of the variable, and then those of its file.
pub fn scaling<'a>(stated: Scaling, texts: impl Iterator<Item = &'a str>) -> Scaling {
    let Scaling { scale, offset } = stated;
    let is_power_of_ten = (1..=9).any(|power| scale == 10_f64.powi(power));
    if offset == 0.0 && !is_power_of_ten {
        return stated;
    }
    let texts: Vec<_> = texts.map(|text| text.to_lowercase().replace(char::is_whitespace, "")).collect();
    let is_said = |words: &str| texts.iter().any(|text| text.contains(words));
    let says_it_subtracts = |text: &String| {
        let has = |sign| ["add_offset", "offset"].iter().any(|name| text.contains(&format!("{sign}{name}")));
        (has('-') || has('+')).then(|| has('-'))
    };
    // HDF4's offset counts stored numbers, so a fraction of one is an offset of values.
    let subtracts = texts.iter().find_map(says_it_subtracts).unwrap_or(offset.abs() >= 1.0);
    let divides = is_power_of_ten && (scale >= 1e4 || is_said("modis")) && !is_said("scale_factor*");
    let scale = if divides { scale.recip() } else { scale };
    Scaling { scale, offset: if subtracts { 0.0 - offset * scale } else { offset } }
}

/// [`scaling`], if a band's scale and offset are those that its tags have from an HDF4 file.
pub fn scaling_of_copy(stated: Scaling, tags: [&BTreeMap<String, String>; 2]) -> Scaling {
    let tag = |key: &str| tags.iter().find_map(|tags| tags.get(key));
    let repeats = |key, number: f64, absent| {
        let tagged = tag(key).and_then(|text| text.trim().parse::<f64>().ok()).unwrap_or(absent);
        (number - tagged).abs() <= number.abs() * f64::from(f32::EPSILON)
    };
    let is_copy = stated != Scaling::NONE
        && MARKS.iter().any(|key| tag(key).is_some())
        && repeats("scale_factor", stated.scale, 1.0)
        && repeats("add_offset", stated.offset, 0.0);
    if is_copy { scaling(stated, tags.into_iter().flat_map(BTreeMap::values).map(String::as_str)) } else { stated }
}
