//! An HDF5 file as the library reads it.

use std::sync::Arc;

use hdf5_reader::error::{Error as Fault, Result as Parsed};
use hdf5_reader::{Storage, StorageBuffer};

use crate::pages::Pages;

/// How a file's structures point to each other.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    /// Where address 0 is.
    pub base: u64,
    pub offset_size: u8,
    pub length_size: u8,
    /// Of a node in a B-tree of chunks.
    pub most_children: u64,
}

/// A file from `base` on.
pub(super) struct Source {
    pub pages: Arc<Pages>,
    pub base: u64,
}

impl Storage for Source {
    fn len(&self) -> u64 {
        self.pages.size().saturating_sub(self.base)
    }

    fn read_range(&self, offset: u64, length: usize) -> Parsed<StorageBuffer> {
        let bytes =
            self.pages.at_hand(self.base.saturating_add(offset), length).ok_or(Fault::OffsetOutOfBounds(offset))?;
        StorageBuffer::from_shared_owner(Arc::new(bytes), 0, length)
    }
}
