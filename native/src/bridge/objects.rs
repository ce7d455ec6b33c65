//! The objects of one session that Java refers to by id.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};
use sedonaj_sql::context::Frame;
use tokio::sync::oneshot;
use tokio_util::sync::DropGuard;

use super::cursor::Cursor;
use super::ending::Ending;
use super::{Id, failure};

pub enum Object {
    /// A task, which is cancelled if this is dropped.
    Running(#[expect(dead_code, reason = "only its drop matters")] DropGuard, Arc<Ending>),
    Failed(Error),
    Frame(Arc<Frame>),
    Cursor(Arc<Cursor>, #[expect(dead_code, reason = "only its drop matters")] DropGuard),
    /// A result, or the arguments of a call, in the form that Java imports; or a part of a table.
    Batch(RecordBatch),
    /// A cursor has no more batches, or a task has no result.
    Nothing,
}

/// What Java answers to a call.
pub enum Answer {
    Buffers(Vec<LentBuffer>),
    Json(Vec<u8>),
    Batch(RecordBatch),
}

pub struct LentBuffer {
    pub data: Buffer,
    pub is_whole: bool,
}

/// Nothing is dropped under the lock, because a drop may come back here.
pub struct Objects(Mutex<Option<Open>>);

#[derive(Default)]
pub struct Open {
    pub objects: HashMap<Id, Object>,
    pub calls: HashMap<Id, oneshot::Sender<Result<Answer>>>,
}

impl Objects {
    pub fn new() -> Self {
        Self(Mutex::new(Some(Open::default())))
    }

    /// Runs `work` under the lock, unless the session is closed.
    pub fn with<T>(&self, work: impl FnOnce(&mut Open) -> T) -> Result<T> {
        let mut guard = self.0.lock();
        let Some(open) = guard.as_mut() else {
            drop(guard);
            return Err(failure::closed());
        };
        Ok(work(open))
    }

    pub fn insert(&self, id: Id, object: Object) -> Result<()> {
        self.with(|open| open.objects.insert(id, object)).map(drop)
    }

    /// Puts a task's outcome in its place, unless Java has forgotten the task.
    pub fn settle(&self, task: Id, mut outcome: Object) {
        _ = self.with(|open| open.objects.get_mut(&task).map(|slot| std::mem::swap(slot, &mut outcome)));
    }

    /// What `pick` makes of an object. One that is gone, or of another kind, was cancelled.
    pub fn get<T>(&self, id: Id, pick: impl FnOnce(&Object) -> Option<T>) -> Result<T> {
        self.with(|open| open.objects.get(&id).and_then(pick))?.ok_or_else(failure::cancelled)
    }

    pub fn remove(&self, id: Id) -> Option<Object> {
        self.with(|open| open.objects.remove(&id)).ok()?
    }

    pub fn take_batch(&self, id: Id) -> Result<RecordBatch> {
        match self.with(|open| open.objects.remove(&id))? {
            Some(Object::Batch(batch)) => Ok(batch),
            _ => Err(failure::cancelled()),
        }
    }

    /// Refuses all further use. Dropping the result cancels every task, cursor and call.
    pub fn close(&self) -> Option<Open> {
        self.0.lock().take()
    }
}
