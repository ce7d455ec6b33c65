//! The `sedona.http.*`, `sedona.s3.*`, `sedona.gcs.*` and `sedona.azure.*` settings.

use std::collections::BTreeMap;
use std::time::Duration;

use sedonaj_model::{Error, Result};

use super::place::{Service, is_name};
use super::redact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Flag,
    /// A part of a host name.
    Name,
    Seconds,
    Url,
    Secret,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// Without `sedona.`.
    pub key: &'static str,
    pub description: &'static str,
    kind: Kind,
}

const fn setting(key: &'static str, kind: Kind, description: &'static str) -> Setting {
    Setting { key, description, kind }
}

const RETRY_SECONDS: &str = "http.retry_seconds";
/// Long enough for a server to restart, or a bucket to stop throttling.
const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

const SETTINGS: [Setting; 18] = [
    setting(RETRY_SECONDS, Kind::Seconds, "How long a request that fails is tried again; unset, 30"),
    setting("s3.endpoint", Kind::Url, "The URL of a service other than Amazon's"),
    setting("s3.region", Kind::Name, "The region of the buckets"),
    setting("s3.access_key_id", Kind::Secret, "The id of the access key"),
    setting("s3.secret_access_key", Kind::Secret, "The secret of the access key"),
    setting("s3.session_token", Kind::Secret, "The token of a temporary access key"),
    setting("s3.requester_pays", Kind::Flag, "Whether to accept the charges of a requester-pays bucket"),
    setting("s3.anonymous", Kind::Flag, "Whether to send no credentials, as public buckets allow"),
    setting("gcs.endpoint", Kind::Url, "The URL of a service other than Google's"),
    setting("gcs.service_account_key", Kind::Secret, "A service account's key, as JSON"),
    setting("gcs.bearer_token", Kind::Secret, "An OAuth access token"),
    setting("gcs.anonymous", Kind::Flag, "Whether to send no credentials, as public buckets allow"),
    setting("azure.endpoint", Kind::Url, "The URL of the account, where it is not Microsoft's usual one"),
    setting("azure.account_name", Kind::Name, "The storage account"),
    setting("azure.account_key", Kind::Secret, "The account's access key"),
    setting("azure.sas_token", Kind::Secret, "A shared access signature"),
    setting("azure.bearer_token", Kind::Secret, "An OAuth access token"),
    setting("azure.anonymous", Kind::Flag, "Whether to send no credentials, as public containers allow"),
];

impl Setting {
    pub fn all() -> &'static [Self] {
        &SETTINGS
    }

    pub fn find(key: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.key == key)
    }

    /// Whether it decides which server a bucket's name leads to. A service account's key may name one.
    pub fn chooses_server(&self) -> bool {
        self.kind == Kind::Url || matches!(self.key, "azure.account_name" | "gcs.service_account_key")
    }

    fn checked(&self, value: &str) -> Result<String> {
        let is_web = |url: url::Url| matches!(url.scheme(), "http" | "https");
        let wanted = match self.kind {
            Kind::Flag if matches!(&*value.to_ascii_lowercase(), "true" | "false") => {
                return Ok(value.to_ascii_lowercase());
            }
            Kind::Flag => "true or false",
            Kind::Name if !is_name(value) => "a name of letters, digits and dashes",
            Kind::Seconds if value.parse::<u32>().is_err() => "a whole number of seconds",
            Kind::Url if !value.parse().is_ok_and(is_web) || value.contains(char::is_whitespace) => {
                "an http or https URL"
            }
            // These go into headers, where a control character would be a panic in the client.
            Kind::Secret if self.key != "gcs.service_account_key" && value.contains(char::is_control) => {
                return Err(Error::query(format!("sedona.{} must be one line of text", self.key)));
            }
            _ => return Ok(value.into()),
        };
        // The value may be a key that was pasted into the wrong setting.
        Err(Error::query(format!("sedona.{} must be {wanted}", self.key)))
    }
}

/// What is not set comes from the service's usual environment variables.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct StoreSettings(BTreeMap<&'static str, String>);

impl StoreSettings {
    /// Takes a key such as `s3.region`. An empty value unsets it.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let known = || SETTINGS.iter().map(|setting| format!("sedona.{}", setting.key));
        let setting = Setting::find(key).ok_or_else(|| Error::unknown("setting", &format!("sedona.{key}"), known()))?;
        match value.trim() {
            "" => self.0.remove(setting.key),
            value => self.0.insert(setting.key, setting.checked(value)?),
        };
        Ok(())
    }

    /// The value as `SHOW` gives it.
    pub fn shown(&self, setting: &Setting) -> Option<String> {
        let value = self.0.get(setting.key)?;
        Some(if setting.kind == Kind::Secret { "***".into() } else { redact(value).into_owned() })
    }

    pub(super) fn patience(&self) -> Duration {
        self.0.get(RETRY_SECONDS).and_then(|seconds| seconds.parse().ok()).map_or(DEFAULT_PATIENCE, Duration::from_secs)
    }

    /// These settings with supplied values, whose keys lack the service, in place of all its secrets.
    pub(super) fn with_supplied(&self, service: Service, values: &BTreeMap<String, String>) -> Result<Self> {
        let mut settings = self.clone();
        settings.0.retain(|key, _| Setting::find(key).is_some_and(|setting| setting.kind != Kind::Secret));
        for (key, value) in values {
            settings.set(&format!("{}{key}", service.settings_prefix()), value)?;
        }
        Ok(settings)
    }

    /// One service's values, by keys such as `region`.
    pub(super) fn of(&self, service: Service) -> BTreeMap<String, String> {
        let own = |(key, value): (&&str, &String)| {
            Some((key.strip_prefix(service.settings_prefix())?.to_owned(), value.clone()))
        };
        self.0.iter().filter_map(own).collect()
    }
}

impl std::fmt::Debug for StoreSettings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.0.keys()).finish()
    }
}
