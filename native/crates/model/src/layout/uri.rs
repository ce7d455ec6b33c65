//! The URIs of what files hold:
//! - `<location>#band=N[&overview=n][&unscale=true][&rules=2][&variable=…][&mask=true]`
//! - `<location>#array=<path>[&chunk=<i>,<j>]`, as in SedonaDB, where nothing is escaped
//!
//! Tables keep them, so a key never changes its meaning, and one that a later version adds is refused.

use itertools::Itertools;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::{ArrayItem, BandItem, Error, Item, Result, Values};

const ESCAPED_IN_VALUE: &AsciiSet = &CONTROLS.add(b'%').add(b'&').add(b'#');

/// The location and what follows it. A URI with neither fragment is all location, and means band 1.
pub fn parse(uri: &str) -> Result<(&str, Item, Values)> {
    let refuse = |entry: &str| Error::data(format!("'{entry}' is not valid in a band's URI"));
    if let Some((location, fragment)) = uri.rsplit_once('#').filter(|(_, fragment)| fragment.starts_with("band=")) {
        let (mut band, mut flags) = (BandItem { number: 1, overview: 0, variable: None }, [false; 3]);
        fragment.split('&').try_for_each(|entry| set(entry, &mut band, &mut flags).ok_or_else(|| refuse(entry)))?;
        let [unscale, second_rules, mask] = flags;
        return Ok((
            location,
            Item::Band(band),
            if mask { Values::Mask } else { Values::stated(unscale, second_rules) },
        ));
    }
    let Some((location, rest)) = uri.rsplit_once("#array=") else { return Ok((uri, Item::band(1), Values::Raw)) };
    let (path, chunk) = rest.rsplit_once("&chunk=").map_or((rest, None), |(path, chunk)| (path, Some(chunk)));
    let indices =
        |text: &str| text.split(',').map(str::parse).try_collect().map_err(|_| refuse(&format!("chunk={text}")));
    let array = ArrayItem { path: path.trim_matches('/').to_owned(), chunk: chunk.map(indices).transpose()? };
    Ok((location, Item::Array(array), Values::Raw))
}

fn set(entry: &str, band: &mut BandItem, [unscale, second_rules, mask]: &mut [bool; 3]) -> Option<()> {
    let number = |text: &str| text.parse::<i32>().ok().and_then(|number| u32::try_from(number).ok());
    match entry.split_once('=')? {
        ("band", value) => band.number = number(value).filter(|&number| number > 0)?,
        ("overview", value) => band.overview = number(value)?,
        ("unscale", value) => *unscale = value.parse().ok()?,
        ("rules", "2") => *second_rules = true,
        ("mask", value) => *mask = value.parse().ok()?,
        ("variable", value) => band.variable = Some(percent_decode_str(value).decode_utf8().ok()?.into()),
        _ => return None,
    }
    Some(())
}

pub fn print(location: &str, item: &Item, values: &Values) -> String {
    match item {
        Item::Band(BandItem { number, overview, variable }) => {
            let mut uri = format!("{location}#band={number}");
            uri.extend((*overview > 0).then(|| format!("&overview={overview}")));
            uri.extend(values.unscales().then_some("&unscale=true"));
            uri.extend(values.has_second_rules().then_some("&rules=2"));
            uri.extend(
                variable.iter().map(|name| format!("&variable={}", utf8_percent_encode(name, ESCAPED_IN_VALUE))),
            );
            uri.extend((*values == Values::Mask).then_some("&mask=true"));
            uri
        }
        Item::Array(ArrayItem { path, chunk: None }) => format!("{location}#array={path}"),
        Item::Array(ArrayItem { path, chunk: Some(chunk) }) => {
            format!("{location}#array={path}&chunk={}", chunk.iter().format(","))
        }
    }
}

/// Without a fragment that names a band, whatever else that holds.
pub fn without_band(uri: &str) -> &str {
    let is_band = |fragment: &str| fragment.starts_with(|first: char| first.is_ascii_digit());
    uri.rsplit_once("#band=").filter(|(_, fragment)| is_band(fragment)).map_or(uri, |(path, _)| path)
}
