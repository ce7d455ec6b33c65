//! All that a new format takes. A file is `STEPS`, its three lengths, its times in days, and then a byte for each
//! value of the variable `rain`, in halves. Beside it, `.offset` may hold one byte to add.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use sedonaj_formats::cf::Arrays;
use sedonaj_model::{Axis, Block, Error, Item, PixelType, Raster, Result, Shape, Stored};
use sedonaj_reader::format::{Attributes, Container, Dataset, Format, Opened, Variable, Variables};
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Metadata, OpenOptions, Scope};
use sedonaj_store::{File, Probe};
use serde_json::{Value, json};

const KEY: &str = "steps";
const HEADER_BYTES: u64 = 8;
pub const KEPT_BYTES: usize = 10_000;

#[derive(Default)]
pub struct StepsFormat {
    pub opened: AtomicUsize,
}

struct Steps {
    file: Arc<File>,
    version: Option<Arc<str>>,
    shape: Shape,
    offset: u8,
}

#[async_trait]
impl Format for StepsFormat {
    fn key(&self) -> &'static str {
        KEY
    }

    async fn open(&self, probe: &mut Probe, _: &Scope) -> Result<Opened> {
        let (file, head) = probe.file().await?;
        let Some(lengths) = head.strip_prefix(b"STEPS").and_then(<[u8]>::first_chunk::<3>) else {
            return Ok(Opened::Declined(Error::data("it has no steps")));
        };
        self.opened.fetch_add(1, SeqCst);
        let offset = probe.sidecar(&format!("{}.offset", file.location())).await?.map_or(0, |(_, head)| head[0]);
        let shape = lengths.iter().map(|&length| i64::from(length)).collect();
        Ok(Opened::Dataset(Arc::new(Steps { file, version: probe.version(), shape, offset })))
    }
}

#[async_trait]
impl Dataset for Steps {
    async fn raster(&self, options: &OpenOptions, scope: &Scope) -> Result<Raster> {
        Arrays::new(self, scope).raster(options).await
    }

    async fn metadata(&self, source: &Stored, _: &[Axis], scope: &Scope) -> Result<Metadata> {
        Arrays::new(self, scope).metadata(&source.array()?.path).await
    }

    /// A block is one step.
    async fn layout(&self, source: &Claimed, _: &Scope) -> Result<Layout> {
        let mut block: Shape = self.shape[..if source.stored()?.array()?.path == "time" { 1 } else { 3 }].into();
        source.check(&block, PixelType::UInt8)?;
        block[0] = 1;
        Ok(Layout::new(self.version.clone(), Access::Blocks(block), self.file.is_remote()))
    }

    async fn load(&self, requests: &[LoadRequest], _: &Scope) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for request @ LoadRequest { region, .. } in requests {
            let length = region.bytes(PixelType::UInt8)? as u64;
            let first = HEADER_BYTES + if region.shape.len() == 1 { 0 } else { self.shape[0] as u64 };
            let start = first + region.start[0] as u64 * length;
            blocks.push(request.answer(self.file.read(start..start + length).await?));
        }
        Ok(blocks)
    }

    fn variables(&self) -> Option<&dyn Variables> {
        Some(self)
    }

    fn kept_bytes(&self) -> Option<usize> {
        Some(KEPT_BYTES)
    }
}

#[async_trait]
impl Variables for Steps {
    fn source(&self, path: &str) -> Stored {
        Stored::new(KEY, self.file.location(), Item::array(path))
    }

    async fn paths(&self, _: &Scope) -> Result<Vec<String>> {
        Ok(vec!["rain".into(), "time".into()])
    }

    async fn variable(&self, path: &str, _: &Scope) -> Result<Option<Variable>> {
        let (rank, stated) = match path {
            "rain" => (3, json!({"scale_factor": 0.5, "add_offset": self.offset, "_FillValue": 255})),
            "time" => (1, json!({"units": "days since 1970-01-01"})),
            _ => return Ok(None),
        };
        Ok(Some(Variable {
            path: path.into(),
            dimensions: ["time", "y", "x"][..rank].iter().map(|&name| name.into()).collect(),
            shape: self.shape[..rank].into(),
            pixel_type: Some(PixelType::UInt8),
            attributes: attributes(stated),
            fill: None,
            container: Container::Other,
        }))
    }

    async fn attributes(&self, _: &str, _: &Scope) -> Result<Attributes> {
        Ok(attributes(json!({"spatial:transform": [10, 0, 500, 0, -10, 900], "proj:code": "EPSG:32633"})))
    }
}

fn attributes(object: Value) -> Attributes {
    serde_json::from_value(object).unwrap()
}
