//! The plain files that an HDF4 file or an Idrisi header names inside itself.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;

const HDF4_MAGIC: [u8; 4] = [0x0e, 0x03, 0x13, 0x01];
const DESCRIPTOR_BYTES: usize = 12;
/// The first number of a special element whose data lie in another file.
const EXTERNAL: u32 = 2;
const LONGEST_NAME: u32 = 4096;

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

/// The files that hold the external elements of an HDF4 file; none for another format. The library finds a relative
/// name from the working directory.
pub(super) fn hdf4_elements(path: &Path) -> io::Result<Vec<String>> {
    let file = File::open(path)?;
    let read = |offset: u64, length: usize| {
        let mut bytes = vec![0; length];
        file.read_exact_at(&mut bytes, offset).map(|()| bytes)
    };
    if !read(0, HDF4_MAGIC.len()).is_ok_and(|magic| magic == HDF4_MAGIC) {
        return Ok(Vec::new());
    }
    let (mut names, mut block, mut seen) = (Vec::new(), HDF4_MAGIC.len() as u64, HashSet::new());
    while block != 0 {
        if !seen.insert(block) {
            return Err(io::Error::other("its descriptors lead in a circle"));
        }
        let head = read(block, 6)?;
        for descriptor in read(block + 6, number(&head[..2]) as usize * DESCRIPTOR_BYTES)?.chunks(DESCRIPTOR_BYTES) {
            let (is_special, offset) = (descriptor[0] & 0xc0 == 0x40, u64::from(number(&descriptor[4..8])));
            if is_special && number(&read(offset, 2)?) == EXTERNAL {
                let name = read(offset + 14, number(&read(offset + 10, 4)?).min(LONGEST_NAME) as usize)?;
                let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
                names.push(String::from_utf8(name.to_vec()).map_err(io::Error::other)?);
            }
        }
        block = number(&head[2..]).into();
    }
    Ok(names)
}

/// The `.ref` files that an `.rdc` header names as its reference system, if they lie in another folder.
pub(super) fn idrisi_references(header: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for line in BufReader::new(File::open(header)?).split(b'\n') {
        for line in String::from_utf8_lossy(&line?).split('\r') {
            if let Some((key, name)) = line.split_once([':', '='])
                && key.trim_start().to_lowercase().starts_with("ref. system")
                && name.contains('/')
            {
                names.push(format!("{}/{}.ref", header.parent().unwrap_or(Path::new(".")).display(), name.trim()));
            }
        }
    }
    Ok(names)
}
