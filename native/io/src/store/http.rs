//! Ranged downloads from web servers, which survive passing failures.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures::StreamExt;
use futures::stream::BoxStream;
use reqwest::header::{self, HeaderName};
use reqwest::{Client, Response, StatusCode};
use sedonaj_raster::{Error, Result};
use url::Url;

use super::{Info, Part, Piece, Place, Stores, changed, failed, too_large};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence within an answer. The whole may take any time.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
pub(super) const RETRIES: u32 = 5;
/// A server that cannot be reached or stays silent seldom recovers soon.
const RETRIES_WITHOUT_ANSWER: u32 = 2;
pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const MOST_REDIRECTS: usize = 10;
/// How much to allocate on a server's word.
const MOST_PRESIZED_BYTES: u64 = 16 << 20;

/// Made on first use, and apart for `https`, because loading the system's certificates is slow.
#[derive(Default)]
pub(super) struct Clients([OnceLock<Result<Client>>; 2]);

impl Clients {
    /// The client follows no redirect, since each must be checked against the allowed locations.
    pub fn get(&self, secure: bool) -> Result<Client> {
        let build = || {
            Client::builder()
                .user_agent(concat!("sedonaj/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .read_timeout(READ_TIMEOUT)
                // HTTP/2 would squeeze all requests through one connection.
                .http1_only()
                .tls_built_in_native_certs(secure)
                .build()
                .map_err(|error| Error::io(format!("cannot make an HTTP client: {}", explain(error))))
        };
        self.0[usize::from(secure)].get_or_init(build).clone()
    }
}

pub(super) async fn read(stores: &Stores, url: &Url, location: &str, part: Part) -> Result<Option<Piece>> {
    let Some(mut download) = Download::start(stores, url, location, &part).await? else { return Ok(None) };
    let expected = download.size.map_or(0, |_| download.wanted.end - download.wanted.start);
    let mut bytes = Vec::with_capacity(expected.min(MOST_PRESIZED_BYTES) as usize);
    while let Some(chunk) = download.next().await? {
        bytes.extend_from_slice(&chunk);
        if let Part::Whole { most } = part
            && bytes.len() as u64 > most
        {
            return Err(too_large(location, most));
        }
    }
    let info = info(download.size.unwrap_or(bytes.len() as u64), download.validator.as_deref());
    Ok(Some(Piece { info, bytes: bytes.into(), ignores_range: download.ignores_range }))
}

/// The whole file, which must still be as `expected` if that is given.
pub(super) async fn stream(
    stores: &Stores,
    url: &Url,
    location: &str,
    expected: Option<&Info>,
) -> Result<Option<BoxStream<'static, Result<Bytes>>>> {
    let whole = Part::Whole { most: u64::MAX };
    let Some(download) = Download::start(stores, url, location, &whole).await? else { return Ok(None) };
    if let Some(expected) = expected
        && info(download.size.unwrap_or(expected.size), download.validator.as_deref()) != *expected
    {
        return Err(changed(location));
    }
    let next = |mut download: Download| async move { Ok(download.next().await?.map(|bytes| (bytes, download))) };
    Ok(Some(futures::stream::try_unfold(download, next).boxed()))
}

fn info(size: u64, validator: Option<&str>) -> Info {
    Info { size, version: validator.map(|validator| Arc::from(format!("{size}:{validator}"))) }
}

/// A part of one version of a file. Where an answer breaks off, the rest is asked for.
struct Download {
    stores: Stores,
    url: Url,
    location: String,
    /// What has not been handed out yet. It ends at `u64::MAX` while the size is unknown.
    wanted: Range<u64>,
    size: Option<u64>,
    validator: Option<String>,
    ignores_range: bool,
    answer: Option<Answer>,
    /// Failures since the last progress.
    failures: u32,
}

struct Answer {
    response: Response,
    /// Where in the file the body goes on.
    position: u64,
    size: Option<u64>,
    validator: Option<String>,
}

impl Download {
    async fn start(stores: &Stores, url: &Url, location: &str, part: &Part) -> Result<Option<Self>> {
        let (stores, url, location) = (stores.clone(), url.clone(), location.to_owned());
        let (size, validator, ignores_range, answer, failures) = Default::default();
        let wanted = 0..u64::MAX;
        let mut download = Self { stores, url, location, wanted, size, validator, ignores_range, answer, failures };
        // An empty range cannot be written, but still asks whether the file exists.
        let range = match part {
            Part::Whole { .. } => None,
            Part::Range(range) => {
                Some(format!("bytes={}-{}", range.start, range.end.saturating_sub(1).max(range.start)))
            }
            Part::Suffix(length) => Some(format!("bytes=-{}", length.max(&1))),
        };
        let Some(answer) = download.ask(range.as_deref()).await? else { return Ok(None) };
        download.ignores_range = range.is_some() && answer.response.status() == StatusCode::OK;
        (download.size, download.validator) = (answer.size, answer.validator.clone());
        if download.size.is_none() && range.is_some() {
            // The only way to learn the size is to see the whole file go by.
            while download.next().await?.is_some() {}
            download.size = Some(download.wanted.start);
        } else {
            download.answer = Some(answer);
        }
        if let Some(size) = download.size {
            download.wanted = part.within(size, &download.location)?;
        }
        Ok(Some(download))
    }

    async fn next(&mut self) -> Result<Option<Bytes>> {
        loop {
            let Range { start, end } = self.wanted;
            if start >= end {
                // A connection is only used again once its answer has been read to the end.
                if let Some(mut answer) = self.answer.take().filter(|_| !self.ignores_range) {
                    drop(answer.response.chunk().await);
                }
                return Ok(None);
            }
            let mut answer = match self.answer.take() {
                Some(answer) => answer,
                None => self.resume().await?,
            };
            if answer.position > start {
                return Err(failed(&self.location, "the server sent another range than was asked for"));
            }
            match answer.response.chunk().await {
                Ok(Some(chunk)) => {
                    let within = |offset: u64| (offset - answer.position).min(chunk.len() as u64) as usize;
                    let bytes = chunk.slice(within(start)..within(end));
                    answer.position += chunk.len() as u64;
                    self.answer = Some(answer);
                    if !bytes.is_empty() {
                        self.wanted.start += bytes.len() as u64;
                        self.failures = 0;
                        return Ok(Some(bytes));
                    }
                }
                Ok(None) if self.size.is_none() => return Ok(None),
                Ok(None) => self.pause("the answer ended early".into(), RETRIES, None).await?,
                Err(error) => self.pause_after(error).await?,
            }
        }
    }

    async fn resume(&mut self) -> Result<Answer> {
        let Range { start, end } = self.wanted;
        let range = self.size.map(|_| format!("bytes={start}-{}", end - 1));
        let answer = self.ask(range.as_deref()).await?;
        let is_same = |answer: &Answer| {
            answer.validator == self.validator && answer.size.zip(self.size).is_none_or(|(now, before)| now == before)
        };
        answer.filter(is_same).ok_or_else(|| changed(&self.location))
    }

    /// Follows redirects and retries, up to the head of an answer. `None` means no such file.
    async fn ask(&mut self, range: Option<&str>) -> Result<Option<Answer>> {
        let (mut url, mut redirects) = (self.url.clone(), 0);
        loop {
            let client = self.stores.shared.web.get(url.scheme() == "https")?;
            let mut request = client.get(url.clone()).header(header::ACCEPT_ENCODING, "identity");
            if let Some(range) = range {
                request = request.header(header::RANGE, range);
            }
            let response = match request.send().await {
                Ok(response) => response,
                Err(error) => {
                    self.pause_after(error).await?;
                    continue;
                }
            };
            let refusal = || format!("the server answered {}", response.status());
            match response.status().as_u16() {
                200 | 206 | 416 => return Answer::of(response, &self.location).map(Some),
                404 | 410 => return Ok(None),
                301..=303 | 307 | 308 if redirects < MOST_REDIRECTS => {
                    let target = text(&response, header::LOCATION).and_then(|target| url.join(target).ok());
                    let target = target.ok_or_else(|| failed(&self.location, refusal()))?;
                    let Place::Web(target) = self.stores.place(target.as_str())? else {
                        return Err(failed(&self.location, "the server redirects to something other than a web URL"));
                    };
                    (url, redirects) = (target, redirects + 1);
                }
                301..=303 | 307 | 308 => return Err(failed(&self.location, "the server redirects without end")),
                408 | 429 | 500 | 502..=504 => {
                    let asked = text(&response, header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
                    let refusal = refusal();
                    drop(response);
                    self.pause(refusal, RETRIES, asked.map(Duration::from_secs)).await?;
                }
                _ => return Err(failed(&self.location, refusal())),
            }
        }
    }

    async fn pause_after(&mut self, error: reqwest::Error) -> Result<()> {
        let retries = if error.is_connect() || error.is_timeout() { RETRIES_WITHOUT_ANSWER } else { RETRIES };
        self.pause(explain(error), retries, None).await
    }

    /// Waits before another attempt, or gives up.
    async fn pause(&mut self, failure: String, retries: u32, asked: Option<Duration>) -> Result<()> {
        if self.failures >= retries {
            return Err(failed(&self.location, format_args!("{failure} (tried {} times)", self.failures + 1)));
        }
        // Requests that failed together should not all come back together.
        let jitter = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_micros() % 512);
        let pause = FIRST_PAUSE * (1 << self.failures) * (512 + jitter) / 1024;
        self.failures += 1;
        tokio::time::sleep(pause.max(asked.unwrap_or_default()).min(LONGEST_PAUSE)).await;
        Ok(())
    }
}

impl Answer {
    fn of(response: Response, location: &str) -> Result<Self> {
        let range =
            text(&response, header::CONTENT_RANGE).and_then(|range| range.strip_prefix("bytes")?.split_once('/'));
        let total = range.and_then(|(_, total)| total.parse().ok());
        let (position, size) = match response.status() {
            StatusCode::OK => (0, response.content_length()),
            StatusCode::PARTIAL_CONTENT => {
                let start = range.and_then(|(range, _)| range.split_once('-')?.0.trim().parse().ok());
                (start.ok_or_else(|| failed(location, "the server did not say which range it sent"))?, total)
            }
            // The range begins after the end, and the body is no part of the file.
            _ => (u64::MAX, total),
        };
        let validator = text(&response, header::ETAG).or(text(&response, header::LAST_MODIFIED));
        let validator = validator.map(|validator| validator.trim_start_matches("W/").to_owned());
        Ok(Self { response, position, size, validator })
    }
}

fn text(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

/// The innermost cause, which is the telling one, and holds no URL.
fn explain(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}
