//! Entries of the band list that stand for what many rows share. They come before a row's bands.
//!
//! Arrow copies a list for each row that repeats it, but not the bytes behind a view. So inside a plan, a long recipe
//! that others draw on is an entry of its own, and a long list of bands may be one entry, a [`Pack`]. The entry holds
//! all that it stands for, and so survives a copy or a spill. While its buffer lives, so does the parsed value.

use std::hash::{BuildHasher, RandomState};
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, RecordBatch};
use arrow::buffer::Buffer;
use arrow::ipc::reader::StreamDecoder;
use arrow::ipc::writer::StreamWriter;

use super::weak::WeakTable;
use crate::{Error, Raster, Result};

/// How the names of such entries start. No file can hold one, since only this process knows it.
pub static MARK: LazyLock<String> = LazyLock::new(|| format!("sedonaj:{:016x}", RandomState::new().hash_one(0)));
/// The `data_type` of an entry whose `data` holds no pixels.
pub const NO_PIXELS: u32 = 0;

/// By name.
pub static PACKS: WeakTable<Pack> = WeakTable::new();

/// A column of one raster, as an Arrow stream.
pub struct Pack {
    pub name: String,
    pub bytes: Vec<u8>,
    pub has_pixels: bool,
    /// Without it, each batch parses the bytes.
    pub parsed: Option<Arc<Raster>>,
}

impl Pack {
    pub fn new(column: ArrayRef, has_pixels: bool, parsed: Option<Arc<Raster>>) -> Result<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let batch = RecordBatch::try_from_iter([("raster", column)])?;
        let mut writer = StreamWriter::try_new(Vec::new(), batch.schema_ref())?;
        writer.write(&batch)?;
        let name = format!("{}:{}", *MARK, NEXT.fetch_add(1, Relaxed));
        let pack = Arc::new(Self { name, bytes: writer.into_inner()?, has_pixels, parsed });
        PACKS.insert(&pack.name, &pack);
        Ok(pack)
    }

    pub fn column(mut bytes: Buffer) -> Result<ArrayRef> {
        let batch = StreamDecoder::new().decode(&mut bytes)?;
        Ok(batch.ok_or_else(|| Error::data("the list of bands is cut short"))?.column(0).clone())
    }
}

/// Some bytes of a value, which the buffer keeps alive.
pub fn lent<T: Send + Sync + 'static>(owner: &Arc<T>, bytes: impl Fn(&T) -> &[u8]) -> Buffer {
    let bytes = bytes(owner);
    // SAFETY: the bytes were lent by the owner, which nobody can change or drop while the buffer holds it.
    unsafe {
        Buffer::from_custom_allocation(
            NonNull::from(bytes).cast(),
            bytes.len(),
            Arc::new(AssertUnwindSafe(owner.clone())),
        )
    }
}
