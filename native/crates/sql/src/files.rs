//! Quoted locations and `CREATE EXTERNAL TABLE`, and DataFusion's own readers and writers over our stores.

mod format;
mod geoparquet;
mod listing;
mod registry;

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use datafusion::catalog::{DynamicFileCatalog, TableProvider, UrlTableFactory};
use datafusion::execution::SessionState;
use datafusion::logical_expr::CreateExternalTable;
use datafusion::sql::parser::Statement;
use sedonaj_model::{Error, Result};
use sedonaj_store::{Found, Stores, join, redact};

pub use self::format::adapt_formats;
pub use self::registry::{Registry, staging};
use crate::error::{from_datafusion, to_datafusion};
use crate::session::query_of;
use crate::tables::{Kind, is_data, open_text, provider};

/// Lets the statement's quoted locations be found as tables.
pub fn admit_locations(statement: &Statement, state: &mut Cow<'_, SessionState>) -> Result<()> {
    let names = state.resolve_table_references(statement).map_err(from_datafusion)?;
    if names.iter().any(|name| is_location(name.table())) {
        let factory = Arc::new(Locations(SessionState::clone(state)));
        let catalogs = DynamicFileCatalog::new(state.catalog_list().clone(), factory);
        state.to_mut().register_catalog_list(Arc::new(catalogs));
    }
    Ok(())
}

/// Spells the table's locations as DataFusion needs them, with each glob's matches in its place.
pub async fn resolve_locations(table: &mut CreateExternalTable, stores: &Stores) -> Result<()> {
    for location in std::mem::take(&mut table.locations) {
        // A table may be declared before its files exist, and a folder is listed by each query.
        let is_glob = location.contains(['*', '?', '[']);
        let files = match if is_glob { Some(stores.find(&location).await?) } else { None } {
            Some(Found::Matches(files)) => files,
            _ => vec![location],
        };
        for file in files {
            table.locations.push(stores.table_url(&file)?.into());
        }
    }
    Ok(())
}

pub fn is_location(name: &str) -> bool {
    name.contains(['.', '/'])
}

#[derive(Debug)]
struct Locations(SessionState);

#[async_trait]
impl UrlTableFactory for Locations {
    async fn try_new(&self, name: &str) -> datafusion::error::Result<Option<Arc<dyn TableProvider>>> {
        // `CREATE TABLE "a.b"` asks for a table that does not exist yet.
        let is_meant = name.contains(std::path::is_separator)
            || Kind::named(name).is_some()
            || std::path::Path::new(name).exists();
        if !is_location(name) || !is_meant {
            return Ok(None);
        }
        self.open(name).await.map(Some).map_err(|error| to_datafusion(error.within(redact(name))))
    }
}

impl Locations {
    async fn open(&self, location: &str) -> Result<Arc<dyn TableProvider>> {
        let stores = query_of(self.0.config()).stores().clone();
        let found = stores.find(location).await?;
        let (sample, is_nested) = match &found {
            Found::File(file) => (file.clone(), false),
            Found::Matches(files) => (files.iter().find(|file| is_data(file)).unwrap_or(&files[0]).clone(), false),
            Found::Folder(_) => first_file(&stores, location).await?,
        };
        let kind = match Kind::named(&sample) {
            None => Kind::starting(&stores.open(&sample, 4).await?.1),
            named => named,
        };
        match kind {
            Some(Kind::Text(syntax)) => {
                let table = open_text(location, syntax, &Default::default(), is_nested, &self.0).await?;
                provider(table, vec![location.into()], None).map_err(from_datafusion)
            }
            Some(Kind::Parquet) => listing::open(&self.0, location, found, "parquet", &sample).await,
            Some(Kind::Arrow) => listing::open(&self.0, location, found, "arrow", &sample).await,
            Some(Kind::GeoJson) | None => {
                let (name, advice) =
                    (redact(&sample), "use read_vector for features, read_raster for rasters, or read_csv");
                Err(Error::query(format!("{name} is not a table of Parquet, Arrow, CSV or JSON; {advice}")))
            }
        }
    }
}

/// A file that shows a folder's format, and whether it lies in a subfolder, as partitions do.
async fn first_file(stores: &Stores, location: &str) -> Result<(String, bool)> {
    let mut folder = location.to_owned();
    loop {
        let entries = stores.list(&folder).await?;
        let rank = |name: &str, is_folder: bool| {
            (!(is_folder && name.contains('=')), Kind::named(name).is_none() || is_folder, is_folder)
        };
        let first =
            entries.iter().filter(|entry| is_data(&entry.name)).min_by_key(|entry| rank(&entry.name, entry.is_folder));
        let entry = first.ok_or_else(|| Error::data(format!("{}: the folder holds no file", redact(&folder))))?;
        if !entry.is_folder {
            return Ok((join(&folder, &entry.name), folder != location));
        }
        folder = join(&folder, &entry.name);
    }
}
