//! A band's source as one query has found it.

use std::sync::{Arc, Weak};

use foldhash::HashSet;
use parking_lot::Mutex;
use sedonaj_model::packing::{Output, Packing};
use sedonaj_model::{Band, Region, Shape};

use crate::cache::Identity;
use crate::format::{Dataset, Format};
use crate::{Claimed, Layout, Loader};

pub(super) struct Resolved {
    pub source: Arc<Claimed>,
    pub supplier: Supplier,
    pub layout: Layout,
    pub identity: Arc<Identity>,
    /// Shared by the bands of one file.
    pub dataset: u64,
    /// The starts of the cells that were computed whole for the sake of a part.
    pub widened: Mutex<HashSet<Shape>>,
}

/// What gives a source's pixels.
pub(super) enum Supplier {
    /// Weakly, since a query remembers more sources than it keeps files open.
    Dataset(Arc<dyn Format>, Weak<dyn Dataset>),
    /// With the number of its registration.
    Loader(u64, Arc<dyn Loader>),
    Packed(Box<Packed>),
    Recipe,
}

pub(super) struct Packed {
    /// All of the stored numbers.
    pub stored: Band,
    pub packing: Arc<Packing>,
    pub output: Output,
}

/// The same for sources that can be asked for in one call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Call {
    Dataset(usize),
    Loader(u64),
    Packed,
    Recipe,
}

impl Supplier {
    pub fn call(&self) -> Call {
        match self {
            Self::Dataset(_, dataset) => Call::Dataset(dataset.as_ptr().addr()),
            Self::Loader(registration, _) => Call::Loader(*registration),
            Self::Packed(_) => Call::Packed,
            Self::Recipe => Call::Recipe,
        }
    }

    pub fn packed(&self) -> Option<&Packed> {
        if let Self::Packed(packed) = self { Some(packed) } else { None }
    }
}

impl Resolved {
    pub fn block_shape(&self) -> Option<&Shape> {
        self.layout.access.block_shape()
    }

    pub fn whole(&self) -> Region {
        Region::whole(&self.source.shape)
    }
}
