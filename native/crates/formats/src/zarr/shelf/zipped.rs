//! A store in a zip file.

use std::collections::BTreeMap;

use sedonaj_model::{Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::Head;

use super::super::ROOT_DOCUMENTS;
use super::Entry;

/// By their keys in the store, which may lie in a folder of the archive. None, if there is no store.
pub(super) async fn entries(head: Head, scope: &Scope) -> Result<BTreeMap<String, Entry>> {
    let members = crate::zip::members(head, scope).await?;
    let folder_of = |name: &String| ROOT_DOCUMENTS.iter().find_map(|root| name.strip_suffix(root)).map(String::from);
    let roots = members.keys().filter_map(folder_of).filter(|folder| folder.is_empty() || folder.ends_with('/'));
    let roots = itertools::Itertools::min_set_by_key(roots, |folder| folder.matches('/').count());
    let Some(root) = roots.first() else { return Ok(BTreeMap::new()) };
    if let Some(other) = roots.iter().find(|other| *other != root) {
        return Err(Error::data(format!("the zip file holds several stores, such as {root} and {other}")));
    }
    Ok(members
        .into_iter()
        .filter_map(|(name, member)| Some((name.strip_prefix(root)?.to_owned(), Entry::Zipped(member))))
        .collect())
}
