//! Predicates between two shapes in any CRSs. One is the frame, which stays; the other is brought into its space.
//!
//! Two geometries of one CRS are compared in the plane. A raster, or a second CRS, makes it a question about the
//! Earth, and where x repeats both sides are then folded into its usual range.

use std::sync::OnceLock;

use geo::{Coord, Geometry, Rect};

use super::figure::{Figure, box_around, check_finite};
use super::moving::{Moved, check_nearby_latitudes, move_points, moved};
use super::relate::Predicate;
use super::seam::Strip;
use crate::crs::{Transformer, is_finite};
use crate::{Crs, Result};

/// The geometry in another CRS, within its usual range. Without a change of CRS it stays as it is.
pub fn into_crs(geometry: Geometry, source: Option<&Crs>, target: Option<&Crs>) -> Result<Moved> {
    Space::of_geometry(target).way_from(source)?.carry(geometry)
}

/// What a frame is, as far as bringing something to it goes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Space {
    pub crs: Option<Crs>,
    /// Whether x repeats even for a geometry in the same CRS.
    wraps: bool,
}

impl Space {
    pub fn of_geometry(crs: Option<&Crs>) -> Self {
        Self { crs: crs.cloned(), wraps: false }
    }

    pub fn way_from(&self, crs: Option<&Crs>) -> Result<Way> {
        let transformer = Transformer::between(crs, self.crs.as_ref())?;
        let strip = match &self.crs {
            Some(own) => (self.wraps || transformer.is_some()).then(|| Strip::of(own)).flatten(),
            None => crs.and_then(Strip::of).filter(|strip| self.wraps && *strip == Strip::DEGREES),
        };
        let angles = crs.filter(|crs| self.crs.is_some() && strip.is_some() && crs.is_geographic()).cloned();
        Ok(Way { transformer, strip, angles })
    }

    pub fn bring(&self, geometry: Geometry, crs: Option<&Crs>) -> Result<Brought> {
        self.way_from(crs)?.bring(geometry)
    }
}

/// From one CRS into a space.
#[derive(Clone)]
pub struct Way {
    transformer: Option<Transformer>,
    strip: Option<Strip>,
    angles: Option<Crs>,
}

impl Way {
    fn carry(&self, geometry: Geometry) -> Result<Moved> {
        check_finite(&geometry)?;
        let mut carried = match (&self.transformer, &self.strip) {
            (Some(transformer), _) => moved(geometry, transformer)?,
            (None, Some(strip)) => {
                self.angles.iter().try_for_each(|crs| check_nearby_latitudes(&geometry, crs))?;
                Moved { geometry: strip.read(geometry), is_whole: true }
            }
            (None, None) => Moved { geometry, is_whole: true },
        };
        if let Some(strip) = &self.strip {
            carried.geometry = strip.fold(carried.geometry, 0.0);
        }
        Ok(carried)
    }

    pub fn bring(&self, geometry: Geometry) -> Result<Brought> {
        let at_home = match &self.transformer {
            Some(transformer) if !matches!(geometry, Geometry::Point(_)) => {
                Some(Box::new(Frame::new(geometry.clone(), Some(transformer.source()), false)?))
            }
            _ => None,
        };
        let Moved { geometry, is_whole } = self.carry(geometry)?;
        Ok(Brought { figure: Figure::new(geometry)?, is_whole, is_folded: self.strip.is_some(), at_home })
    }

    /// Moves many points at once, which is much faster. Those that need [`Self::bring`] are not finite afterwards.
    pub fn move_points(&self, points: &mut [Coord]) -> Result<()> {
        let is_doubtful = |at: &Coord| !is_finite(at) || (self.angles.is_some() && at.y.abs() > 90.0);
        let doubtful: Vec<usize> = (0..points.len()).filter(|&place| is_doubtful(&points[place])).collect();
        if let Some(transformer) = &self.transformer {
            move_points(points, transformer)?;
        }
        doubtful.into_iter().for_each(|place| points[place].x = f64::NAN);
        Ok(())
    }

    /// Of a point that was moved.
    pub fn arrived(&self, mut point: Coord) -> Result<Brought> {
        point.x = self.strip.map_or(point.x, |strip| strip.wrap(point.x));
        let figure = Figure::new(Geometry::Point(point.into()))?;
        Ok(Brought { figure, is_whole: true, is_folded: self.strip.is_some(), at_home: None })
    }
}

pub struct Brought {
    figure: Figure,
    is_whole: bool,
    is_folded: bool,
    /// The shape as it was, if it came from another CRS and is more than a point.
    at_home: Option<Box<Frame>>,
}

impl Brought {
    /// Whether it takes the memory of two shapes.
    pub fn keeps_original(&self) -> bool {
        self.at_home.is_some()
    }

    /// Outside which it meets no frame; `None` if it is empty.
    pub fn bounds(&self) -> Option<Rect> {
        let bounds = self.figure.bounds()?;
        // Its edges were followed more closely than this.
        let margin = if self.at_home.is_some() { 1e-5 * bounds.width().max(bounds.height()) } else { 0.0 };
        Some(Rect::new(bounds.min() - Coord::from((margin, margin)), bounds.max() + Coord::from((margin, margin))))
    }
}

pub struct Frame {
    figure: Figure,
    space: Space,
    /// The usual range of x, if folding into it may change the shape.
    strip: Option<Strip>,
    /// The shape within that range, and going on a little beyond, so that the seam is no border.
    folded: OnceLock<Result<Box<[Figure; 2]>>>,
}

impl Frame {
    pub fn new(geometry: Geometry, crs: Option<&Crs>, is_raster: bool) -> Result<Self> {
        let figure = Figure::new(geometry)?;
        let suits_degrees = is_raster && figure.bounds().is_some_and(|bounds| Strip::DEGREES.suits(bounds));
        let strip = crs.map_or(suits_degrees.then_some(Strip::DEGREES), Strip::of);
        let space = Space { crs: crs.cloned(), wraps: is_raster && strip.is_some() };
        let strip = strip.filter(|strip| figure.bounds().is_some_and(|bounds| !strip.holds(bounds)));
        Ok(Self { figure, space, strip, folded: OnceLock::new() })
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    /// Outside which it meets nothing that was brought; `None` if it is empty.
    pub fn bounds(&self) -> Option<Rect> {
        let bounds = self.figure.bounds()?;
        let Some(strip) = self.strip else { return Some(bounds) };
        // A ring around a pole reaches that.
        let pole = strip.is_crossed_by(self.figure.geometry()).then(|| strip.turn() / 4.0);
        let (south, north) = pole.map_or((bounds.min().y, bounds.max().y), |pole| (-pole, pole));
        Some(box_around(bounds, Rect::new((strip.west(), south), (strip.west() + strip.turn(), north))))
    }

    pub fn test(&self, predicate: Predicate, other: &Brought) -> Result<bool> {
        if let Some(at_home) = &other.at_home
            && self.should_move(predicate)
        {
            let brought = at_home.space.bring(self.figure.geometry().clone(), self.space.crs.as_ref())?;
            return at_home.compare(predicate.converse(), &brought);
        }
        self.compare(predicate, other)
    }

    /// A point moves exactly, even from a pole or the seam. And what is contained moves to its container, whichever
    /// argument comes first.
    fn should_move(&self, predicate: Predicate) -> bool {
        matches!(self.figure.geometry(), Geometry::Point(_))
            || matches!(predicate, Predicate::Within | Predicate::CoveredBy)
    }

    fn compare(&self, predicate: Predicate, other: &Brought) -> Result<bool> {
        use Predicate::*;
        if !other.is_whole && matches!(predicate, Contains | Covers | Equals) {
            return Ok(false);
        }
        let Some(strip) = self.strip.filter(|_| other.is_folded) else {
            return predicate.test(&self.figure, &other.figure);
        };
        let fold = || {
            let read = strip.read(self.figure.geometry().clone());
            let wide = Figure::new(strip.fold(read.clone(), strip.turn() / 360.0))?;
            Ok(Box::new([Figure::new(strip.fold(read, 0.0))?, wide]))
        };
        let [within, wide] = &**self.folded.get_or_init(fold).as_ref().map_err(Clone::clone)?;
        let figure =
            if matches!(predicate, Intersects | Disjoint | Contains | Covers | Touches) { wide } else { within };
        predicate.test(figure, &other.figure)
    }
}
