//! Entries that set the process up, before the first session.

use jni::objects::{JClass, JObject};
use jni::{EnvUnowned, JValue, jni_mangle, jni_sig, jni_str};

use super::entry::{enter, from_jni};
use super::logging;
use super::runtime::Threads;

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn start<'local>(env: EnvUnowned<'local>, class: JClass<'local>, threads: i32, log_level: i32) {
    enter(env, &class, |_| {
        sedonaj_system::keep_loaded();
        logging::install(log_level as usize);
        Threads::start(threads as usize)
    })
}

/// Does what `--add-opens` would; JNI is not subject to access checks.
#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn add_opens<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    module: JObject<'local>,
    package: JObject<'local>,
    to: JObject<'local>,
) {
    enter(env, &class, |env| {
        let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/Module;)V");
        let arguments = [JValue::Object(&package), JValue::Object(&to)];
        env.call_method(&module, jni_str!("implAddOpens"), signature, &arguments).map(drop).map_err(from_jni)
    })
}

/// Fills a final field that Arrow left null.
#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn set_direct_buffer_constructor<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    memory_util: JClass<'local>,
    constructor: JObject<'local>,
) {
    enter(env, &class, |env| {
        let (name, signature) = (jni_str!("DIRECT_BUFFER_CONSTRUCTOR"), jni_sig!("Ljava/lang/reflect/Constructor;"));
        env.set_static_field(&memory_util, name, signature, JValue::Object(&constructor)).map_err(from_jni)
    })
}
