//! The stores as `object_store` presents them, for the readers and writers of Parquet, CSV and JSON.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::{
    CopyOptions, Error as StoreError, GetOptions, GetRange, GetResult, GetResultPayload, ListResult, MultipartUpload,
    ObjectMeta, ObjectStore, ObjectStoreExt, PutMultipartOptions, PutOptions, PutPayload, PutResult,
    Result as StoreResult,
};
use sedonaj_raster::{Error, Result};

use super::{Part, Place, Stores, bucket, changed, join, not_found, redact};

impl Stores {
    /// The store in which `location` lies, and its key there. The store's keys count from the root of
    /// the file system, bucket or server, and it sends a signed URL's query with every request.
    pub fn object_store(&self, location: &str) -> Result<(Arc<dyn ObjectStore>, Key)> {
        let unusable = |error: &dyn fmt::Display| Error::query(format!("{}: {error}", redact(location)));
        let (root, key) = match Place::parse(location)? {
            Place::Local(path) => {
                let path = path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(|error| unusable(&error))?;
                ("/".into(), Key::from_absolute_path(path))
            }
            Place::Web(mut url) => {
                let key = Key::from_url_path(url.path());
                url.set_path("/");
                (url.into(), key)
            }
            Place::Object(bucket, key) => (bucket.to_string(), Ok(key)),
        };
        Ok((Arc::new(Tables { stores: self.clone(), root }), key.map_err(|error| unusable(&error))?))
    }
}

/// Checks each key against the allowed locations, and then hands the call on.
#[derive(Clone)]
struct Tables {
    stores: Stores,
    root: String,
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
            Place::Web(_) => {
                let location = self.location(key);
                Err(wrap(Error::query(format!("{}: no such file, and a web URL cannot be listed or written", redact(&location)))))
            }
        }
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

fn wrap(error: Error) -> StoreError {
    StoreError::Generic { store: "storage", source: Box::new(error) }
}

/// Takes the secrets out of an error, and keeps the kinds that callers act on.
fn scrub(error: StoreError) -> StoreError {
    let source = Box::new(Error::io(bucket::explain(&error)));
    match error {
        StoreError::NotFound { path, .. } => StoreError::NotFound { source: Box::new(not_found(&path)), path },
        StoreError::AlreadyExists { path, .. } => StoreError::AlreadyExists { path, source },
        StoreError::Precondition { path, .. } => StoreError::Precondition { path, source },
        _ => wrap(*source),
    }
}

#[async_trait]
impl ObjectStore for Tables {
    async fn put_opts(&self, key: &Key, payload: PutPayload, options: PutOptions) -> StoreResult<PutResult> {
        self.store(key).await?.put_opts(key, payload, options).await.map_err(scrub)
    }

    async fn put_multipart_opts(&self, key: &Key, options: PutMultipartOptions) -> StoreResult<Box<dyn MultipartUpload>> {
        self.store(key).await?.put_multipart_opts(key, options).await.map_err(scrub)
    }

    async fn get_opts(&self, key: &Key, options: GetOptions) -> StoreResult<GetResult> {
        if let Place::Web(_) = self.place(key)? {
            let absent = || StoreError::NotFound { path: key.to_string(), source: Box::new(not_found(&self.location(key))) };
            return self.get_from_web(key, options).await.map_err(wrap)?.ok_or_else(absent);
        }
        self.store(key).await?.get_opts(key, options).await.map_err(scrub)
    }

    fn delete_stream(&self, keys: BoxStream<'static, StoreResult<Key>>) -> BoxStream<'static, StoreResult<Key>> {
        let this = self.clone();
        let delete = move |key: Key| {
            let this = this.clone();
            async move { this.store(&key).await?.delete(&key).await.map_err(scrub).map(|()| key) }
        };
        keys.and_then(delete).boxed()
    }

    fn list(&self, prefix: Option<&Key>) -> BoxStream<'static, StoreResult<ObjectMeta>> {
        let (this, prefix) = (self.clone(), prefix.cloned().unwrap_or_default());
        let listing = async move {
            let objects = this.store(&prefix).await?.list(Some(&prefix));
            // A link in the folder may lead out of the allowed locations.
            let admit = move |object: StoreResult<ObjectMeta>| {
                object.map_err(scrub).and_then(|object| this.place(&object.location).map(|_| object))
            };
            Ok::<_, StoreError>(objects.map(admit))
        };
        stream::once(listing).try_flatten().boxed()
    }

    async fn list_with_delimiter(&self, prefix: Option<&Key>) -> StoreResult<ListResult> {
        self.store(prefix.unwrap_or(&Key::default())).await?.list_with_delimiter(prefix).await.map_err(scrub)
    }

    async fn copy_opts(&self, from: &Key, to: &Key, options: CopyOptions) -> StoreResult<()> {
        self.place(to)?;
        self.store(from).await?.copy_opts(from, to, options).await.map_err(scrub)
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
