//! Queues the `log` crate's records for Java's `System.Logger`.

use jni::objects::{JByteArray, JClass};
use jni::{EnvUnowned, jni_mangle};
use log::{Level, LevelFilter, Log, Metadata, Record};
use parking_lot::Mutex;
use sedonaj_store::redact_text;
use serde_json::json;

use super::entry::{enter, new_json};
use super::event::Event;
use super::session::Session;

/// Later records are dropped until Java has caught up.
const MOST_WAITING_RECORDS: usize = 1024;

static WAITING: Mutex<Vec<(usize, String)>> = Mutex::new(Vec::new());

struct JavaLog;

/// `level` counts from 0, which is off, to 5, which is trace.
pub fn install(level: usize) {
    if log::set_logger(&JavaLog).is_ok() {
        log::set_max_level(LevelFilter::iter().nth(level).unwrap_or(LevelFilter::Trace));
        // A panic also reaches its caller, as an exception that says less.
        std::panic::set_hook(Box::new(|panic| log::error!("{panic}")));
    }
}

/// What our dependencies think noteworthy, such as each retry, is detail to our users.
fn level_of(metadata: &Metadata) -> Level {
    if metadata.target().starts_with("sedonaj") { metadata.level() } else { metadata.level().max(Level::Debug) }
}

impl Log for JavaLog {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // The parser logs each statement and token, and the value of a `SET` may be a key.
        let quotes_sql = ["sqlparser", "datafusion_sql"].iter().any(|name| metadata.target().starts_with(name));
        level_of(metadata) <= log::max_level() && !quotes_sql
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let text = format!("{}: {}", record.target(), redact_text(&record.args().to_string()));
        let mut waiting = WAITING.lock();
        if waiting.len() < MOST_WAITING_RECORDS {
            waiting.push((level_of(record.metadata()) as usize, text));
        }
        drop(waiting);
        if let Some(mailbox) = Session::any_mailbox() {
            mailbox.post(Event::Log);
        }
    }

    fn flush(&self) {}
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn take_logs<'local>(env: EnvUnowned<'local>, class: JClass<'local>) -> JByteArray<'local> {
    enter(env, &class, |env| {
        let records = std::mem::take(&mut *WAITING.lock());
        new_json(env, json!(records))
    })
}
