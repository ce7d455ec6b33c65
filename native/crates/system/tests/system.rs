use std::path::Path;

use sedonaj_system::{FileAt, container_bytes, is_in_memory, memory_bytes, open, path_text, split_drive, stamp};

const GIB: usize = 1 << 30;

fn limit_with(files: &[(&str, &str)]) -> Option<usize> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::create_dir_all(root.path().join(Path::new(name).parent().unwrap())).unwrap();
        std::fs::write(root.path().join(name), text).unwrap();
    }
    container_bytes(root.path())
}

#[test]
fn the_tightest_control_group_counts() {
    assert_eq!(limit_with(&[("proc/self/cgroup", "0::/\n"), ("sys/fs/cgroup/memory.max", "max\n")]), None);
    let nested = [
        ("proc/self/cgroup", "0::/pod/app\n"),
        ("sys/fs/cgroup/pod/memory.max", "4294967296\n"),
        ("sys/fs/cgroup/pod/app/memory.max", "max\n"),
    ];
    assert_eq!(limit_with(&nested), Some(4 * GIB));
    let version_1 = [
        ("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/\n"),
        ("sys/fs/cgroup/memory/memory.limit_in_bytes", "8589934592\n"),
    ];
    assert_eq!(limit_with(&version_1), Some(8 * GIB));
}

#[test]
fn the_machine_has_memory() {
    assert!((GIB / 4..GIB << 16).contains(&memory_bytes().unwrap()));
}

#[test]
fn a_replaced_file_has_another_stamp_and_the_open_one_keeps_its_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let [path, next] = ["a", "b"].map(|name| folder.path().join(name));
    std::fs::write(&path, "first").unwrap();
    std::fs::write(&next, "other").unwrap();
    let old = open(&path).unwrap();
    let stamp_of = |file: &std::fs::File| stamp(file, &file.metadata().unwrap()).unwrap();
    let before = stamp_of(&old);
    std::fs::rename(next, &path).unwrap();
    assert_ne!(stamp_of(&open(&path).unwrap()), before);

    let mut bytes = [0; 3];
    old.read_exact_at(&mut bytes, 2).unwrap();
    assert_eq!(&bytes, b"rst");
    assert_eq!(old.read_exact_at(&mut bytes, 3).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
}

#[test]
fn only_a_file_of_shared_memory_is_in_memory() {
    assert!(!is_in_memory(&open(&std::env::current_exe().unwrap()).unwrap()));
    if cfg!(target_os = "linux") {
        assert!(is_in_memory(&tempfile::tempfile_in("/dev/shm").unwrap()));
    }
}

#[test]
fn only_windows_has_drives_and_backslashes() {
    let text = path_text(r"C:\data\a.tif");
    assert_eq!(split_drive(&text), if cfg!(windows) { ("C:", "/data/a.tif") } else { ("", r"C:\data\a.tif") });
}
