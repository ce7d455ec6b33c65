//! A memory limit, which one context has alone or several share.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::Memory;

/// A heap is often allowed all of the machine, or more, and then this fraction of it is taken all the same.
const LEAST_SHARE: usize = 32;

#[derive(Debug, Default)]
pub struct Allowance {
    pub(super) limit: Option<usize>,
    pub(super) reserved: AtomicUsize,
    pub(super) releases: AtomicUsize,
    pub(super) released: Notify,
    members: Mutex<Vec<Weak<Memory>>>,
}

impl Allowance {
    /// `None` is no limit.
    pub fn new(limit: Option<usize>) -> Arc<Self> {
        Arc::new(Self { limit, ..Self::default() })
    }

    pub(super) fn join(&self, member: &Arc<Memory>) {
        let mut members = self.members.lock();
        members.retain(|member| member.strong_count() > 0);
        members.push(Arc::downgrade(member));
    }

    pub(super) fn members(&self) -> Vec<Arc<Memory>> {
        self.members.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn take(&self, bytes: usize) -> bool {
        let limit = self.limit.unwrap_or(usize::MAX);
        let grown = |reserved: usize| reserved.checked_add(bytes).filter(|&total| total <= limit || bytes == 0);
        self.reserved.fetch_update(SeqCst, SeqCst, grown).is_ok()
    }

    pub(super) fn give_back(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, SeqCst);
        self.releases.fetch_add(1, SeqCst);
        self.released.notify_waiters();
    }
}

/// Half of what the machine or the container leaves beside a heap. `root` is that of the file system.
pub fn default_limit(heap_bytes: usize, root: &Path) -> Option<usize> {
    let total = machine_bytes(root).into_iter().chain(container_bytes(root)).min()?;
    Some((total.saturating_sub(heap_bytes) / 2).max(total / LEAST_SHARE))
}

fn machine_bytes(root: &Path) -> Option<usize> {
    let figures = std::fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let total = figures.lines().find_map(|line| line.strip_prefix("MemTotal:"))?;
    Some(total.trim().strip_suffix("kB")?.trim().parse::<usize>().ok()? << 10)
}

/// The least limit of the process's control group and those above it. In a container, the top one is its own.
fn container_bytes(root: &Path) -> Option<usize> {
    let groups = std::fs::read_to_string(root.join("proc/self/cgroup")).ok()?;
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("sys/fs/cgroup", "memory.max"),
            "memory" => ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let stated = |group| std::fs::read_to_string(root.join(mount).join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(stated).min()
    };
    groups.lines().filter_map(limit_of).min()
}
