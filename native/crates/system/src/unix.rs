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

/// Lets the system have the pages of a buffer that is about to be freed, which the allocator would keep.
pub fn give_back(bytes: &mut [u8]) {
    #[cfg(target_os = "macos")]
    const ADVICE: libc::c_int = libc::MADV_FREE;
    #[cfg(not(target_os = "macos"))]
    const ADVICE: libc::c_int = libc::MADV_DONTNEED;
    let Some(page) = constant(libc::_SC_PAGESIZE) else { return };
    let skipped = bytes.as_ptr().align_offset(page).min(bytes.len());
    let pages = &mut bytes[skipped..];
    // SAFETY: the whole pages lie inside the buffer, and any content is valid for bytes.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len() / page * page, ADVICE) };
}

/// Maps the pages of memory that is about to be written in one call, which takes half the time of a fault for each.
/// Only Linux can, since 5.14. Huge pages take a fifth of that, and are asked for where at least one fits.
pub fn map_now(_words: &mut [MaybeUninit<u64>]) {
    #[cfg(target_os = "linux")]
    if let Some(page) = constant(libc::_SC_PAGESIZE) {
        let skipped = _words.as_ptr().align_offset(page).min(_words.len());
        let pages = &mut _words[skipped..];
        let bytes = size_of_val(pages) / page * page;
        for advice in (bytes >= 4 << 20).then_some(libc::MADV_HUGEPAGE).into_iter().chain([libc::MADV_POPULATE_WRITE]) {
            // SAFETY: the whole pages lie inside the buffer, and keep their content.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), bytes, advice) };
        }
    }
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
