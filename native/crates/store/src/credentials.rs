//! Credentials that expire, and so come from the application when they are needed.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use parking_lot::Mutex;
use sedonaj_model::Result;

use super::Stores;
use super::place::Bucket;

/// Credentials are renewed this long before they expire, so that no request in flight outlives them.
const RENEWED_EARLY: Duration = Duration::from_secs(300);

pub struct Credentials {
    /// Named as after `sedona.s3.` and its like. If empty, the settings hold.
    pub values: BTreeMap<String, String>,
    pub expires: Option<SystemTime>,
}

#[async_trait]
pub trait CredentialSupplier: Send + Sync {
    /// `bucket` is a URL such as `s3://name`. Asked again shortly before the answer expires.
    async fn credentials(&self, bucket: &str) -> Result<Credentials>;
}

#[derive(Default)]
pub(super) struct Supplied(Mutex<Option<Supply>>);

struct Supply {
    supplier: Arc<dyn CredentialSupplier>,
    /// Each lock is held while the supplier is asked, so that concurrent requests ask once.
    leases: HashMap<Bucket, Arc<tokio::sync::Mutex<Option<Lease>>>>,
}

#[derive(Clone)]
struct Lease {
    values: BTreeMap<String, String>,
    renew: Option<SystemTime>,
}

impl Lease {
    fn new(Credentials { values, expires }: Credentials) -> Self {
        let renew = expires.map(|expires| {
            let life = expires.duration_since(SystemTime::now()).unwrap_or_default();
            expires - RENEWED_EARLY.min(life / 2)
        });
        Self { values, renew }
    }
}

impl Supplied {
    pub fn set_supplier(&self, supplier: Arc<dyn CredentialSupplier>) {
        *self.0.lock() = Some(Supply { supplier, leases: HashMap::new() });
    }

    async fn values(&self, bucket: &Bucket) -> Result<BTreeMap<String, String>> {
        let (supplier, lease) = match &mut *self.0.lock() {
            Some(supply) => (supply.supplier.clone(), supply.leases.entry(bucket.clone()).or_default().clone()),
            None => return Ok(BTreeMap::new()),
        };
        let mut lease = lease.lock().await;
        let current = match lease.take().filter(|lease| lease.renew.is_none_or(|at| SystemTime::now() < at)) {
            Some(current) => current,
            None => Lease::new(supplier.credentials(&bucket.to_string()).await?),
        };
        Ok(lease.insert(current).values.clone())
    }
}

impl Stores {
    pub(super) async fn bucket_options(&self, bucket: &Bucket) -> Result<BTreeMap<String, String>> {
        let mut options = match self.shared.supplied.values(bucket).await? {
            supplied if supplied.is_empty() => self.settings.of(bucket.service),
            supplied => self.settings.with_supplied(bucket.service, &supplied)?.of(bucket.service),
        };
        options.extend(bucket.account.clone().map(|account| ("account_name".into(), account)));
        Ok(options)
    }
}
