//! The native reader of TIFF, BigTIFF and cloud-optimised GeoTIFF.
//!
//! A `Header` maps a band's URI to a `Plane`
//! of one `Image`, whose blocks `read` fetches and `samples` decodes.

mod codec;
mod crs;
mod directory;
mod geokeys;
mod header;
mod image;
mod pam;
mod predictor;
mod properties;
mod pyramid;
mod read;
mod samples;
mod sidecar;
mod table;
pub mod write;

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use futures::FutureExt;
use sedonaj_model::packing::Packing;
use sedonaj_model::{Axis, Block, Error, Raster, Result, Stored};
use sedonaj_reader::format::{Claim, Dataset, Format, Opened, Wanted};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::{File, Probe, changed};

use self::header::{Header, Levels};

const FORMAT: &str = "tiff";

pub(crate) struct TiffFormat;

#[async_trait]
impl Format for TiffFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    fn claims(&self, probe: &Probe, wanted: Wanted) -> Claim {
        if wanted == Wanted::Cube || probe.is_folder() { Claim::No } else { Claim::Maybe }
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        Ok(match Header::open(probe, Levels::AtHand, scope).await? {
            Ok(header) => Opened::Dataset(Arc::new(Tiff { header: header.into(), is_given: probe.given().is_some() })),
            Err(what) => Opened::Declined(unreadable(what)),
        })
    }
}

fn unreadable(what: String) -> Error {
    Error::data(format!("the format '{FORMAT}' cannot read {what}; 'gdal' may"))
}

struct Tiff {
    header: Arc<Header>,
    is_given: bool,
}

impl Tiff {
    /// The header, with the overviews of a remote `.ovr` file if they are needed.
    async fn header(&self, needs_overviews: bool, scope: &Scope) -> Result<Arc<Header>> {
        if !(needs_overviews && self.header.may_have_more_levels) {
            return Ok(self.header.clone());
        }
        let location = &self.header.location;
        let open = async {
            Header::open(&mut Probe::new(scope.stores(), location), Levels::All, scope).await?.map_err(unreadable)
        };
        scope.once(location, open).await
    }

    async fn header_of(&self, source: &Stored, scope: &Scope) -> Result<Arc<Header>> {
        self.header(source.band()?.overview > 0, scope).await
    }
}

#[async_trait]
impl Dataset for Tiff {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        self.header(options.overview > 0, scope).await?.raster(options)
    }

    async fn metadata(&self, source: &Stored, _: &[Axis], scope: &Scope) -> Result<Metadata> {
        self.header(true, scope).await?.metadata(source)
    }

    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout> {
        let header = self.header_of(source.stored()?, scope).await?;
        let plane = &header.planes(source.stored()?)?[0];
        let image = &plane.image;
        source.check(&[image.height as i64, image.width as i64], plane.pixel_type())?;
        let block = smallvec::smallvec![image.block_height as i64, image.encoding.width as i64];
        // A file in memory is read once and whole, which is done with the fewest copies in one piece.
        let access = if self.is_given { Access::Windows(Some(block)) } else { Access::Blocks(block) };
        Ok(Layout {
            interleaved: image.encoding.samples,
            ..Layout::new(header.version.clone(), access, image.file.is_remote())
        })
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        let mut windows = Vec::with_capacity(requests.len());
        for run in requests.chunk_by(|one, other| Arc::ptr_eq(&one.source, &other.source)) {
            let source = run[0].source.stored()?;
            let header = self.header_of(source, scope).await?;
            if header.version != run[0].version {
                return Err(changed(&header.location));
            }
            let planes = header.planes(source)?;
            windows.extend(run.iter().map(|request| (planes.clone(), request.region.window())));
        }
        let pixels = read::read(&windows, scope).await?;
        Ok(requests.iter().zip(pixels).map(|(request, pixels)| request.answer(pixels)).collect())
    }

    async fn packing(&self, source: &Stored, _: &Scope) -> Result<Packing> {
        self.header.packing(source)
    }

    fn kept_bytes(&self) -> Option<usize> {
        Some(self.header.bytes())
    }
}

/// The bytes of pixels in a whole file; `None` if it is not a TIFF that we read.
pub fn decoded_bytes(file: &Bytes) -> Option<usize> {
    let header = Header::parse(Arc::new(File::of_bytes("", file.clone())), file.clone()).now_or_never()?.ok()?.ok()?;
    header.raster(&OpenOptions::default()).ok()?.estimated_bytes().ok()
}
