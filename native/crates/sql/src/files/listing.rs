//! A quoted location of Parquet or Arrow, which DataFusion's own readers scan.

use std::sync::Arc;

use datafusion::catalog::TableProvider;
use datafusion::datasource::listing::{ListingOptions, ListingTable, ListingTableConfig, ListingTableUrl};
use datafusion::execution::SessionState;
use futures::future::try_join_all;
use itertools::Itertools;
use object_store::ObjectStoreExt;
use sedonaj_model::{Error, Result};
use sedonaj_store::Found;

use crate::error::{from_datafusion, to_datafusion};
use crate::session::query_of;
use crate::tables::is_data;

/// `sample` is one of the files, and `format` DataFusion's name for theirs.
pub async fn open(
    state: &SessionState,
    location: &str,
    found: Found,
    format: &str,
    sample: &str,
) -> Result<Arc<dyn TableProvider>> {
    let stores = query_of(state.config()).stores().clone();
    let (locations, ending) = match found {
        Found::File(file) => (vec![file], ""),
        Found::Matches(files) => (files.into_iter().filter(|file| file == sample || is_data(file)).collect(), ""),
        Found::Folder(_) => {
            let ending = sample.rfind(['.', '/']).map(|at| &sample[at..]).filter(|ending| ending.starts_with('.'));
            (vec![format!("{}/", location.trim_end_matches('/'))], ending.unwrap_or_default())
        }
    };
    let url = |location: &String| ListingTableUrl::try_new(stores.table_url(location)?, None).map_err(from_datafusion);
    let urls = locations.iter().map(url).try_collect()?;
    let factory =
        state.get_file_format_factory(format).ok_or_else(|| Error::query(format!("there is no reader of {format}")))?;
    let format = factory.create(state, &Default::default()).map_err(from_datafusion)?;
    table(state, urls, ListingOptions::new(format).with_file_extension(ending)).await.map_err(from_datafusion)
}

async fn table(
    state: &SessionState,
    urls: Vec<ListingTableUrl>,
    options: ListingOptions,
) -> datafusion::error::Result<Arc<dyn TableProvider>> {
    let config = ListingTableConfig::new_with_multi_paths(urls.clone()).with_listing_options(options.clone());
    let config = if urls[0].is_collection() {
        config.infer_partitions_from_path(state).await?.infer_schema(state).await?
    } else {
        // DataFusion would take the columns of the first file alone.
        let store = state.runtime_env().object_store(&urls[0])?;
        let files = try_join_all(urls.iter().map(|url| store.head(url.prefix())).collect_vec()).await?;
        if let Some(empty) = files.iter().find(|file| file.size == 0) {
            return Err(to_datafusion(Error::data(format!(
                "{} is empty",
                empty.location.filename().unwrap_or_default()
            ))));
        }
        config.with_schema(options.format.infer_schema(state, &store, &files).await?)
    };
    Ok(Arc::new(ListingTable::try_new(config)?))
}
