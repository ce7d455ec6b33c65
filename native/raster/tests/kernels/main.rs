//! One test binary for the whole crate, because each binary costs a link.

mod crs;
mod layout;
mod sampling;
mod scene;
mod selection;
mod statistics;
mod vectorize;
