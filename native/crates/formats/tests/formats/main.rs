//! One test binary for the whole crate, because each binary costs a link.

mod opening;
mod steps;
mod text;
mod tiff;
