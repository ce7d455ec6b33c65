//! How long a failing request is tried again.

use std::time::{Duration, Instant, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};

pub(super) const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// A server's own word counts beyond our patience, but not without end.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);
/// Even where one attempt outlasts our patience, as a silence does.
const FEWEST_RETRIES: u32 = 2;

pub(super) enum Failure {
    /// With the pause that the server asks for.
    Passing(Option<Duration>),
    /// Of a server that has never answered, whose name or port is probably wrong.
    Unreachable,
}

impl Failure {
    /// `None` for an answer that another attempt would not change.
    pub fn of_answer(status: StatusCode, headers: &HeaderMap) -> Option<Self> {
        let asked = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|text| {
            let until = || {
                let time = SystemTime::from(chrono::DateTime::parse_from_rfc2822(text).ok()?);
                time.duration_since(SystemTime::now()).ok()
            };
            text.parse().ok().map(Duration::from_secs).or_else(until)
        });
        matches!(status.as_u16(), 408 | 429 | 500 | 502..=504 | 520..=524).then_some(Self::Passing(asked))
    }
}

/// The failures of one request since it last made progress.
pub(super) struct Retries {
    patience: Duration,
    failures: u32,
    first: Option<Instant>,
}

impl Retries {
    pub fn new(patience: Duration) -> Self {
        Self { patience, failures: 0, first: None }
    }

    pub fn note_progress(&mut self) {
        *self = Self::new(self.patience);
    }

    /// Waits before another attempt, or gives up with `message` and the number of attempts.
    pub async fn pause(&mut self, failure: Failure, message: String) -> Result<(), String> {
        let (patience, asked) = match failure {
            Failure::Passing(asked) => (self.patience, asked.unwrap_or_default().min(LONGEST_ASKED_PAUSE)),
            Failure::Unreachable => Default::default(),
        };
        if self.first.get_or_insert_with(Instant::now).elapsed() >= patience && self.failures >= FEWEST_RETRIES {
            return Err(format!("{message} (tried {} times)", self.failures + 1));
        }
        // Requests that failed together should not all come back together.
        let jitter = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.subsec_micros() % 512);
        let pause = (FIRST_PAUSE * (1 << self.failures.min(16))).min(LONGEST_PAUSE) * (512 + jitter) / 1024;
        self.failures += 1;
        tokio::time::sleep(pause.max(asked)).await;
        Ok(())
    }
}
