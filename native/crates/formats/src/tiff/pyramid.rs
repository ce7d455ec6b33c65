//! The images of one file: full resolution, reduced levels and masks.

use std::collections::VecDeque;
use std::sync::Arc;

use sedonaj_model::{Error, ErrorKind, Result};

use super::directory::{Directory, Parser, tag};
use super::image::{Image, Readable};

/// Enough for 31 halvings, each with a mask.
const MOST_DIRECTORIES: usize = 64;

const REDUCED: u64 = 1;
const MASK: u64 = 4;

pub(super) struct Pyramid {
    /// In the file's order, the first directory's image first.
    pub levels: Vec<Arc<Image>>,
    pub masks: Vec<Arc<Image>>,
    /// Why there may be more levels than these.
    pub damage: Option<Error>,
}

impl Pyramid {
    /// Damage after the first directory fails only a query that asks for what it hides.
    pub async fn parse(parser: &mut Parser, first: &Directory) -> Result<Readable<Self>> {
        let image = match Image::parse(parser, first).await? {
            Ok(image) => image,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut pyramid = Self { levels: vec![Arc::new(image)], masks: Vec::new(), damage: None };
        match pyramid.extend(parser, first).await {
            Ok(Err(reason)) => return Ok(Err(reason)),
            Err(error) if error.kind() != ErrorKind::Data => return Err(error),
            Err(error) => pyramid.damage = Some(error),
            Ok(Ok(())) => {}
        }
        Ok(Ok(pyramid))
    }

    async fn extend(&mut self, parser: &mut Parser, first: &Directory) -> Result<Readable<()>> {
        let mut pending = VecDeque::from(parser.integers(first, tag::SUBDIRECTORIES).await?);
        pending.push_back(first.next);
        let mut seen = vec![0, parser.first];
        while let Some(offset) = pending.pop_front().filter(|_| seen.len() <= MOST_DIRECTORIES) {
            if seen.contains(&offset) {
                continue;
            }
            seen.push(offset);
            let directory = parser.directory(offset).await?;
            let kind = parser.integer(&directory, tag::SUBFILE_TYPE).await?.unwrap_or(0);
            // This is another page, and what follows belongs to it.
            if kind & (REDUCED | MASK) == 0 {
                continue;
            }
            pending.push_front(directory.next);
            let image = match Image::parse(parser, &directory).await? {
                Ok(image) => Arc::new(image),
                Err(reason) => return Ok(Err(reason)),
            };
            if kind & MASK != 0 {
                self.masks.push(image);
            } else if is_like(&image, &self.levels[0]) {
                self.levels.push(image);
            }
        }
        Ok(Ok(()))
    }

    /// Takes the levels and masks of an `.ovr` file.
    pub fn add_overviews(&mut self, overviews: Self) {
        let full = self.levels[0].clone();
        self.levels.extend(overviews.levels.into_iter().filter(|level| is_like(level, &full)));
        self.masks.extend(overviews.masks);
        self.damage = overviews.damage;
    }

    /// A mask has one band for all of the level's, or one for each.
    pub fn mask_of(&self, level: &Image) -> Option<&Arc<Image>> {
        self.masks.iter().find(|mask| mask.size() == level.size() && (mask.bands == 1 || mask.bands == level.bands))
    }
}

/// A thumbnail of other bands, or of another type, is no overview.
fn is_like(level: &Image, full: &Image) -> bool {
    (level.bands, level.encoding.pixel_type) == (full.bands, full.encoding.pixel_type)
}
