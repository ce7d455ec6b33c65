//! Bringing the members of each group together, in two passes rather than a sort.

use std::ops::Range;

/// The items group by group, in their order within each, and the range of each group. `groups` gives each item's,
/// a number below `count`.
pub(super) fn grouped<T: Copy + Default>(
    items: impl Iterator<Item = T>,
    groups: &[u32],
    count: usize,
) -> (Vec<T>, Vec<Range<usize>>) {
    let mut ranges = vec![0..0; count];
    groups.iter().for_each(|&group| ranges[group as usize].end += 1);
    let mut start = 0;
    for range in &mut ranges {
        (*range, start) = (start..start, start + range.end);
    }
    let mut sorted = vec![T::default(); groups.len()];
    for (item, &group) in items.zip(groups) {
        let range = &mut ranges[group as usize];
        sorted[range.end] = item;
        range.end += 1;
    }
    (sorted, ranges)
}
