//! What a session tells its Java thread, from any thread of ours.

use std::sync::mpsc;

use super::Id;

pub enum Event {
    Done(Id),
    Release(Id),
    Call { call: Id, callback: Id },
    Cancel(Id),
    Log,
}

impl Event {
    /// As Java's `Mailbox` reads it.
    pub fn encode(self) -> [i64; 3] {
        match self {
            Self::Done(task) => [0, task, 0],
            Self::Release(lease) => [1, lease, 0],
            Self::Call { call, callback } => [2, call, callback],
            Self::Cancel(call) => [3, call, 0],
            Self::Log => [4, 0, 0],
        }
    }
}

/// The Java thread ends when the last clone is dropped.
#[derive(Clone)]
pub struct Mailbox(pub mpsc::Sender<Event>);

impl Mailbox {
    pub fn post(&self, event: Event) {
        // The receiver outlives every sender.
        _ = self.0.send(event);
    }

    pub fn lease(&self, id: Id) -> Lease {
        Lease { mailbox: self.clone(), id }
    }
}

/// Keeps a Java buffer or throwable alive. It may be dropped on any thread.
pub struct Lease {
    mailbox: Mailbox,
    id: Id,
}

impl Lease {
    pub fn id(&self) -> Id {
        self.id
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.mailbox.post(Event::Release(self.id));
    }
}
