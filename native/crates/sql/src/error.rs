//! Carrying our errors through DataFusion, and sorting DataFusion's own by what the caller can do.

use std::error::Error as StdError;

use arrow::error::ArrowError;
use datafusion::error::DataFusionError;
use sedonaj_model::{Error, ErrorKind};
use sedonaj_store::redact_text;

pub fn to_datafusion(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub fn from_datafusion(error: DataFusionError) -> Error {
    let causes = || std::iter::successors(Some(&error as &(dyn StdError + 'static)), |&error| error.source());
    if let Some(ours) = causes().find_map(|cause| cause.downcast_ref::<Error>()) {
        return ours.clone();
    }
    let root = error.find_root();
    let kind = match root {
        DataFusionError::ResourcesExhausted(_) => ErrorKind::Memory,
        DataFusionError::IoError(_) | DataFusionError::ObjectStore(_) => ErrorKind::Io,
        DataFusionError::ParquetError(_) | DataFusionError::External(_) => ErrorKind::Data,
        DataFusionError::ArrowError(error, _) => match **error {
            ArrowError::CastError(_) | ArrowError::DivideByZero | ArrowError::ArithmeticOverflow(_) => ErrorKind::Query,
            _ => ErrorKind::Data,
        },
        DataFusionError::Internal(_) | DataFusionError::ExecutionJoin(_) => ErrorKind::Internal,
        _ => ErrorKind::Query,
    };
    Error::new(kind, redact_text(&root.strip_backtrace()))
}
