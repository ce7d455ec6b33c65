//! Lets a parser that cannot wait read a file's metadata, wherever the file is.
//!
//! The parser is given the pages that are at hand. If it asks for another, that is fetched and the parser runs again.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::FutureExt;
use itertools::Itertools;
use parking_lot::Mutex;
use sedonaj_model::{Error, Result};
use sedonaj_reader::{Counter, Metrics, Scope};
use sedonaj_store::File;

const REMOTE_PAGE_BYTES: u64 = 64 << 10;
const LOCAL_PAGE_BYTES: u64 = 16 << 10;
const MOST_BYTES: u64 = 256 << 20;
/// Local pages are read again rather than kept beyond this.
const MOST_LOCAL_PAGES: usize = 256;

pub(crate) struct Pages {
    file: Arc<File>,
    page_bytes: u64,
    metrics: Arc<Metrics>,
    state: Mutex<State>,
    /// Held while a parser runs, so that what is lacking is its own.
    parsing: Mutex<()>,
}

#[derive(Default)]
struct State {
    pages: HashMap<u64, Bytes>,
    /// Libraries swallow some errors, so these two are noted beside what the parser is told.
    lacking: BTreeSet<u64>,
    failure: Option<Error>,
}

impl Pages {
    /// `head` is the start of the file.
    pub fn new(file: Arc<File>, head: Bytes, scope: &Scope) -> Arc<Self> {
        let page_bytes = if file.is_remote() { REMOTE_PAGE_BYTES } else { LOCAL_PAGE_BYTES };
        let first = page_bytes.min(file.size()) as usize;
        let pages = (head.len() >= first).then(|| (0, head.slice(..first))).into_iter().collect();
        let state = Mutex::new(State { pages, ..State::default() });
        Arc::new(Self { file, page_bytes, metrics: scope.metrics().clone(), state, parsing: Mutex::default() })
    }

    pub fn size(&self) -> u64 {
        self.file.size()
    }

    fn range(&self, page: u64) -> Range<u64> {
        page * self.page_bytes..self.size().min((page + 1) * self.page_bytes)
    }

    /// The first page, if it has been read.
    pub fn first(&self) -> Bytes {
        self.state.lock().pages.get(&0).cloned().unwrap_or_default()
    }

    /// For a parser. `None` ends its run, and so does a range that leaves the file.
    pub fn at_hand(&self, start: u64, length: usize) -> Option<Bytes> {
        let end = start.checked_add(length as u64).filter(|&end| end <= self.size() && length as u64 <= MOST_BYTES)?;
        let (numbers, mut state) = (start / self.page_bytes..end.div_ceil(self.page_bytes), self.state.lock());
        if !self.file.is_remote() && state.pages.len() > MOST_LOCAL_PAGES {
            state.pages.clear();
        }
        for page in numbers.clone() {
            if state.pages.contains_key(&page) {
                continue;
            }
            match (!self.file.is_remote()).then(|| self.file.read(self.range(page)).now_or_never()).flatten() {
                Some(Ok(bytes)) => {
                    self.metrics.add(Counter::BytesFetched, bytes.len());
                    state.pages.insert(page, bytes);
                }
                Some(Err(error)) => state.failure = Some(error),
                None => drop(state.lacking.insert(page)),
            }
        }
        let part = |page: u64| {
            let own = self.range(page);
            let within = |at: u64| (at.clamp(own.start, own.end) - own.start) as usize;
            Some(state.pages.get(&page)?.slice(within(start)..within(end)))
        };
        match numbers.end - numbers.start {
            1 => part(numbers.start),
            _ => numbers.map(part).collect::<Option<Vec<_>>>().map(|parts| parts.concat().into()),
        }
    }

    pub async fn parse<T>(&self, parser: impl Fn() -> T) -> Result<T> {
        Ok(self.parse_each(&[()], |()| parser()).await?.remove(0))
    }

    /// What the items lack is fetched side by side.
    pub async fn parse_each<I: Sync, T>(&self, items: &[I], parser: impl Fn(&I) -> T) -> Result<Vec<T>> {
        let mut results = items.iter().map(|_| None).collect_vec();
        loop {
            let mut lacking = BTreeSet::new();
            for (item, result) in items.iter().zip(&mut results).filter(|(_, result)| result.is_none()) {
                let _parsing = self.parsing.lock();
                let run = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parser(item)));
                let mut state = self.state.lock();
                state.failure.take().map_or(Ok(()), Err)?;
                if state.lacking.is_empty() {
                    *result = Some(run.map_err(|_| Error::data("the file is damaged"))?);
                }
                lacking.append(&mut state.lacking);
            }
            if lacking.is_empty() {
                return Ok(results.into_iter().flatten().collect());
            }
            if (self.state.lock().pages.len() + lacking.len()) as u64 * self.page_bytes > MOST_BYTES {
                return Err(Error::data(format!("the file's metadata is over the limit of {MOST_BYTES} bytes")));
            }
            let pages = self.file.read_ranges(&lacking.iter().map(|&page| self.range(page)).collect_vec()).await?;
            self.metrics.add(Counter::BytesFetched, pages.iter().map(Bytes::len).sum());
            self.state.lock().pages.extend(lacking.into_iter().zip(pages));
        }
    }
}
