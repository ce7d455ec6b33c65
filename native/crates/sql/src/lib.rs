//! Statements, planning, tables and output. Only this crate knows of DataFusion.

mod any_year;
mod bulk;
pub mod context;
mod dropped;
pub mod error;
mod files;
pub mod frame;
mod geo_metadata;
mod output;
pub mod plan;
mod pool;
pub mod session;
mod settings;
mod statement;
mod tables;
mod udf;
