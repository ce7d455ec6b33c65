//! The guard around every JNI entry, and the conversions that entries share.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jni::objects::{JByteArray, JClass, JLongArray, JObjectArray, JThrowable};
use jni::{Env, EnvUnowned, JValue, Outcome, jni_sig, jni_str};
use sedonaj_model::{Error, ErrorKind, Result};
use sedonaj_store::redact_text;

use super::failure;

/// Runs an entry's body. An error or a panic becomes a Java exception.
pub fn enter<'local, T: Default>(
    mut env: EnvUnowned<'local>,
    native: &JClass<'local>,
    body: impl FnOnce(&mut Env<'local>) -> Result<T>,
) -> T {
    let guarded = env.with_env(|env| {
        let outcome = catch_unwind(AssertUnwindSafe(|| body(env)));
        outcome
            .unwrap_or_else(|panic| Err(failure::from_panic(&*panic)))
            .or_else(|error| throw(env, native, &error).map(|()| T::default()))
    });
    match guarded.into_outcome() {
        Outcome::Ok(value) => value,
        // An exception is pending: ours, or the one that kept us from making it.
        Outcome::Err(_) | Outcome::Panic(_) => T::default(),
    }
}

fn throw(env: &mut Env, native: &JClass, error: &Error) -> jni::errors::Result<()> {
    if env.exception_check() {
        return Ok(());
    }
    let message = env.byte_array_from_slice(redact_text(&error.to_string()).as_bytes())?;
    let arguments =
        [JValue::Int(failure::code(error.kind())), JValue::Object(&message), JValue::Long(failure::cause(error))];
    let signature = jni_sig!("(I[BJ)Ljava/lang/Throwable;");
    let exception = env.call_static_method(native, jni_str!("failure"), signature, &arguments)?.l()?;
    let exception = env.cast_local::<JThrowable>(exception)?;
    env.throw(exception)
}

pub fn from_jni(error: jni::errors::Error) -> Error {
    Error::new(ErrorKind::Internal, format!("a JNI call failed: {error}"))
}

pub fn bytes(env: &Env, array: &JByteArray) -> Result<Vec<u8>> {
    env.convert_byte_array(array).map_err(from_jni)
}

pub fn text(env: &Env, array: &JByteArray) -> Result<String> {
    Ok(String::from_utf8_lossy(&bytes(env, array)?).into_owned())
}

pub fn texts(env: &mut Env, arrays: &JObjectArray<JByteArray>) -> Result<Vec<String>> {
    let count = arrays.len(env).map_err(from_jni)?;
    let element = |index| {
        let array = arrays.get_element(env, index).map_err(from_jni)?;
        let element = text(env, &array);
        env.delete_local_ref(array);
        element
    };
    (0..count).map(element).collect()
}

pub fn longs(env: &Env, array: &JLongArray) -> Result<Vec<i64>> {
    let mut values = vec![0; array.len(env).map_err(from_jni)?];
    array.get_region(env, 0, &mut values).map_err(from_jni)?;
    Ok(values)
}

pub fn new_bytes<'local>(env: &mut Env<'local>, bytes: &[u8]) -> Result<JByteArray<'local>> {
    env.byte_array_from_slice(bytes).map_err(from_jni)
}

pub fn new_json<'local>(env: &mut Env<'local>, value: serde_json::Value) -> Result<JByteArray<'local>> {
    new_bytes(env, value.to_string().as_bytes())
}

pub fn new_longs<'local>(env: &mut Env<'local>, values: &[i64]) -> Result<JLongArray<'local>> {
    let array = JLongArray::new(env, values.len()).map_err(from_jni)?;
    array.set_region(env, 0, values).map_err(from_jni)?;
    Ok(array)
}
