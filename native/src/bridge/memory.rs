//! The memory that Java loaders fill, and giving freed memory back to the system.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use jni::objects::JClass;
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use sedonaj_model::{PixelBuffer, release_idle_buffers};

use super::entry::enter;

/// Long enough for a run of queries to find their buffers again.
const QUIET: Duration = Duration::from_secs(2);

/// By address.
static LENT: Mutex<BTreeMap<i64, PixelBuffer>> = Mutex::new(BTreeMap::new());
static ACTIVITY: AtomicU64 = AtomicU64::new(0);

pub fn note_activity() {
    ACTIVITY.fetch_add(1, Relaxed);
}

/// Never ends. Frees what it can each time that the engine has fallen quiet.
pub async fn release_when_quiet() {
    let (mut seen, mut released) = (0, 0);
    loop {
        tokio::time::sleep(QUIET).await;
        let now = ACTIVITY.load(Relaxed);
        if now == seen && now != released {
            release_idle_buffers();
            sedonaj_system::trim_heap();
            released = now;
        }
        seen = now;
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn allocate<'local>(env: EnvUnowned<'local>, class: JClass<'local>, bytes: i64) -> i64 {
    enter(env, &class, |_| {
        let mut buffer = PixelBuffer::dirty((bytes as usize).max(1))?;
        let address = buffer.as_mut_ptr().expose_provenance() as i64;
        LENT.lock().insert(address, buffer);
        Ok(address)
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn free<'local>(env: EnvUnowned<'local>, class: JClass<'local>, address: i64) {
    enter(env, &class, |_| {
        let buffer = LENT.lock().remove(&address);
        drop(buffer);
        note_activity();
        Ok(())
    })
}
