//! One test binary for the whole crate, because each binary costs a link.

mod derived;
mod memory;
mod reader;
