//! Statements, planning, tables and output. Only this crate knows of DataFusion.

pub mod context;
mod copy;
mod dropped;
pub mod error;
pub mod exec;
mod files;
mod geo_metadata;
mod plan;
mod pool;
pub mod session;
mod settings;
pub mod statement;
mod tables;
mod trim;
mod udf;
