//! Grids that no affine transform describes. The way between such a grid's cells and the Earth is its CRS.
//!
//! That CRS is text like any other, and holds all the coordinates, so a raster needs no file to keep its place.

pub(crate) mod axes;
pub(crate) mod lattice;
pub(crate) mod sphere;
mod text;

use std::sync::{Arc, LazyLock};

use geo::Coord;
use parking_lot::Mutex;

pub use self::axes::Cells;
use self::axes::Knots;
use self::lattice::Lattice;
pub use self::lattice::Places;
use self::text::{Form, Stored};
use super::Crs;
use super::definition::Definition;
use crate::{Error, Result};

/// Beside the latest two, which are kept whatever they take.
const MOST_KEPT_BYTES: usize = 128 << 20;

pub struct Mesh {
    /// That of the cells' places. It is longitude and latitude for a lattice.
    base: Option<Crs>,
    pub(crate) shape: Shape,
    pub(super) definition: Arc<Definition>,
}

pub(crate) enum Shape {
    /// For x and y; `None` for one that is even. Coordinates are those of the base, but evened out within the grid.
    Axes([Option<Knots>; 2]),
    /// Coordinates count cells.
    Lattice(Box<Lattice>),
}

impl Mesh {
    pub(crate) fn of_axes(x: &Cells, y: &Cells, base: Option<&Crs>) -> Result<Crs> {
        Stored { base: base.cloned(), form: Form::Axes { x: x.knots()?, y: y.knots()? } }.to_crs()
    }

    /// With whether the rows are turned over in it. Pictures and slopes take y to run north.
    pub(crate) fn of_places(mut places: Places, base: &Crs) -> Result<(Crs, bool)> {
        let is_flipped = places.runs_south();
        if is_flipped {
            places.flip();
        }
        Ok((Stored { base: Some(base.clone()), form: Form::Lattice(places.packed()?) }.to_crs()?, is_flipped))
    }

    /// Refuses a lattice of more cells than one may have.
    pub fn check_size(width: i64, height: i64) -> Result<()> {
        lattice::check_size(width as usize, height as usize)
    }

    pub(super) fn of(crs: &Crs) -> Result<Arc<Self>> {
        type Kept = Vec<(Crs, Arc<Mesh>)>;
        static KEPT: LazyLock<Mutex<Kept>> = LazyLock::new(Mutex::default);
        // Held while a mesh is made, so that the rows of one grid wait for one making.
        let mut kept = KEPT.lock();
        match kept.iter().rposition(|(known, _)| known == crs) {
            Some(place) => kept[place..].rotate_left(1),
            None => {
                kept.push((crs.clone(), Arc::new(Self::new(Stored::of(crs)?)?)));
                let mut bytes: usize = kept.iter().map(|(crs, mesh)| mesh.bytes(crs)).sum();
                while bytes > MOST_KEPT_BYTES && kept.len() > 2 {
                    let (crs, mesh) = kept.remove(0);
                    bytes -= mesh.bytes(&crs);
                }
            }
        }
        Ok(kept[kept.len() - 1].1.clone())
    }

    fn new(Stored { base, form }: Stored) -> Result<Self> {
        let of_base = base.as_ref().map(Crs::definition).transpose()?;
        let (name, unit, shape) = match form {
            Form::Axes { x, y } => {
                let knots = |knots: Option<_>, turn| knots.map(|knots| Knots::new(knots, turn)).transpose();
                let shape = Shape::Axes([knots(x, base.as_ref().and_then(Crs::turn))?, knots(y, None)?]);
                let metres = |base: &Arc<Definition>| base.unit * if base.is_geographic { sphere::RADIUS } else { 1.0 };
                ("uneven axes", of_base.as_ref().map_or(1.0, metres), shape)
            }
            Form::Lattice(packed) => {
                let lattice = Lattice::new(packed)?;
                ("a curvilinear grid", lattice.cell_angle * sphere::RADIUS, Shape::Lattice(Box::new(lattice)))
            }
        };
        let definition = Definition {
            name: format!("cells of {name}"),
            code: None,
            is_geographic: false,
            unit,
            height_unit: None,
            ellipsoid: of_base.as_ref().and_then(|base| base.ellipsoid),
            geographic: of_base.and_then(|base| base.geographic.clone()),
        };
        Ok(Self { base, shape, definition: Arc::new(definition) })
    }

    fn bytes(&self, crs: &Crs) -> usize {
        /// Keeps the list short, since it is searched for each row.
        const LEAST: usize = MOST_KEPT_BYTES / 1024;
        let own = if let Shape::Lattice(lattice) = &self.shape { lattice.bytes() } else { 0 };
        LEAST + 4 * crs.as_str().len() + own
    }

    /// The CRS of the file's own coordinates, which is also that of a geometry that states none.
    pub fn base(&self) -> Option<&Crs> {
        self.base.as_ref()
    }

    /// Whether each column and each row is straight in the base.
    pub fn has_axes(&self) -> bool {
        matches!(self.shape, Shape::Axes(_))
    }

    /// The same cells with another base; `None` if their coordinates cannot be in that one.
    pub(super) fn rebased(crs: &Crs, base: &Crs) -> Result<Option<Crs>> {
        let form = Stored::of(crs)?.form;
        let suits = !base.is_mesh() && (matches!(form, Form::Axes { .. }) || base.full_turn() == Some(360.0));
        suits.then(|| Stored { base: Some(base.clone()), form }.to_crs()).transpose()
    }

    /// In place. A point in a cell that has no place is not finite afterwards.
    pub fn to_base(&self, points: &mut [Coord]) {
        match &self.shape {
            Shape::Axes(axes) => axes::move_points(axes, points, Knots::real),
            Shape::Lattice(lattice) => points.iter_mut().for_each(|point| *point = lattice.place_of(*point)),
        }
    }

    /// In place. A point that no cell of a lattice holds is not finite afterwards.
    pub(crate) fn onto_cells(&self, points: &mut [Coord]) {
        match &self.shape {
            Shape::Axes(axes) => axes::move_points(axes, points, Knots::evened),
            Shape::Lattice(lattice) => points.iter_mut().for_each(|point| *point = lattice.cell_of(*point)),
        }
    }

    pub(super) fn is_text(text: &str) -> bool {
        text::is_mesh(text)
    }
}

fn damaged() -> Error {
    Error::data("the CRS of a grid that is not affine is damaged")
}
