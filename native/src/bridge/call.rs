//! Calling Java code from the engine, and the entries through which it answers.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use arrow::array::RecordBatch;
use arrow::buffer::Buffer;
use itertools::Itertools;
use jni::objects::{JByteArray, JClass, JLongArray};
use jni::{EnvUnowned, jni_mangle};
use sedonaj_model::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use super::entry::{bytes, enter, longs, text};
use super::event::{Event, Lease, Mailbox};
use super::objects::{Answer, LentBuffer, Object, Objects};
use super::session::Session;
use super::{Id, batch, failure};

static LAST_CALL: AtomicI64 = AtomicI64::new(0);

/// Code that Java has registered under an id.
pub struct Callback {
    objects: Arc<Objects>,
    mailbox: Mailbox,
    id: Id,
}

impl Callback {
    pub fn new(session: &Session, id: Id) -> Self {
        Self { objects: session.objects.clone(), mailbox: session.mailbox.clone(), id }
    }

    /// Dropping the future cancels the call in Java.
    async fn call(&self, arguments: RecordBatch) -> Result<Answer> {
        let call = LAST_CALL.fetch_sub(1, Relaxed) - 1;
        let (arguments, (sender, answer)) = (batch::for_java(arguments)?, oneshot::channel());
        self.objects.with(|open| {
            open.objects.insert(call, Object::Batch(arguments));
            open.calls.insert(call, sender);
        })?;
        let _pending = Pending { callback: self, call };
        self.mailbox.post(Event::Call { call, callback: self.id });
        answer.await.unwrap_or_else(|_| Err(failure::closed()))
    }

    pub async fn buffers(&self, arguments: RecordBatch) -> Result<Vec<LentBuffer>> {
        let Answer::Buffers(buffers) = self.call(arguments).await? else { return Err(mismatch()) };
        Ok(buffers)
    }

    pub async fn batch(&self, arguments: RecordBatch) -> Result<RecordBatch> {
        let Answer::Batch(batch) = self.call(arguments).await? else { return Err(mismatch()) };
        Ok(batch)
    }

    pub async fn bytes(&self, arguments: RecordBatch) -> Result<Vec<u8>> {
        let Answer::Json(bytes) = self.call(arguments).await? else { return Err(mismatch()) };
        Ok(bytes)
    }

    pub async fn json<T: DeserializeOwned>(&self, arguments: RecordBatch) -> Result<T> {
        let json = self.bytes(arguments).await?;
        serde_json::from_slice(&json).map_err(|error| Error::data(format!("a malformed answer: {error}")))
    }
}

fn mismatch() -> Error {
    Error::new(ErrorKind::Internal, "Java answered a call with the wrong kind of value")
}

struct Pending<'a> {
    callback: &'a Callback,
    call: Id,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Callback { objects, mailbox, .. } = self.callback;
        let left = objects.with(|open| (open.objects.remove(&self.call), open.calls.remove(&self.call)));
        if !matches!(left, Ok((_, None))) {
            mailbox.post(Event::Cancel(self.call));
        }
    }
}

/// Makes and delivers an answer if the call is still wanted, and says whether it was.
fn answer(session: Id, call: Id, make: impl FnOnce(&Mailbox) -> Result<Answer>) -> bool {
    let Ok(session) = Session::get(session) else { return false };
    let Ok(Some(sender)) = session.objects.with(|open| open.calls.remove(&call)) else { return false };
    // Should the caller have gone just now, dropping the answer releases its leases.
    _ = sender.send(make(&session.mailbox));
    true
}

/// # Safety
/// The `length` bytes at `address` stay alive and unchanged until `lease` is released.
unsafe fn lent(lease: Lease, address: i64, length: i64) -> Buffer {
    let Some(start) = NonNull::new(address as *mut u8).filter(|_| length > 0) else { return Buffer::default() };
    // SAFETY: by this function's contract.
    unsafe { Buffer::from_custom_allocation(start, length as usize, Arc::new(lease)) }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn answer_buffers<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    call: Id,
    buffers: JLongArray<'local>,
) -> bool {
    enter(env, &class, |env| {
        let fields = longs(env, &buffers)?;
        Ok(answer(session, call, |mailbox| {
            let buffer = |(lease, address, length, is_whole)| {
                // SAFETY: Java holds a reference to the `ArrowBuf` under the lease's id.
                LentBuffer { data: unsafe { lent(mailbox.lease(lease), address, length) }, is_whole: is_whole != 0 }
            };
            Ok(Answer::Buffers(fields.into_iter().tuples().map(buffer).collect()))
        }))
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn answer_batch<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    call: Id,
    array: i64,
    schema: i64,
) {
    enter(env, &class, |_| {
        // SAFETY: Java passes the structs of an `ExportedBatch` that stays open during this call.
        let rows = unsafe { batch::copy_from_java(array, schema) }?;
        answer(session, call, |_| Ok(Answer::Batch(rows)));
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn answer_json<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    call: Id,
    json: JByteArray<'local>,
) {
    enter(env, &class, |env| {
        let json = bytes(env, &json)?;
        answer(session, call, |_| Ok(Answer::Json(json)));
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn answer_failure<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    call: Id,
    kind: i32,
    message: JByteArray<'local>,
    cause: Id,
) -> bool {
    enter(env, &class, |env| {
        let error = Error::new(failure::kind(kind), text(env, &message)?);
        Ok(answer(session, call, |mailbox| Err(error.with_cause(Arc::new(mailbox.lease(cause))))))
    })
}
