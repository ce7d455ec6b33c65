//! Linux and macOS.

use std::fs::{File, Metadata, Permissions};
use std::io;
use std::mem::MaybeUninit;
/// Reading and writing at a place, from many threads at once.
pub use std::os::unix::fs::FileExt as FileAt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// For reading. It opens a folder too, and a named pipe without waiting for its writer.
pub fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// Changes whenever the file does. Unlike the time of modification, the time of change cannot be put back by `cp -p`.
pub fn stamp(_: &File, own: &Metadata) -> io::Result<String> {
    Ok(format!("{}:{}:{}.{}", own.len(), own.ino(), own.ctime(), own.ctime_nsec()))
}

/// Whether a file or a folder that is given this name has it afterwards.
pub fn keeps_name(_: &str) -> bool {
    true
}

/// Those of a file that is to take this path, if it must be given any.
pub fn permissions_for(path: &Path) -> Option<Permissions> {
    // The umask narrows this to what any new file gets.
    Some(path.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions()))
}

/// Whether what is written to the file takes memory, as on tmpfs, where it counts against a container's limit.
pub fn is_in_memory(_file: &File) -> bool {
    #[cfg(target_os = "linux")]
    {
        let mut system = MaybeUninit::<libc::statfs>::uninit();
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(_file);
        // SAFETY: `system` is read only once it is filled.
        let kind =
            unsafe { (libc::fstatfs(descriptor, system.as_mut_ptr()) == 0).then(|| system.assume_init().f_type) };
        kind.is_some_and(|kind| i128::from(kind) == i128::from(libc::TMPFS_MAGIC))
    }
    #[cfg(not(target_os = "linux"))]
    false
}

pub fn most_descriptors() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 256, rlim_max: 256 };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) };
    limit.rlim_cur.try_into().unwrap_or(usize::MAX)
}

fn constant(name: libc::c_int) -> Option<usize> {
    // SAFETY: this only reads a constant of the system.
    unsafe { libc::sysconf(name) }.try_into().ok()
}

pub(super) fn machine_bytes() -> Option<usize> {
    constant(libc::_SC_PHYS_PAGES)?.checked_mul(constant(libc::_SC_PAGESIZE)?)
}

/// So many bytes hold a huge page wherever they start.
#[cfg(target_os = "linux")]
const LEAST_HUGE_BYTES: usize = 4 << 20;

/// Gives the advice for the whole pages inside `items`.
///
/// # Safety
/// Whatever the advice leaves there must be valid for `T`.
unsafe fn advise<T>(items: &mut [T], advice: libc::c_int) {
    let Some(page) = constant(libc::_SC_PAGESIZE) else { return };
    let skipped = items.as_ptr().align_offset(page).min(items.len());
    let pages = &mut items[skipped..];
    // SAFETY: the pages lie inside the slice.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages) / page * page, advice) };
}

/// Lets the system have the pages of a buffer that is about to be freed, which the allocator would keep.
pub fn give_back(bytes: &mut [u8]) {
    #[cfg(target_os = "macos")]
    const ADVICE: libc::c_int = libc::MADV_FREE;
    #[cfg(not(target_os = "macos"))]
    const ADVICE: libc::c_int = libc::MADV_DONTNEED;
    // The kernel would map a huge page again for the sake of any byte in it that is used.
    #[cfg(target_os = "linux")]
    if bytes.len() >= LEAST_HUGE_BYTES {
        // SAFETY: the content stays.
        unsafe { advise(bytes, libc::MADV_NOHUGEPAGE) };
    }
    // SAFETY: any content is valid for bytes.
    unsafe { advise(bytes, ADVICE) };
}

/// Huge pages are mapped in a fifth of the time. Only Linux takes the hint.
pub fn prefer_huge_pages<T>(_items: &mut [T]) {
    #[cfg(target_os = "linux")]
    if size_of_val(_items) >= LEAST_HUGE_BYTES {
        // SAFETY: the content stays.
        unsafe { advise(_items, libc::MADV_HUGEPAGE) };
    }
}

/// Maps the pages of memory that is about to be written in one call, which takes half the time of a fault for each.
/// Only Linux can, since 5.14.
pub fn map_now(words: &mut [MaybeUninit<u64>]) {
    prefer_huge_pages(words);
    #[cfg(target_os = "linux")]
    // SAFETY: the content stays.
    unsafe {
        advise(words, libc::MADV_POPULATE_WRITE)
    };
}

/// Lets the system have what the allocator holds free. Only glibc's needs telling.
pub fn trim_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it may be called at any time, from any thread.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// The JVM unloads a library along with its class loader, but our threads would still be in it.
pub fn keep_loaded() {
    let mut own = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: `own` is read only once it is filled, and names a library that is loaded, so no code runs.
    unsafe {
        if libc::dladdr(keep_loaded as *const _, own.as_mut_ptr()) != 0 {
            libc::dlopen(own.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
