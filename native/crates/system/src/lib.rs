//! All that differs between operating systems. No other crate asks which one it runs on.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod own;

use std::borrow::Cow;
use std::path::{Component, MAIN_SEPARATOR, Path};

/// Without Windows' `\\?\`, which other programs and globs do not take.
pub use dunce::canonicalize as real_path;
pub use own::{
    FileAt, give_back, is_in_memory, keep_loaded, keeps_name, map_now, most_descriptors, open, permissions_for,
    prefer_huge_pages, stamp, trim_heap,
};

/// A path as text, with `/` between its names, which every system takes.
pub fn path_text(path: &(impl AsRef<Path> + ?Sized)) -> Cow<'_, str> {
    let text = dunce::simplified(path.as_ref()).to_string_lossy();
    if MAIN_SEPARATOR == '/' { text } else { text.replace(MAIN_SEPARATOR, "/").into() }
}

/// The `C:` or `//server/share` that a path begins with on Windows, and the rest.
pub fn split_drive(path: &str) -> (&str, &str) {
    path.split_at(match Path::new(path).components().next() {
        Some(Component::Prefix(drive)) => drive.as_os_str().len(),
        _ => 0,
    })
}

/// The memory of the machine, or the less that a container allows.
pub fn memory_bytes() -> Option<usize> {
    own::machine_bytes().into_iter().chain(container_bytes(Path::new("/"))).min()
}

/// The least limit of the process's Linux control group and those above it. In a container, the top one is its own.
/// `root` is that of the file system.
pub fn container_bytes(root: &Path) -> Option<usize> {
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
