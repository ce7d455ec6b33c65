//! The default limit, and contexts that share one.

use std::path::Path;

use sedonaj_reader::{Allowance, Reader, default_limit};

const GIB: usize = 1 << 30;

/// The default on a machine of 16 GiB that has these files too.
fn limit_with(files: &[(&str, &str)], heap_bytes: usize) -> Option<usize> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files.iter().chain(&[("proc/meminfo", "MemTotal:       16777216 kB\nMemFree: 5 kB\n")]) {
        std::fs::create_dir_all(root.path().join(Path::new(name).parent().unwrap())).unwrap();
        std::fs::write(root.path().join(name), text).unwrap();
    }
    default_limit(heap_bytes, root.path())
}

#[test]
fn the_default_is_half_of_what_the_heap_leaves() {
    assert_eq!(limit_with(&[], 4 * GIB), Some(6 * GIB));
    assert_eq!(limit_with(&[], 64 * GIB), Some(GIB / 2));
}

#[test]
fn the_tightest_control_group_counts() {
    let unlimited = [("proc/self/cgroup", "0::/\n"), ("sys/fs/cgroup/memory.max", "max\n")];
    assert_eq!(limit_with(&unlimited, 2 * GIB), Some(7 * GIB));
    let nested = [
        ("proc/self/cgroup", "0::/pod/app\n"),
        ("sys/fs/cgroup/pod/memory.max", "4294967296\n"),
        ("sys/fs/cgroup/pod/app/memory.max", "max\n"),
    ];
    assert_eq!(limit_with(&nested, 2 * GIB), Some(GIB));
    let version_1 = [
        ("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n"),
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8589934592\n"),
    ];
    assert_eq!(limit_with(&version_1, 2 * GIB), Some(3 * GIB));
}

#[tokio::test]
async fn contexts_that_share_a_limit_wait_for_each_other() {
    let allowance = Allowance::new(Some(100));
    let [first, second] = [allowance.clone(), allowance].map(Reader::within);
    let held = first.memory().try_reserve(70).unwrap();
    assert_eq!((first.memory().reserved(), second.memory().reserved(), second.memory().available()), (70, 0, 30));
    assert!(second.memory().try_reserve(31).is_none());

    let (granted, ()) = tokio::join!(biased; second.memory().reserve(100, "a test"), async { drop(held) });
    assert_eq!(granted.unwrap().bytes(), 100);
}
