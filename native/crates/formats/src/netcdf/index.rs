//! Finding an HDF5 array's chunks. Only the part of its index that leads to them is read.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::future::try_join_all;
use hdf5_reader::btree_v1::{BTreeV1Key, BTreeV1Node};
use hdf5_reader::messages::filter_pipeline::FilterDescription;
use hdf5_reader::messages::layout::ChunkIndexing;
use hdf5_reader::{chunk_index, extensible_array, fixed_array};
use itertools::Itertools;
use sedonaj_model::{Error, Result, Shape};
use sedonaj_reader::{Counter, Scope};

use super::NetCdf;
use super::source::{Addresses, Source};
use crate::pages::Pages;

pub(super) struct Chunks {
    pub shape: Shape,
    pub bytes: u64,
    pub filters: Vec<FilterDescription>,
    pub addresses: Addresses,
    /// That of the index, or of the chunks where there is none.
    pub address: u64,
    /// `None` is the first kind of B-tree, which NetCDF writes.
    pub indexing: Option<ChunkIndexing>,
    /// How far the array itself has grown, and may grow.
    pub extent: Vec<u64>,
    pub most_extent: Option<Vec<u64>>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub range: Range<u64>,
    pub skipped_filters: u32,
}

/// A node of a B-tree: the first position under each child, and the child.
struct Node {
    level: u8,
    children: Vec<(Shape, Entry)>,
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::data(format!("the index of the chunks is damaged: {cause}"))
}

impl Chunks {
    /// For each position of a chunk's first number; `None` for a chunk that was never written.
    pub async fn find(&self, origins: &[Shape], owner: &NetCdf, scope: &Scope) -> Result<Vec<Option<Entry>>> {
        match &self.indexing {
            None => self.find_in_tree(origins, owner, scope).await,
            Some(indexing) => self.find_in_table(indexing, origins, owner, scope).await,
        }
    }

    fn entry(&self, address: u64, size: u64, skipped_filters: u32) -> Entry {
        let start = self.addresses.base.saturating_add(address);
        Entry { range: start..start.saturating_add(size), skipped_filters }
    }

    /// Level by level, since the library would wait for each node in turn.
    async fn find_in_tree(&self, origins: &[Shape], owner: &NetCdf, scope: &Scope) -> Result<Vec<Option<Entry>>> {
        let (mut found, mut above) = (vec![None; origins.len()], u16::MAX);
        let mut wanted =
            HashMap::from([(self.entry(self.address, 0, 0).range.start, (0..origins.len()).collect_vec())]);
        while !wanted.is_empty() {
            let (starts, seekers): (Vec<_>, Vec<_>) = wanted.drain().unzip();
            let nodes = try_join_all(starts.into_iter().map(|start| self.node(start, owner, scope))).await?;
            let level =
                nodes.iter().map(|node| node.level.into()).all_equal_value().ok().filter(|level| *level < above);
            above = level.ok_or_else(|| damaged("its levels are out of order"))?;
            for (node, seeker) in
                nodes.iter().zip(seekers).flat_map(|(node, all)| all.into_iter().map(move |one| (node, one)))
            {
                let count = node.children.partition_point(|(first, _)| *first <= origins[seeker]);
                match node.children[..count].last() {
                    Some((_, child)) if node.level > 0 => wanted.entry(child.range.start).or_default().push(seeker),
                    Some((first, chunk)) if *first == origins[seeker] => found[seeker] = Some(chunk.clone()),
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    async fn node(&self, start: u64, owner: &NetCdf, scope: &Scope) -> Result<Arc<Node>> {
        let (Addresses { offset_size, length_size, most_children, .. }, rank) = (self.addresses, self.shape.len());
        let read = async {
            let (key, offset) = (16 + 8 * rank as u64, u64::from(offset_size));
            let end = start.saturating_add(8 + 2 * offset + key + most_children * (key + offset));
            let bytes = owner.file.read(start..end.min(owner.file.size().max(start))).await?;
            scope.metrics().add(Counter::BytesFetched, bytes.len());
            let mut cursor = hdf5_reader::io::Cursor::new(&bytes);
            let node = BTreeV1Node::parse(&mut cursor, offset_size, length_size, Some(rank as u32)).map_err(damaged)?;
            let child = |(key, &address): (&BTreeV1Key, &u64)| match key {
                BTreeV1Key::RawData { chunk_size, filter_mask, offsets } => {
                    let first: Shape = offsets[..rank].iter().map(|&at| at as i64).collect();
                    let is_aligned = first.iter().zip(&self.shape).all(|(at, size)| *at >= 0 && at % size == 0);
                    is_aligned.then(|| (first, self.entry(address, u64::from(*chunk_size), *filter_mask)))
                }
                BTreeV1Key::Group { .. } => None,
            };
            // It has no checksum, and a chunk that is not found would be taken for one that was never written.
            let children: Option<Vec<_>> = node.keys.iter().zip(&node.children).map(child).collect();
            let children = children.filter(|children| children.is_sorted_by(|one, next| one.0 < next.0));
            let children = children.ok_or_else(|| damaged("its keys are out of order"))?;
            let bytes = size_of_val(&children[..]);
            Ok((Node { level: node.level, children }, bytes))
        };
        scope
            .remembered(&format!("{}\0{start}\0{:?}", owner.location, self.shape), owner.version.as_deref(), read)
            .await
    }

    async fn find_in_table(
        &self,
        indexing: &ChunkIndexing,
        origins: &[Shape],
        owner: &NetCdf,
        scope: &Scope,
    ) -> Result<Vec<Option<Entry>>> {
        let pages =
            scope.once(&owner.location, async { Ok(Pages::new(owner.file.clone(), Bytes::new(), scope)) }).await?;
        let source = Source { pages: Arc::clone(&pages), base: self.addresses.base };
        let (Addresses { offset_size, length_size, .. }, Self { address, extent, .. }) = (self.addresses, self);
        let shape = self.shape.iter().map(|&length| length as u32).collect_vec();
        let find = |origin: &Shape| {
            let position = origin.iter().zip(&self.shape).map(|(at, size)| (at / size) as u64).collect_vec();
            let (bounds, rank) = (Some((&position[..], &position[..])), shape.len());
            if origin.iter().zip(extent).any(|(&at, &end)| at as u64 >= end) {
                return Ok(Vec::new());
            }
            match *indexing {
                ChunkIndexing::SingleChunk { filtered_size, filters } => {
                    Ok(vec![chunk_index::single_chunk_entry(*address, filtered_size, filters, rank)])
                }
                ChunkIndexing::Implicit => {
                    let size = self.bytes / self.shape.iter().product::<i64>() as u64;
                    let most = self.most_extent.as_ref().unwrap_or(extent);
                    chunk_index::collect_implicit_chunk_entries(
                        *address,
                        most,
                        &shape,
                        size as usize,
                        bounds,
                        pages.size(),
                    )
                }
                ChunkIndexing::FixedArray { .. } => {
                    let most = self.most_extent.as_ref().unwrap_or(extent);
                    fixed_array::collect_fixed_array_chunk_entries_storage(
                        &source,
                        *address,
                        offset_size,
                        length_size,
                        most,
                        &shape,
                        bounds,
                    )
                }
                ChunkIndexing::ExtensibleArray { .. } => {
                    extensible_array::collect_extensible_array_chunk_entries_storage(
                        &source,
                        *address,
                        offset_size,
                        length_size,
                        extent,
                        self.most_extent.as_deref(),
                        &shape,
                        bounds,
                    )
                }
                ChunkIndexing::BTreeV2 => chunk_index::collect_v2_chunk_entries_storage(
                    &source,
                    *address,
                    offset_size,
                    length_size,
                    rank as u32,
                    &shape,
                    bounds,
                ),
            }
        };
        let entry = |(entries, origin): (hdf5_reader::error::Result<Vec<chunk_index::ChunkEntry>>, &Shape)| {
            let is_own =
                |entry: &chunk_index::ChunkEntry| entry.offsets.iter().map(|&at| at as i64).eq(origin.iter().copied());
            let size = |stated: u64| if self.filters.is_empty() { self.bytes } else { stated };
            Ok(entries
                .map_err(damaged)?
                .into_iter()
                .find(is_own)
                .map(|own| self.entry(own.address, size(own.size), own.filter_mask)))
        };
        pages.parse_each(origins, find).await?.into_iter().zip(origins).map(entry).collect()
    }
}
