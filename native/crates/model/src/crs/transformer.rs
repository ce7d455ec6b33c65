//! Moves coordinates from one CRS to another.

use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

use geo::Coord;
use parking_lot::Mutex;

use super::memo::Memo;
use super::proj::{Operation, Way};
use super::{Crs, Layout, Mesh, is_finite, nearest_turn};
use crate::{Error, Result};

/// Of the way round the Earth: 4 km, which is more than two datum shifts differ by.
const RETURNS_WITHIN: f64 = 1e-4;
/// Likewise: rounding.
const RETURNS_EXACTLY: f64 = 1e-12;

/// Cheap to get, clone and share between threads. x is east on both sides.
///
/// A point outside the domain of either CRS comes back with coordinates that are not finite.
#[derive(Clone)]
pub struct Transformer(Arc<Shared>);

struct Shared {
    source: Crs,
    target: Crs,
    /// Whether the target gives hidden places the coordinates of others, so that each point must be led back.
    folds: bool,
    measures: OnceLock<Measures>,
    /// Making an operation takes milliseconds. There are as many as threads have needed at once.
    idle: Mutex<Vec<Operation>>,
    /// Set in place of operations where either side is a mesh.
    through: Option<Through>,
}

/// Off the cells of one mesh, from its base to that of another, and onto the cells of that.
pub(crate) struct Through {
    pub from: Option<Arc<Mesh>>,
    pub between: Option<Transformer>,
    pub onto: Option<Arc<Mesh>>,
}

/// What tells whether a point has come back.
struct Measures {
    /// These four are of the source.
    turn: Option<f64>,
    full_turn: Option<f64>,
    girth: f64,
    tips: Vec<Coord>,
    /// The latitude of the target's poles, if it is geographic.
    pole: Option<f64>,
}

impl Transformer {
    /// `None` when there is nothing to do: the CRSs are equivalent, or one side has none.
    pub fn between(source: Option<&Crs>, target: Option<&Crs>) -> Result<Option<Self>> {
        match (source, target) {
            (Some(source), Some(target)) if !source.is_equivalent(target) => Self::new(source, target).map(Some),
            _ => Ok(None),
        }
    }

    pub fn new(source: &Crs, target: &Crs) -> Result<Self> {
        type Known = Memo<(Crs, Crs), Result<Transformer>>;
        static KNOWN: LazyLock<Known> = LazyLock::new(Memo::default);
        if source.is_mesh() || target.is_mesh() {
            return Self::of_meshes(Some(source), target);
        }
        KNOWN.get(&(source.clone(), target.clone()), || {
            let idle = Mutex::new(vec![operation(source, target)?]);
            let folds = target.projection().is_some_and(|projection| projection.folds);
            let (source, target, measures) = (source.clone(), target.clone(), OnceLock::new());
            Ok(Self(Arc::new(Shared { source, target, folds, measures, idle, through: None })))
        })
    }

    /// Onto a grid's CRS. As [`Self::between`], but a geometry without a CRS is in the base of a mesh.
    pub fn onto_grid(source: Option<&Crs>, grid: Option<&Crs>) -> Result<Option<Self>> {
        match grid {
            Some(mesh) if source.is_none() && mesh.is_mesh() => Self::of_meshes(None, mesh).map(Some),
            _ => Self::between(source, grid),
        }
    }

    fn of_meshes(source: Option<&Crs>, target: &Crs) -> Result<Self> {
        let (from, onto) = (source.map(Crs::mesh).transpose()?.flatten(), target.mesh()?);
        let target_base = onto.as_ref().map_or(Some(target), |mesh| mesh.base());
        let between = Self::between(from.as_ref().map_or(source, |mesh| mesh.base()), target_base)?;
        let (source, target) = (source.or(target_base).unwrap_or(target).clone(), target.clone());
        let (through, measures) = (Some(Through { from, between, onto }), OnceLock::new());
        Ok(Self(Arc::new(Shared { source, target, folds: false, measures, idle: Mutex::default(), through })))
    }

    pub(crate) fn through(&self) -> Option<&Through> {
        self.0.through.as_ref()
    }

    pub fn source(&self) -> &Crs {
        &self.0.source
    }

    pub fn target(&self) -> &Crs {
        &self.0.target
    }

    pub fn inverse(&self) -> Result<Self> {
        Self::new(self.target(), self.source())
    }

    /// Transforms in place.
    pub fn transform_coords(&self, coords: &mut [Coord]) -> Result<()> {
        if let Some(Through { from, between, onto }) = self.through() {
            from.iter().for_each(|mesh| mesh.to_base(coords));
            // The way back from a mesh would not tell a stray, since a place may lie in two cells.
            between.iter().try_for_each(|between| between.transform_places(coords))?;
            onto.iter().for_each(|mesh| mesh.onto_cells(coords));
            return Ok(());
        }
        let starts = self.0.folds.then(|| coords.to_vec());
        self.with_operation(|operation| operation.transform(coords, Way::Forward))?;
        starts.map_or(Ok(()), |starts| self.mark_strays(&starts, coords, f64::INFINITY))
    }

    /// [`Self::transform_coords`], and then [`Self::discard_strays`].
    pub fn transform_places(&self, coords: &mut [Coord]) -> Result<()> {
        let starts = coords.to_vec();
        self.transform_coords(coords)?;
        self.discard_strays(&starts, coords)
    }

    /// Makes NaN of those transformed points that only seem to have a place. PROJ answers for a point beyond the rim
    /// of a sinusoidal map with the place of another point, and the way back ends at that one.
    pub fn discard_strays(&self, starts: &[Coord], points: &mut [Coord]) -> Result<()> {
        if self.0.folds || self.through().is_some() { Ok(()) } else { self.mark_strays(starts, points, f64::NAN) }
    }

    fn mark_strays(&self, starts: &[Coord], points: &mut [Coord], mark: f64) -> Result<()> {
        let &Measures { turn, full_turn, girth, ref tips, pole } = self.0.measures.get_or_init(|| Measures {
            turn: self.source().turn(),
            full_turn: self.source().full_turn(),
            girth: self.source().girth(),
            tips: tips(self.source()).unwrap_or_default(),
            pole: self.target().full_turn().map(|turn| turn / 4.0),
        });
        let mut returned = points.to_vec();
        self.with_operation(|operation| operation.transform(&mut returned, Way::Back))?;
        for (point, start, back) in itertools::izip!(points, starts, returned).filter(|(point, ..)| is_finite(point)) {
            // At a pole every longitude is the same place.
            let narrowing = full_turn.map_or(1.0, |turn| (start.y / turn * std::f64::consts::TAU).cos());
            let (across, up) = (nearest_turn(back.x - start.x, 0.0, turn) * narrowing, back.y - start.y);
            // Near its tip a map is so narrow that even a stray comes back close by.
            let from_tips = tips.iter().map(|tip| (start.x - tip.x).abs().max((start.y - tip.y).abs()) / 2.0);
            let slack = from_tips.fold(RETURNS_WITHIN * girth, f64::min).max(RETURNS_EXACTLY * girth);
            let is_stray = match is_finite(&back) {
                true => across * across + up * up > slack * slack,
                // Some projections have no inverse, which says nothing against a point.
                false => self.0.folds || pole.is_some_and(|pole| point.y.abs() > pole),
            };
            if is_stray {
                *point = Coord { x: mark, y: mark };
            }
        }
        Ok(())
    }

    /// `None` outside the domain.
    pub fn transform_point(&self, x: f64, y: f64) -> Result<Option<(f64, f64)>> {
        let mut coords = [Coord { x, y }];
        self.transform_coords(&mut coords)?;
        let [Coord { x, y }] = coords;
        Ok((x.is_finite() && y.is_finite()).then_some((x, y)))
    }

    /// The box around a box, both `[west, south, east, north]`, with curved edges and poles accounted for.
    /// Across the antimeridian, east is less than west. `None` outside the domain, and for a mesh.
    pub fn transform_bounds(&self, bounds: [f64; 4]) -> Result<Option<[f64; 4]>> {
        if self.through().is_some() {
            return Ok(None);
        }
        self.with_operation(|operation| operation.transform_bounds(bounds))
    }

    /// Whether one formula serves everywhere: there is no choice among operations by area, and no grid of shifts.
    pub(super) fn is_one_formula(&self) -> Result<bool> {
        Ok(self.through().is_none() && self.with_operation(|operation| operation.is_one_formula())?)
    }

    fn with_operation<T>(&self, work: impl FnOnce(&mut Operation) -> T) -> Result<T> {
        let idle = self.0.idle.lock().pop();
        let mut operation = idle.map_or_else(|| operation(self.source(), self.target()), Ok)?;
        let result = work(&mut operation);
        self.0.idle.lock().push(operation);
        Ok(result)
    }
}

/// Where the poles lie on a slit map.
fn tips(crs: &Crs) -> Option<Vec<Coord>> {
    let centre = crs.projection().filter(|projection| projection.layout == Layout::Slit)?.centre.x;
    let angles = crs.geographic().ok()?;
    let degree = angles.full_turn()? / 360.0;
    let mut poles = vec![Coord { x: centre, y: -90.0 } * degree, Coord { x: centre, y: 90.0 } * degree];
    Transformer::new(&angles, crs).ok()?.transform_coords(&mut poles).ok().map(|()| poles)
}

fn operation(source: &Crs, target: &Crs) -> Result<Operation> {
    Operation::new(
        |context| Ok([source.create(context)?, target.create(context)?]),
        |reason| {
            let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            Error::query(format!("there is no transformation from the CRS {source} to {target}{reason}"))
        },
    )
}

impl fmt::Debug for Transformer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Transformer({} to {})", self.source(), self.target())
    }
}
