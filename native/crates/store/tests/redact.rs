//! Which URLs hold secrets, and what is left of them.

use sedonaj_store::{is_signed, redact, redact_text};

#[test]
fn a_signed_url_loses_its_secret() {
    for (url, shown) in [
        ("https://h/a.tif?sv=2024-05-04&sig=hush#band=2", "https://h/a.tif?***#band=2"),
        ("https://h/a.tif?X-Amz-Expires=60&X-Amz-Signature=hush", "https://h/a.tif?***"),
        ("HTTP://h/a.tif?api_key=hush", "HTTP://h/a.tif?***"),
        ("https://h/a.tif?t=9f86d081884c7d659a2feaa0c55ad015", "https://h/a.tif?***"),
        ("https://h/my file.tif?sig=hush", "https://h/my file.tif?***"),
        ("https://me:hu@sh@h/a.tif", "https://***@h/a.tif"),
        ("/vsizip//vsicurl/https://h/a.zip?token=hush", "/vsizip//vsicurl/https://h/a.zip?***"),
        ("az://box/a.tif?sv=1&sig=hu/sh", "az://box/a.tif?***"),
        ("abfss://box@me.dfs.core.windows.net/a.tif?sig=hush", "abfss://box@me.dfs.core.windows.net/a.tif?***"),
        ("s3://id:hush@bucket/a.tif", "s3://***@bucket/a.tif"),
        ("jdbc:postgresql://h/tiles?user=me&password=hush", "jdbc:postgresql://h/tiles?***"),
    ] {
        assert!(is_signed(url), "{url}");
        assert_eq!(redact(url), shown);
        assert_eq!(redact_text(&format!("f(\"{url}\"), {url}: bad")), format!("f(\"{shown}\"), {shown}: bad"));
    }
}

#[test]
fn other_locations_are_left_whole() {
    for location in
        ["data/a?.tif", "s3://b/202?/token=1/a.tif", "abfss://box@me.dfs.core.windows.net/a", "db://t?key=7"]
    {
        assert!(!is_signed(location), "{location}");
        assert_eq!(redact(location), location);
        assert_eq!(redact_text(location), location);
    }
}

#[test]
fn a_query_need_not_be_a_signature() {
    for query in ["raw=true", "download=1&v=2", "versionId=3HL4kqtJlcpXroDTDmJrmSpXd3dIbrHY", "layer=dem#band=1"] {
        assert!(!is_signed(&format!("https://h/a.tif?{query}")), "{query}");
    }
}

#[test]
fn a_signature_apart_from_its_url_is_hidden() {
    assert_eq!(redact_text("href || '?' || 'sv=1&sig=hu/sh' || '?sig=hush'"), "href || '?' || '***' || '?***'");
}
