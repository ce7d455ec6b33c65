//! The files beside a TIFF that say more about it.

use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use sedonaj_model::{Error, GeoTransform, Result};
use sedonaj_store::{Beside, File, Owner, Part, Stores, local_path, redact, split_query};

use super::directory::{MOST_FIELD_BYTES, Parser, decode_text};
use super::image::Readable;
use super::input::Input;
use super::properties::parse_real;
use super::pyramid::Pyramid;

const HEAD_BYTES: u64 = 4 << 10;

pub(super) const PAM: &str = ".aux.xml";
pub(super) const MASK: &str = ".msk";
pub(super) const OVERVIEWS: &str = ".ovr";
pub(super) const MASK_OVERVIEWS: &str = ".msk.ovr";

pub(super) struct Sidecars<'a> {
    /// The TIFF's location, up to the end of its name.
    name: String,
    stores: &'a Stores,
    remote: Option<Remote<'a>>,
    /// Of each sidecar that has been read; `None` if one has none.
    versions: Option<String>,
}

struct Remote<'a> {
    query: &'a str,
    beside: Beside,
    /// Once the TIFF's header has come.
    owner: Option<Owner>,
}

impl<'a> Sidecars<'a> {
    /// If a remote file is named like a TIFF, its usual sidecars are asked for at once, to come with its header.
    pub fn of(location: &'a str, stores: &'a Stores) -> Self {
        let versions = Some(String::new());
        if let Some(path) = local_path(location) {
            return Self { name: path.to_string_lossy().into_owned(), stores, remote: None, versions };
        }
        let (name, query) = split_query(location);
        let remote = Some(Remote { query, beside: Beside::new(stores), owner: None });
        let mut sidecars = Self { name: name.into(), stores, remote, versions };
        if sidecars.stem_and_extension().1.to_ascii_lowercase().contains("tif") {
            sidecars.expect(PAM);
            sidecars.expect(MASK);
            // Few TIFFs need one, so among many files it waits until the header has shown that.
            if !stores.is_busy() {
                sidecars.ask_for(&sidecars.world_files()[..1]);
            }
        }
        sidecars
    }

    /// Must come before any sidecar is read.
    pub fn belong_to(&mut self, file: &File, head: &Bytes) {
        if let Some(remote) = &mut self.remote {
            remote.owner = Some(Owner::new(file, head.clone()));
        }
    }

    /// Starts the requests for a sidecar that will be read, so that several take the time of one.
    pub fn expect(&mut self, ending: &str) {
        if self.remote.is_some() {
            self.ask_for(&self.spellings(ending));
        }
    }

    pub fn expect_world_file(&mut self) {
        if self.remote.is_some() {
            self.ask_for(&self.world_files());
        }
    }

    fn ask_for(&mut self, names: &[String]) {
        if let Some(Remote { query, beside, owner }) = &mut self.remote {
            names.iter().for_each(|name| beside.ask(&format!("{name}{query}"), owner.as_ref()));
        }
    }

    /// The TIFF's own version, with those of the sidecars read.
    pub fn version(&self, own: Arc<str>) -> Option<Arc<str>> {
        self.versions.as_ref().map(|versions| if versions.is_empty() { own } else { format!("{own}{versions}").into() })
    }

    fn stem_and_extension(&self) -> (&str, &str) {
        self.name.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).unwrap_or((&self.name, ""))
    }

    /// In lower and upper case. Since each costs a request, a remote name is in upper case only if the TIFF's is.
    fn spellings(&self, ending: &str) -> Vec<String> {
        let may_be_upper = self.remote.is_none() || self.stem_and_extension().1.contains(char::is_uppercase);
        let endings = [ending.to_owned()].into_iter().chain(may_be_upper.then(|| ending.to_ascii_uppercase()));
        endings.map(|ending| format!("{}{ending}", self.name)).collect()
    }

    /// `a.tfw`, `a.tifw` and `a.wld`, for `a.tif`, in lower and upper case.
    fn world_files(&self) -> Vec<String> {
        let (stem, extension) = self.stem_and_extension();
        let ends = extension.chars().next().zip(extension.chars().next_back());
        let own = ends.map(|(first, last)| [format!("{first}{last}w"), format!("{extension}w")]);
        let endings = own.into_iter().flatten().chain(["wld".into()]);
        let endings = endings.flat_map(|ending| [ending.to_ascii_lowercase(), ending.to_ascii_uppercase()]);
        endings.map(|ending| format!("{stem}.{ending}")).collect_vec()
    }

    /// The first of these files that exists, and its first bytes.
    async fn open(&mut self, names: Vec<String>) -> Result<Option<(File, Bytes)>> {
        self.ask_for(&names);
        for name in names {
            let opened = match &mut self.remote {
                Some(Remote { query, beside, owner }) => {
                    beside.take(&format!("{name}{query}"), owner.as_ref().expect("the header comes first")).await?
                }
                None if std::fs::metadata(&name).is_ok_and(|file| file.is_file()) => {
                    self.stores.try_open(&name, Part::Range(0..HEAD_BYTES)).await?
                }
                None => None,
            };
            if let Some((file, _)) = &opened {
                self.note_version(&name, file);
                return Ok(opened);
            }
        }
        Ok(None)
    }

    fn note_version(&mut self, name: &str, file: &File) {
        let ending = &name[self.stem_and_extension().0.len()..];
        self.versions = self.versions.take().zip(file.version()).map(|(all, own)| format!("{all}{ending}{own}"));
    }

    /// The name, as messages may show it, and the text of the file whose name is the TIFF's and `ending`.
    pub async fn text(&mut self, ending: &str) -> Result<Option<(String, String)>> {
        let Some((file, head)) = self.open(self.spellings(ending)).await? else { return Ok(None) };
        let name = redact(file.location()).into_owned();
        let bytes = match file.size() {
            size if size == head.len() as u64 => head,
            size if size <= MOST_FIELD_BYTES => file.read(0..size).await?,
            _ => {
                return Err(Error::data(format!(
                    "{name}: the file is larger than the limit of {MOST_FIELD_BYTES} bytes"
                )));
            }
        };
        Ok(Some((name, decode_text(&bytes))))
    }

    /// The images of the TIFF whose name is this one's and `ending`.
    pub async fn pyramid(&mut self, ending: &str) -> Result<Option<Readable<Pyramid>>> {
        let Some((file, head)) = self.open(self.spellings(ending)).await? else {
            return Ok(None);
        };
        let name = redact(file.location()).into_owned();
        let parse = async {
            let mut parser =
                Parser::new(Input::File(file), head)?.ok_or_else(|| Error::data("the file is not a TIFF"))?;
            let first = parser.directory(parser.first).await?;
            Pyramid::parse(&mut parser, &first).await
        };
        parse.await.map(Some).map_err(|error| error.within(name))
    }

    pub async fn world_file(&mut self) -> Result<Option<GeoTransform>> {
        let Some((file, bytes)) = self.open(self.world_files()).await? else { return Ok(None) };
        let malformed = || Error::data(format!("{}: a world file must hold six numbers", redact(file.location())));
        parse_world_file(&decode_text(&bytes)).map(Some).ok_or_else(malformed)
    }
}

/// A world file places the first pixel's centre. Anything may follow the number on a line.
fn parse_world_file(text: &str) -> Option<GeoTransform> {
    let mut numbers = text.split(['\r', '\n']).filter_map(|line| line.split_whitespace().next()).map(parse_real);
    let [scale_x, skew_y, skew_x, scale_y, origin_x, origin_y] = [(); 6].map(|()| numbers.next().flatten());
    let centred = GeoTransform::from_gdal([origin_x?, scale_x?, skew_x?, origin_y?, skew_y?, scale_y?]);
    Some(centred.moved_to(-0.5, -0.5))
}
