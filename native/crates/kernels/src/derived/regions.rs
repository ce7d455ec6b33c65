//! Regions of equal pixels that share sides, in a plane of any size.
//!
//! Each square is labelled by itself, and only the regions on its rim are kept and joined with those of other squares.

mod patch;

use std::cmp::Reverse;

use itertools::Itertools;

pub use self::patch::Patch;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Region {
    size: u64,
    /// The row and column of its first pixel, which breaks ties.
    first: (i64, i64),
    /// The pixel's bits.
    value: u64,
    /// The value that it has after sieving, if it leads to a large region; unknown at first.
    fate: Option<Option<u64>>,
}

impl Region {
    fn rank(&self) -> impl Ord + use<> {
        (self.size, Reverse(self.first))
    }
}

/// What is kept of a square.
pub struct Rim {
    /// Those on the rim, and then those within whose value one of them may take.
    regions: Vec<Region>,
    /// A small region and a neighbour.
    contacts: Vec<(u32, u32)>,
    /// Runs of labels along the right, lower, left and upper side.
    sides: [Vec<(u32, u32)>; 4],
}

impl Rim {
    pub fn bytes(&self) -> usize {
        2 * size_of_val(&self.regions[..])
            + size_of::<(u32, u32)>() * (self.contacts.len() + self.sides.iter().map(Vec::len).sum::<usize>())
    }
}

fn root(parents: &mut [u32], mut label: u32) -> u32 {
    while parents[label as usize] != label {
        parents[label as usize] = parents[parents[label as usize] as usize];
        label = parents[label as usize];
    }
    label
}

/// The lesser label stays a root.
fn unite(parents: &mut [u32], one: u32, other: u32) {
    let (one, other) = (root(parents, one), root(parents, other));
    parents[one.max(other) as usize] = one.min(other);
}

/// Settles every fate. A small region follows its largest neighbour, and that one its own, until one is large.
fn sieve(regions: &mut [Region], contacts: impl Iterator<Item = (u32, u32)>, least: u64) {
    let (mut largest, mut path) = (vec![NONE; regions.len()], Vec::new());
    for (small, other) in contacts.filter(|(small, other)| small != other) {
        let best = &mut largest[small as usize];
        if regions.get(*best as usize).is_none_or(|best| best.rank() < regions[other as usize].rank()) {
            *best = other;
        }
    }
    for start in 0..regions.len() {
        let mut next = start;
        // Those on the way have no fate meanwhile, which is right for a way that runs in a circle.
        while let Some(region) = regions.get_mut(next).filter(|region| region.fate.is_none()) {
            region.fate = Some((region.size >= least).then_some(region.value));
            if region.size < least {
                path.push(next);
                next = largest[next] as usize;
            }
        }
        let fate = regions.get(next).and_then(|end| end.fate.flatten());
        path.drain(..).for_each(|on_way| regions[on_way].fate = Some(fate));
    }
}

/// For each square, its kept regions as parts of the whole plane. `beside` gives the squares to the right and below.
pub fn join(rims: &[Rim], beside: impl Fn(usize) -> [Option<usize>; 2], least: u64) -> Vec<Vec<Region>> {
    let starts =
        rims.iter().scan(0, |next, rim| Some(std::mem::replace(next, *next + rim.regions.len() as u32))).collect_vec();
    let mut regions = rims.iter().flat_map(|rim| rim.regions.iter().copied()).collect_vec();
    let (mut parents, mut contacts) = ((0..regions.len() as u32).collect_vec(), Vec::new());
    for (square, (rim, &start)) in rims.iter().zip(&starts).enumerate() {
        contacts.extend(rim.contacts.iter().map(|(small, other)| (start + small, start + other)));
        for (side, other) in beside(square).into_iter().enumerate().filter_map(|(side, other)| Some((side, other?))) {
            let labels = |square: usize, side: usize| {
                rims[square].sides[side].iter().flat_map(|&(label, length)| std::iter::repeat_n(label, length as usize))
            };
            for (one, two) in labels(square, side)
                .zip(labels(other, side + 2))
                .dedup()
                .filter(|pair| pair.0 != NONE && pair.1 != NONE)
            {
                let (one, two) = (start + one, starts[other] + two);
                match regions[one as usize].value == regions[two as usize].value {
                    true => unite(&mut parents, one, two),
                    false => contacts.extend(
                        [(one, two), (two, one)].into_iter().filter(|pair| regions[pair.0 as usize].size < least),
                    ),
                }
            }
        }
    }
    for label in 0..regions.len() {
        let (part, whole) = (regions[label], root(&mut parents, label as u32) as usize);
        parents[label] = whole as u32;
        if whole != label {
            (regions[whole].size, regions[whole].first) =
                (regions[whole].size + part.size, regions[whole].first.min(part.first));
        }
    }
    sieve(
        &mut regions,
        contacts.into_iter().map(|(small, other)| (parents[small as usize], parents[other as usize])),
        least,
    );
    let mut wholes = parents.iter().map(|&whole| regions[whole as usize]);
    rims.iter().map(|rim| wholes.by_ref().take(rim.regions.len()).collect()).collect()
}
