//! Errors as they cross. The codes are those of Java's `FailureKind`.

use std::any::Any;

use sedonaj_model::{Error, ErrorKind};

use super::Id;
use super::event::Lease;

const KINDS: [ErrorKind; 6] =
    [ErrorKind::Internal, ErrorKind::Query, ErrorKind::Data, ErrorKind::Io, ErrorKind::Memory, ErrorKind::Cancelled];

pub fn code(kind: ErrorKind) -> i32 {
    KINDS.iter().position(|&known| known == kind).unwrap_or(0) as i32
}

pub fn kind(code: i32) -> ErrorKind {
    KINDS.get(code as usize).copied().unwrap_or(ErrorKind::Internal)
}

/// The id of the Java throwable behind `error`, or 0.
pub fn cause(error: &Error) -> Id {
    error.cause().and_then(|cause| cause.downcast_ref::<Lease>()).map_or(0, Lease::id)
}

pub fn from_panic(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    Error::new(ErrorKind::Internal, format!("internal error: the engine panicked: {}", text.unwrap_or("no message")))
}

pub fn closed() -> Error {
    Error::new(ErrorKind::Cancelled, "the context is closed")
}

pub fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the query was cancelled: it is closed")
}
