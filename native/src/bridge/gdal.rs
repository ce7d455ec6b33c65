//! Java's `GdalService`, as the engine's way to GDAL.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BinaryArray, RecordBatch};
use arrow::buffer::{Buffer, OffsetBuffer};
use async_trait::async_trait;
use jni::objects::{JByteArray, JClass};
use jni::{EnvUnowned, jni_mangle};
use sedonaj_formats::gdal::Service;
use sedonaj_model::Result;

use super::Id;
use super::call::Callback;
use super::entry::{bytes, enter, new_bytes, text};
use super::objects::Object;
use super::session::Session;

struct JavaService(Callback);

#[async_trait]
impl Service for JavaService {
    async fn bytes(&self, call: RecordBatch) -> Result<Vec<u8>> {
        self.0.bytes(call).await
    }

    async fn buffers(&self, call: RecordBatch) -> Result<Vec<Buffer>> {
        Ok(self.0.buffers(call).await?.into_iter().map(|lent| lent.data).collect())
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn serve_gdal<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    callback: Id,
    mounts: JByteArray<'local>,
) {
    enter(env, &class, |env| {
        let session = Session::get(session)?;
        session.context.gdal().serve(Box::new(JavaService(Callback::new(&session, callback))), text(env, &mounts)?);
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn read_for_gdal<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    task: Id,
    request: JByteArray<'local>,
) {
    enter(env, &class, |env| {
        let (session, request) = (Session::get(session)?, bytes(env, &request)?);
        let owner = session.clone();
        session.spawn(task, async move {
            let answer = owner.context.gdal().read_remote(&request).await?;
            let value = BinaryArray::new(OffsetBuffer::from_lengths([answer.len()]), answer.into(), None);
            Ok(Object::Batch(RecordBatch::try_from_iter([("answer", Arc::new(value) as ArrayRef)])?))
        })
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn take_bytes<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id) -> JByteArray<'local> {
    enter(env, &class, |env| {
        let batch = Session::get(session)?.objects.take_batch(task)?;
        new_bytes(env, batch.column(0).as_binary::<i32>().value(0))
    })
}
