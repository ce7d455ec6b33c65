//! A hash key for long values that rows tend to repeat, such as WKB and the text of a CRS.

use std::hash::{Hash, Hasher};

use sedonaj_model::Crs;

/// Hashes a few of its bytes, and compares them all only if they lie at another address.
#[derive(Clone, Copy, Eq)]
pub struct BytesKey<'a>(pub &'a [u8]);

impl<'a> BytesKey<'a> {
    #[inline]
    pub fn of_crs(crs: Option<&'a Crs>) -> Self {
        Self(crs.map_or("", Crs::as_str).as_bytes())
    }
}

impl PartialEq for BytesKey<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0) || self.0 == other.0
    }
}

impl Hash for BytesKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let length = self.0.len();
        state.write_usize(length);
        // The first vertex and one in the middle, after headers that are all alike.
        state.write(&self.0[..length.min(40)]);
        state.write(&self.0[length / 2..length.min(length / 2 + 16)]);
    }
}
