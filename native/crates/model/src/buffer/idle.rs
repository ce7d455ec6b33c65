//! Buffers that wait to be used again, and giving their pages back to the system.
//!
//! malloc keeps what is freed in the arena of the thread that asked for it, so a stream of batches
//! that different threads fill would stay resident several times over.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use parking_lot::Mutex;

/// Smaller buffers are cheap to get from the allocator, and larger ones too rare to keep. The end leaves room to align
/// a block of 32 MiB.
pub(super) const RECYCLED_SIZES: RangeInclusive<usize> = 32 << 10..=33 << 20;
const MOST_BYTES: usize = 64 << 20;
/// Beyond this, idle buffers make way for fresh ones of other sizes, so that they never raise the peak.
const SPARE_BYTES: usize = 24 << 20;

struct Idle {
    /// Most recently used last.
    buffers: VecDeque<Vec<u64>>,
    bytes: usize,
}

static IDLE: Mutex<Idle> = Mutex::new(Idle { buffers: VecDeque::new(), bytes: 0 });

impl Idle {
    fn shrink_to(&mut self, bytes: usize) -> Vec<Vec<u64>> {
        let mut surplus = Vec::new();
        while self.bytes > bytes
            && let Some(words) = self.buffers.pop_front()
        {
            self.bytes -= size_of_val(&words[..]);
            surplus.push(words);
        }
        surplus
    }
}

/// A buffer of at least `length` bytes, or `None` if the caller must allocate one.
pub(super) fn take(length: usize) -> Option<Vec<u64>> {
    if length < *RECYCLED_SIZES.start() {
        return None;
    }
    // Only the length is accounted for, so the slack must stay small.
    let fitting = length..=length.saturating_add(length / 8);
    let mut idle = IDLE.lock();
    if let Some(index) = idle.buffers.iter().rposition(|words| fitting.contains(&size_of_val(&words[..]))) {
        return idle.buffers.remove(index).inspect(|words| idle.bytes -= size_of_val(&words[..]));
    }
    let kept = idle.bytes.saturating_sub(length).max(SPARE_BYTES);
    let surplus = idle.shrink_to(kept);
    drop(idle);
    surplus.into_iter().for_each(free);
    None
}

pub(super) fn put(words: Vec<u64>) {
    let bytes = size_of_val(&words[..]);
    if bytes > *RECYCLED_SIZES.end() {
        free(words);
    } else if RECYCLED_SIZES.contains(&bytes) {
        let mut idle = IDLE.lock();
        idle.bytes += bytes;
        idle.buffers.push_back(words);
        let surplus = idle.shrink_to(MOST_BYTES);
        drop(idle);
        surplus.into_iter().for_each(free);
    }
}

/// Gives the system back every buffer that waits to be used again.
pub fn release_idle_buffers() {
    let surplus = IDLE.lock().shrink_to(0);
    surplus.into_iter().for_each(free);
}

fn free(mut words: Vec<u64>) {
    sedonaj_system::give_back(bytemuck::cast_slice_mut(&mut words));
}
