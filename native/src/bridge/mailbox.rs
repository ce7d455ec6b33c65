//! The queue of events from a session to its Java thread.

use std::collections::BTreeMap;
use std::sync::{Arc, mpsc};

use jni::objects::{JClass, JLongArray};
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use sedonaj_model::Result;
use sedonaj_model::memory::Memory;

use super::entry::{enter, new_longs};
use super::event::{Event, Mailbox};
use super::{Id, failure};

const MOST_EVENTS_AT_ONCE: usize = 4096;

/// An inbox outlives its session, for as long as a result still holds a lease.
static INBOXES: Mutex<BTreeMap<Id, Arc<Inbox>>> = Mutex::new(BTreeMap::new());

struct Inbox {
    events: Mutex<mpsc::Receiver<Event>>,
    memory: Arc<Memory>,
}

pub fn open(session: Id, memory: Arc<Memory>) -> Mailbox {
    let (sender, events) = mpsc::channel();
    INBOXES.lock().insert(session, Arc::new(Inbox { events: Mutex::new(events), memory }));
    Mailbox(sender)
}

fn inbox(session: Id) -> Result<Arc<Inbox>> {
    INBOXES.lock().get(&session).cloned().ok_or_else(failure::closed)
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn next_events<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id) -> JLongArray<'local> {
    enter(env, &class, |env| {
        let inbox = inbox(session)?;
        let events = inbox.events.lock();
        let Ok(first) = events.recv() else { return new_longs(env, &[]) };
        let ready = std::iter::once(first).chain(events.try_iter().take(MOST_EVENTS_AT_ONCE));
        new_longs(env, &ready.flat_map(Event::encode).collect::<Vec<_>>())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn memory<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id) -> JLongArray<'local> {
    enter(env, &class, |env| {
        let memory = &inbox(session)?.memory;
        new_longs(env, &[memory.reserved() as i64, memory.peak() as i64])
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn dispose<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id) {
    enter(env, &class, |_| {
        INBOXES.lock().remove(&session);
        Ok(())
    })
}
