//! The length that a classic NetCDF file must have. Its library reads zeros past the end of one that is cut short.

use sedonaj_model::{Error, Result};
use sedonaj_store::Head;

pub(super) const SIGNATURE: &[u8] = b"CDF";

const MOST_HEAD_BYTES: u64 = 64 << 20;

pub(super) async fn check_length((file, mut head): Head) -> Result<()> {
    let needed = loop {
        let read = head.len() as u64;
        match needed_bytes(&head) {
            Some(needed) => break needed,
            None if read >= file.size() => break read + 1,
            // The library is left to judge such a header.
            None if read >= MOST_HEAD_BYTES => return Ok(()),
            None => head = file.read(0..(16 * read).min(file.size())).await?,
        }
    };
    if needed > file.size() {
        return Err(Error::data(format!("the file is truncated: it has {} bytes of at least {needed}", file.size())));
    }
    Ok(())
}

/// Where the last value ends. `None` if the header goes on after `head`.
fn needed_bytes(head: &[u8]) -> Option<u64> {
    let version = *head.get(SIGNATURE.len())?;
    let mut header = Header { rest: &head[4..], count_bytes: if version == 5 { 8 } else { 4 } };
    // A file that is written as a stream has all bits set here.
    let records =
        Some(header.count()?).filter(|&count| count != u64::MAX >> (64 - 8 * header.count_bytes)).unwrap_or(0);
    let lengths = header.list(|header| header.count())?;
    header.attributes()?;
    let variables = header.list(|header| {
        let rank = header.count()?;
        let (mut values, mut has_records) = (1_u64, false);
        for _ in 0..rank {
            match *lengths.get(header.count()? as usize)? {
                0 => has_records = true,
                length => values = values.saturating_mul(length),
            }
        }
        header.attributes()?;
        let bytes = values.saturating_mul(header.value_bytes()?);
        header.count()?;
        Some((header.number(if version == 1 { 4 } else { 8 })?, bytes, has_records))
    })?;
    // A record holds a slice of each such variable, padded unless there is only one.
    let slices: Vec<u64> = variables.iter().filter(|variable| variable.2).map(|variable| variable.1).collect();
    let record = match slices[..] {
        [only] => only,
        _ => slices.iter().map(|&bytes| padded(bytes)).fold(0, u64::saturating_add),
    };
    let end = |&(start, bytes, has_records): &(u64, u64, bool)| {
        let earlier = if has_records { records.checked_sub(1)?.saturating_mul(record) } else { 0 };
        Some(start.saturating_add(earlier).saturating_add(bytes))
    };
    Some(variables.iter().filter_map(end).max().unwrap_or(0))
}

fn padded(bytes: u64) -> u64 {
    bytes.saturating_add(3) & !3
}

struct Header<'a> {
    rest: &'a [u8],
    count_bytes: usize,
}

impl Header<'_> {
    fn number(&mut self, bytes: usize) -> Option<u64> {
        Some(self.rest.split_off(..bytes)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn count(&mut self) -> Option<u64> {
        self.number(self.count_bytes)
    }

    /// Reads a type.
    fn value_bytes(&mut self) -> Option<u64> {
        Some(match self.number(4)? {
            3 | 8 => 2,
            4 | 5 | 9 => 4,
            6 | 10 | 11 => 8,
            _ => 1,
        })
    }

    fn skip_values(&mut self, value_bytes: u64) -> Option<()> {
        let bytes = padded(self.count()?.saturating_mul(value_bytes));
        self.rest.split_off(..bytes as usize).map(drop)
    }

    /// Reads a list of named items.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.number(4)?;
        (0..self.count()?).map(|_| self.skip_values(1).and_then(|()| item(self))).collect()
    }

    fn attributes(&mut self) -> Option<()> {
        self.list(|header| header.value_bytes().and_then(|bytes| header.skip_values(bytes))).map(drop)
    }
}
