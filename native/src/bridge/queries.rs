//! Entries that plan and run queries, and hand their batches over.

use std::sync::Arc;

use arrow::array::RecordBatch;
use futures::TryStreamExt;
use jni::objects::{JByteArray, JClass, JLongArray};
use jni::{EnvUnowned, jni_mangle};
use sedonaj_model::Result;
use sedonaj_reader::Counter;
use sedonaj_sql::context::{Execution, Frame, parameters};
use sedonaj_sql::session::CANCELLED;
use serde_json::json;

use super::cursor::Cursor;
use super::entry::{enter, longs, new_bytes, new_json, new_longs, text};
use super::objects::Object;
use super::session::Session;
use super::{Id, batch, failure};

// As in Java's `Frame.Mode`.
const ROWS: i32 = 0;
const COUNT: i32 = 1;
const EXPLAIN: i32 = 2;
const FIRST: i32 = 3;

fn frame_of(session: &Session, id: Id) -> Result<Arc<Frame>> {
    session.objects.get(id, |object| if let Object::Frame(frame) = object { Some(frame.clone()) } else { None })
}

fn cursor_of(session: &Session, id: Id) -> Result<Arc<Cursor>> {
    session.objects.get(id, |object| if let Object::Cursor(cursor, _) = object { Some(cursor.clone()) } else { None })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn plan<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    task: Id,
    sql: JByteArray<'local>,
    array: i64,
    schema: i64,
) {
    enter(env, &class, |env| {
        let (session, sql) = (Session::get(session)?, text(env, &sql)?);
        // SAFETY: Java passes the structs of an `ExportedBatch` that stays open during this call, or 0.
        let row = (array != 0).then(|| unsafe { batch::copy_from_java(array, schema) }).transpose()?;
        let values = row.as_ref().map(parameters).transpose()?.unwrap_or_default();
        if let Some(frame) = session.context.recall(&sql, &values) {
            return session.objects.insert(task, Object::Frame(Arc::new(frame)));
        }
        let context = session.context.clone();
        session.spawn_planning(task, async move { Ok(Object::Frame(Arc::new(context.sql(&sql, values).await?))) })
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn execute<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id, frame: Id, mode: i32) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        let (frame, context) = (frame_of(&session, frame)?, session.context.clone());
        let mode = if mode == FIRST && !frame.gains_by_limit() { ROWS } else { mode };
        if let Some(execution) = (mode == ROWS).then(|| context.execute_at_once(&frame)).flatten() {
            return session.objects.insert(task, running(execution));
        }
        session.spawn_planning(task, async move {
            let frame = match mode {
                COUNT if frame.is_explanation() => {
                    let count = |rows, batch: RecordBatch| async move { Ok(rows + batch.num_rows()) };
                    let rows = context.execute(&frame).await?.try_fold(0, count).await?;
                    Arc::new(context.sql(&format!("SELECT {rows}"), Vec::new()).await?)
                }
                COUNT => Arc::new(frame.count()?),
                EXPLAIN => Arc::new(frame.explain()?),
                FIRST => Arc::new(frame.first()?),
                _ => frame,
            };
            context.execute(&frame).await.map(running)
        })
    })
}

fn running(execution: Execution) -> Object {
    let cursor = Cursor::new(execution);
    let guard = cursor.stopped.clone().drop_guard();
    Object::Cursor(Arc::new(cursor), guard)
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn traits<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, frame: Id) -> i32 {
    enter(env, &class, |_| {
        let traits = frame_of(&*Session::get(session)?, frame)?.traits();
        Ok(i32::from(traits.writes) | i32::from(traits.is_outcome) << 1)
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn fetch<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id, cursor: Id) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        let (cursor, admission) = (cursor_of(&session, cursor)?, session.admission.clone());
        if cursor.has_ended() {
            return session.objects.insert(task, Object::Nothing);
        }
        session.spawn(task, async move {
            let fetch = CANCELLED.scope(cursor.stopped.clone(), admission.admit(cursor.fetch()));
            let rows = cursor.stopped.run_until_cancelled(fetch).await.ok_or_else(failure::cancelled)??;
            Ok(rows.map_or(Object::Nothing, Object::Batch))
        })
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn stop<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id, cursor: Id) {
    enter(env, &class, |_| {
        let session = Session::get(session)?;
        let cursor = cursor_of(&session, cursor)?;
        cursor.stopped.cancel();
        session.spawn(task, async move {
            cursor.execution.lock().await.take();
            Ok(Object::Nothing)
        })
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn counters<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, cursor: Id) -> JByteArray<'local> {
    enter(env, &class, |env| {
        let metrics = &cursor_of(&*Session::get(session)?, cursor)?.metrics;
        let counts = Counter::ALL.iter().map(|&(counter, name)| (name.to_owned(), json!(metrics.get(counter))));
        new_json(env, serde_json::Value::Object(counts.collect()))
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn schema<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, id: Id) -> JByteArray<'local> {
    enter(env, &class, |env| {
        let schema = Session::get(session)?.objects.get(id, |object| match object {
            Object::Frame(frame) => Some(frame.schema()),
            Object::Cursor(cursor, _) => Some(cursor.schema.clone()),
            Object::Batch(batch) => Some(batch.schema()),
            _ => None,
        })?;
        new_bytes(env, &batch::schema_for_java(&schema)?)
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn measure<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, id: Id) -> JLongArray<'local> {
    enter(env, &class, |env| {
        let size = Session::get(session)?.objects.get(id, |object| match object {
            Object::Batch(rows) => Some([rows.num_rows() as i64, batch::import_bytes(rows) as i64]),
            Object::Nothing => Some([-1, 0]),
            _ => None,
        })?;
        new_longs(env, &size)
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn export<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, id: Id, arrays: JLongArray<'local>) {
    enter(env, &class, |env| {
        let (arrays, rows) = (longs(env, &arrays)?, Session::get(session)?.objects.take_batch(id)?);
        // SAFETY: Java passes the addresses of empty `ArrowArray`s that it has just allocated.
        unsafe { batch::export(&rows, &arrays) };
        Ok(())
    })
}
