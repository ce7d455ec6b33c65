//! Moves coordinates from one CRS to another.

use std::fmt;
use std::sync::{Arc, LazyLock};

use geo::Coord;
use parking_lot::Mutex;

use super::Crs;
use super::memo::Memo;
use super::proj::{Operation, Way};
use crate::{Error, Result};

/// Of the way round the Earth: 4 km, which is more than two datum shifts differ by.
const RETURNS_WITHIN: f64 = 1e-4;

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
    /// Making an operation takes milliseconds. There are as many as threads have needed at once.
    idle: Mutex<Vec<Operation>>,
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
        KNOWN.get(&(source.clone(), target.clone()), || {
            let idle = Mutex::new(vec![operation(source, target)?]);
            let folds = target.projection().is_some_and(|projection| projection.folds);
            Ok(Self(Arc::new(Shared { source: source.clone(), target: target.clone(), folds, idle })))
        })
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
        if !self.0.folds {
            return self.with_operation(|operation| operation.transform(coords, Way::Forward));
        }
        let before = coords.to_vec();
        let back = self.with_operation(|operation| {
            operation.transform(coords, Way::Forward);
            let mut back = coords.to_vec();
            operation.transform(&mut back, Way::Back);
            back
        })?;
        let (turn, slack) = (self.source().turn(), RETURNS_WITHIN * self.source().girth());
        let is_angular = self.source().is_geographic();
        for ((coord, before), back) in coords.iter_mut().zip(before).zip(back) {
            let mut off = back - before;
            if let Some(turn) = turn {
                let narrowing = if is_angular { (before.y / turn * std::f64::consts::TAU).cos() } else { 1.0 };
                off.x = (off.x - (off.x / turn).round() * turn) * narrowing;
            }
            let returns = off.x.abs() < slack && off.y.abs() < slack;
            *coord = if returns { *coord } else { Coord { x: f64::INFINITY, y: f64::INFINITY } };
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
    /// Across the antimeridian, east is less than west. `None` outside the domain.
    pub fn transform_bounds(&self, bounds: [f64; 4]) -> Result<Option<[f64; 4]>> {
        self.with_operation(|operation| operation.transform_bounds(bounds))
    }

    /// Whether one formula serves everywhere: there is no choice among operations by area, and no grid of shifts.
    pub(super) fn is_one_formula(&self) -> Result<bool> {
        self.with_operation(|operation| operation.is_one_formula())
    }

    fn with_operation<T>(&self, work: impl FnOnce(&mut Operation) -> T) -> Result<T> {
        let idle = self.0.idle.lock().pop();
        let mut operation = idle.map_or_else(|| operation(self.source(), self.target()), Ok)?;
        let result = work(&mut operation);
        self.0.idle.lock().push(operation);
        Ok(result)
    }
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
