//! How much memory there is.

use std::path::Path;

/// A heap is often allowed all of the machine, or more, and then this fraction of it is taken all the same.
const LEAST_SHARE: usize = 32;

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
