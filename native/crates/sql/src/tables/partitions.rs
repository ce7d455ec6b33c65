//! A folder whose subfolders, such as `year=2024`, give columns. It is listed as DataFusion lists its own tables.

use arrow::datatypes::DataType;
use datafusion::catalog::Session;
use datafusion::datasource::listing::helpers::pruned_partition_list;
use datafusion::datasource::listing::{ListingTableUrl, PartitionedFile};
use datafusion::logical_expr::Expr;
use futures::TryStreamExt;
use itertools::Itertools;
use sedonaj_formats::text::Syntax;
use sedonaj_model::{Error, Result};
use sedonaj_store::{join, redact};

use super::kind::is_text_of;
use crate::error::from_datafusion;
use crate::session::query_of;

pub struct Partitions {
    folder: String,
    url: ListingTableUrl,
    syntax: Syntax,
    pub columns: Vec<(String, DataType)>,
}

impl Partitions {
    /// Gives its files of this syntax too.
    pub async fn open(folder: &str, syntax: Syntax, session: &dyn Session) -> Result<(Self, Vec<String>)> {
        let url = query_of(session.config()).stores().table_url(&format!("{}/", folder.trim_end_matches('/')))?;
        let url = ListingTableUrl::try_new(url, None).map_err(from_datafusion)?;
        let mut partitions = Self { folder: folder.to_owned(), url, syntax, columns: Vec::new() };
        let listed = partitions.list(&[], session).await?;

        let keys = |(_, file): &(String, PartitionedFile)| {
            let folders = partitions.segments(file).into_iter().dropping_back(1);
            folders.filter_map(|folder| Some(folder.split_once('=')?.0.to_owned())).collect_vec()
        };
        let names = match listed.iter().map(keys).all_equal_value() {
            Err(Some((one, other))) => {
                let reason = format!("some files are partitioned by {one:?}, and some by {other:?}");
                return Err(Error::query(reason).within(redact(folder)));
            }
            names => names.unwrap_or_default(),
        };
        let text = DataType::Dictionary(Box::new(DataType::UInt16), Box::new(DataType::Utf8));
        partitions.columns = names.into_iter().map(|name| (name, text.clone())).collect();
        Ok((partitions, listed.into_iter().map(|(location, _)| location).collect()))
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|(own, _)| own == name)
    }

    /// The location of each file whose values of [`Self::columns`] pass the filters.
    pub async fn list(&self, filters: &[Expr], session: &dyn Session) -> Result<Vec<(String, PartitionedFile)>> {
        let store = session.runtime_env().object_store(&self.url).map_err(from_datafusion)?;
        let listing = pruned_partition_list(session, &*store, &self.url, filters, "", &self.columns).await;
        let files: Vec<_> = listing.map_err(from_datafusion)?.try_collect().await.map_err(from_datafusion)?;
        let located = files.into_iter().map(|file| (join(&self.folder, &self.segments(&file).join("/")), file));
        Ok(located
            .filter(|(file, _)| is_text_of(self.syntax, file))
            .sorted_by(|one, other| one.0.cmp(&other.0))
            .collect())
    }

    /// Of its path within the folder.
    fn segments<'a>(&'a self, file: &'a PartitionedFile) -> Vec<&'a str> {
        self.url.strip_prefix(file.path()).into_iter().flatten().collect()
    }
}
