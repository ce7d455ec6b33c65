//! The `sedona.*` settings.

use std::any::Any;
use std::sync::Arc;

use datafusion::config::{ConfigEntry, ConfigExtension, ConfigOptions, ExtensionOptions};
use sedonaj_model::{Error, Result};
use sedonaj_store::{Setting, StoreSettings};

use crate::error::to_datafusion;

const MAX_BATCH_BYTES: &str = "raster.max_batch_bytes";
const CACHE_MAX_BYTES: &str = "raster.cache_max_bytes";
const STORE_SIGNED_URLS: &str = "store_signed_urls";
const GDAL_ENABLED: &str = "gdal.enabled";
const OPTIMIZE: &str = "optimize";
const MIB: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Settings {
    max_batch_bytes: Option<usize>,
    cache_max_bytes: Option<usize>,
    /// Whether a raster that refers to a signed URL may be written to a file.
    pub store_signed_urls: bool,
    /// Whether the planner leaves out its rules that only save work.
    pub unoptimized: bool,
    pub without_gdal: bool,
    pub stores: Arc<StoreSettings>,
    /// What the defaults follow.
    pub memory_limit: Option<usize>,
    pub partitions: usize,
}

impl Settings {
    pub fn of(options: &ConfigOptions) -> &Self {
        options.extensions.get().expect("every session has them")
    }

    pub fn max_batch_bytes(&self) -> usize {
        let share = self.memory_limit.unwrap_or(usize::MAX) / self.partitions.max(1);
        // A limit of a few MiB must still hold one batch.
        self.max_batch_bytes.unwrap_or((share / 8).clamp(16 * MIB, 256 * MIB).min(share / 2).max(1))
    }

    /// The setting, unless the memory limit could not hold two such batches.
    pub fn budget(&self) -> usize {
        match (self.max_batch_bytes(), self.memory_limit) {
            (bytes, Some(limit)) if bytes == 0 || bytes > limit / 2 => (limit / 2).max(1),
            (bytes, _) => bytes,
        }
    }

    pub fn cache_max_bytes(&self) -> usize {
        self.cache_max_bytes.unwrap_or((self.memory_limit.unwrap_or(usize::MAX) / 4).min(512 * MIB))
    }

    /// Takes a key without `sedona.`; `None` restores the default.
    pub fn change(&mut self, key: &str, value: Option<&str>) -> Result<()> {
        let named = |error: Error| error.within(format_args!("sedona.{key}"));
        let size = || value.map(parse_size).transpose().map_err(named);
        match key {
            MAX_BATCH_BYTES => self.max_batch_bytes = size()?,
            CACHE_MAX_BYTES => self.cache_max_bytes = size()?,
            STORE_SIGNED_URLS => self.store_signed_urls = value.map_or(Ok(false), parse_flag).map_err(named)?,
            OPTIMIZE => self.unoptimized = !value.map_or(Ok(true), parse_flag).map_err(named)?,
            GDAL_ENABLED => self.without_gdal = !value.map_or(Ok(true), parse_flag).map_err(named)?,
            _ if Setting::find(key).is_some() => Arc::make_mut(&mut self.stores).set(key, value.unwrap_or_default())?,
            _ => {
                let known = self.entries().into_iter().map(|entry| entry.key);
                return Err(Error::unknown("setting", &format!("sedona.{key}"), known));
            }
        }
        Ok(())
    }
}

fn parse_flag(text: &str) -> Result<bool> {
    text.trim().to_ascii_lowercase().parse().map_err(|_| Error::query(format!("'{text}' is neither true nor false")))
}

/// Bytes, or a number with a binary unit: `512m`, `1.5 GiB`.
fn parse_size(text: &str) -> Result<usize> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let power =
        ["", "k", "m", "g", "t"].iter().position(|&prefix| prefix == unit.trim_end_matches("ib").trim_end_matches('b'));
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => Ok((number * 1024_f64.powi(power as i32)) as usize),
        _ => Err(Error::query(format!("'{text}' is not a size; give bytes, or a number with k, m or g"))),
    }
}

impl ConfigExtension for Settings {
    const PREFIX: &'static str = "sedona";
}

impl ExtensionOptions for Settings {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn cloned(&self) -> Box<dyn ExtensionOptions> {
        Box::new(self.clone())
    }

    fn set(&mut self, key: &str, value: &str) -> datafusion::error::Result<()> {
        self.change(key, Some(value)).map_err(to_datafusion)
    }

    fn entries(&self) -> Vec<ConfigEntry> {
        let sizes = [
            (
                MAX_BATCH_BYTES,
                self.max_batch_bytes(),
                "Bytes of pixels loaded for one batch; 0 is half of the memory limit",
            ),
            (CACHE_MAX_BYTES, self.cache_max_bytes(), "Bytes of decoded blocks kept; 0 is none"),
        ];
        let sizes = sizes.map(|(key, bytes, description)| (key, Some(bytes.to_string()), description));
        let flags = [
            (
                STORE_SIGNED_URLS,
                self.store_signed_urls,
                "Whether a raster that refers to a signed URL may be written to a file",
            ),
            (GDAL_ENABLED, !self.without_gdal, "Whether GDAL may be loaded, for the formats that need it"),
            (OPTIMIZE, !self.unoptimized, "Whether the planner applies its rules that only save work"),
        ];
        let flags = flags.map(|(key, flag, description)| (key, Some(flag.to_string()), description));
        let stores =
            Setting::all().iter().map(|setting| (setting.key, self.stores.shown(setting), setting.description));
        let entry = |(key, value, description)| ConfigEntry { key: format!("sedona.{key}"), value, description };
        sizes.into_iter().chain(flags).chain(stores).map(entry).collect()
    }
}

/// Leaves the credentials out.
impl std::fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Settings").finish_non_exhaustive()
    }
}
