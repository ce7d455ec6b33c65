//! Windows. Each item does what its namesake in `unix.rs` says.

use std::ffi::c_void;
use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::path::Path;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn GetFileInformationByHandleEx(file: RawHandle, class: i32, information: *mut c_void, bytes: u32) -> i32;
    fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
    fn GlobalMemoryStatusEx(status: *mut [u64; 8]) -> i32;
}

/// Unlike on Unix, these move the file's cursor.
pub trait FileAt {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()>;
    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()>;
}

impl FileAt for File {
    fn read_exact_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        until_done(bytes.len(), ErrorKind::UnexpectedEof, |done| {
            self.seek_read(&mut bytes[done..], offset + done as u64)
        })
    }

    fn write_all_at(&self, bytes: &[u8], offset: u64) -> io::Result<()> {
        until_done(bytes.len(), ErrorKind::WriteZero, |done| self.seek_write(&bytes[done..], offset + done as u64))
    }
}

fn until_done(length: usize, stalled: ErrorKind, mut step: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match step(done)? {
            0 => return Err(stalled.into()),
            more => done += more,
        }
    }
    Ok(())
}

pub fn open(path: &Path) -> io::Result<File> {
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    File::options().read(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}

fn information<const WORDS: usize>(file: &File, class: i32) -> io::Result<[u64; WORDS]> {
    let mut words = [0; WORDS];
    // SAFETY: the call writes at most the stated bytes.
    match unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), class, words.as_mut_ptr().cast(), 8 * WORDS as u32)
    } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(words),
    }
}

pub fn stamp(file: &File, own: &Metadata) -> io::Result<String> {
    const FILE_BASIC_INFO: i32 = 0;
    const FILE_ID_INFO: i32 = 18;
    let [_created, _read, written, changed, _attributes] = information(file, FILE_BASIC_INFO)?;
    // FAT and some shares give none.
    let [_volume, low, high] = information(file, FILE_ID_INFO).unwrap_or_default();
    Ok(format!("{}:{high:x}.{low:x}:{written}:{changed}", own.len()))
}

/// A last dot or space is dropped, and a colon names a hidden stream of another file.
pub fn keeps_name(name: &str) -> bool {
    !name.ends_with(['.', ' ']) && !name.contains(':')
}

/// A new file inherits its folder's.
pub fn permissions_for(_: &Path) -> Option<Permissions> {
    None
}

/// A process may have millions.
pub fn most_descriptors() -> usize {
    usize::MAX
}

pub(super) fn machine_bytes() -> Option<usize> {
    // `MEMORYSTATUSEX` begins with its size, and its second word is the physical memory.
    let mut status = [64, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: the call only writes to `status`.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status[1] as usize)
}

/// The heap does so by itself.
pub fn give_back(_: &mut [u8]) {}

pub fn is_in_memory(_: &File) -> bool {
    false
}

pub fn prefer_huge_pages<T>(_: &mut [T]) {}

pub fn map_now(_: &mut [MaybeUninit<u64>]) {}

pub fn trim_heap() {}

pub fn keep_loaded() {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    // SAFETY: the address lies in this library, and the call only writes the handle.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, keep_loaded as *const _, &mut std::ptr::null_mut()) };
}
