//! Ending an upload in parts only if its name is still free.

use async_trait::async_trait;
use object_store::client::{HttpError, HttpRequest, HttpResponse, HttpService};
use reqwest::header::{HeaderValue, IF_NONE_MATCH};

tokio::task_local! {
    pub(crate) static IS_CONDITIONAL: bool;
}

/// `object_store` has no way to put a condition on the end of S3's upload in parts, so this adds it.
#[derive(Debug)]
pub(crate) struct Conditional<S>(pub S);

#[async_trait]
impl<S: HttpService> HttpService for Conditional<S> {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if IS_CONDITIONAL.try_get().unwrap_or(false)
            && request.uri().query().is_some_and(|query| query.contains("uploadId="))
        {
            request.headers_mut().insert(IF_NONE_MATCH, HeaderValue::from_static("*"));
        }
        self.0.call(request).await
    }
}
