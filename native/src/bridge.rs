//! All JNI: the other half of Java's `io.sedonaj.internal.bridge.Native`.
//!
//! - **Ids, not pointers.** Each side keeps its own objects in maps, under ids that are never reused.
//!   A stale id is an exception.
//! - **Our threads never enter the JVM.** They post events to the session's mailbox, which one Java
//!   daemon thread drains in order.
//! - **Entries are short.** Anything longer is a task: the entry starts it, Java waits a moment and
//!   then parks until its `Done` event, and the outcome waits under the task's id until Java forgets it.
//! - **Calls** are the reverse: the engine posts `Call`, Java takes the arguments and answers later.
//! - **Batches** go to Java over the C Data Interface without a copy. Those from Java are copied
//!   inside the entry. A loader's buffers are not: each is lent, until a `Release` event.
//! - **Panics** are caught in every entry and task. Text is UTF-8 bytes, never a JNI string.

mod batch;
mod blocks;
mod call;
mod credentials;
mod cursor;
mod description;
mod ending;
mod entry;
mod event;
mod failure;
mod function;
mod gdal;
mod loader;
mod logging;
mod mailbox;
mod memory;
mod objects;
mod process;
mod queries;
mod runtime;
mod session;
mod tables;

/// Java makes the positive ones, and we the negative; 0 is none.
type Id = i64;
