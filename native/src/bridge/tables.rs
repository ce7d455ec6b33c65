//! Entries that make a table of Java's batches.

use jni::objects::{JByteArray, JClass, JLongArray};
use jni::{EnvUnowned, jni_mangle};
use sedonaj_model::Result;
use sedonaj_sql::exec::count_given_rows;

use super::entry::{enter, longs, text};
use super::objects::Object;
use super::session::Session;
use super::{Id, batch};

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn stage<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, id: Id, array: i64, schema: i64) {
    enter(env, &class, |_| {
        // SAFETY: Java passes the structs of an `ExportedBatch` that stays open during this call.
        let rows = unsafe { batch::copy_from_java(array, schema) }?;
        let session = Session::get(session)?;
        session.objects.insert(id, Object::Batch(count_given_rows(&rows, session.context.memory())?))
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn register_table<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    session: Id,
    name: JByteArray<'local>,
    schema: i64,
    batches: JLongArray<'local>,
) {
    enter(env, &class, |env| {
        let session = Session::get(session)?;
        // SAFETY: Java passes the schema of an `ExportedBatch` that stays open during this call.
        let schema = unsafe { batch::schema_from_java(schema) }?;
        let batches = longs(env, &batches)?.into_iter().map(|id| session.objects.take_batch(id));
        session.context.register_table(&text(env, &name)?, schema, batches.collect::<Result<_>>()?)
    })
}
