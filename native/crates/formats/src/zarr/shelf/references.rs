//! Kerchunk's JSON, of version 0 or 1: for each key, its value or where that lies.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{Probe, is_remote, resolve};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Entry;
use crate::inflated;

const MOST_BYTES: u64 = 1 << 30;
/// Of the entries, over the text.
const GROWTH: usize = 4;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    refs: Option<HashMap<String, &'a RawValue>>,
    #[serde(default)]
    templates: HashMap<String, String>,
    #[serde(default, rename = "gen")]
    generators: Vec<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Reference {
    Whole((String,)),
    Range(String, u64, u64),
}

fn is_start(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    let is_object = head.trim_start_matches('\u{feff}').trim_start().starts_with('{');
    is_object
        && ["\"refs\"", "\"templates\"", ".zgroup\"", ".zarray\"", ".zattrs\"", "zarr.json\""]
            .iter()
            .any(|key| head.contains(key))
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the references are malformed: {cause}"))
}

/// None, if the file is something else.
pub(super) async fn entries(probe: &mut Probe, scope: &Scope) -> Result<BTreeMap<String, Entry>> {
    let Some(inflated::Content { head: (file, _), .. }) = inflated::content(probe, is_start, scope).await? else {
        return Ok(BTreeMap::new());
    };
    if file.size() > MOST_BYTES {
        return Err(Error::data(format!("the references are over the limit of {MOST_BYTES} bytes")));
    }
    let _room = scope.memory().reserve(GROWTH * file.size() as usize, "Kerchunk's references").await?;
    let (text, base) = (file.read(0..file.size()).await?, probe.location());
    let base = &*probe
        .path()
        .map_or(Ok(base.to_string()), |path| std::path::absolute(path).map(|path| path.to_string_lossy().into_owned()))
        .map_err(malformed)?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let Document { refs, templates, generators } = serde_json::from_slice(text).map_err(malformed)?;
    if !generators.is_empty() {
        return Err(Error::data("references that 'gen' computes are not supported; write them out with fsspec"));
    }
    let mut targets = HashMap::<String, Arc<str>>::new();
    let mut target = |stated: String| -> Result<Arc<str>> {
        if !targets.contains_key(&stated) {
            let location = resolve(base, &expanded(&stated, &templates)?);
            if is_remote(base) && !is_remote(&location) {
                return Err(Error::data("a remote file refers to a local one"));
            }
            targets.insert(stated.clone(), Arc::from(location));
        }
        Ok(targets[&stated].clone())
    };
    let entry = |(key, value): (String, &RawValue)| {
        let entry = match value.get().as_bytes()[0] {
            b'[' => match serde_json::from_str(value.get())
                .map_err(|_| malformed(format_args!("'{key}' is no file and range")))?
            {
                // Some writers give a whole file as a range of nothing.
                Reference::Whole((file,)) | Reference::Range(file, 0, 0) => Entry::Elsewhere(target(file)?, None),
                Reference::Range(file, start, length) => {
                    Entry::Elsewhere(target(file)?, Some(start..start.saturating_add(length)))
                }
            },
            b'"' => {
                let text: String = serde_json::from_str(value.get()).map_err(malformed)?;
                let decoded = text.strip_prefix("base64:").map(|encoded| BASE64_STANDARD.decode(encoded)).transpose();
                Entry::Inline(decoded.map_err(malformed)?.unwrap_or_else(|| text.into_bytes()).into())
            }
            _ => Entry::Inline(value.get().to_owned().into()),
        };
        Ok((key, entry))
    };
    refs.map_or_else(|| serde_json::from_slice(text), Ok).map_err(malformed)?.into_iter().map(entry).collect()
}

/// With each `{{name}}` replaced.
fn expanded(text: &str, templates: &HashMap<String, String>) -> Result<String> {
    let mut pieces = text.split("{{");
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let known = piece.split_once("}}").and_then(|(name, rest)| Some([&**templates.get(name.trim())?, rest]));
        whole.extend(
            known.ok_or_else(|| Error::data("a template is not the plain name of one that the references define"))?,
        );
    }
    Ok(whole)
}
