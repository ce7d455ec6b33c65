//! One test binary for the whole crate, because each binary costs a link.

// The system's own sines are an independent oracle.
#![allow(clippy::disallowed_methods)]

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
