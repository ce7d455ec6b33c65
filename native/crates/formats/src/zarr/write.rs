//! Writing a Zarr 3 store, with consolidated metadata.

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use sedonaj_model::{Error, Result};
use sedonaj_reader::format::Attributes;
use sedonaj_store::{Staged, Stores, join};
use sedonaj_system::FileAt;
use serde_json::{Map, Value, json};

use crate::cf;
use crate::spool::{Array, Content, Spool, unwritable};

const LEVEL: i32 = 3;

pub(crate) fn encode(numbers: &[u8], _size: usize) -> Result<Vec<u8>> {
    zstd::bulk::compress(numbers, LEVEL).map_err(|error| Error::memory(error.to_string()))
}

/// The root's document comes last, since readers take the store to be whole once that is there.
pub(crate) async fn stage(
    arrays: &[Array],
    attributes: &Attributes,
    spool: &Spool,
    staged: &Staged,
    location: &str,
    stores: &Stores,
) -> Result<()> {
    let put = async |key: String, bytes: &[u8]| {
        tokio::task::consume_budget().await;
        staged.put(stores, &join(location, &key), bytes).await
    };
    let mut documents = Map::new();
    for array in arrays {
        let key =
            |position: &[i64]| format!("{}/c{}", array.name, position.iter().map(|index| format!("/{index}")).join(""));
        match &array.content {
            Content::Numbers(numbers) => {
                for (position, stored) in &numbers.chunks {
                    let mut bytes = vec![0; (stored.end - stored.start) as usize];
                    spool.file.read_exact_at(&mut bytes, stored.start).map_err(unwritable)?;
                    put(key(position), &bytes).await?;
                }
            }
            Content::Labels(labels) => {
                let counted =
                    labels.iter().flat_map(|label| (label.len() as u32).to_le_bytes().into_iter().chain(label.bytes()));
                put(
                    key(&[0]),
                    &encode(&(labels.len() as u32).to_le_bytes().into_iter().chain(counted).collect_vec(), 1)?,
                )
                .await?;
            }
        }
        let document = document(array);
        put(format!("{}/zarr.json", array.name), format!("{document:#}").as_bytes()).await?;
        documents.insert(array.name.clone(), document);
    }
    let consolidated = json!({"kind": "inline", "must_understand": false, "metadata": documents});
    let root = json!({"zarr_format": 3, "node_type": "group", "attributes": attributes.0, "consolidated_metadata": consolidated});
    put("zarr.json".into(), format!("{root:#}").as_bytes()).await
}

fn document(Array { axes, attributes, content, .. }: &Array) -> Value {
    let (names, shape): (Vec<_>, Vec<_>) = axes.iter().cloned().unzip();
    let mut attributes = attributes.0.clone();
    let (data_type, chunk_shape, fill_value, to_bytes) = match content {
        Content::Labels(_) => ("string", &shape[..], "".into(), json!({"name": "vlen-utf8", "configuration": {}})),
        Content::Numbers(numbers) => {
            let (pixel_type, fill) = (numbers.pixel_type, numbers.fill);
            // As xarray has the fill of floats.
            if let Some((stated, fill)) = attributes.get_mut("_FillValue").zip(fill).filter(|_| pixel_type.is_float()) {
                *stated = BASE64_STANDARD.encode(fill.to_f64(pixel_type).to_le_bytes()).into();
            }
            let fill = fill.map_or(if pixel_type.is_float() { "NaN".into() } else { 0.into() }, |fill| {
                cf::number_of(fill, pixel_type)
            });
            (
                pixel_type.name(),
                &numbers.chunk_shape[..],
                fill,
                json!({"name": "bytes", "configuration": {"endian": "little"}}),
            )
        }
    };
    json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": shape,
        "data_type": data_type,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk_shape}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
        "fill_value": fill_value,
        "codecs": [to_bytes, {"name": "zstd", "configuration": {"level": LEVEL, "checksum": false}}],
        "attributes": attributes,
        "dimension_names": names,
    })
}
