//! The files beside a TIFF that say more about it.

use itertools::Itertools;
use sedonaj_model::{Error, GeoTransform, Result};
use sedonaj_store::{Head, Probe, redact, split_query};

use super::directory::{MOST_FIELD_BYTES, Parser, decode_text};
use super::image::Readable;
use super::properties::parse_real;
use super::pyramid::Pyramid;

pub(super) const PAM: &str = ".aux.xml";
pub(super) const MASK: &str = ".msk";
pub(super) const OVERVIEWS: &str = ".ovr";
pub(super) const MASK_OVERVIEWS: &str = ".msk.ovr";

pub(super) struct Sidecars<'a> {
    /// The TIFF's location, up to the end of its name.
    name: String,
    /// That of a web URL.
    query: String,
    probe: &'a mut Probe,
}

impl<'a> Sidecars<'a> {
    /// If a remote file is named like a TIFF, its usual sidecars are asked for at once, to come with its header.
    pub fn of(probe: &'a mut Probe, is_busy: bool) -> Self {
        let (name, query) = split_query(probe.location());
        let name = probe.path().map_or(name.into(), |path| path.to_string_lossy()).into_owned();
        let mut sidecars = Self { name, query: query.into(), probe };
        if sidecars.probe.is_remote() && sidecars.stem_and_extension().1.to_ascii_lowercase().contains("tif") {
            sidecars.expect(PAM);
            sidecars.expect(MASK);
            // Few TIFFs need one, so among many files it waits until the header has shown that.
            if !is_busy {
                sidecars.ask_for(&sidecars.world_files()[..1]);
            }
        }
        sidecars
    }

    /// The TIFF itself.
    pub async fn owner(&mut self) -> Result<Head> {
        self.probe.file().await
    }

    /// Starts the requests for a sidecar that will be read, so that several take the time of one.
    pub fn expect(&mut self, ending: &str) {
        if self.probe.is_remote() {
            self.ask_for(&self.spellings(ending));
        }
    }

    pub fn expect_world_file(&mut self) {
        if self.probe.is_remote() {
            self.ask_for(&self.world_files());
        }
    }

    fn ask_for(&mut self, names: &[String]) {
        names.iter().for_each(|name| self.probe.expect(&format!("{name}{}", self.query)));
    }

    fn stem_and_extension(&self) -> (&str, &str) {
        self.name
            .rsplit_once('.')
            .filter(|(_, extension)| !extension.contains(std::path::is_separator))
            .unwrap_or((&self.name, ""))
    }

    /// In lower and upper case. Since each costs a request, a remote name is in upper case only if the TIFF's is.
    fn spellings(&self, ending: &str) -> Vec<String> {
        let may_be_upper = !self.probe.is_remote() || self.stem_and_extension().1.contains(char::is_uppercase);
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
    async fn open(&mut self, names: Vec<String>) -> Result<Option<Head>> {
        if self.probe.is_remote() {
            self.ask_for(&names);
        }
        for name in names {
            if let Some(opened) = self.probe.sidecar(&(name + &self.query)).await? {
                return Ok(Some(opened));
            }
        }
        Ok(None)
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
            let mut parser = Parser::new(file, head)?.ok_or_else(|| Error::data("the file is not a TIFF"))?;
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
