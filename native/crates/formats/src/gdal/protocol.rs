//! What Java is asked. Its sealed interface `Request` has a record for each variant.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use async_trait::async_trait;
use sedonaj_model::Result;
use serde::{Deserialize, Serialize};

/// Java's `GdalService`. The first value of a call is a request in JSON, and other columns are rows to write.
#[async_trait]
pub trait Service: Send + Sync {
    async fn bytes(&self, call: RecordBatch) -> Result<Vec<u8>>;

    async fn buffers(&self, call: RecordBatch) -> Result<Vec<Buffer>>;
}

#[derive(Serialize)]
#[serde(tag = "op")]
pub(super) enum Request<'a> {
    /// Leaves no dataset open.
    Inspect {
        file: Handle,
        question: Question,
    },
    /// [`About`] the grid and the bands of this band's variable and overview.
    Describe {
        file: Handle,
        band: Item<'a>,
    },
    /// [`About`] a band's tags, palette and overviews.
    Metadata {
        file: Handle,
        band: Item<'a>,
    },
    /// [`About`] all groups and variables.
    Arrays {
        file: Handle,
    },
    /// [`About`] the values of a variable of text.
    Labels {
        file: Handle,
        array: &'a str,
    },
    /// [`About`] the shape of a block, if there is one.
    Layout {
        file: Handle,
        item: Item<'a>,
    },
    /// A buffer for each window. One thread reads them all, so bands that are interleaved are decoded once.
    Read {
        file: Handle,
        windows: Vec<Window<'a>>,
    },
    /// Closes a path's datasets, drops GDAL's own downloads if told to, and lowers its cache's size.
    Forget {
        path: &'a str,
        downloads: bool,
        cache_bytes: usize,
    },
    /// A new folder, which goes at the JVM's end along with the files of these names.
    Scratch {
        names: &'a [String],
    },
    /// Starts a pass over a layer. Gives an Arrow stream of no batches.
    Open {
        id: i64,
        file: Handle,
        layer: Option<&'a str>,
    },
    /// An Arrow stream of the next batch, or of none at the end.
    Next {
        id: i64,
    },
    /// Starts a GeoPackage.
    Create {
        id: i64,
        path: &'a str,
        layer: &'a str,
        geometry: &'a str,
        crs: Option<String>,
        columns: &'a [Column],
    },
    Write {
        id: i64,
    },
    Finish {
        id: i64,
    },
    /// Lets go of what `Open` or `Create` started.
    Close {
        id: i64,
    },
}

/// All that it takes to open a file. Java's threads each keep a few datasets open, and open others as they are asked.
#[derive(Clone, Serialize)]
pub(super) struct Handle {
    pub path: String,
    /// Of GDAL's configuration.
    pub options: BTreeMap<&'static str, String>,
    pub mount: Option<String>,
    /// Only one thread at a time may use that library.
    pub reaches_hdf4: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) enum Question {
    /// The driver that takes the file for its own, if any.
    Driver,
    /// The files that a VRT or an `.aux.xml` names.
    References,
    /// The files that an HDF5 file names. A GeoPackage that may read others is refused.
    Links,
    /// The file that a raster's metadata names for its overviews, if any.
    OverviewFile,
    /// The layers and rasters of a GeoPackage.
    Tables,
}

#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub(super) enum Item<'a> {
    Band { number: u32, overview: u32, variable: Option<&'a str>, mask: bool },
    Array { path: &'a str },
}

/// Java checks the type and the shape, which are what a band claims of the item.
#[derive(Serialize)]
pub(super) struct Window<'a> {
    pub item: Item<'a>,
    /// Further bands that are like the item. Their pixels follow its own in the buffer.
    pub siblings: Vec<u32>,
    pub pixel_type: u32,
    pub shape: &'a [i64],
    pub start: &'a [i64],
    pub length: &'a [i64],
}

#[derive(Serialize)]
pub(super) struct Column {
    pub name: String,
    /// One of Java's `PackageWriter.Kind`.
    pub kind: &'static str,
}

/// An answer from a dataset that stays open.
#[derive(Deserialize)]
pub(super) struct About<T> {
    pub answer: T,
    pub driver: String,
    /// The local files that the dataset is read from; none if those do not tell all.
    pub files: Vec<String>,
    /// Changes whenever the dataset's pixels do.
    #[serde(skip)]
    pub version: Option<Arc<str>>,
}
