//! One test binary for the whole crate, because each binary costs a link.

mod composite;
mod crs;
mod earth;
mod layout;
mod mapping;
mod relate;
mod sampling;
mod scene;
mod selection;
mod statistics;
mod terrain;
mod vectorize;
mod warp;
