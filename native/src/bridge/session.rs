//! A context as Java holds it: opening, running tasks, and closing.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::FutureExt;
use itertools::Itertools;
use jni::objects::{JByteArray, JClass, JObjectArray};
use jni::{EnvUnowned, jni_mangle};
use parking_lot::Mutex;
use sedonaj_model::Result;
use sedonaj_model::memory::Allowance;
use sedonaj_reader::default_limit;
use sedonaj_sql::context::{Context, ContextOptions};
use sedonaj_sql::session::CANCELLED;
use sedonaj_system::memory_bytes;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ending::Ending;
use super::entry::{enter, texts};
use super::event::{Event, Mailbox};
use super::memory::note_activity;
use super::objects::{Object, Objects};
use super::runtime::Threads;
use super::{Id, failure, mailbox};
use crate::admission::Admission;

/// How long closing waits for aborted tasks to notice, and then for the last of their drops.
const CLOSE_PATIENCE: Duration = Duration::from_secs(5);
const DROP_PATIENCE: Duration = Duration::from_millis(20);

static SESSIONS: Mutex<BTreeMap<Id, Arc<Session>>> = Mutex::new(BTreeMap::new());
static LAST_SESSION: AtomicI64 = AtomicI64::new(0);
/// Of all contexts that have no limit of their own, together.
static DEFAULT_MEMORY: OnceLock<Arc<Allowance>> = OnceLock::new();

pub struct Session {
    pub context: Arc<Context>,
    pub admission: Arc<Admission>,
    pub objects: Arc<Objects>,
    pub mailbox: Mailbox,
    threads: &'static Threads,
    tasks: TaskTracker,
}

impl Session {
    pub fn get(id: Id) -> Result<Arc<Self>> {
        SESSIONS.lock().get(&id).cloned().ok_or_else(failure::closed)
    }

    pub fn any_mailbox() -> Option<Mailbox> {
        SESSIONS.lock().values().next().map(|session| session.mailbox.clone())
    }

    /// Starts a task that neither blocks nor plans.
    pub fn spawn(&self, task: Id, work: impl Future<Output = Result<Object>> + Send + 'static) -> Result<()> {
        self.threads.workers().spawn(self.task(task, work)?);
        Ok(())
    }

    pub fn spawn_planning(&self, task: Id, work: impl Future<Output = Result<Object>> + Send + 'static) -> Result<()> {
        self.threads.plan(self.task(task, work)?);
        Ok(())
    }

    /// However `work` ends, its outcome is stored and Java is told.
    fn task<F>(&self, task: Id, work: F) -> Result<impl Future<Output = ()> + Send + use<F>>
    where
        F: Future<Output = Result<Object>> + Send + 'static,
    {
        let (objects, mailbox, cancel) = (self.objects.clone(), self.mailbox.clone(), CancellationToken::new());
        let (tracked, ending) = (self.tasks.token(), Arc::<Ending>::default());
        objects.insert(task, Object::Running(cancel.clone().drop_guard(), ending.clone()))?;
        // Boxed, since the future of a plan is large and the caller's stack may be small.
        let work = Box::pin(CANCELLED.scope(cancel.clone(), work));
        Ok(async move {
            let outcome = match AssertUnwindSafe(cancel.run_until_cancelled(work)).catch_unwind().await {
                Ok(ended) => ended.unwrap_or_else(|| Err(failure::cancelled())),
                Err(panic) => Err(failure::from_panic(&*panic)),
            };
            objects.settle(task, outcome.unwrap_or_else(Object::Failed));
            if !ending.announce() {
                mailbox.post(Event::Done(task));
            }
            note_activity();
            drop(tracked);
        })
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn open<'local>(
    env: EnvUnowned<'local>,
    class: JClass<'local>,
    memory_limit: i64,
    heap_bytes: i64,
    settings: JObjectArray<'local, JByteArray<'local>>,
    confined: bool,
    allowed_locations: JObjectArray<'local, JByteArray<'local>>,
) -> Id {
    enter(env, &class, |env| {
        let memory = match memory_limit {
            0 => DEFAULT_MEMORY
                .get_or_init(|| Allowance::new(memory_bytes().map(|total| default_limit(total, heap_bytes as usize))))
                .clone(),
            bytes => Allowance::new(Some(bytes as usize)),
        };
        let options = ContextOptions {
            memory,
            settings: texts(env, &settings)?.into_iter().tuples().collect(),
            allowed_locations: confined.then_some(texts(env, &allowed_locations)?),
        };
        let threads = Threads::get()?;
        let _runtime = threads.workers().enter();
        let context = Context::new(options)?;
        let id = LAST_SESSION.fetch_add(1, Relaxed) + 1;
        let (mailbox, objects) = (mailbox::open(id, context.memory().clone()), Arc::new(Objects::new()));
        let admission = Arc::new(Admission::new(sedonaj_store::tasks::workers()));
        SESSIONS
            .lock()
            .insert(id, Arc::new(Session { context, admission, objects, mailbox, threads, tasks: TaskTracker::new() }));
        Ok(id)
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn memory_limit<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id) -> i64 {
    enter(env, &class, |_| Ok(Session::get(session)?.context.memory().limit().map_or(i64::MAX, |bytes| bytes as i64)))
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn close<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id) {
    enter(env, &class, |_| {
        let session = SESSIONS.lock().remove(&session).ok_or_else(failure::closed)?;
        let (objects, mailbox, threads) = (session.objects.close(), session.mailbox.clone(), session.threads);
        let closing = async move {
            drop(objects);
            session.tasks.close();
            session.tasks.wait().await;
            session.context.close();
            let memory = session.context.memory();
            poll(CLOSE_PATIENCE, || memory.is_idle()).await;
            // Batches that Java still holds stay reserved.
            poll(DROP_PATIENCE, || memory.reserved() == 0).await;
        };
        threads.plan(async move {
            // The panic hook logs a panic, and Java must be woken all the same.
            _ = AssertUnwindSafe(closing).catch_unwind().await;
            mailbox.post(Event::Done(task));
            note_activity();
        });
        Ok(())
    })
}

async fn poll(patience: Duration, is_done: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < patience {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn ends_soon<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id) -> bool {
    enter(env, &class, |_| {
        let ending =
            |object: &Object| Some(if let Object::Running(_, ending) = object { Some(ending.clone()) } else { None });
        Ok(Session::get(session)?.objects.get(task, ending)?.is_none_or(|ending| ending.wait()))
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn check<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id) {
    enter(env, &class, |_| {
        Session::get(session)?.objects.get(task, |outcome| match outcome {
            Object::Failed(error) => Some(Err(error.clone())),
            _ => Some(Ok(())),
        })?
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn forget<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, id: Id) {
    enter(env, &class, |_| {
        let Ok(session) = Session::get(session) else { return Ok(()) };
        // Dropping a plan recurses as deep as the plan is, and dropping a stream takes time.
        match session.objects.remove(id) {
            Some(Object::Cursor(cursor, _)) if cursor.has_ended() => {}
            Some(deep @ (Object::Frame(_) | Object::Cursor(..))) => {
                session.tasks.spawn_on(async move { drop(deep) }, session.threads.workers());
            }
            _ => {}
        }
        Ok(())
    })
}

#[jni_mangle("io.sedonaj.internal.bridge.Native")]
pub fn panic<'local>(env: EnvUnowned<'local>, class: JClass<'local>, session: Id, task: Id) {
    enter(env, &class, |_| {
        assert!(task != 0, "injected into an entry");
        Session::get(session)?.spawn(task, async { panic!("injected into a task") })
    })
}
