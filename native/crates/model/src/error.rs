//! The one error type of all three crates.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What the caller can do about an error. Each kind is an exception class in Java.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Fix the SQL, an argument or a setting.
    Query,
    /// Fix the file or value that was read.
    Data,
    /// Reading or writing failed, and may work another time.
    Io,
    /// Give more memory, or ask for less at once.
    Memory,
    Cancelled,
    /// A fault of ours.
    Internal,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    cause: Option<Arc<dyn Any + Send + Sync>>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), cause: None }
    }

    pub fn query(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Query, message)
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    pub fn memory(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Memory, message)
    }

    /// Refuses a name that is not among the `known` ones, and lists those.
    pub fn unknown(what: &str, name: &str, known: impl IntoIterator<Item: Display>) -> Self {
        Self::query(format!("unknown {what} '{name}'; the known ones are {}", itertools::join(known, ", ")))
    }

    /// Attaches a cause from outside Rust, such as the id of a Java throwable.
    pub fn with_cause(self, cause: Arc<dyn Any + Send + Sync>) -> Self {
        Self { cause: Some(cause), ..self }
    }

    /// Says in which file, band or function the error arose, unless the message already does.
    pub fn within(mut self, place: impl Display) -> Self {
        let place = place.to_string();
        if !self.message.contains(&place) {
            self.message = format!("{place}: {}", self.message);
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn cause(&self) -> Option<&(dyn Any + Send + Sync)> {
        self.cause.as_deref()
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        Self::data(error.to_string())
    }
}
