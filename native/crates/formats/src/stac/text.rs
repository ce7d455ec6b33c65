//! JSON as Python writes it.

use std::borrow::Cow;

const NON_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Puts bare `NaN` and `Infinity` in quotes. A cast still makes numbers of them.
pub fn with_non_finite_quoted(text: &str) -> Cow<'_, str> {
    if !NON_FINITE[..2].iter().any(|word| text.contains(word)) {
        return text.into();
    }
    let (bytes, mut quoted) = (text.as_bytes(), String::with_capacity(text.len()));
    let (mut at, mut copied, mut is_in_string) = (0, 0, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => at += 1,
            b'N' | b'I' | b'-' if !is_in_string => {
                if let Some(word) = NON_FINITE.iter().find(|word| bytes[at..].starts_with(word.as_bytes())) {
                    quoted.extend([&text[copied..at], "\"", word, "\""]);
                    copied = at + word.len();
                    at = copied - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    (quoted + &text[copied..]).into()
}
