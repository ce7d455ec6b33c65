//! Text that a spreadsheet would run as a formula. In CSV it gets an apostrophe, which reading takes off again.

use std::borrow::Cow;

/// Spreadsheets for East Asia take the full-width forms too.
const STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Apostrophes of its own do not excuse it, or reading could not tell them from ours.
fn needs_guard(text: &str) -> bool {
    let text = text.trim_start_matches('\'');
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(STARTS)
}

pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`guarded`] changed into this cell, if it did.
pub fn unguarded(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}
