//! One test binary for the whole crate, because each binary costs a link.

mod crs;
mod earth;
mod layout;
mod relate;
mod sharing;
mod sources;
