//! The files that an HDF4 file, an Idrisi header, an Erdas sidecar or a VRT names inside itself.

use sedonaj_system::FileAt;
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const HDF4_MAGIC: [u8; 4] = [0x0e, 0x03, 0x13, 0x01];
const DESCRIPTOR_BYTES: usize = 12;
/// The first number of a special element whose data lie in another file.
const EXTERNAL: u32 = 2;
const LONGEST_NAME: u32 = 4096;
/// How GDAL's names of the parts of an HDF4 file begin.
const HDF4_PREFIXES: [&str; 3] = ["HDF4_SDS:", "HDF4_GR:", "HDF4_EOS:"];
/// The sources of large mosaics, which it would take long to look into.
const NEVER_HDF4: [&str; 10] = ["asc", "bil", "hgt", "img", "jp2", "jpg", "nc", "png", "tif", "tiff"];
/// The nodes through which an Erdas file leads to others, in lower case.
const ERDAS_LINKS: [&[u8]; 3] = [b"rrdnameslist\0", b"externalrasterdms\0", b"imgexternalraster\0"];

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

/// Whether GDAL's name is of an HDF4 file, of a part of one, or of a VRT that leads to either.
pub(super) fn reaches_hdf4(name: &str) -> bool {
    let names_part = |text: &str| HDF4_PREFIXES.iter().any(|prefix| text.contains(prefix));
    let plain = |name: &str| match name.strip_prefix("vrt://") {
        Some(rest) => PathBuf::from(rest.split('?').next().unwrap_or(rest)),
        None => PathBuf::from(name),
    };
    let (mut pending, mut seen) = (vec![plain(name)], HashSet::new());
    while let Some(path) = pending.pop() {
        // A pipe would wait for its writer.
        let Some(mut file) = path.is_file().then(|| File::open(&path).ok()).flatten() else { continue };
        let mut bytes = Vec::with_capacity(1024);
        _ = file.by_ref().take(1024).read_to_end(&mut bytes);
        if bytes.starts_with(&HDF4_MAGIC) {
            return true;
        }
        let is_vrt = String::from_utf8_lossy(&bytes).contains("<VRTDataset");
        let Some(real) =
            is_vrt.then(|| sedonaj_system::real_path(path).ok()).flatten().filter(|real| seen.insert(real.clone()))
        else {
            continue;
        };
        _ = file.read_to_end(&mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        if names_part(&text) {
            return true;
        }
        let elements = text.split("<Source").filter(|rest| rest.starts_with("Filename") || rest.starts_with("Dataset"));
        for source in elements.filter_map(|rest| rest.split(['>', '<']).nth(1)) {
            let source = plain(&quick_xml::escape::unescape(source).unwrap_or(source.into()));
            if !source.extension().is_some_and(|own| NEVER_HDF4.iter().any(|other| own.eq_ignore_ascii_case(other))) {
                pending.extend([real.parent().unwrap_or(&real).join(&source), source]);
            }
        }
    }
    names_part(name)
}

/// Whether an Erdas file lists overviews or keeps its pixels elsewhere.
pub(super) fn erdas_leads_on(path: &Path) -> io::Result<bool> {
    let mut file = BufReader::new(File::open(path)?);
    let mut text = Vec::new();
    while file.read_until(0, &mut text)? > 0 {
        text.make_ascii_lowercase();
        if ERDAS_LINKS.iter().any(|node| text.ends_with(node)) {
            return Ok(true);
        }
        text.clear();
    }
    Ok(false)
}

/// The `.ref` files that an `.rdc` header names as its reference system, if they lie in another folder.
pub(super) fn idrisi_references(header: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for line in BufReader::new(File::open(header)?).split(b'\n') {
        for line in String::from_utf8_lossy(&line?).split('\r') {
            if let Some((key, name)) = line.split_once([':', '='])
                && key.trim_start().to_lowercase().starts_with("ref. system")
                && name.contains(std::path::is_separator)
            {
                names.push(format!("{}/{}.ref", header.parent().unwrap_or(Path::new(".")).display(), name.trim()));
            }
        }
    }
    Ok(names)
}
