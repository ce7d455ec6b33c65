//! The `.qix` index that QGIS, GDAL and MapServer make.

use sedonaj_model::Result;
use sedonaj_store::File;

use super::Sought;

const MOST_BYTES: u64 = 256 << 20;

/// The records that may be sought, ascending. `None` unless the index is one of so many shapes.
pub async fn search(file: &File, count: usize, sought: Sought) -> Result<Option<Vec<u32>>> {
    Ok(if file.size() <= MOST_BYTES { walk(&file.read(0..file.size()).await?, count, sought) } else { None })
}

fn word(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?) as usize)
}

/// A node is the bytes of all below it, its box, its records, and the number of its children, which follow it.
fn walk(index: &[u8], count: usize, sought: Sought) -> Option<Vec<u32>> {
    let (mut rest, mut found) = (index.strip_prefix(b"SQT\x01\x01\0\0\0")?, Vec::new());
    word(&mut rest).filter(|&stated| stated == count).and(word(&mut rest))?;
    while !rest.is_empty() {
        let (below, corners, own) = (word(&mut rest)?, rest.split_off(..32)?.as_chunks().0, word(&mut rest)?);
        let records = rest.split_off(..4 * own + 4)?[..4 * own].as_chunks().0;
        match sought.may_meet(std::array::from_fn(|place| f64::from_le_bytes(corners[place]))) {
            true => found.extend(records.iter().copied().map(u32::from_le_bytes)),
            false => rest = rest.get(below..)?,
        }
    }
    found.sort_unstable();
    found.dedup();
    found.last().is_none_or(|&last| (last as usize) < count).then_some(found)
}
