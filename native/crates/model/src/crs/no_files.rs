//! An empty file system for PROJ. A CRS can name any file as its datum grid, and CRSs come from queries and files,
//! so PROJ's own reads would pass by a context's allowed locations.

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

use proj_sys::{PJ_CONTEXT, PROJ_FILE_API, PROJ_FILE_HANDLE, PROJ_OPEN_ACCESS};

type Context = *mut PJ_CONTEXT;
type File = *mut PROJ_FILE_HANDLE;
type Name = *const c_char;
type Data = *mut c_void;

/// PROJ insists on every callback, though nothing opens.
pub(super) const NO_FILES: PROJ_FILE_API = PROJ_FILE_API {
    version: 1,
    open_cbk: Some(open),
    read_cbk: Some(transfer::<*mut c_void>),
    write_cbk: Some(transfer::<*const c_void>),
    seek_cbk: Some(seek),
    tell_cbk: Some(tell),
    close_cbk: Some(close),
    exists_cbk: Some(deny),
    mkdir_cbk: Some(deny),
    unlink_cbk: Some(deny),
    rename_cbk: Some(rename),
};

extern "C" fn open(_: Context, _: Name, _: PROJ_OPEN_ACCESS, _: Data) -> File {
    null_mut()
}

extern "C" fn transfer<Buffer>(_: Context, _: File, _: Buffer, _: usize, _: Data) -> usize {
    0
}

extern "C" fn seek(_: Context, _: File, _: i64, _: c_int, _: Data) -> c_int {
    0
}

extern "C" fn tell(_: Context, _: File, _: Data) -> u64 {
    0
}

extern "C" fn close(_: Context, _: File, _: Data) {}

extern "C" fn deny(_: Context, _: Name, _: Data) -> c_int {
    0
}

extern "C" fn rename(_: Context, _: Name, _: Name, _: Data) -> c_int {
    0
}
