//! Where compressed blocks wait until the place of each in the file is known.

use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use sedonaj_model::{Error, Result};
use sedonaj_store::redact;
use sedonaj_system::FileAt;

pub(super) enum Spool {
    Memory(Mutex<Vec<Vec<u8>>>),
    File { file: File, end: AtomicU64, name: String },
}

/// What a spool gives for a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Ticket {
    place: u64,
    pub length: u32,
}

impl Spool {
    pub fn in_memory() -> Self {
        Self::Memory(Mutex::default())
    }

    /// `location` is that of the final file, for messages.
    pub fn in_file(file: File, location: &str) -> Self {
        Self::File { file, end: AtomicU64::new(0), name: redact(location).into_owned() }
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Ticket> {
        let place = match self {
            Self::Memory(blocks) => {
                let (block, mut blocks) = (bytes.to_vec(), blocks.lock());
                blocks.push(block);
                blocks.len() as u64 - 1
            }
            Self::File { file, end, name } => {
                let place = end.fetch_add(bytes.len() as u64, Relaxed);
                file.write_all_at(bytes, place).map_err(|error| Error::io(format!("{name}: cannot write: {error}")))?;
                place
            }
        };
        Ok(Ticket { place, length: bytes.len() as u32 })
    }

    /// Moves a block into `bytes`, which is as long as the block.
    pub fn take(&self, ticket: Ticket, bytes: &mut [u8]) -> Result<()> {
        match self {
            Self::Memory(blocks) => bytes.copy_from_slice(&std::mem::take(&mut blocks.lock()[ticket.place as usize])),
            Self::File { file, name, .. } => {
                file.read_exact_at(bytes, ticket.place)
                    .map_err(|error| Error::io(format!("{name}: cannot write: {error}")))?;
            }
        }
        Ok(())
    }
}
