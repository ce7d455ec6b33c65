//! Laying a TIFF out: all directories first, then the blocks from the coarsest level to the finest.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_model::{PixelBuffer, Result};
use sedonaj_store::{Upload, tasks};
use sedonaj_system::FileAt;

use super::blocks::Blocks;
use super::directory::Directory;
use super::image::Image;
use super::spool::{Spool, Ticket};
use crate::output::fits_a_value;

/// What GDAL looks for after the signature, to know a COG.
const COG_PROMISES: &str = "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n\
                            BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n ";
const MASK_PROMISE: &str = "MASK_INTERLEAVED_WITH_IMAGERY=YES\n";
/// Small enough to stay in the processor's cache between reading and writing.
const COPIED_BYTES: usize = 512 << 10;

pub(super) fn to_bytes(image: &Image, blocks: Blocks) -> Result<Vec<u8>> {
    let (mut bytes, frame) = (head(image, &blocks), frame(image));
    let (start, tickets) = (bytes.len(), in_file_order(&blocks).collect_vec());
    bytes.resize(fits_a_value(start + framed_bytes(&tickets, frame))?, 0);
    copy(&blocks.spool, &tickets, frame, &mut bytes[start..]).map(|()| bytes)
}

pub(super) async fn to_file(image: &Image, blocks: Blocks, upload: Arc<Upload>) -> Result<()> {
    let (head, frame) = (head(image, &blocks), frame(image));
    upload.file().write_all_at(&head, 0).map_err(|error| upload.error(error))?;
    let (tickets, spool) = (in_file_order(&blocks).collect_vec(), Arc::new(blocks.spool));
    let (mut copies, mut end, mut rest) = (Vec::new(), head.len(), &tickets[..]);
    while !rest.is_empty() {
        let (start, mut run) = (end, Vec::new());
        while let Some(&ticket) = rest.split_off_first() {
            end += framed_bytes(&[ticket], frame);
            run.push(ticket);
            if end - start >= COPIED_BYTES {
                break;
            }
        }
        let (spool, upload) = (spool.clone(), upload.clone());
        copies.push(async move {
            let mut bytes = PixelBuffer::dirty((end - start).next_multiple_of(COPIED_BYTES))?;
            copy(&spool, &run, frame, &mut bytes)?;
            upload.file().write_all_at(&bytes[..end - start], start as u64).map_err(|error| upload.error(error))
        });
    }
    tasks::all(copies, 2 * tasks::workers()).await.map(drop)
}

/// The bytes on each side of a block: in a COG its length goes before it, and its end is repeated after it.
fn frame(image: &Image) -> usize {
    if image.is_cog() { 4 } else { 0 }
}

fn in_file_order(blocks: &Blocks) -> impl Iterator<Item = Ticket> {
    blocks.tickets.iter().rev().flatten().copied()
}

fn framed_bytes(tickets: &[Ticket], frame: usize) -> usize {
    tickets.iter().map(|ticket| ticket.length as usize + 2 * frame).sum()
}

fn copy(spool: &Spool, tickets: &[Ticket], frame: usize, bytes: &mut [u8]) -> Result<()> {
    let mut at = 0;
    for &ticket in tickets {
        let end = at + frame + ticket.length as usize;
        bytes[at..at + frame].copy_from_slice(&ticket.length.to_le_bytes()[..frame]);
        spool.take(ticket, &mut bytes[at + frame..end])?;
        bytes.copy_within(end - frame..end, end);
        at = end + frame;
    }
    Ok(())
}

/// All that comes before the first block: a classic TIFF's if the file stays under 4 GiB, else a BigTIFF's.
fn head(image: &Image, blocks: &Blocks) -> Vec<u8> {
    let data: u64 = blocks.tickets.iter().map(|tickets| framed_bytes(tickets, frame(image)) as u64).sum();
    // The head's length does not depend on the offsets in it.
    let length = |is_big| serialise(image, &directories(image, blocks, 0, is_big), is_big).len() as u64;
    let classic = length(false);
    let (start, is_big) = if classic + data <= u32::MAX.into() { (classic, false) } else { (length(true), true) };
    serialise(image, &directories(image, blocks, start, is_big), is_big)
}

/// In GDAL's order: the image, its mask, the overviews, their masks.
fn directories(image: &Image, blocks: &Blocks, mut offset: u64, is_big: bool) -> Vec<Directory> {
    let (frame, groups) = (frame(image) as u64, image.plane_groups());
    let mut directories = Vec::new();
    for (level, tickets) in blocks.tickets.iter().enumerate().rev() {
        let mut place = |ticket: &Ticket| {
            let start = offset + frame;
            offset = start + u64::from(ticket.length) + frame;
            (start, ticket.length)
        };
        let places = tickets.iter().map(&mut place).collect_vec();
        for (is_mask, parts) in
            [(false, 0..groups), (true, groups..image.parts())].into_iter().filter(|(_, parts)| !parts.is_empty())
        {
            let (offsets, lengths): (Vec<_>, Vec<_>) =
                parts.flat_map(|part| places.iter().skip(part).step_by(image.parts()).copied()).unzip();
            let mut directory = Directory::new(image, level, is_mask);
            directory.place_blocks(&offsets, &lengths, is_big);
            directories.push(((level > 0, is_mask, level), directory));
        }
    }
    directories.sort_by_key(|(rank, _)| *rank);
    directories.into_iter().map(|(_, directory)| directory).collect()
}

/// The places of blocks come last, so that a reader's first request finds all else.
fn serialise(image: &Image, directories: &[Directory], is_big: bool) -> Vec<u8> {
    let word = if is_big { 8 } else { 4 };
    let push =
        |bytes: &mut Vec<u8>, value: usize, size: usize| bytes.extend_from_slice(&(value as u64).to_le_bytes()[..size]);
    let point_here = |bytes: &mut Vec<u8>, pointer: usize| {
        let here = bytes.len().next_multiple_of(2);
        bytes.resize(here, 0);
        bytes[pointer..pointer + word].copy_from_slice(&(here as u64).to_le_bytes()[..word]);
    };
    let mut bytes = if is_big { b"II+\0\x08\0\0\0".to_vec() } else { b"II*\0".to_vec() };
    let mut next = bytes.len();
    push(&mut bytes, 0, word);
    if image.is_cog() {
        let promises = [COG_PROMISES, if image.samples.has_mask { MASK_PROMISE } else { "" }].concat();
        bytes.extend(format!("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{promises}", promises.len()).bytes());
    }
    let mut last = Vec::new();
    for Directory(tags) in directories {
        point_here(&mut bytes, next);
        push(&mut bytes, tags.len(), if is_big { 8 } else { 2 });
        let mut following = Vec::new();
        for (&tag, values) in tags {
            push(&mut bytes, tag.into(), 2);
            push(&mut bytes, values.type_code.into(), 2);
            push(&mut bytes, values.count, word);
            let field = bytes.len();
            match values.bytes.len() {
                length if length <= word => bytes.extend_from_slice(&values.bytes),
                _ if Directory::places_blocks(tag) => last.push((field, &values.bytes)),
                _ => following.push((field, &values.bytes)),
            }
            bytes.resize(field + word, 0);
        }
        next = bytes.len();
        push(&mut bytes, 0, word);
        for (field, values) in following {
            point_here(&mut bytes, field);
            bytes.extend_from_slice(values);
        }
    }
    for (field, values) in last {
        point_here(&mut bytes, field);
        bytes.extend_from_slice(values);
    }
    bytes
}
