//! What carries the requests for a bucket: it outlasts passing failures, and finds an S3 bucket's region.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use async_trait::async_trait;
use object_store::aws::{AwsAuthorizer, AwsCredential, AwsCredentialProvider};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};
use object_store::{ClientConfigKey, ClientOptions, CredentialProvider};
use parking_lot::Mutex;
use reqwest::header::{AUTHORIZATION, LOCATION};
use sedonaj_model::Error;
use url::{Position, Url};

use super::conditional::Conditional;
use super::http::Answered;
use super::place::is_name;
use super::retry::{Failure, Retries};

const MOST_MOVES: usize = 3;

/// Lends buckets our own HTTP client, which bounds silence rather than the whole download.
#[derive(Clone, Debug)]
pub(super) struct Transport {
    client: reqwest::Client,
    answered: Arc<Answered>,
    patience: Duration,
    is_confined: bool,
    s3: Arc<OnceLock<S3>>,
}

#[derive(Debug)]
struct S3 {
    /// The region that requests come addressed to and signed for.
    assumed: String,
    /// Weak, since a provider that fetches its credentials holds this transport.
    credentials: Weak<dyn CredentialProvider<Credential = AwsCredential>>,
    region: Mutex<String>,
}

impl Transport {
    pub fn new(client: reqwest::Client, answered: Arc<Answered>, patience: Duration, is_confined: bool) -> Self {
        Self { client, answered, patience, is_confined, s3: Arc::default() }
    }

    /// From now on, a request that S3 says belongs in another region is sent there.
    pub fn follow_regions(&self, assumed: String, credentials: &AwsCredentialProvider) {
        let credentials = Arc::downgrade(credentials);
        self.s3.get_or_init(|| S3 { region: assumed.clone().into(), assumed, credentials });
    }

    async fn send(&self, request: &HttpRequest) -> Result<HttpResponse, HttpError> {
        let (mut retries, url) = (Retries::new(self.patience), url_of(request)?);
        loop {
            let (failure, message) = match self.client.call(request.clone()).await {
                Ok(response) => {
                    self.answered.note(&url);
                    let Some(failure) = Failure::of_answer(response.status(), response.headers()) else {
                        return Ok(response);
                    };
                    (failure, format!("the server answered {}", response.status()))
                }
                Err(error) if error.kind() == HttpErrorKind::Connect => {
                    (self.answered.failure_to_connect(&url), super::http::innermost(&error))
                }
                Err(error) if request.method().is_safe() => (Failure::Passing(None), super::http::innermost(&error)),
                // The store knows which of its writes may be sent twice.
                Err(error) => return Err(error),
            };
            retries.pause(failure, message).await.map_err(lasting)?;
        }
    }

    async fn send_to_s3(&self, s3: &S3, request: &HttpRequest) -> Result<HttpResponse, HttpError> {
        let (mut target, mut moves) = (None, 0);
        loop {
            let region = s3.region.lock().clone();
            let response = match &target {
                None if region == s3.assumed => self.send(request).await?,
                target => self.send(&s3.readdressed(request, &region, target.as_ref()).await?).await?,
            };
            if !matches!(response.status().as_u16(), 301 | 307 | 308 | 400) || moves == MOST_MOVES {
                return Ok(response);
            }
            let text = |name: &str| response.headers().get(name)?.to_str().ok();
            let named = text("x-amz-bucket-region").filter(|named| is_name(named) && *named != region);
            let url = url_of(request)?;
            // Credentials follow, so never from a secure connection to a plain one.
            let may_follow = |target: &Url| {
                (target.scheme() == "https" || target.scheme() == url.scheme())
                    && (!self.is_confined || (is_amazon(target) && is_amazon(&url)))
            };
            target = text(LOCATION.as_str()).and_then(|target| url.join(target).ok()).filter(may_follow);
            match named {
                Some(named) => *s3.region.lock() = named.into(),
                None if target.is_none() => return Ok(response),
                None => {}
            }
            moves += 1;
        }
    }
}

impl S3 {
    async fn readdressed(
        &self,
        request: &HttpRequest,
        region: &str,
        target: Option<&Url>,
    ) -> Result<HttpRequest, HttpError> {
        let url =
            target.cloned().map_or_else(|| url_of(request).map(|url| in_region(url, &self.assumed, region)), Ok)?;
        let mut request = request.clone();
        *request.uri_mut() = url[..Position::AfterQuery].parse().map_err(lasting)?;
        if request.headers_mut().remove(AUTHORIZATION).is_some() {
            let credentials = self.credentials.upgrade().ok_or_else(|| lasting("the bucket's client is closed"))?;
            let credential = credentials.get_credential().await.map_err(lasting)?;
            AwsAuthorizer::new(&credential, "s3", region).authorize(&mut request, None);
        }
        Ok(request)
    }
}

/// Those of a web identity or a container come through the same transport, and stay as they are.
fn asks_for_credentials(request: &HttpRequest) -> bool {
    let is_foreign = request.headers().contains_key(AUTHORIZATION) && !request.headers().contains_key("x-amz-date");
    is_foreign || request.uri().host().is_some_and(|host| host.starts_with("sts."))
}

fn is_amazon(url: &Url) -> bool {
    url.host_str().is_some_and(|host| host.ends_with(".amazonaws.com"))
}

/// Amazon has a host for each region. Another service keeps its endpoint.
fn in_region(mut url: Url, assumed: &str, region: &str) -> Url {
    let front = url.host_str().and_then(|host| host.strip_suffix(".amazonaws.com"));
    let front = front.map(|front| front.strip_suffix(&format!(".{assumed}")).unwrap_or(front));
    if let Some(host) = front.map(|front| format!("{front}.{region}.amazonaws.com")) {
        _ = url.set_host(Some(&host));
    }
    url
}

fn url_of(request: &HttpRequest) -> Result<Url, HttpError> {
    request.uri().to_string().parse().map_err(lasting)
}

/// An error after which the store makes no attempt of its own.
fn lasting(cause: impl ToString) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, Error::io(cause.to_string()))
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        match self.s3.get().filter(|_| !asks_for_credentials(&request)) {
            Some(s3) => self.send_to_s3(s3, &request).await,
            None => self.send(&request).await,
        }
    }
}

impl HttpConnector for Transport {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        // Only requests for a machine's own credentials come with a time-out, a short one that must hold.
        match options.get_config_value(&ClientConfigKey::ConnectTimeout) {
            Some(_) => ReqwestConnector::default().connect(options),
            None => Ok(HttpClient::new(Conditional(self.clone()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_amazons_hosts_change_with_the_region() {
        for (url, expected) in [
            ("https://s3.us-east-1.amazonaws.com/b/k", "https://s3.eu-west-2.amazonaws.com/b/k"),
            ("https://b.s3.us-east-1.amazonaws.com/k", "https://b.s3.eu-west-2.amazonaws.com/k"),
            ("https://s3.amazonaws.com/us-east-1/k", "https://s3.eu-west-2.amazonaws.com/us-east-1/k"),
            ("http://us-east-1.example.com/b/k", "http://us-east-1.example.com/b/k"),
        ] {
            assert_eq!(in_region(url.parse().unwrap(), "us-east-1", "eu-west-2").as_str(), expected);
        }
    }
}
