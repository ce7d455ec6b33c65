//! The offsets or lengths of an image's blocks, read a page at a time as queries need them.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};
use sedonaj_store::File;
use tokio::sync::OnceCell;

use super::directory::{ByteOrder, Field, Parser, Place, range_in};

const PAGE_ENTRIES: u64 = 4096;
const PAGE_OVERHEAD: u64 = 256;

pub(super) struct Table {
    order: ByteOrder,
    offset: u64,
    /// Of one entry.
    size: u64,
    entries: u64,
    pages: Mutex<HashMap<u64, Arc<OnceCell<Bytes>>>>,
}

impl Table {
    pub fn new(parser: &Parser, field: &Field, entries: u64) -> Result<Self> {
        if field.count < entries || entries.saturating_mul(field.size) > parser.file.size() {
            let listed = field.count.min(parser.file.size() / field.size);
            return Err(Error::data(format!("the image needs {entries} blocks, but the file lists at most {listed}")));
        }
        let mut table = Self { order: parser.order, offset: 0, size: field.size, entries, pages: Mutex::default() };
        let pages = match &field.place {
            Place::Inline(bytes) => vec![bytes.clone()],
            Place::At(offset) => {
                table.offset = *offset;
                // Copies, so that an open file holds on to nothing else of its header.
                let copy =
                    |page| Some(Bytes::copy_from_slice(&parser.at_hand(&table.range(page, &parser.file).ok()?)?));
                (0..entries.div_ceil(PAGE_ENTRIES)).map_while(copy).collect()
            }
        };
        table.pages.get_mut().extend((0..).zip(pages.into_iter().map(|bytes| Arc::new(OnceCell::from(bytes)))));
        Ok(table)
    }

    /// The memory that it takes once all pages have been read.
    pub fn bytes(&self) -> usize {
        (self.entries * self.size + self.entries.div_ceil(PAGE_ENTRIES) * PAGE_OVERHEAD) as usize
    }

    fn range(&self, page: u64, file: &File) -> Result<Range<u64>> {
        let first = page * PAGE_ENTRIES;
        let length = (self.entries - first).min(PAGE_ENTRIES) * self.size;
        range_in(file, self.offset.saturating_add(first * self.size), length, "the list of blocks")
    }

    pub async fn get(&self, indices: &[u64], file: &File) -> Result<Vec<u64>> {
        let numbers = indices.iter().map(|index| index / PAGE_ENTRIES).sorted_unstable().dedup().collect_vec();
        let pages = try_join_all(numbers.iter().map(|&number| self.page(number, file)).collect_vec()).await?;
        let entry = |index: &u64| {
            let page = &pages[numbers.partition_point(|&number| number < index / PAGE_ENTRIES)];
            self.order.unsigned(&page[(index % PAGE_ENTRIES * self.size) as usize..][..self.size as usize])
        };
        Ok(indices.iter().map(entry).collect())
    }

    async fn page(&self, number: u64, file: &File) -> Result<Bytes> {
        let cell = self.pages.lock().entry(number).or_default().clone();
        cell.get_or_try_init(|| async { file.read(self.range(number, file)?).await }).await.cloned()
    }
}
