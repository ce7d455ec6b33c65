//! The end of a task, for which its caller may wait a moment itself. That spares a quick task the mailbox's thread.

use std::time::Duration;

use parking_lot::{Condvar, Mutex};

/// Short, because no interrupt reaches a thread that waits here.
const MOMENT: Duration = Duration::from_millis(2);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Running,
    Awaited,
    Ended,
}

#[derive(Default)]
pub struct Ending(Mutex<State>, Condvar);

impl Ending {
    /// Whether the task has ended.
    pub fn wait(&self) -> bool {
        let mut state = self.0.lock();
        if *state == State::Running {
            *state = State::Awaited;
            self.1.wait_while_for(&mut state, |state| *state == State::Awaited, MOMENT);
        }
        if *state == State::Awaited {
            *state = State::Running;
        }
        *state == State::Ended
    }

    /// Whether the caller has thereby been told.
    pub fn announce(&self) -> bool {
        let before = std::mem::replace(&mut *self.0.lock(), State::Ended);
        self.1.notify_one();
        before == State::Awaited
    }
}
