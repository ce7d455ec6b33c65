//! S3, Google Cloud Storage and Azure, through `object_store`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use lru::LruCache;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::list::PaginatedListStore;
use object_store::path::Path as Key;
use object_store::{
    Attribute, BackoffConfig, ClientOptions, GetOptions, GetRange, GetResult, ObjectMeta, ObjectStore, ObjectStoreExt,
    RetryConfig, StaticCredentialProvider,
};
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};

use super::place::{Bucket, Service};
use super::transport::Transport;
use super::{Chunks, Info, Part, Piece, Ranges, Stores, denied, encoding, failed, redact_text, retry};

const MOST_CLIENTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
/// The transport does the patient ones. These are for broken downloads and writes, and for a machine's credentials.
const OWN_RETRIES: usize = 5;

type Options = BTreeMap<String, String>;

pub(super) trait BucketStore: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> BucketStore for T {}

/// A client is kept because it holds the tokens that it has fetched.
pub(super) struct Clients(Mutex<LruCache<(Bucket, Options, Duration), Client>>);

impl Default for Clients {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(MOST_CLIENTS)))
    }
}

#[derive(Clone)]
pub(super) struct Client {
    pub store: Arc<dyn BucketStore>,
    service: Service,
}

impl Stores {
    pub(super) async fn client(&self, bucket: &Bucket) -> Result<Client> {
        let key = (bucket.clone(), self.bucket_options(bucket).await?, self.settings.patience());
        let web = &self.shared.web;
        let connector = Transport::new(web.get(true)?, web.answered.clone(), key.2, self.is_confined());
        let mut clients = self.shared.buckets.0.lock();
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let store = match bucket.service {
            Service::S3 => s3(bucket, &key.1, connector),
            Service::Gcs => gcs(bucket, &key.1, connector),
            Service::Azure => azure(bucket, &key.1, connector),
        };
        let prefix = bucket.service.settings_prefix();
        let store =
            store.map_err(|error| Error::query(format!("{bucket}: {error}; see the sedona.{prefix}* settings")))?;
        let client = Client { store, service: bucket.service };
        clients.put(key, client.clone());
        Ok(client)
    }
}

impl Client {
    pub async fn read(&self, key: &Key, location: &str, part: Part) -> Result<Option<Piece>> {
        let range = match &part {
            Part::Whole { .. } => None,
            Part::Range(range) => Some(GetRange::Bounded(range.clone())),
            Part::Suffix(length) if self.service != Service::Azure => Some(GetRange::Suffix(*length)),
            Part::Suffix(_) => return self.read_after_head(key, location, &part).await,
        };
        match self.store.get_opts(key, GetOptions { range, ..GetOptions::default() }).await {
            Ok(result) if is_gzip(&result, location)? => self.read_decoded(key, location, &part).await,
            Ok(result) => {
                let info = info(&result.meta);
                part.within(info.size, location)?;
                let bytes = result.bytes().await.map_err(|error| self.error(location, &error))?;
                Ok(Some(Piece { info, bytes, ranges: Ranges::Served }))
            }
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) if is_unsatisfiable(&part, &error) => self.read_after_head(key, location, &part).await,
            Err(error) => Err(self.error(location, &error)),
        }
    }

    /// Learns the size first: Azure serves no suffix, and no service a range that holds no byte.
    async fn read_after_head(&self, key: &Key, location: &str, part: &Part) -> Result<Option<Piece>> {
        let head = match self.store.get_opts(key, GetOptions::new().with_head(true)).await {
            Ok(head) if is_gzip(&head, location)? => return self.read_decoded(key, location, part).await,
            Ok(head) => head,
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            Err(error) => return Err(self.error(location, &error)),
        };
        let info = info(&head.meta);
        let bytes = match part.within(info.size, location)? {
            range if range.is_empty() => Bytes::new(),
            range => self.store.get_range(key, range).await.map_err(|error| self.error(location, &error))?,
        };
        Ok(Some(Piece { info, bytes, ranges: Ranges::Served }))
    }

    pub async fn head(&self, key: &Key, location: &str) -> Result<Option<Info>> {
        match self.store.head(key).await {
            Ok(meta) => Ok(Some(info(&meta))),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.error(location, &error)),
        }
    }

    async fn read_decoded(&self, key: &Key, location: &str, part: &Part) -> Result<Option<Piece>> {
        let Some((meta, chunks)) = self.clone().download(key, location).await? else { return Ok(None) };
        encoding::piece(chunks, Some(&validator(&meta)), part, location).await.map(Some)
    }

    pub async fn stream(self, key: &Key, location: &str) -> Result<Option<Chunks>> {
        Ok(self.download(key, location).await?.map(|(_, chunks)| chunks))
    }

    async fn download(self, key: &Key, location: &str) -> Result<Option<(ObjectMeta, Chunks)>> {
        let result = match self.store.get(key).await {
            Ok(result) => result,
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            Err(error) => return Err(self.error(location, &error)),
        };
        let (meta, is_gzip, name) = (result.meta.clone(), is_gzip(&result, location)?, location.to_owned());
        let chunks = result.into_stream().map_err(move |error| self.error(&name, &error)).boxed();
        Ok(Some((meta, if is_gzip { encoding::decoded(chunks, location) } else { chunks })))
    }

    pub fn error(&self, location: &str, error: &object_store::Error) -> Error {
        let (prefix, message) = (self.service.settings_prefix(), explain(error));
        match error {
            object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
                denied(location, format_args!("access is denied; check the sedona.{prefix}* credentials ({message})"))
            }
            // With no credentials at hand, the client ends up asking a cloud machine's metadata service.
            _ if message.contains("169.254.") || message.contains("metadata.google.internal") => {
                let advice = format!("set them, or sedona.{prefix}anonymous for a public bucket");
                failed(location, format_args!("no credentials were found; {advice}"))
            }
            _ => failed(location, message),
        }
    }
}

/// The message without secrets. A service's XML answer may echo the key and token, so only its code stays.
pub(super) fn explain(error: &object_store::Error) -> String {
    let message = error.to_string();
    let code = message.split_once("<Code>").and_then(|(_, rest)| rest.split('<').next());
    let before_xml = message.split('<').next().unwrap_or_default();
    redact_text(before_xml) + code.unwrap_or_default()
}

fn is_unsatisfiable(part: &Part, error: &object_store::Error) -> bool {
    let holds_nothing = matches!(part, Part::Suffix(0)) || matches!(part, Part::Range(range) if range.is_empty());
    // The status is only to be had from the text. Some services answer 200 for an empty object.
    let message = error.to_string();
    holds_nothing || message.contains("416 Range Not Satisfiable") || message.contains("non-partial response")
}

fn validator(meta: &ObjectMeta) -> String {
    meta.e_tag.clone().unwrap_or_else(|| meta.last_modified.to_string())
}

fn info(meta: &ObjectMeta) -> Info {
    Info::remote(meta.size, Some(&validator(meta)))
}

fn is_gzip(result: &GetResult, location: &str) -> Result<bool> {
    let encoding = result.attributes.get(&Attribute::ContentEncoding).map(AsRef::as_ref);
    encoding::is_gzip(encoding, result.meta.location.as_ref(), location)
}

fn client_options() -> ClientOptions {
    ClientOptions::new().with_allow_http(true).with_connect_timeout_disabled()
}

fn retry() -> RetryConfig {
    let backoff = BackoffConfig { init_backoff: retry::FIRST_PAUSE, ..BackoffConfig::default() };
    RetryConfig { backoff, max_retries: OWN_RETRIES, ..RetryConfig::default() }
}

fn s3(bucket: &Bucket, options: &Options, connector: Transport) -> object_store::Result<Arc<dyn BucketStore>> {
    let mut builder = AmazonS3Builder::from_env();
    for (name, key) in [
        ("endpoint", AmazonS3ConfigKey::S3Endpoint),
        ("region", AmazonS3ConfigKey::Region),
        ("requester_pays", AmazonS3ConfigKey::RequestPayer),
        ("anonymous", AmazonS3ConfigKey::SkipSignature),
    ] {
        builder = options.get(name).into_iter().fold(builder, |builder, value| builder.with_config(key, value));
    }
    // Given as a whole, so that no part of the environment's key is mixed in.
    match (options.get("access_key_id").cloned(), options.get("secret_access_key").cloned()) {
        (Some(key_id), Some(secret_key)) => {
            let credential = AwsCredential { key_id, secret_key, token: options.get("session_token").cloned() };
            builder = builder.with_credentials(Arc::new(StaticCredentialProvider::new(credential)));
        }
        (None, None) => {}
        _ => {
            let source = "access_key_id and secret_access_key must be set together".into();
            return Err(object_store::Error::Generic { store: "S3", source });
        }
    }
    let region = builder.get_config_value(&AmazonS3ConfigKey::Region).unwrap_or_else(|| "us-east-1".into());
    let builder = builder.with_client_options(client_options()).with_retry(retry()).with_region(&region);
    let store = builder.with_http_connector(connector.clone()).with_bucket_name(&bucket.name).build()?;
    connector.follow_regions(region, store.credentials());
    Ok(Arc::new(store))
}

fn gcs(bucket: &Bucket, options: &Options, connector: Transport) -> object_store::Result<Arc<dyn BucketStore>> {
    let mut builder = match options.get("service_account_key") {
        Some(key) => GoogleCloudStorageBuilder::new().with_service_account_key(key),
        None => GoogleCloudStorageBuilder::from_env(),
    };
    for (name, key) in [("endpoint", GoogleConfigKey::BaseUrl), ("anonymous", GoogleConfigKey::SkipSignature)] {
        builder = options.get(name).into_iter().fold(builder, |builder, value| builder.with_config(key, value));
    }
    if let Some(bearer) = options.get("bearer_token").cloned() {
        builder = builder.with_credentials(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer })));
    }
    let builder = builder.with_client_options(client_options()).with_retry(retry()).with_http_connector(connector);
    Ok(Arc::new(builder.with_bucket_name(&bucket.name).build()?))
}

fn azure(bucket: &Bucket, options: &Options, connector: Transport) -> object_store::Result<Arc<dyn BucketStore>> {
    let environment = MicrosoftAzureBuilder::from_env();
    // The environment's credentials would take precedence over some of ours.
    let has_credentials = ["account_key", "sas_token", "bearer_token"].iter().any(|name| options.contains_key(*name));
    let mut builder = if has_credentials { MicrosoftAzureBuilder::new() } else { environment.clone() };
    for (name, key, inherited) in [
        ("endpoint", AzureConfigKey::Endpoint, true),
        ("account_name", AzureConfigKey::AccountName, true),
        ("account_key", AzureConfigKey::AccessKey, false),
        ("sas_token", AzureConfigKey::SasKey, false),
        ("bearer_token", AzureConfigKey::Token, false),
        ("anonymous", AzureConfigKey::SkipSignature, false),
    ] {
        let value = options.get(name).cloned().or_else(|| environment.get_config_value(&key).filter(|_| inherited));
        builder = value.into_iter().fold(builder, |builder, value| builder.with_config(key, value));
    }
    let builder = builder.with_client_options(client_options()).with_retry(retry()).with_http_connector(connector);
    Ok(Arc::new(builder.with_container_name(&bucket.name).build()?))
}
