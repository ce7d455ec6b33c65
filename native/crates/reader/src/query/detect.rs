//! Finding the format of a location, and opening it once: in a query, and for as long as its files stay the same.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::memory::Reservation;
use sedonaj_model::{Error, ErrorKind, Result, Source};
use sedonaj_store::{Evidence, Probe, redact};

use super::Query;
use crate::format::{Claim, Dataset, Format, Opened, Wanted};
use crate::reader::Provider;
use crate::{Counter, Loader};

/// The location of the file that [`Query::decode`] is given.
pub(super) const GIVEN: &str = "the given bytes";

pub(super) enum Found {
    Dataset(Arc<dyn Format>, Arc<dyn Dataset>),
    /// With the number of its registration.
    Loader(u64, Arc<dyn Loader>),
}

impl Found {
    fn dataset(self, location: &str) -> Result<Arc<dyn Dataset>> {
        match self {
            Self::Dataset(_, dataset) => Ok(dataset),
            Self::Loader(..) => Err(Error::query(format!("{}: it is left to a loader", redact(location)))),
        }
    }
}

/// A dataset that an earlier query opened.
struct Kept {
    dataset: Arc<dyn Dataset>,
    evidence: Evidence,
    _room: Reservation,
}

impl Query {
    /// The dataset at `location`, in whichever format it is.
    pub async fn dataset(&self, location: &str, wanted: Wanted) -> Result<Arc<dyn Dataset>> {
        self.detect(location, wanted).await?.dataset(location)
    }

    /// The same, in the format with this key.
    pub async fn dataset_in(&self, key: &str, location: &str) -> Result<Arc<dyn Dataset>> {
        self.find(Some(key), location).await?.dataset(location)
    }

    /// Whether the location is a folder that is one dataset, as far as that can be told without a request.
    pub fn is_store(&self, location: &str) -> bool {
        let probe = self.probe(location);
        (probe.is_folder() || probe.is_remote())
            && self.reader().formats().iter().any(|format| format.claims(&probe, Wanted::Raster) == Claim::Yes)
    }

    /// What reads the stored numbers of a source.
    pub(super) async fn find_source(&self, source: &Source) -> Result<Found> {
        let within = |error: Error| error.within(redact(source.uri()));
        let key = if let Source::Stored(stored, _) = source { stored.format.as_deref() } else { source.format() };
        match key.map(|key| self.reader().provider(key)).transpose().map_err(within)? {
            Some(Provider::Loader(registration, loader)) => Ok(Found::Loader(registration, loader)),
            provider => self.open_with(provider, &source.stored().map_err(within)?.location).await,
        }
    }

    /// What reads `location`. Without a `key`, the content tells.
    pub(super) async fn find(&self, key: Option<&str>, location: &str) -> Result<Found> {
        self.open_with(key.map(|key| self.reader().provider(key)).transpose()?, location).await
    }

    pub(super) async fn open_with(&self, provider: Option<Provider>, location: &str) -> Result<Found> {
        match provider {
            None => Box::pin(self.detect(location, Wanted::Raster)).await,
            Some(Provider::Loader(registration, loader)) => Ok(Found::Loader(registration, loader)),
            Some(Provider::Format(format)) => match self.opened(&*format, location, None).await? {
                Opened::Dataset(dataset) => Ok(Found::Dataset(format, dataset)),
                Opened::Foreign => {
                    Err(Error::data(format!("{}: it is not in the format '{}'", redact(location), format.key())))
                }
                Opened::Declined(reason) => Err(reason.within(redact(location))),
            },
        }
    }

    async fn detect(&self, location: &str, wanted: Wanted) -> Result<Found> {
        let (mut probe, formats) = (self.probe(location), self.reader().formats());
        let claims = formats.iter().map(|format| (format, format.claims(&probe, wanted))).collect_vec();
        let is_sure = claims.iter().any(|(_, claim)| *claim == Claim::Yes);
        let mut reasons = Vec::new();
        for (format, claim) in claims {
            if claim != if is_sure { Claim::Yes } else { Claim::Maybe } {
                continue;
            }
            // A loader that has replaced a format gets what that one would have tried, but it can describe no cube.
            if wanted == Wanted::Raster
                && let Provider::Loader(registration, loader) = self.reader().provider(format.key())?
            {
                return Ok(Found::Loader(registration, loader));
            }
            match self.opened(&**format, location, Some(&mut probe)).await? {
                Opened::Dataset(dataset) => return Ok(Found::Dataset(format.clone(), dataset)),
                Opened::Foreign => {}
                Opened::Declined(why) => reasons.push(why),
            }
        }
        let kind = reasons.last().map_or(ErrorKind::Data, Error::kind);
        let reasons =
            if reasons.is_empty() { "no format of this context reads it".into() } else { reasons.iter().join("; ") };
        Err(Error::new(kind, reasons).within(redact(location)))
    }

    fn probe(&self, location: &str) -> Probe {
        match &self.shared.given {
            Some(file) if location == GIVEN => Probe::of_bytes(self.stores(), location, file),
            _ => Probe::new(self.stores(), location),
        }
    }

    async fn opened(&self, format: &dyn Format, location: &str, probe: Option<&mut Probe>) -> Result<Opened> {
        let name = format!("{}\0{location}", format.key());
        // Boxed only when it runs, since every source passes through here.
        let open = async {
            match probe {
                Some(probe) => Box::pin(self.recall_or_open(format, &name, probe)).await,
                None => Box::pin(async { self.recall_or_open(format, &name, &mut self.probe(location)).await }).await,
            }
        };
        let opened = self.once(&name, open).await.map_err(|error| error.within(redact(location)))?;
        Ok(Opened::clone(&opened))
    }

    async fn recall_or_open(&self, format: &dyn Format, name: &str, probe: &mut Probe) -> Result<Opened> {
        if let Some(kept) = self.shared.cache.header::<Kept>(name)
            && probe.confirms(&kept.evidence).await?
        {
            self.metrics().add(Counter::BytesFetched, probe.file().await?.1.len());
            return Ok(Opened::Dataset(kept.dataset.clone()));
        }
        let opened = format.open(probe, self).await?;
        if let Opened::Dataset(dataset) = &opened
            && let Some((bytes, evidence)) = dataset.kept_bytes().zip(probe.evidence())
        {
            let bytes = bytes.saturating_add(evidence.bytes() + name.len());
            let kept = || Some(Kept { dataset: dataset.clone(), evidence, _room: self.memory().try_reserve(bytes)? });
            self.shared.cache.keep_header(name, bytes, kept);
        }
        Ok(opened)
    }
}
