//! A mesh as the text of a CRS: WKT that other programs take for a site's own grid, with the coordinates in a remark.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::damaged;
use super::lattice::Packed;
use crate::hash::stable_hash;
use crate::{Crs, Error, Result};

const START: &str = concat!(
    r#"ENGCRS["Cells of a grid that is not affine",EDATUM["Mesh"],CS[Cartesian,2],AXIS["x",east],AXIS["y",north],"#,
    r#"LENGTHUNIT["unknown",1],REMARK["mesh:1:"#
);
const END: &str = r#""]]"#;
const MOST_JSON_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub base: Option<Crs>,
    pub form: Form,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Form {
    Axes { x: Option<Vec<f64>>, y: Option<Vec<f64>> },
    Lattice(Packed),
}

#[inline]
pub(super) fn is_mesh(text: &str) -> bool {
    text.len() > START.len() + super::super::TELLING_BYTES && text.starts_with(START)
}

/// It ends the text, so that two meshes are told apart without reading them.
fn digest(payload: &str) -> String {
    format!("{:016x}{:016x}", stable_hash(payload, 1), stable_hash(payload, 2))
}

impl Stored {
    pub fn to_crs(&self) -> Result<Crs> {
        let json = serde_json::to_vec(self).expect("its keys are text");
        let packed = zstd::bulk::compress(&json, 3).map_err(|error| Error::memory(error.to_string()))?;
        let payload = BASE64_STANDARD.encode(packed);
        Crs::stored(&format!("{START}{payload}:{}{END}", digest(&payload))).ok_or_else(damaged)
    }

    pub fn of(crs: &Crs) -> Result<Self> {
        let read = || {
            let (payload, stated) = crs.as_str().strip_prefix(START)?.strip_suffix(END)?.split_once(':')?;
            let packed = BASE64_STANDARD.decode(payload).ok().filter(|_| stated == digest(payload))?;
            let mut json = Vec::new();
            zstd::Decoder::new(&packed[..]).ok()?.take(MOST_JSON_BYTES).read_to_end(&mut json).ok()?;
            serde_json::from_slice(&json).ok().filter(|stored: &Self| !stored.base.as_ref().is_some_and(Crs::is_mesh))
        };
        read().ok_or_else(damaged)
    }
}
