//! Which of Arrow's buffers are counted, so that each is counted once, however many blocks, rows and tables share it.

use std::collections::BTreeSet;
use std::panic::AssertUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow::array::{Array, ArrayData, ArrayRef, make_array};
use arrow::buffer::Buffer;
use foldhash::HashSet;
use parking_lot::{Mutex, MutexGuard};

use super::Reservation;

/// Where each counted allocation starts, in so many parts that two threads rarely want the same. A prime, since
/// addresses are aligned.
static STARTS: [Mutex<BTreeSet<usize>>; 251] = [const { Mutex::new(BTreeSet::new()) }; _];

fn starts_near(start: usize) -> MutexGuard<'static, BTreeSet<usize>> {
    STARTS[start % STARTS.len()].lock()
}

/// Its entry goes before the allocation does, whose address may then be used again.
struct Owner<T> {
    start: usize,
    _allocation: AssertUnwindSafe<T>,
}

impl<T> Drop for Owner<T> {
    fn drop(&mut self) {
        starts_near(self.start).remove(&self.start);
    }
}

/// A buffer of bytes that `allocation` holds together with their count.
///
/// # Safety
/// `allocation` keeps `length` bytes from `start` alive and unchanged.
pub(crate) unsafe fn counted(start: NonNull<u8>, length: usize, allocation: impl Send + Sync + 'static) -> Buffer {
    let owner = Owner { start: start.addr().get(), _allocation: AssertUnwindSafe(allocation) };
    starts_near(owner.start).insert(owner.start);
    // SAFETY: by this function's contract.
    unsafe { Buffer::from_custom_allocation(start, length, Arc::new(owner)) }
}

/// The size of the allocation that `buffer` is a slice of, or 0 if that is counted already.
pub fn uncounted(buffer: &Buffer) -> usize {
    let start = buffer.data_ptr().addr().get();
    if starts_near(start).contains(&start) { 0 } else { buffer.capacity() }
}

/// What [`Reservation::attach_to_array`] would take for all of these.
pub fn uncounted_bytes(arrays: &[ArrayRef]) -> usize {
    fn bytes(data: &ArrayData, seen: &mut HashSet<NonNull<u8>>) -> usize {
        let own: usize = data.buffers().iter().filter(|buffer| seen.insert(buffer.data_ptr())).map(uncounted).sum();
        own + data.child_data().iter().map(|child| bytes(child, seen)).sum::<usize>()
    }
    let mut seen = HashSet::default();
    arrays.iter().map(|array| bytes(&array.to_data(), &mut seen)).sum()
}

impl Reservation {
    /// The same bytes, counted for as long as any slice of them lives. It is for memory that Arrow or Java allocated.
    pub fn attach(&self, buffer: Buffer) -> Buffer {
        let (bytes, offset) = (uncounted(&buffer), buffer.ptr_offset());
        if bytes == 0 {
            return buffer;
        }
        // SAFETY: a buffer keeps its whole allocation alive and unchanged, and so all up to its own end.
        unsafe { counted(buffer.data_ptr(), offset + buffer.len(), (buffer, self.force_split(bytes))) }.slice(offset)
    }

    pub fn attach_to_array(&self, array: &ArrayRef) -> ArrayRef {
        make_array(self.attach_to_data(array.to_data()))
    }

    fn attach_to_data(&self, data: ArrayData) -> ArrayData {
        let buffers = data.buffers().iter().map(|buffer| self.attach(buffer.clone())).collect();
        let children = data.child_data().iter().map(|child| self.attach_to_data(child.clone())).collect();
        // SAFETY: every buffer has the same bytes as before.
        unsafe { data.into_builder().buffers(buffers).child_data(children).build_unchecked() }
    }
}
