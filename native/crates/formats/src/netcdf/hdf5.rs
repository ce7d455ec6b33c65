//! The groups and datasets of an HDF5 file, and what NetCDF-4 makes of them.

pub(super) mod axes;
mod dataset;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use hdf5_reader::error::{Error as Fault, Result as Parsed};
use hdf5_reader::group::Group;
use hdf5_reader::{ExternalLinkResolver, Hdf5File, OpenOptions};
use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{File, Head};

use self::dataset::Described;
use super::Contents;
use super::source::{Addresses, Source};
use crate::pages::Pages;

pub(super) const SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
const DEEPEST_GROUP: usize = 32;
const MOST_NODES: usize = 100_000;

/// Or else what it is that cannot be read here.
type Readable<T> = std::result::Result<T, String>;

/// A block of the user's own may come first.
pub(super) fn is_start(head: &[u8]) -> bool {
    [0, 512, 1024, 2048].into_iter().any(|start| head.get(start..).is_some_and(|rest| rest.starts_with(SIGNATURE)))
}

/// Follows no link to another file, and notes that there is one.
#[derive(Default)]
struct Links(AtomicBool);

impl ExternalLinkResolver for Links {
    fn resolve_external_link(&self, _: &str) -> Parsed<Option<Hdf5File>> {
        self.0.store(true, Relaxed);
        Ok(None)
    }
}

async fn open(pages: &Arc<Pages>, links: &Arc<Links>) -> Result<Parsed<Hdf5File>> {
    let open = || {
        let options =
            OpenOptions::default().with_chunk_cache_slots(1).with_max_read_bytes(super::MOST_LABEL_BYTES as usize);
        let source = Arc::new(Source { pages: pages.clone(), base: 0 });
        Hdf5File::from_storage_with_options(source, options.with_external_link_resolver(links.clone()))
    };
    pages.parse(open).await
}

pub(super) async fn contents((file, head): Head, scope: &Scope) -> Result<Readable<Contents>> {
    let is_named_netcdf = file.location().split('?').next().is_some_and(|name| name.contains(".nc"));
    let (pages, links) = (Pages::new(file, head, scope), Arc::<Links>::default());
    let read = match open(&pages, &links).await? {
        Ok(file) => walk(&file, &pages).await?,
        Err(fault) => Err(fault),
    };
    match read {
        Ok(_) if links.0.load(Relaxed) => Ok(Err("links to other files".into())),
        Ok((_, datasets)) if datasets.iter().any(|dataset| dataset.is_external) => {
            Ok(Err("data in other files".into()))
        }
        Ok((contents, datasets)) => {
            let (mut contents, first) = (axes::with_arrays(contents, datasets, is_named_netcdf), pages.first());
            contents.arrays.values_mut().for_each(|array| array.keep_from(&first));
            Ok(Ok(contents))
        }
        Err(fault) => judge(&fault).map(Err),
    }
}

/// Damage is an error, and what the library does not know is left to another.
fn judge(fault: &Fault) -> Result<String> {
    const VIRTUAL: u8 = 3;
    match fault {
        Fault::Context { source, .. } => judge(source),
        Fault::UnsupportedLayoutClass(VIRTUAL) => Ok("virtual datasets".into()),
        Fault::UnsupportedDatatypeClass(_)
        | Fault::UnsupportedLinkType(_)
        | Fault::UnsupportedEncoding(_)
        | Fault::UnsupportedSuperblockVersion(_)
        | Fault::UnsupportedLayoutVersion(_)
        | Fault::UnsupportedFilter(_) => Ok(format!("this HDF5 file ({fault})")),
        _ => Err(Error::data(format!("the file is truncated or damaged: {fault}"))),
    }
}

/// The groups' attributes, and all datasets.
async fn walk(file: &Hdf5File, pages: &Pages) -> Result<Parsed<(Contents, Vec<Described>)>> {
    let superblock = file.superblock();
    let (base, size) = (superblock.base_address, pages.size());
    if superblock.eof_address > size {
        return Err(Error::data(format!("the file is truncated: it has {size} bytes of {}", superblock.eof_address)));
    }
    let most_children = 2 * u64::from(superblock.indexed_storage_k).max(32);
    let addresses =
        Addresses { base, offset_size: superblock.offset_size, length_size: superblock.length_size, most_children };
    let (mut contents, mut datasets, mut seen) = (Contents::default(), Vec::new(), HashSet::new());
    let mut level = match file.root_group() {
        Ok(root) => vec![(String::new(), root)],
        Err(fault) => return Ok(Err(fault)),
    };
    for _ in 0..DEEPEST_GROUP {
        // Links may lead in a circle.
        level.retain(|(_, group)| seen.insert(group.address()));
        let list =
            |(_, group): &(String, Group)| Ok((group.member_names()?, dataset::attributes(&group.attributes()?)));
        let lists: Parsed<Vec<_>> = pages.parse_each(&level, list).await?.into_iter().collect();
        let (mut groups, mut members) = (Vec::new(), Vec::new());
        let lists = match lists {
            Ok(lists) => lists,
            Err(fault) => return Ok(Err(fault)),
        };
        for ((path, group), ((subgroups, names), attributes)) in level.iter().zip(lists) {
            contents.groups.insert(path.clone(), attributes);
            let member =
                |name: String| (if path.is_empty() { name.clone() } else { format!("{path}/{name}") }, group, name);
            groups.extend(subgroups.into_iter().map(member));
            members.extend(names.into_iter().map(member));
        }
        if seen.len() + groups.len() + datasets.len() + members.len() > MOST_NODES {
            return Err(Error::data(format!("the file has more than the limit of {MOST_NODES} variables and groups")));
        }
        let described = pages
            .parse_each(&members, |(path, group, name)| Described::of(file, &group.dataset(name)?, path, addresses))
            .await?;
        let below = pages.parse_each(&groups, |(path, group, name)| Ok((path.clone(), group.group(name)?))).await?;
        match (described.into_iter().collect::<Parsed<Vec<_>>>(), below.into_iter().collect::<Parsed<Vec<_>>>()) {
            (Ok(described), Ok(below)) => {
                datasets.extend(described);
                level = below;
            }
            (Err(fault), _) | (_, Err(fault)) => return Ok(Err(fault)),
        }
    }
    Ok(Ok((contents, datasets)))
}

/// All of a dataset of text.
pub(super) async fn strings(file: Arc<File>, path: &str, scope: &Scope) -> Result<Vec<String>> {
    let unreadable = |fault: Fault| Error::data(format!("the text of '{path}' cannot be read: {fault}"));
    let pages = Pages::new(file, Bytes::new(), scope);
    let file = open(&pages, &Arc::default()).await?.map_err(unreadable)?;
    pages.parse(|| file.dataset(path)?.read_strings()).await?.map_err(unreadable)
}
