//! NetCDF of every kind, and HDF5. Each has its own header; both come to arrays that lie in the file in blocks.

mod array;
pub(crate) mod classic;
mod filters;
mod hdf5;
mod index;
pub(crate) mod sidecar;
mod source;
pub(crate) mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};
use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::Itertools;
use sedonaj_model::{Axis, Block, Error, Item, Raster, Region, Result, Stored};
use sedonaj_reader::format::{Attributes, Dataset, Format, Opened, Variable, Variables};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::{File, Probe, changed};

use self::array::{Array, Text};
use crate::cf::{self, Arrays};
use crate::inflated::{self, Content};

const FORMAT: &str = "netcdf";
/// The most that one axis's labels may take.
const MOST_LABEL_BYTES: i64 = 256 << 20;

pub(crate) struct NetCdfFormat;

#[async_trait]
impl Format for NetCdfFormat {
    fn key(&self) -> &'static str {
        FORMAT
    }

    async fn open(&self, probe: &mut Probe, scope: &Scope) -> Result<Opened> {
        let is_ours = |head: &[u8]| classic::is_start(head) || hdf5::is_start(head);
        let Some(Content { head, is_copy }) = inflated::content(probe, is_ours, scope).await? else {
            return Ok(Opened::Foreign);
        };
        let file = head.0.clone();
        let mut contents = match classic::is_start(&head.1) {
            true => classic::contents(head).await?,
            false => match hdf5::contents(head, scope).await? {
                Ok(contents) => contents,
                Err(what) => return Ok(Opened::Declined(Error::data(format!("only GDAL may read {what}")))),
            },
        };
        sidecar::apply(probe, &mut contents).await?;
        let (location, version) = (probe.location().clone(), probe.version());
        Ok(Opened::Dataset(Arc::new(NetCdf { location, file, version, is_copy, contents })))
    }
}

/// Both by path.
#[derive(Default)]
pub(crate) struct Contents {
    groups: BTreeMap<String, Attributes>,
    arrays: BTreeMap<String, Array>,
}

struct NetCdf {
    location: Arc<str>,
    file: Arc<File>,
    version: Option<Arc<str>>,
    is_copy: bool,
    contents: Contents,
}

impl NetCdf {
    async fn array(&self, source: &Stored, scope: &Scope) -> Result<&Array> {
        let path = &source.array()?.path;
        match self.contents.arrays.get(path) {
            Some(array) => Ok(array),
            None => Err(Arrays::new(self, scope).missing(path).await),
        }
    }

    async fn labels(&self, array: &Array, scope: &Scope) -> Result<Vec<String>> {
        let path = &array.variable.path;
        if array.shape.iter().fold(1_i64, |count, &length| count.saturating_mul(length)) > MOST_LABEL_BYTES {
            return Err(Error::data(format!("'{path}' is over the limit of {MOST_LABEL_BYTES} bytes of labels")));
        }
        match array.text {
            None => Err(Error::data(format!("'{path}' holds neither numbers nor text"))),
            Some(Text::Strings) => hdf5::strings(self.file.clone(), path, scope).await,
            Some(Text::Letters) if array.shape.contains(&0) => Ok(Vec::new()),
            Some(Text::Letters) => {
                let (whole, block) = (Region::whole(&array.shape), array.block_shape(self.file.is_remote())?);
                let regions = whole.blocks(&block, &array.shape).collect_vec();
                let blocks = array.read(self, &regions.iter().collect_vec(), scope).await?;
                let letters = Block::assemble(&blocks.iter().collect_vec(), whole, array.stored)?.data;
                Ok(letters.chunks(array.shape.last().map_or(1, |&length| length as usize)).map(text_of).collect())
            }
        }
    }
}

/// Text ends at a zero.
fn text_of(letters: &[u8]) -> String {
    String::from_utf8_lossy(letters.split(|&letter| letter == 0).next().unwrap_or_default()).into_owned()
}

#[async_trait]
impl Dataset for NetCdf {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        Arrays::new(self, scope).raster(options).await.map(cf::north_up)
    }

    async fn metadata(&self, source: &Stored, pinned: &[Axis], scope: &Scope) -> Result<Metadata> {
        Arrays::new(self, scope).plane_metadata(&source.array()?.path, pinned).await
    }

    async fn layout(&self, source: &Claimed, scope: &Scope) -> Result<Layout> {
        let array = self.array(source.stored()?, scope).await?;
        source.check(&array.shape, array.stored)?;
        let remote = self.file.is_remote();
        Ok(Layout::new(self.version.clone(), Access::Blocks(array.block_shape(remote)?), remote))
    }

    async fn load(&self, requests: &[LoadRequest], scope: &Scope) -> Result<Vec<Block>> {
        if requests.iter().any(|request| request.version != self.version) {
            return Err(changed(&self.location));
        }
        let load = async |requests: &[LoadRequest]| {
            let array = self.array(requests[0].source.stored()?, scope).await?;
            let blocks = array.read(self, &requests.iter().map(|request| &request.region).collect_vec(), scope).await;
            blocks.map_err(|error| error.within(format_args!("the variable '{}'", array.variable.path)))
        };
        let runs = requests.chunk_by(|one, next| Arc::ptr_eq(&one.source, &next.source));
        Ok(try_join_all(runs.map(load).collect_vec()).await?.concat())
    }

    fn adviser(&self) -> Option<&'static str> {
        Some("gdal")
    }

    fn variables(&self) -> Option<&dyn Variables> {
        Some(self)
    }

    fn kept_bytes(&self) -> Option<usize> {
        let Contents { groups, arrays } = &self.contents;
        let bytes = groups.values().map(Attributes::bytes).chain(arrays.values().map(Array::bytes));
        (!self.is_copy).then(|| size_of::<Self>() + bytes.sum::<usize>())
    }
}

#[async_trait]
impl Variables for NetCdf {
    fn source(&self, path: &str) -> Stored {
        Stored::new(FORMAT, self.location.clone(), Item::array(path))
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    async fn paths(&self, _: &Scope) -> Result<Vec<String>> {
        Ok(self.contents.arrays.keys().cloned().collect())
    }

    async fn variable(&self, path: &str, _: &Scope) -> Result<Option<Variable>> {
        Ok(self.contents.arrays.get(path).map(|array| array.variable.clone()))
    }

    async fn attributes(&self, path: &str, _: &Scope) -> Result<Attributes> {
        Ok(Attributes::of_groups(&self.contents.groups, path))
    }

    async fn values(&self, variable: &Variable, scope: &Scope) -> Result<ArrayRef> {
        if variable.pixel_type.is_some() {
            return self.numbers(variable, Region::whole(&variable.shape), scope).await;
        }
        let mut labels = self.labels(self.array(&self.source(&variable.path), scope).await?, scope).await?;
        labels.resize(variable.shape.first().map_or(1, |&length| length as usize), String::new());
        Ok(Arc::new(StringArray::from(labels)))
    }
}
