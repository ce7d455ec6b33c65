//! Telling the passwords and signatures in URLs, and keeping them out of what is shown.

use std::borrow::Cow;

const HIDDEN: &str = "***";
const WEB_SCHEMES: [&str; 3] = ["http://", "https://", "ftp://"];
/// A parameter whose name ends in one of these is a secret wherever it stands.
const SECRET_NAMES: [&str; 7] = ["sig", "signature", "token", "secret", "password", "credential", "apikey"];
/// In a web URL, so is one whose name holds one of these.
const SECRET_WEB_NAMES: [&str; 12] =
    ["sig", "token", "secret", "pass", "pwd", "key", "auth", "hmac", "jwt", "session", "ticket", "policy"];
/// These choose a file or its version, however random they look.
const PUBLIC_WEB_NAMES: [&str; 6] = ["versionid", "generation", "id", "file", "files", "path"];
/// A run of this many letters and digits, with some of each, is taken for a token whatever its name.
const LEAST_TOKEN_LENGTH: usize = 20;

/// A location or a band's URI as messages may show it. A web URL loses its user and its query, and
/// any other location those that hold a secret: there `?` may be a wildcard, and `@` follow a container.
pub fn redact(location: &str) -> Cow<'_, str> {
    let parts = Parts::of(location);
    let hides_user = parts.has_secret_user();
    let hides_query = parts.query.is_some() && (parts.is_web || parts.has_secret_query());
    if !hides_user && !hides_query {
        return location.into();
    }
    let Parts { scheme, user, path, query, fragment, .. } = parts;
    let user = if hides_user { HIDDEN } else { user };
    let query = query.map(|query| format!("?{}", if hides_query { HIDDEN } else { query })).unwrap_or_default();
    format!("{scheme}{user}{path}{query}{fragment}").into()
}

/// Any text, such as a plan or another library's message, with each URL in it redacted, and each
/// signature that stands apart from its URL.
pub fn redact_text(text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word).trim_end_matches([':', ',', ';', '.', ')', ']', '}', '\\']);
        if !word.contains('?') && !word.contains("://") && word.split('&').any(is_secret_parameter) {
            redacted.push_str(HIDDEN);
        } else {
            redacted.push_str(&redact(word));
        }
        redacted.push_str(&piece[word.len()..]);
    }
    redacted
}

/// Whether a URL holds a password, a signature or a token. It takes any text with URLs in it too, such as a recipe.
pub fn is_signed(text: &str) -> bool {
    let is_signed = |parts: Parts| parts.has_secret_user() || parts.has_secret_query();
    text.contains("://") && text.split(ends_word).map(Parts::of).any(is_signed)
}

fn ends_word(letter: char) -> bool {
    letter.is_whitespace() || "\"'`<>".contains(letter)
}

/// A location, cut where secrets begin and end.
struct Parts<'a> {
    /// All that comes before the user or the host.
    scheme: &'a str,
    user: &'a str,
    /// From the `@` or the host to the query.
    path: &'a str,
    query: Option<&'a str>,
    fragment: &'a str,
    is_web: bool,
}

impl<'a> Parts<'a> {
    fn of(location: &'a str) -> Self {
        let (address, query) = location.split_once('?').map_or((location, None), |(path, query)| (path, Some(query)));
        let mut hosts = address.match_indices("://").map(|(at, slashes)| at + slashes.len());
        let web = hosts.clone().find(|&at| WEB_SCHEMES.iter().any(|scheme| ends_with(&address[..at], scheme)));
        let (scheme, rest) = address.split_at(web.or_else(|| hosts.next()).unwrap_or(0));
        let authority = if scheme.is_empty() { "" } else { rest.split('/').next().unwrap_or(rest) };
        let (user, path) = rest.split_at(authority.rfind('@').unwrap_or(0));
        let fragment = query.and_then(|query| Some(&query[query.rfind('#')?..])).unwrap_or_default();
        let query = query.map(|query| &query[..query.len() - fragment.len()]);
        Self { scheme, user, path, query, fragment, is_web: web.is_some() }
    }

    fn has_secret_user(&self) -> bool {
        !self.user.is_empty() && (self.is_web || self.user.contains(':'))
    }

    fn has_secret_query(&self) -> bool {
        let mut parameters = self.query.into_iter().flat_map(|query| query.split(['&', '?']));
        parameters.any(|parameter| is_secret_parameter(parameter) || self.is_web && is_secret_on_web(parameter))
    }
}

fn is_secret_parameter(parameter: &str) -> bool {
    let Some((name, value)) = parameter.split_once('=') else { return false };
    !value.is_empty() && !name.contains('/') && SECRET_NAMES.iter().any(|secret| ends_with(name, secret))
}

fn is_secret_on_web(parameter: &str) -> bool {
    let name = parameter.split('=').next().unwrap_or(parameter).to_ascii_lowercase();
    let is_token = |run: &str| {
        run.len() >= LEAST_TOKEN_LENGTH && run.contains(char::is_numeric) && run.contains(char::is_alphabetic)
    };
    !PUBLIC_WEB_NAMES.contains(&name.as_str())
        && (SECRET_WEB_NAMES.iter().any(|secret| name.contains(secret))
            || parameter.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-').any(is_token))
}

fn ends_with(text: &str, end: &str) -> bool {
    text.len().checked_sub(end.len()).is_some_and(|at| text.as_bytes()[at..].eq_ignore_ascii_case(end.as_bytes()))
}
