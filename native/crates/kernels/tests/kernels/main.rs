//! One test binary for the whole crate, because each binary costs a link.

mod composite;
mod mapping;
mod sampling;
mod scene;
mod selection;
mod statistics;
mod terrain;
mod totals;
mod vectorize;
mod warp;
