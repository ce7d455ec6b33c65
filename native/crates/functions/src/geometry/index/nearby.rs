//! An index that ranks by distance: for the nearest neighbours, and for all within some metres.

use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, Envelope, PointDistance, RTree};
use sedonaj_model::geometry::{Figure, into_crs};
use sedonaj_model::{Crs, Result};

use super::Shapes;
use crate::geometry::Operand;
use crate::geometry::spheroid::{Round, in_degrees};

#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub count: usize,
    pub farthest: f64,
    pub on_spheroid: bool,
}

enum Measured {
    Flat(Figure, AABB<[f64; 3]>),
    Round(Box<Round>),
}

impl Measured {
    /// `None` for NULL and for an empty geometry.
    fn of(column: &Operand, row: usize, search: Search, plane: Option<&Crs>) -> Result<Option<Self>> {
        let Some((geometry, crs)) = column.shape(row)? else { return Ok(None) };
        if search.on_spheroid {
            return Ok(Round::new(in_degrees(geometry, crs.as_deref())?)?.map(|round| Self::Round(round.into())));
        }
        let figure = Figure::new(into_crs(geometry, crs.as_deref(), plane)?.geometry)?;
        let corners = figure.bounds().map(|bounds| [bounds.min(), bounds.max()].map(|at| [at.x, at.y, 0.0]));
        Ok(corners.map(|[min, max]| Self::Flat(figure, AABB::from_corners(min, max))))
    }

    fn bounds(&self) -> AABB<[f64; 3]> {
        match self {
            Self::Flat(_, bounds) => *bounds,
            Self::Round(round) => round.bounds,
        }
    }

    fn distance(&self, other: &Self) -> Result<f64> {
        match (self, other) {
            (Self::Flat(one, _), Self::Flat(other, _)) => Ok(one.distance(other).expect("neither is empty")),
            (Self::Round(one), Self::Round(other)) => one.distance(other),
            _ => unreachable!("one search measures in one way"),
        }
    }
}

pub struct Nearby {
    search: Search,
    /// That of the first indexed row, in which plane distances are taken.
    crs: Option<Crs>,
    shapes: Shapes<Measured>,
    boxes: RTree<GeomWithData<Rectangle<[f64; 3]>, u32>>,
}

impl Nearby {
    pub fn new(column: &Operand, rows: usize, search: Search, reserve: impl Fn(usize) -> Result<()>) -> Result<Self> {
        /// On the spheroid a vertex is also the end of a chord, twice over once those are indexed.
        const ROUND_COPIES: usize = 4;
        let Operand::Geometries(geometries) = column else { unreachable!("the functions take no raster") };
        let (crs, mut shapes) = ((0..rows).find_map(|row| geometries.get(row)?.1).cloned(), Shapes::default());
        let reserve = |bytes: usize| reserve(if search.on_spheroid { ROUND_COPIES * bytes } else { bytes });
        shapes.extend((column, rows), reserve, |row| Measured::of(column, row, search, crs.as_ref()))?;
        let boxes = shapes.iter().map(|(shape, row)| GeomWithData::new(shape.bounds().into(), row)).collect();
        Ok(Self { search, crs, boxes: RTree::bulk_load(boxes), shapes })
    }

    /// Of equal distances, the earlier row wins.
    pub(super) fn find(&self, probes: &Operand, row: usize, found: &mut Vec<u32>) -> Result<()> {
        let Search { count, mut farthest, .. } = self.search;
        let Some(probe) = Measured::of(probes, row, self.search, self.crs.as_ref())? else { return Ok(()) };
        let (centre, mut best) = (probe.bounds().center(), std::collections::BinaryHeap::new());
        let radius = centre.distance_2(&probe.bounds().upper()).sqrt();
        for (entry, squared) in self.boxes.nearest_neighbor_iter_with_distance_2(&centre) {
            if squared.sqrt() * (1.0 - 1e-12) - radius > farthest {
                break;
            }
            let Some(shape) = self.shapes.get(entry.data as usize) else { continue };
            // The bits of distances sort as they do.
            best.extend(
                Some(probe.distance(shape)?)
                    .filter(|distance| *distance <= farthest)
                    .map(|distance| (distance.to_bits(), entry.data)),
            );
            if best.len() > count {
                best.pop();
            }
            farthest = best.peek().filter(|_| best.len() == count).map_or(farthest, |last| f64::from_bits(last.0));
        }
        found.extend(best.into_iter().map(|(_, row)| row));
        Ok(())
    }
}
