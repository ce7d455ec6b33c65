//! Targets whose input is one of the stored forms.

use std::hash::Hasher;
use std::sync::Arc;

use arrow::array::{ArrayRef, StructArray};
use arrow::datatypes::{DataType, Schema};
use arrow::json::ReaderBuilder;
use sedonaj_model::layout::{raster_type, read_rasters, write_rasters};
use sedonaj_model::{Band, Result, Source};
use sedonaj_reader::OpenOptions;
use sedonaj_store::{redact, redact_text};
use serde_json::{Value, from_value};

use crate::engine::{MOST_BYTES, in_query, invalid, read_corner};

/// JSON rows of a raster column, well formed as Arrow but holding any values.
pub fn import(input: &[u8]) -> Result<()> {
    let DataType::Struct(fields) = raster_type() else { unreachable!() };
    let mut batches = ReaderBuilder::new(Arc::new(Schema::new(fields))).with_batch_size(4).build(input)?;
    let batch = batches.next().ok_or_else(|| invalid("no row"))??;
    let rasters = read_rasters(&(Arc::new(StructArray::from(batch)) as ArrayRef))?;
    for raster in rasters.iter().flatten() {
        for band in raster.bands.iter().map(|band| raster.spatial_last(band)) {
            let pixels = band.shape().iter().map(|&length| length as f64).product::<f64>();
            if band.is_loaded() && pixels <= MOST_BYTES as f64 {
                drop(in_query(None, async |query| read_corner(&band, query).await));
            }
        }
    }
    read_rasters(&write_rasters(rasters).expect("what was read can be written")).expect("and read again");
    Ok(())
}

/// The JSON of a recipe. It gets the URI that `docs/stored.md` specifies, so that it passes the hash and is run.
pub fn recipe(input: &[u8]) -> Result<()> {
    #[expect(deprecated, reason = "it is SipHash-2-4")]
    fn hash(key: u64, text: &str) -> String {
        let mut hasher = std::hash::SipHasher::new_with_keys(key, 0);
        hasher.write(text.as_bytes());
        format!("{:016x}", hasher.finish())
    }
    let json = str::from_utf8(input).map_err(invalid)?;
    let line: Value = serde_json::from_str(json).map_err(invalid)?;
    let bands = line["inputs"].as_array().into_iter().flatten().flat_map(|input| [input, &input["mask"]]);
    let first = bands.filter(|band| band["data"].is_null()).find_map(|band| band["uri"].as_str()).unwrap_or_default();
    let family = hash(0, first.rsplit_once('#').map_or(first, |(file, _)| file));
    let uri = format!("derived:1:{family}#{}{}", hash(0, json), hash(1, json));

    let [height, width]: [i64; 2] = from_value(line["shape"].clone()).map_err(invalid)?;
    let source = Source::parse(&uri, Some(&format!("derived:1\n{uri} {json}")));
    let band =
        Band { source: Some(source), ..Band::plane(from_value(line["type"].clone()).map_err(invalid)?, width, height) };
    band.validate()?;
    in_query(None, async |query| read_corner(&band, query).await)
}

/// A recipe of each step, with the pattern in place of its derived inputs.
pub fn recipes() -> Vec<Vec<u8>> {
    let text = String::from_utf8(crate::read("testdata/derived/recipe-version-1.txt").concat()).unwrap();
    let text = text.replace(r#""format":"derived""#, r#""format":"pattern""#).replace("derived:", "");
    text.lines().filter_map(|line| Some(line.split_once(' ')?.1.into())).collect()
}

/// A band's URI and on a second line its format; also taken as options, and as text with secrets.
pub fn uri(input: &[u8]) -> Result<()> {
    let text = str::from_utf8(input).map_err(invalid)?;
    let (uri, format) = text.split_once('\n').map_or((text, None), |(uri, format)| (uri, Some(format)));
    let source = Source::parse(uri, format);
    drop((source.stored(), source.file(), OpenOptions::parse(text), redact(text), redact_text(text)));
    Ok(())
}
