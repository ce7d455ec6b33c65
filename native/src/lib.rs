//! The SQL engine of sedonaj, on DataFusion, and the JNI library that Java loads.

mod admission;
mod any_year;
mod bridge;
mod bulk;
mod context;
mod dropped;
mod error;
mod files;
mod frame;
mod function;
mod functions;
mod geometry;
#[cfg(test)]
mod manual;
mod output;
mod plan;
mod pool;
mod session;
mod settings;
mod statement;
mod tables;
