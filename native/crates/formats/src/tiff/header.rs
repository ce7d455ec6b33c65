//! An open TIFF, with all that its sidecars add.

use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use sedonaj_model::packing::rounding::may_be_rounded;
use sedonaj_model::packing::{Packing, Scaling};
use sedonaj_model::{Band, Error, ErrorKind, Nodata, PixelType, Raster, Result, Stored, Values};
use sedonaj_reader::{Counter, Metadata, OpenOptions, Scope};
use sedonaj_store::{File, Probe};

use super::directory::Parser;
use super::image::{Image, Readable};
use super::properties::Properties;
use super::pyramid::Pyramid;
use super::read::{Plane, Planes, Reading};
use super::sidecar::{MASK, MASK_OVERVIEWS, OVERVIEWS, PAM, Sidecars};
use super::{FORMAT, pam};

/// What an open file takes beside its tags and its lists of blocks.
const LEAST_BYTES: usize = 2 << 10;

pub(super) struct Header {
    pub location: Arc<str>,
    pyramid: Pyramid,
    properties: Properties,
    /// Of the file and its sidecars.
    pub version: Option<Arc<str>>,
    /// Whether an `.ovr` file would count, and was not asked for.
    pub may_have_more_levels: bool,
}

/// Most queries read no overview, and are spared the request for a remote `.ovr` file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Levels {
    AtHand,
    All,
}

impl Header {
    pub async fn open(probe: &mut Probe, levels: Levels, scope: &Scope) -> Result<Readable<Self>> {
        let mut sidecars = Sidecars::of(probe, scope.stores().is_busy());
        let (file, head) = sidecars.owner().await?;
        scope.metrics().add(Counter::BytesFetched, head.len());
        let is_remote = file.is_remote();
        let mut header = match Self::parse(file, head).await? {
            Ok(header) => header,
            Err(reason) => return Ok(Err(reason)),
        };
        header.may_have_more_levels = header.pyramid.levels.len() == 1 && levels == Levels::AtHand && is_remote;
        Ok(header.add_sidecars(sidecars).await?.map(|()| Self { version: probe.version(), ..header }))
    }

    pub async fn parse(file: Arc<File>, head: Bytes) -> Result<Readable<Self>> {
        let location = file.location().into();
        if head.is_empty() {
            return Err(Error::data("the file is empty"));
        }
        let Some(mut parser) = Parser::new(file, head)? else { return Ok(Err("a file that is not a TIFF".into())) };
        let first = parser.directory(parser.first).await?;
        let pyramid = match Pyramid::parse(&mut parser, &first).await? {
            Ok(pyramid) => pyramid,
            Err(reason) => return Ok(Err(reason)),
        };
        let properties = Properties::parse(&mut parser, &first, pyramid.levels[0].bands).await?;
        Ok(properties.map(|properties| Self {
            location,
            pyramid,
            properties,
            version: None,
            may_have_more_levels: false,
        }))
    }

    /// In GDAL's order: an `.aux.xml` file overrides the TIFF, and the others only fill its gaps.
    async fn add_sidecars(&mut self, mut sidecars: Sidecars<'_>) -> Result<Readable<()>> {
        let lacks_mask = self.pyramid.mask_of(&self.pyramid.levels[0]).is_none();
        let lacks_overviews = self.pyramid.levels.len() == 1 && !self.may_have_more_levels;
        let wanted = [(PAM, true), (MASK, lacks_mask), (OVERVIEWS, lacks_overviews)];
        wanted.into_iter().filter(|(_, is_wanted)| *is_wanted).for_each(|(ending, _)| sidecars.expect(ending));
        if self.properties.transform.is_none() {
            sidecars.expect_world_file();
        }
        if let Some((name, text)) = sidecars.text(PAM).await? {
            pam::apply(&text, &mut self.properties).map_err(|error| error.within(name))?;
        }
        if self.properties.transform.is_none() {
            self.properties.transform = sidecars.world_file().await?;
        }
        if lacks_mask {
            match sidecars.pyramid(MASK).await? {
                Some(Ok(mask)) => self.pyramid.masks.extend(mask.levels),
                Some(Err(reason)) => return Ok(Err(reason)),
                None => {}
            }
        }
        if lacks_overviews {
            match self.add_overviews(&mut sidecars).await {
                Err(error) if error.kind() == ErrorKind::Data => self.pyramid.damage = Some(error),
                Ok(Ok(())) => {}
                other => return other,
            }
        }
        Ok(Ok(()))
    }

    async fn add_overviews(&mut self, sidecars: &mut Sidecars<'_>) -> Result<Readable<()>> {
        let Some(overviews) = sidecars.pyramid(OVERVIEWS).await? else { return Ok(Ok(())) };
        let masks = sidecars.pyramid(MASK_OVERVIEWS).await?.transpose();
        Ok(overviews.and_then(|overviews| {
            self.pyramid.add_overviews(overviews);
            self.pyramid.masks.extend(masks?.into_iter().flat_map(|masks| masks.levels));
            Ok(())
        }))
    }

    fn level(&self, overview: u32) -> Result<&Arc<Image>> {
        self.pyramid.levels.get(overview as usize).ok_or_else(|| match &self.pyramid.damage {
            Some(damage) => damage.clone().within(format_args!("overview {overview} cannot be read")),
            None => {
                Error::query(format!("there is no overview {overview}: the file has {}", self.pyramid.levels.len() - 1))
            }
        })
    }

    /// Counted from 0.
    fn band_index(&self, uri: &Stored) -> Result<usize> {
        match (uri.band()?.number as usize, self.properties.bands.len()) {
            (band, count) if band <= count => Ok(band - 1),
            (band, count) => Err(Error::query(format!("band {band} is out of range: the file has {count}"))),
        }
    }

    pub fn planes(&self, uri: &Stored) -> Result<Planes> {
        let (level, band) = (self.level(uri.band()?.overview)?, self.band_index(uri)?);
        if uri.values == Values::Mask {
            let masks = self.masks(level, band);
            return if masks.is_empty() {
                Err(Error::data(format!("band {} has no mask", band + 1)))
            } else {
                Ok(masks)
            };
        }
        let nodata = self.properties.bands[band].nodata(level.encoding.pixel_type);
        let is_nodata_rounded = uri.values.has_second_rules() && self.is_nodata_rounded(band);
        Ok(Planes::from_buf([Plane {
            image: level.clone(),
            band,
            nodata,
            is_nodata_rounded,
            reading: Reading::Stored,
        }]))
    }

    /// A rounded nodata is exact by the time that this applies.
    pub fn packing(&self, uri: &Stored) -> Result<Packing> {
        let (stored, band) = (self.pyramid.levels[0].encoding.pixel_type, self.band_index(uri)?);
        let properties = &self.properties.bands[band];
        let scaling =
            if uri.values.has_second_rules() { self.properties.scaling(band) } else { properties.literal_scaling() };
        Ok(Packing { rounded: false, ..Packing::new(stored, properties.nodata(stored), scaling) })
    }

    /// About the most memory that it takes.
    pub fn bytes(&self) -> usize {
        let images = self.pyramid.levels.iter().chain(&self.pyramid.masks);
        LEAST_BYTES + self.properties.bytes() + images.map(|image| image.bytes()).sum::<usize>()
    }

    fn is_nodata_rounded(&self, band: usize) -> bool {
        let pixel_type = self.pyramid.levels[0].encoding.pixel_type;
        self.properties.bands[band].nodata(pixel_type).is_some_and(|nodata| may_be_rounded(nodata, pixel_type))
    }

    fn masks(&self, level: &Arc<Image>, band: usize) -> Planes {
        let plane = |image: &Arc<Image>, band, nodata, reading| Plane {
            image: image.clone(),
            band,
            nodata,
            is_nodata_rounded: false,
            reading,
        };
        let (alpha, pixel_type) = (self.properties.alpha, level.encoding.pixel_type);
        let nodata = |band: usize| self.properties.bands[band].nodata(pixel_type);
        let stored = self.pyramid.mask_of(level).map(|mask| plane(mask, band % mask.bands, None, Reading::Mask));
        if stored.is_none() && alpha.is_none() {
            let joint = self.properties.joint_nodata(pixel_type).into_iter().flatten().enumerate();
            return joint.map(|(band, number)| plane(level, band, nodata(band), Reading::OtherThan(number))).collect();
        }
        let transparent = alpha.map(|alpha| plane(level, alpha, nodata(alpha), Reading::Mask));
        stored.into_iter().chain(transparent).filter(|_| alpha != Some(band)).collect()
    }

    /// The URI of a band, counted from 0, with no key that would make no difference.
    fn band_uri(&self, band: usize, options: &OpenOptions) -> Stored {
        let scaling = self.properties.scaling(band);
        let unscale = options.unscale.unwrap_or(scaling != Scaling::NONE);
        let second_rules =
            self.is_nodata_rounded(band) || (unscale && scaling != self.properties.bands[band].literal_scaling());
        Stored {
            values: Values::stated(unscale, second_rules),
            ..Stored::new(FORMAT, self.location.clone(), options.band(band as u32 + 1))
        }
    }

    /// A raster of unloaded bands.
    pub fn raster(&self, options: &OpenOptions) -> Result<Raster> {
        if let Some(variable) = &options.variable {
            return Err(Error::query(format!("there is no variable '{variable}': a TIFF has only bands")));
        }
        let (full, level) = (&self.pyramid.levels[0], self.level(options.overview)?);
        let (alpha, grid) =
            (&self.properties.alpha, self.properties.grid((full.width as i64, full.height as i64), &self.location));
        let grid = grid.resized(level.width as i64, level.height as i64);
        let unloaded =
            |uri: &Stored, pixel_type| Band::plane(pixel_type, grid.width, grid.height).with_source(uri.clone());

        let is_mask_shared = self.pyramid.mask_of(level).is_none_or(|mask| mask.bands == 1);
        // Of two bands, one is not the alpha band.
        let is_masked =
            options.mask && (0..self.properties.bands.len().min(2)).any(|band| !self.masks(level, band).is_empty());
        let mut shared_mask: Option<Arc<Band>> = None;
        let mut bands = Vec::new();
        for (index, properties) in self.properties.bands.iter().enumerate() {
            let uri = self.band_uri(index, options);
            let mut band = match level.encoding.pixel_type {
                _ if uri.values.unscales() => {
                    unloaded(&uri, PixelType::Float64).with_nodata(Some(Nodata::of(f64::NAN)))
                }
                stored => unloaded(&uri, stored).with_nodata(properties.nodata(stored)),
            };
            // Names with our prefix have a meaning, which a file must not be able to give.
            let name = properties.description.as_deref().filter(|name| !name.starts_with("sedonaj:"));
            band.name = if *alpha == Some(index) { Some(Band::ALPHA) } else { name }.map(Arc::from);
            if is_masked && *alpha != Some(index) {
                let own = || Arc::new(unloaded(&Stored { values: Values::Mask, ..uri.clone() }, PixelType::UInt8));
                band.mask = Some(if is_mask_shared { shared_mask.get_or_insert_with(own).clone() } else { own() });
            }
            bands.push(band);
        }
        Ok(Raster::new(grid, bands))
    }

    pub fn metadata(&self, uri: &Stored) -> Result<Metadata> {
        let (own, index) = (self.level(uri.band()?.overview)?, self.band_index(uri)?);
        let band = &self.properties.bands[index];
        let has_mask = |level: &Image| self.pyramid.mask_of(level).is_some();
        let coarser = self.pyramid.levels[uri.band()?.overview as usize + 1..].iter();
        // A level without the mask would show what the mask hides.
        let coarser = coarser.take_while(|level| uri.values != Values::Mask || has_mask(level) == has_mask(own));
        let overviews = coarser.map(|level| (level.width as i64, level.height as i64)).collect_vec();
        if uri.values == Values::Mask {
            return Ok(Metadata { overviews, ..Metadata::default() });
        }
        Ok(Metadata {
            file_tags: self.properties.tags.clone(),
            band_tags: band.tags.clone(),
            description: band.description.clone(),
            palette: band.palette.clone(),
            overviews,
            scaling: self.properties.scaling(index).unless_none(),
            metres_per_height_unit: self.properties.metres_per_height_unit(index),
        })
    }
}
