//! The stores as `object_store` presents them, for the readers and writers of Parquet, CSV and JSON.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{
    CopyOptions, Error as StoreError, GetOptions, GetRange, GetResult, GetResultPayload, ListResult, MultipartUpload,
    ObjectMeta, ObjectStore, PutMultipartOptions, PutOptions, PutPayload, PutResult, Result as StoreResult,
};
use sedonaj_model::{Error, Result};
use url::{Position, Url};

use super::staged::{Staged, StagedFile};
use super::{Part, Place, Stores, bucket, changed, join, not_found, redact, wrap};

/// A store is known by its URL up to the path. So that a signed URL's query is not lost on the way, the
/// server's whole URL travels as the password of this user, where messages hide it too.
const SIGNED: &str = "sedonaj-signed";

impl Stores {
    /// A URL that means exactly `location`, whatever characters that holds. A folder's ends in a slash.
    pub fn table_url(&self, location: &str) -> Result<Url> {
        let unusable = || Error::query(format!("'{}' cannot be the location of a table", redact(location)));
        let (mut url, is_folder) = match self.place(location)? {
            Place::Local(path) => {
                let path = super::allowed::resolve(&path).ok_or_else(unusable)?;
                (Url::from_file_path(&path).map_err(|()| unusable())?, path.is_dir())
            }
            Place::Web(url) if url.query().is_none() => return Ok(url),
            Place::Web(mut url) => {
                let root =
                    format!("{}/{}", &url[..Position::BeforePath], &url[Position::AfterPath..Position::AfterQuery]);
                url.set_query(None);
                let carried =
                    url.set_username(SIGNED).and(url.set_password(Some(&BASE64_URL_SAFE_NO_PAD.encode(root))));
                return carried.map(|()| url).map_err(|()| unusable());
            }
            Place::Object(bucket, key) => {
                let mut url = Url::parse(&format!("{bucket}/")).map_err(|_| unusable())?;
                url.path_segments_mut().map_err(|()| unusable())?.pop_if_empty().extend(key.parts());
                (url, false)
            }
        };
        if is_folder || location.ends_with(std::path::is_separator) {
            url.path_segments_mut().map_err(|()| unusable())?.pop_if_empty().push("");
        }
        Ok(url)
    }

    /// The store in which a [`Self::table_url`] lies. It takes writes only if they can be `staged`.
    pub fn object_store(&self, url: &Url, staged: Option<Arc<Staged>>) -> Arc<dyn ObjectStore> {
        let signed = || {
            String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(url.password().filter(|_| url.username() == SIGNED)?).ok()?)
                .ok()
        };
        let root = signed().unwrap_or_else(|| format!("{}/", &url[..Position::BeforePath]));
        Arc::new(Tables { stores: self.clone(), root, staged })
    }
}

/// Checks each key against the allowed locations, and then hands the call on.
#[derive(Clone)]
struct Tables {
    stores: Stores,
    root: String,
    staged: Option<Arc<Staged>>,
}

impl Tables {
    fn location(&self, key: &Key) -> String {
        join(&self.root, key.as_ref())
    }

    fn place(&self, key: &Key) -> StoreResult<Place> {
        self.stores.place(&self.location(key)).map_err(wrap)
    }

    async fn store(&self, key: &Key) -> StoreResult<Arc<dyn ObjectStore>> {
        match self.place(key)? {
            Place::Local(_) => Ok(Arc::new(LocalFileSystem::new())),
            Place::Object(bucket, _) => Ok(self.stores.client(&bucket).await.map_err(wrap)?.store),
            Place::Web(_) => Err(wrap(not_found(&self.location(key)))),
        }
    }

    async fn create(&self, key: &Key) -> StoreResult<StagedFile> {
        let staged = self.staged.clone().ok_or_else(|| refuse("written, except by COPY and INSERT"))?;
        staged.create(&self.stores, &self.location(key)).await.map_err(wrap)
    }

    /// `object_store`'s own HTTP store takes neither signed URLs nor servers that ignore `Range`.
    async fn get_from_web(&self, key: &Key, options: GetOptions) -> Result<Option<GetResult>> {
        let location = self.location(key);
        let part = match options.range {
            Some(GetRange::Bounded(ref range)) if !options.head => Part::Range(range.clone()),
            Some(GetRange::Suffix(length)) if !options.head => Part::Suffix(length),
            Some(GetRange::Offset(start)) if !options.head => Part::Range(start..u64::MAX),
            _ => Part::Range(0..0),
        };
        let Some(piece) = self.stores.read(&location, part.clone()).await? else { return Ok(None) };
        let (size, e_tag) = (piece.info.size, piece.info.version.as_deref().map(String::from));
        if options.if_match.is_some() && options.if_match != e_tag {
            return Err(changed(&location));
        }
        let (range, body) = match options.range {
            None if !options.head => (0..size, self.stores.stream(&location).await?.map_err(wrap).boxed()),
            _ => (part.within(size, &location)?, stream::iter([Ok(piece.bytes)]).boxed()),
        };
        let meta = ObjectMeta { location: key.clone(), last_modified: Default::default(), size, e_tag, version: None };
        Ok(Some(GetResult { payload: GetResultPayload::Stream(body), meta, range, attributes: Default::default() }))
    }
}

/// Such as `_SUCCESS`, a checksum, or a file that is still being written.
fn is_hidden(key: &Key) -> bool {
    key.filename().is_some_and(|name| name.starts_with(['.', '_']))
}

fn refuse(action: &str) -> StoreError {
    wrap(Error::query(format!("a table's files cannot be {action}")))
}

/// Takes the secrets out of an error, and keeps the kinds that callers act on.
fn scrub(error: StoreError) -> StoreError {
    let source = Box::new(Error::io(bucket::explain(&error)));
    match error {
        StoreError::NotFound { path, .. } => StoreError::NotFound { source: Box::new(not_found(&path)), path },
        StoreError::Precondition { path, .. } => StoreError::Precondition { path, source },
        _ => wrap(*source),
    }
}

#[async_trait]
impl ObjectStore for Tables {
    async fn put_opts(&self, key: &Key, payload: PutPayload, _: PutOptions) -> StoreResult<PutResult> {
        let mut file = self.create(key).await?;
        file.put_part(payload).await?;
        file.complete().await
    }

    async fn put_multipart_opts(&self, key: &Key, _: PutMultipartOptions) -> StoreResult<Box<dyn MultipartUpload>> {
        Ok(Box::new(self.create(key).await?))
    }

    async fn get_opts(&self, key: &Key, options: GetOptions) -> StoreResult<GetResult> {
        if let Place::Web(_) = self.place(key)? {
            let absent =
                || StoreError::NotFound { path: key.to_string(), source: Box::new(not_found(&self.location(key))) };
            return self.get_from_web(key, options).await.map_err(wrap)?.ok_or_else(absent);
        }
        self.store(key).await?.get_opts(key, options).await.map_err(scrub)
    }

    fn delete_stream(&self, keys: BoxStream<'static, StoreResult<Key>>) -> BoxStream<'static, StoreResult<Key>> {
        keys.map(|_| Err(refuse("deleted"))).boxed()
    }

    fn list(&self, prefix: Option<&Key>) -> BoxStream<'static, StoreResult<ObjectMeta>> {
        let (this, prefix) = (self.clone(), prefix.cloned().unwrap_or_default());
        let listing = async move {
            let objects = this.store(&prefix).await?.list(Some(&prefix));
            // A link in the folder may lead out of the allowed locations.
            let admit = move |object: StoreResult<ObjectMeta>| {
                object.map_err(scrub).and_then(|object| this.place(&object.location).map(|_| object))
            };
            Ok::<_, StoreError>(
                objects.try_filter(|object| std::future::ready(!is_hidden(&object.location))).map(admit),
            )
        };
        stream::once(listing).try_flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Key>) -> StoreResult<ListResult> {
        let store = self.store(prefix.unwrap_or(&Key::default())).await?;
        let mut found = store.list_with_delimiter(prefix).await.map_err(scrub)?;
        found.objects.retain(|object| !is_hidden(&object.location));
        Ok(found)
    }

    async fn copy_opts(&self, _: &Key, _: &Key, _: CopyOptions) -> StoreResult<()> {
        Err(refuse("copied"))
    }
}

impl fmt::Display for Tables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&redact(&self.root))
    }
}

impl fmt::Debug for Tables {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
