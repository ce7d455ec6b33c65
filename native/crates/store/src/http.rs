//! Ranged downloads from web servers, which survive passing failures.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt;
use parking_lot::Mutex;
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Response, StatusCode};
use sedonaj_model::{Error, Result};
use url::{Origin, Url};

use super::retry::{Failure, Retries};
use super::{Chunks, Info, Part, Piece, Place, Ranges, Stores, changed, denied, encoding, failed};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence within an answer. The whole may take any time.
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;
const MOST_KNOWN_SERVERS: usize = 1024;

#[derive(Default)]
pub(super) struct Clients {
    /// Made on first use, and apart for `https`, because loading the system's certificates is slow.
    by_security: [OnceLock<Result<Client>>; 2],
    pub answered: Arc<Answered>,
}

/// The servers that have answered, and so are worth waiting for when they are down.
#[derive(Debug, Default)]
pub(super) struct Answered(Mutex<HashSet<Origin>>);

impl Answered {
    pub fn note(&self, url: &Url) {
        let mut known = self.0.lock();
        if known.len() > MOST_KNOWN_SERVERS {
            known.clear();
        }
        known.insert(url.origin());
    }

    pub fn failure_to_connect(&self, url: &Url) -> Failure {
        if self.0.lock().contains(&url.origin()) { Failure::Passing(None) } else { Failure::Unreachable }
    }
}

/// What a request for a document has beside its URL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Request {
    pub headers: Vec<(String, String)>,
    /// JSON, which makes it a `POST`. It may be sent more than once.
    pub body: Option<String>,
}

impl Request {
    fn header_map(&self, location: &str) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        if self.body.is_some() {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        // These say where a request goes and how it is framed, which is not for a document to decide.
        let ours = [header::HOST, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::RANGE];
        for (name, value) in &self.headers {
            let parsed = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, value) = parsed.ok_or_else(|| failed(location, format_args!("{name:?} is no valid header")))?;
            if !ours.contains(&name) {
                headers.insert(name, value);
            }
        }
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        Ok(headers)
    }
}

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
        self.by_security[usize::from(secure)].get_or_init(build).clone()
    }
}

pub(super) async fn read(stores: &Stores, url: &Url, location: &str, part: Part) -> Result<Option<Piece>> {
    let Some(download) = Download::start(stores, url, location, &part, Request::default()).await? else {
        return Ok(None);
    };
    download.into_piece(&part).await.map(Some)
}

/// The URL that answered in the end, and its bytes.
pub(super) async fn read_document(
    stores: &Stores,
    url: &Url,
    location: &str,
    request: &Request,
    most: u64,
) -> Result<Option<(String, Bytes)>> {
    let whole = Part::Whole { most };
    let Some(download) = Download::start(stores, url, location, &whole, request.clone()).await? else {
        return Ok(None);
    };
    let found = download.answer.as_ref().map(|answer| answer.url.clone());
    Ok(Some((found.unwrap_or_else(|| url.clone()).into(), download.into_piece(&whole).await?.bytes)))
}

/// The whole file, which must still be as `expected` if that is given.
pub(super) async fn stream(
    stores: &Stores,
    url: &Url,
    location: &str,
    expected: Option<&Info>,
) -> Result<Option<Chunks>> {
    let whole = Part::Whole { most: u64::MAX };
    let Some(download) = Download::start(stores, url, location, &whole, Request::default()).await? else {
        return Ok(None);
    };
    if let Some(expected) = expected
        && Info::remote(
            download.size.filter(|_| !download.is_gzip).unwrap_or(expected.size),
            download.validator.as_deref(),
        ) != *expected
    {
        return Err(changed(location));
    }
    Ok(Some(download.into_chunks()))
}

/// A part of one version of a file. Where an answer breaks off, the rest is asked for.
struct Download {
    stores: Stores,
    url: Url,
    location: String,
    request: Request,
    /// What has not been handed out yet. It ends at `u64::MAX` while the size is unknown.
    wanted: Range<u64>,
    size: Option<u64>,
    validator: Option<String>,
    ignores_range: bool,
    /// If so, all of the file is wanted, and `size` counts compressed bytes.
    is_gzip: bool,
    answer: Option<Answer>,
    retries: Retries,
}

struct Answer {
    response: Response,
    url: Url,
    is_gzip: bool,
    /// Where in the file the body goes on.
    position: u64,
    size: Option<u64>,
    validator: Option<String>,
}

impl Download {
    async fn start(stores: &Stores, url: &Url, location: &str, part: &Part, request: Request) -> Result<Option<Self>> {
        let mut download = Self {
            stores: stores.clone(),
            url: url.clone(),
            location: location.to_owned(),
            request,
            wanted: 0..u64::MAX,
            size: None,
            validator: None,
            ignores_range: false,
            is_gzip: false,
            answer: None,
            retries: Retries::new(stores.settings.patience()),
        };
        // An empty range cannot be written, but still asks whether the file exists.
        let range = match part {
            Part::Whole { .. } => None,
            Part::Range(range) => {
                Some(format!("bytes={}-{}", range.start, range.end.saturating_sub(1).max(range.start)))
            }
            Part::Suffix(length) => Some(format!("bytes=-{}", length.max(&1))),
        };
        let Some(mut answer) = download.ask(range.as_deref()).await? else { return Ok(None) };
        if answer.response.status() == StatusCode::RANGE_NOT_SATISFIABLE && answer.size.is_some_and(|size| size > 0) {
            // The range may only be past the end of the compressed bytes.
            answer.is_gzip = download.ask(Some("bytes=0-0")).await?.is_some_and(|first| first.is_gzip);
        }
        if answer.is_gzip && answer.response.status() != StatusCode::OK {
            answer = download.ask(None).await?.ok_or_else(|| changed(location))?;
        }
        download.ignores_range = range.is_some() && answer.response.status() == StatusCode::OK;
        (download.size, download.validator, download.is_gzip) = (answer.size, answer.validator.clone(), answer.is_gzip);
        if download.size.is_none() && range.is_some() && !download.is_gzip {
            // The only way to learn the size is to see the whole file go by.
            while download.next().await?.is_some() {}
            download.size = Some(download.wanted.start);
        } else {
            download.answer = Some(answer);
        }
        if let Some(size) = download.size {
            download.wanted = if download.is_gzip { 0..size } else { part.within(size, location)? };
        }
        Ok(Some(download))
    }

    fn into_chunks(self) -> Chunks {
        let (is_gzip, location) = (self.is_gzip, self.location.clone());
        let next = |mut download: Self| async move { Ok(download.next().await?.map(|bytes| (bytes, download))) };
        let chunks = futures::stream::try_unfold(self, next).boxed();
        if is_gzip { encoding::decoded(chunks, &location) } else { chunks }
    }

    async fn into_piece(self, part: &Part) -> Result<Piece> {
        let (size, validator, location) = (self.size, self.validator.clone(), self.location.clone());
        if self.is_gzip {
            return encoding::piece(self.into_chunks(), validator.as_deref(), part, &location).await;
        }
        let expected = size.map_or(0, |_| self.wanted.end - self.wanted.start);
        let most = if let Part::Whole { most } = *part { most } else { u64::MAX };
        let ranges = if self.ignores_range { Ranges::Ignored } else { Ranges::Served };
        let bytes = encoding::collect(self.into_chunks(), expected, most, &location).await?;
        Ok(Piece { info: Info::remote(size.unwrap_or(bytes.len() as u64), validator.as_deref()), bytes, ranges })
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
                        self.retries.note_progress();
                        return Ok(Some(bytes));
                    }
                }
                Ok(None) if self.size.is_none() => return Ok(None),
                Ok(None) => self.pause(Failure::Passing(None), "the answer ended early".into()).await?,
                Err(error) => self.pause(Failure::Passing(None), explain(error)).await?,
            }
        }
    }

    async fn resume(&mut self) -> Result<Answer> {
        let Range { start, end } = self.wanted;
        // A server that compresses as it sends would give a range of the plain file.
        let range = self
            .size
            .filter(|_| !self.is_gzip && self.request.body.is_none())
            .map(|_| format!("bytes={start}-{}", end - 1));
        let answer = self.ask(range.as_deref()).await?;
        let is_same = |answer: &Answer| {
            (&answer.validator, answer.is_gzip) == (&self.validator, self.is_gzip)
                && answer.size.zip(self.size).is_none_or(|(now, before)| now == before)
        };
        answer.filter(is_same).ok_or_else(|| changed(&self.location))
    }

    /// Follows redirects and retries, up to the head of an answer. `None` means no such file.
    async fn ask(&mut self, range: Option<&str>) -> Result<Option<Answer>> {
        let (mut url, mut request, mut redirects) = (self.url.clone(), self.request.clone(), 0);
        loop {
            let client = self.stores.shared.web.get(url.scheme() == "https")?;
            let mut builder = match &request.body {
                Some(body) => client.post(url.clone()).body(body.clone()),
                None => client.get(url.clone()),
            };
            builder = builder.headers(request.header_map(&self.location)?);
            if let Some(range) = range {
                builder = builder.header(header::RANGE, range);
            }
            let answered = &self.stores.shared.web.answered;
            let response = match builder.send().await {
                Ok(response) => response,
                Err(error) => {
                    let failure =
                        if error.is_connect() { answered.failure_to_connect(&url) } else { Failure::Passing(None) };
                    self.pause(failure, explain(error)).await?;
                    continue;
                }
            };
            answered.note(&url);
            let status = response.status();
            let refusal = || format!("the server answered {status}");
            if let Some(failure) = Failure::of_answer(status, response.headers()) {
                drop(response);
                self.pause(failure, refusal()).await?;
                continue;
            }
            match status.as_u16() {
                200 | 206 | 416 => return Answer::of(response, url, &self.location).map(Some),
                404 | 410 => return Ok(None),
                301..=303 | 307 | 308 if redirects < MOST_REDIRECTS => {
                    let target = text(&response, header::LOCATION).and_then(|target| url.join(target).ok());
                    let target = target.ok_or_else(|| failed(&self.location, refusal()))?;
                    let Place::Web(target) = self.stores.place(target.as_str())? else {
                        return Err(failed(&self.location, "the server redirects to something other than a web URL"));
                    };
                    // They may be credentials.
                    if target.origin() != url.origin() {
                        request.headers.clear();
                    }
                    request.body.take_if(|_| status == StatusCode::SEE_OTHER);
                    (url, redirects) = (target, redirects + 1);
                }
                301..=303 | 307 | 308 => return Err(failed(&self.location, "the server redirects without end")),
                400..=499 => return Err(denied(&self.location, refusal())),
                _ => return Err(failed(&self.location, refusal())),
            }
        }
    }

    async fn pause(&mut self, failure: Failure, message: String) -> Result<()> {
        self.retries.pause(failure, message).await.map_err(|message| failed(&self.location, message))
    }
}

impl Answer {
    fn of(response: Response, url: Url, location: &str) -> Result<Self> {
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
        let is_gzip = encoding::is_gzip(text(&response, header::CONTENT_ENCODING), url.path(), location)?;
        Ok(Self { response, url, is_gzip, position, size, validator })
    }
}

fn text(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

fn explain(error: reqwest::Error) -> String {
    innermost(&error.without_url())
}

/// The innermost cause, which is the telling one, and holds no URL.
pub(super) fn innermost(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
