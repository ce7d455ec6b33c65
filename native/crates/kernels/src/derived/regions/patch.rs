//! The regions of one square.

use itertools::{Itertools, iproduct};
use sedonaj_model::{Pixel, PixelBuffer, Tile, Window, with_pixel_type};

use super::{NONE, Region, Rim, root, sieve, unite};

pub struct Patch {
    tile: Tile,
    /// For each pixel, its place among the regions.
    labels: Vec<u32>,
    regions: Vec<Region>,
    /// A region of fewer pixels is small.
    least: u64,
}

/// Equal for equal pixels, such as 0 and -0.
fn bits<T: Pixel>(pixel: T) -> u64 {
    let mut bytes = [0; 8];
    if pixel != T::default() {
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&pixel));
    }
    u64::from_ne_bytes(bytes)
}

fn label<T: Pixel>(tile: &Tile) -> (Vec<u32>, Vec<Region>) {
    let width = tile.window.width as usize;
    let (mut labels, mut parents, mut runs) =
        (Vec::<u32>::with_capacity(tile.window.pixels()), Vec::new(), Vec::<Region>::new());
    for (y, x) in iproduct!(tile.window.rows(), tile.window.columns()) {
        let Some(value) = tile.valid::<T>(x, y).map(bits) else {
            labels.push(NONE);
            continue;
        };
        let alike = |back: usize| {
            Some(labels[labels.len().checked_sub(back)?])
                .filter(|&other| runs.get(other as usize).is_some_and(|run| run.value == value))
        };
        let (left, above) = (alike(1).filter(|_| x > tile.window.x), alike(width));
        let own = left.or(above).unwrap_or(runs.len() as u32);
        if own as usize == runs.len() {
            runs.push(Region { size: 0, first: (y, x), value, fate: None });
            parents.push(own);
        }
        if let Some(above) = above.filter(|&above| above != own) {
            unite(&mut parents, own, above);
        }
        runs[own as usize].size += 1;
        labels.push(own);
    }
    let (mut regions, mut places) = (Vec::<Region>::new(), Vec::<u32>::new());
    for (own, run) in (0..).zip(runs) {
        let place = places.get(root(&mut parents, own) as usize).copied().unwrap_or(regions.len() as u32);
        match regions.get_mut(place as usize) {
            Some(region) => region.size += run.size,
            None => regions.push(run),
        }
        places.push(place);
    }
    labels.iter_mut().for_each(|label| *label = places.get(*label as usize).copied().unwrap_or(NONE));
    (labels, regions)
}

impl Patch {
    pub fn new(tile: Tile, least: u64) -> Self {
        let (labels, regions) = with_pixel_type!(tile.pixel_type, T => label::<T>(&tile));
        Self { tile, labels, regions, least }
    }

    /// The labels along the right, lower, left and upper side.
    fn sides(&self) -> [Vec<u32>; 4] {
        let (labels, width) = (&self.labels, self.tile.window.width as usize);
        let column = |x: usize| labels[x..].iter().step_by(width).copied().collect();
        [column(width - 1), labels[labels.len() - width..].to_vec(), column(0), labels[..width].to_vec()]
    }

    fn on_rim(&self) -> Vec<u32> {
        self.sides().concat().into_iter().filter(|&label| label != NONE).sorted_unstable().dedup().collect()
    }

    /// Each small region with each neighbour, some more than once.
    fn contacts(&self) -> impl Iterator<Item = (u32, u32)> {
        let (labels, width) = (if self.least > 1 { &self.labels[..] } else { &[] }, self.tile.window.width as usize);
        let across = labels.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
        let pairs = across
            .chain(labels.iter().zip(labels.iter().skip(width)))
            .filter(|(one, other)| one != other && **one != NONE && **other != NONE);
        pairs
            .flat_map(|(&one, &other)| [(one, other), (other, one)])
            .filter(|(small, _)| self.regions[*small as usize].size < self.least)
    }

    pub fn rim(&self) -> Rim {
        let (mut kept, mut places) = (self.on_rim(), vec![NONE; self.regions.len()]);
        (0..).zip(&kept).for_each(|(place, &label)| places[label as usize] = place);
        // The size of a region within is known, so only the largest of those can be anyone's largest neighbour.
        let (mut within, mut contacts) = (vec![NONE; self.regions.len()], Vec::new());
        for (small, other) in self.contacts() {
            let best = &mut within[small as usize];
            if places[other as usize] != NONE {
                contacts.push((small, other));
            } else if self
                .regions
                .get(*best as usize)
                .is_none_or(|best| best.rank() < self.regions[other as usize].rank())
            {
                *best = other;
            }
        }
        let mut next = 0;
        while let Some(&small) = kept.get(next) {
            let other = within[small as usize];
            if other != NONE {
                contacts.push((small, other));
                if places[other as usize] == NONE {
                    places[other as usize] = kept.len() as u32;
                    kept.push(other);
                }
            }
            next += 1;
        }
        let place = |label: u32| places.get(label as usize).copied().unwrap_or(NONE);
        let contacts =
            contacts.into_iter().map(|(small, other)| (place(small), place(other))).filter(|(small, _)| *small != NONE);
        Rim {
            regions: kept.iter().map(|&label| self.regions[label as usize]).collect(),
            contacts: contacts.sorted_unstable().dedup().collect(),
            sides: self.sides().map(|side| {
                side.into_iter().dedup_with_count().map(|(length, label)| (place(label), length as u32)).collect()
            }),
        }
    }

    /// Takes what the whole plane made of [`Self::rim`].
    pub fn complete(&mut self, joined: &[Region]) {
        let mut regions = self.regions.clone();
        self.on_rim().into_iter().zip(joined).for_each(|(label, whole)| regions[label as usize] = *whole);
        sieve(&mut regions, self.contacts(), self.least);
        self.regions = regions;
    }

    /// Each pixel that this shares with a window: its column, row and place in that window, and its region if it is valid.
    fn pixels_in(&self, window: Window) -> impl Iterator<Item = (i64, i64, usize, Option<&Region>)> {
        let (own, part) = (self.tile.window, self.tile.window.intersection(&window).unwrap_or_default());
        let place = |within: Window, x: i64, y: i64| ((y - within.y) * within.width + x - within.x) as usize;
        iproduct!(part.rows(), part.columns())
            .map(move |(y, x)| (x, y, place(window, x, y), self.regions.get(self.labels[place(own, x, y)] as usize)))
    }

    pub fn write_sizes(&self, window: Window, out: &mut PixelBuffer) {
        let out = out.pixels_mut::<f64>();
        self.pixels_in(window)
            .for_each(|(.., place, region)| out[place] = region.map_or(f64::NAN, |region| region.size as f64));
    }

    pub fn write_sieved(&self, window: Window, out: &mut PixelBuffer) {
        with_pixel_type!(self.tile.pixel_type, T => {
            let out = out.pixels_mut::<T>();
            for (x, y, place, region) in self.pixels_in(window) {
                out[place] = match region.and_then(|region| region.fate.flatten()) {
                    Some(bits) => bytemuck::pod_read_unaligned(&bits.to_ne_bytes()[..size_of::<T>()]),
                    None => self.tile.span::<T>(y, x..x + 1)[0],
                };
            }
        });
    }
}
