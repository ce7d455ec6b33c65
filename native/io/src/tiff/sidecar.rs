//! The files beside a local TIFF that say more about it.

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use sedonaj_raster::{Error, GeoTransform, Result};

use super::directory::{MOST_FIELD_BYTES, Parser, decode_text};
use super::image::Readable;
use super::input::Input;
use super::properties::parse_real;
use super::pyramid::Pyramid;
use crate::store::{File, Part, Stores, local_path};

const HEAD_BYTES: u64 = 4 << 10;

pub(super) struct Sidecars<'a> {
    path: PathBuf,
    stores: &'a Stores,
    /// Of each sidecar that has been read.
    versions: String,
}

impl<'a> Sidecars<'a> {
    /// A remote file has none: asking for each would cost several times the one request for its header.
    pub fn of(location: &str, stores: &'a Stores) -> Option<Self> {
        Some(Self { path: local_path(location)?, stores, versions: String::new() })
    }

    /// The TIFF's own version, with those of the sidecars read.
    pub fn version(&self, own: Arc<str>) -> Arc<str> {
        if self.versions.is_empty() { own } else { format!("{own}{}", self.versions).into() }
    }

    /// The file named `stem` and `ending`, in lower or upper case.
    async fn open(&mut self, stem: &str, ending: &str, part: Part) -> Result<Option<(File, Bytes)>> {
        let names = [ending.to_ascii_lowercase(), ending.to_ascii_uppercase()].map(|ending| format!("{stem}{ending}"));
        let Some(name) = names.iter().find(|name| std::fs::metadata(name).is_ok_and(|file| file.is_file())) else {
            return Ok(None);
        };
        let opened = self.stores.try_open(name, part).await?;
        if let Some(version) = opened.as_ref().and_then(|(file, _)| file.version()) {
            self.versions += &format!("{ending}{version}");
        }
        Ok(opened)
    }

    fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// The name and the text of the file whose name is the TIFF's and `ending`.
    pub async fn text(&mut self, ending: &str) -> Result<Option<(String, String)>> {
        let opened = self.open(&self.name(), ending, Part::Whole { most: MOST_FIELD_BYTES }).await?;
        Ok(opened.map(|(file, bytes)| (file.location().to_owned(), decode_text(&bytes))))
    }

    /// The images of the TIFF whose name is this one's and `ending`.
    pub async fn pyramid(&mut self, ending: &str) -> Result<Option<Readable<Pyramid>>> {
        let Some((file, head)) = self.open(&self.name(), ending, Part::Range(0..HEAD_BYTES)).await? else {
            return Ok(None);
        };
        let name = file.location().to_owned();
        let parse = async {
            let mut parser =
                Parser::new(Input::File(file), head)?.ok_or_else(|| Error::data("the file is not a TIFF"))?;
            let first = parser.directory(parser.first).await?;
            Pyramid::parse(&mut parser, &first).await
        };
        parse.await.map(Some).map_err(|error| error.within(name))
    }

    /// From `a.tfw`, `a.tifw` or `a.wld`, for `a.tif`.
    pub async fn world_file(&mut self) -> Result<Option<GeoTransform>> {
        let stem = self.path.with_extension("").to_string_lossy().into_owned();
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().into_owned();
        let ends = extension.chars().next().zip(extension.chars().next_back());
        let own = ends.map(|(first, last)| [format!(".{first}{last}w"), format!(".{extension}w")]);
        for ending in own.into_iter().flatten().chain([".wld".into()]) {
            if let Some((file, bytes)) = self.open(&stem, &ending, Part::Range(0..HEAD_BYTES)).await? {
                let malformed = || Error::data(format!("{}: a world file must hold six numbers", file.location()));
                return parse_world_file(&decode_text(&bytes)).map(Some).ok_or_else(malformed);
            }
        }
        Ok(None)
    }
}

/// A world file places the first pixel's centre. Anything may follow the number on a line.
fn parse_world_file(text: &str) -> Option<GeoTransform> {
    let mut numbers = text.split(['\r', '\n']).filter_map(|line| line.split_whitespace().next()).map(parse_real);
    let [scale_x, skew_y, skew_x, scale_y, origin_x, origin_y] = [(); 6].map(|()| numbers.next().flatten());
    let centred = GeoTransform::from_gdal([origin_x?, scale_x?, skew_x?, origin_y?, skew_y?, scale_y?]);
    Some(centred.moved_to(-0.5, -0.5))
}
