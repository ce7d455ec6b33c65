//! Shards: files that hold many chunks and an index of them.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use arrow::buffer::Buffer;
use lru::LruCache;
use parking_lot::Mutex;
use sedonaj_model::{Error, PixelType, Region, Result, Shape};
use sedonaj_reader::{Counter, Scope};
use sedonaj_store::Part;
use serde_json::Value;
use tokio::sync::OnceCell;
use zarrs::array::{FillValue, data_type};

use super::codecs::Codecs;
use super::header::CodecSpec;
use super::shelf::{self, Shelf};

const MOST_CHUNKS: usize = 1 << 22;
/// The indexes that one array keeps take about this much.
const KEPT_INDEX_BYTES: usize = 16 << 20;
const MOST_KEPT_INDEXES: usize = 1024;
const ENTRY_BYTES: usize = 16;

/// `None` for a shard that was never written.
type Opening = OnceCell<Option<Arc<Shard>>>;

#[derive(Debug)]
pub(super) struct Shards {
    /// How many chunks a shard has along each axis.
    pub chunks: Shape,
    index_codecs: Codecs,
    index: Part,
    opened: Mutex<LruCache<String, Arc<Opening>>>,
}

#[derive(Debug)]
pub(super) struct Shard {
    pub value: shelf::Value,
    index: Buffer,
}

impl Shards {
    /// `configuration` is that of the codec `sharding_indexed`.
    pub fn new(configuration: &Value, shard: &[i64], chunk: &[i64], are_held_whole: bool) -> Result<Self> {
        if shard.iter().zip(chunk).any(|(shard, chunk)| shard % chunk != 0) {
            return Err(Error::data(format!("chunks of {chunk:?} do not divide shards of {shard:?}")));
        }
        let chunks: Shape = shard.iter().zip(chunk).map(|(shard, chunk)| shard / chunk).collect();
        let count = Region::whole(&chunks).bytes(PixelType::UInt8).ok().filter(|&count| count <= MOST_CHUNKS);
        let count = count
            .ok_or_else(|| Error::data(format!("a shard of {chunks:?} chunks is over the limit of {MOST_CHUNKS}")))?;

        let specs = CodecSpec::list(&configuration["index_codecs"]);
        let index_codecs =
            Codecs::new(&specs, &[&chunks[..], &[2]].concat(), data_type::uint64(), FillValue::from(u64::MAX))?;
        let length =
            index_codecs.fixed_stored_bytes().ok_or_else(|| Error::data("a shard's index cannot be compressed"))?;
        let index =
            if configuration["index_location"] == "start" { Part::Range(0..length) } else { Part::Suffix(length) };
        let kept = NonZeroUsize::new((KEPT_INDEX_BYTES / ENTRY_BYTES / count).min(if are_held_whole {
            1
        } else {
            MOST_KEPT_INDEXES
        }));
        Ok(Self { chunks, index_codecs, index, opened: Mutex::new(LruCache::new(kept.unwrap_or(NonZeroUsize::MIN))) })
    }

    /// Reads the index, with one request however many ask. `None` for a shard that was never written.
    pub async fn open(&self, shelf: &Shelf, key: &str, scope: &Scope) -> Result<Option<Arc<Shard>>> {
        let cell = self.opened.lock().get_or_insert_ref(key, Arc::default).clone();
        let open = || async {
            let Some((value, stored)) = shelf.open(key, self.index.clone(), scope).await? else {
                return Ok(None);
            };
            scope.metrics().add(Counter::BytesFetched, stored.len());
            let index = self.index_codecs.decode(stored.into()).map_err(|error| error.within("the shard's index"))?;
            Ok(Some(Arc::new(Shard { value, index })))
        };
        cell.get_or_try_init(open).await.cloned()
    }
}

impl Shard {
    /// Where the chunk with this number in C order is stored, if it was ever written.
    pub fn range(&self, number: usize) -> Option<Range<u64>> {
        let [offset, length]: [u64; 2] =
            bytemuck::pod_read_unaligned(&self.index[number * ENTRY_BYTES..][..ENTRY_BYTES]);
        let start = self.value.range.start.saturating_add(offset);
        ([offset, length] != [u64::MAX; 2]).then(|| start..start.saturating_add(length))
    }
}
