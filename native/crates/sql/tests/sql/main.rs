//! One test binary for the whole crate, because each binary costs a link.

mod files;
mod manual;
mod plans;
mod records;
mod results;
mod statements;
