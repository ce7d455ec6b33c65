//! The name and the configuration under which GDAL reads a location.

use std::collections::BTreeMap;

use sedonaj_model::Result;
use sedonaj_store::{Stores, local_path};

use super::inner_names;
use super::protocol::Handle;

const ALWAYS: [(&str, &str); 9] = [
    // Otherwise a JPEG that is cut short ends in grey.
    ("GDAL_ERROR_ON_LIBJPEG_WARNING", "YES"),
    ("CPL_VSIL_GZIP_WRITE_PROPERTIES", "NO"),
    ("GDAL_HTTP_MAX_RETRY", "4"),
    ("GDAL_HTTP_RETRY_DELAY", "0.2"),
    ("GDAL_HTTP_CONNECTTIMEOUT", "30"),
    ("GDAL_HTTP_LOW_SPEED_LIMIT", "1"),
    ("GDAL_HTTP_LOW_SPEED_TIME", "30"),
    // These drivers' own Arrow streams start threads, and before 3.8.3 misread booleans.
    ("OGR_GPKG_STREAM_BASE_IMPL", "YES"),
    ("OGR_FLATGEOBUF_STREAM_BASE_IMPL", "YES"),
];
/// The service, our setting, and GDAL's option.
const RENAMED: [(&str, &str, &str); 12] = [
    ("s3", "region", "AWS_REGION"),
    ("s3", "access_key_id", "AWS_ACCESS_KEY_ID"),
    ("s3", "secret_access_key", "AWS_SECRET_ACCESS_KEY"),
    ("s3", "session_token", "AWS_SESSION_TOKEN"),
    ("s3", "anonymous", "AWS_NO_SIGN_REQUEST"),
    ("gs", "anonymous", "GS_NO_SIGN_REQUEST"),
    ("az", "endpoint", "CPL_AZURE_ENDPOINT"),
    ("az", "account_name", "AZURE_STORAGE_ACCOUNT"),
    ("az", "account_key", "AZURE_STORAGE_ACCESS_KEY"),
    ("az", "sas_token", "AZURE_STORAGE_SAS_TOKEN"),
    ("az", "bearer_token", "AZURE_STORAGE_ACCESS_TOKEN"),
    ("az", "anonymous", "AZURE_NO_SIGN_REQUEST"),
];

type Options = BTreeMap<&'static str, String>;

/// A name that is no file, such as `NETCDF:"a.nc":tas`, stays as it is.
pub(super) fn local_name(location: &str) -> String {
    match local_path(location) {
        Some(path) if path.is_absolute() => path.to_string_lossy().into_owned(),
        // Without a folder in front, GDAL may take a file's name for a connection string.
        Some(path) if path.exists() => format!("./{location}"),
        _ => location.into(),
    }
}

pub(super) fn local_handle(location: &str) -> Handle {
    let path = local_name(location);
    Handle { reaches_hdf4: inner_names::reaches_hdf4(&path), path, options: local(), mount: None }
}

/// For each file that it opens, GDAL lists this much of a larger folder, and then gives that up.
pub(super) const MOST_LISTED: usize = 1000;

pub(super) fn without_listing() -> Options {
    local().into_iter().chain([("GDAL_DISABLE_READDIR_ON_OPEN", "TRUE".into())]).collect()
}

pub(super) fn local() -> Options {
    ALWAYS.into_iter().map(|(key, value)| (key, value.into())).collect()
}

/// A bucket's credentials are for the names such as `/vsis3/…` in a VRT, which GDAL fetches by itself.
pub(super) async fn remote(location: &str, stores: &Stores) -> Result<Options> {
    let (ours, mut options) = (stores.options(location).await?, local());
    let mut set = |key, value: &str| options.insert(key, value.into());
    set("GDAL_DISABLE_READDIR_ON_OPEN", "YES");
    let service = match location.as_bytes()[0].to_ascii_lowercase() {
        b'h' => "web",
        b's' => "s3",
        b'g' => "gs",
        _ => "az",
    };
    let setting = |of, key: &str| ours.get(key).filter(|_| of == service).map(String::as_str);
    if setting("s3", "access_key_id").is_some() {
        // The environment's token belongs to the environment's key.
        set("AWS_SESSION_TOKEN", "");
    }
    for (of, key, option) in RENAMED {
        setting(of, key).map(|value| set(option, value));
    }
    if setting("s3", "requester_pays") == Some("true") {
        set("AWS_REQUEST_PAYER", "requester");
    }
    let stated = std::env::var("AWS_ENDPOINT_URL").ok().filter(|_| service == "s3");
    if let Some((scheme, rest)) = setting("s3", "endpoint").or(stated.as_deref()).and_then(|url| url.split_once("://"))
    {
        set("AWS_S3_ENDPOINT", rest.trim_end_matches('/'));
        set("AWS_HTTPS", if scheme.eq_ignore_ascii_case("https") { "YES" } else { "NO" });
        set("AWS_VIRTUAL_HOSTING", "NO");
    }
    if let Some(endpoint) = setting("gs", "endpoint") {
        set("CPL_GS_ENDPOINT", &format!("{}/", endpoint.trim_end_matches('/')));
    }
    if let Some(token) = setting("gs", "bearer_token") {
        set("GS_NO_SIGN_REQUEST", "YES");
        set("GDAL_HTTP_HEADERS", &format!("Authorization: Bearer {token}"));
    }
    let account = setting("gs", "service_account_key").and_then(|key| key.parse::<serde_json::Value>().ok());
    for (key, option) in [("private_key", "GS_OAUTH2_PRIVATE_KEY"), ("client_email", "GS_OAUTH2_CLIENT_EMAIL")] {
        account.as_ref().and_then(|account| account[key].as_str()).map(|value| set(option, value));
    }
    Ok(options)
}
