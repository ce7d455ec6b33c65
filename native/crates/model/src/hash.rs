//! The hash in stored forms, which never changes.

use std::hash::Hasher;

#[expect(deprecated, reason = "this is the only hasher of the standard library whose algorithm is fixed")]
pub(crate) fn stable_hash(text: &str, key: u64) -> u64 {
    let mut hasher = std::hash::SipHasher::new_with_keys(key, 0);
    hasher.write(text.as_bytes());
    hasher.finish()
}
