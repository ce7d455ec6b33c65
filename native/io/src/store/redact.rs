//! Keeping the passwords and signatures of URLs out of messages.

use std::borrow::Cow;

const HIDDEN: &str = "***";

/// A location or a band's URI as messages may show it: a URL loses its user and its query.
pub fn redact(location: &str) -> Cow<'_, str> {
    let Some(authority) = next_authority(location) else { return location.into() };
    let (scheme, rest) = location.split_at(authority);
    let host_end = rest.find(['/', '?']).unwrap_or(rest.len());
    let (user, rest) = rest[..host_end].rfind('@').map_or(("", rest), |at| (HIDDEN, &rest[at..]));
    match rest.split_once('?') {
        Some((path, query)) => {
            let fragment = query.rfind('#').map_or("", |at| &query[at..]);
            format!("{scheme}{user}{path}?{HIDDEN}{fragment}").into()
        }
        None => format!("{scheme}{user}{rest}").into(),
    }
}

/// Any text, such as a plan or another library's message, with each URL in it redacted.
pub fn redact_text(mut text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    while let Some(authority) = next_authority(text) {
        let ends_url = |letter: char| letter.is_whitespace() || "\"'`<>".contains(letter);
        let end = text[authority..].find(ends_url).map_or(text.len(), |length| authority + length);
        redacted.push_str(&redact(&text[..end]));
        text = &text[end..];
    }
    redacted + text
}

/// Where the host, or the user before it, begins in the first URL of a kind that may hold secrets.
fn next_authority(text: &str) -> Option<usize> {
    let follows = |at: usize, scheme: &str| {
        at >= scheme.len() && text.as_bytes()[at - scheme.len()..at].eq_ignore_ascii_case(scheme.as_bytes())
    };
    let mut slashes = text.match_indices("://").map(|(at, _)| at);
    slashes.find(|&at| ["http", "https", "ftp"].iter().any(|scheme| follows(at, scheme))).map(|at| at + 3)
}
