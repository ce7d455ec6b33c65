//! Moving geometry between the cells of a mesh and its base.

mod clip;

use geo::{LineString, Polygon};

use super::Parts;
use crate::crs::mesh::axes::{Knots, move_points};
use crate::crs::mesh::{Mesh, Shape};

impl Mesh {
    /// Follows every edge, and leaves out what has no place.
    pub(super) fn parts_to_base(&self, parts: Parts) -> Parts {
        match &self.shape {
            Shape::Axes(axes) => move_parts(axes, parts, true),
            Shape::Lattice(lattice) => clip::onto_globe(lattice, parts),
        }
    }

    /// Follows every edge to within `tolerance`, in the mesh's units. A lattice cuts away what lies beyond it.
    pub(super) fn parts_onto_cells(&self, parts: Parts, tolerance: f64) -> Parts {
        match &self.shape {
            Shape::Axes(axes) => move_parts(axes, parts, false),
            Shape::Lattice(lattice) => clip::onto_cells(lattice, parts, tolerance),
        }
    }
}

fn move_parts(axes: &[Option<Knots>; 2], mut parts: Parts, are_evened: bool) -> Parts {
    let way = if are_evened { Knots::real } else { Knots::evened };
    let path = |path: &LineString| {
        let (mut course, mut shares) = (Vec::from_iter(path.0.first().copied()), Vec::new());
        for edge in path.lines() {
            // One that runs along an axis stays straight.
            if edge.dx() != 0.0 && edge.dy() != 0.0 {
                axes[0].iter().for_each(|knots| knots.passed(edge.start.x, edge.end.x, are_evened, &mut shares));
                axes[1].iter().for_each(|knots| knots.passed(edge.start.y, edge.end.y, are_evened, &mut shares));
                shares.retain(|share| (1e-9..1.0 - 1e-9).contains(share));
                shares.sort_unstable_by(f64::total_cmp);
            }
            course.extend(shares.drain(..).map(|share| edge.start + edge.delta() * share).chain([edge.end]));
        }
        move_points(axes, &mut course, way);
        LineString(course)
    };
    parts.points.iter_mut().for_each(|point| move_points(axes, std::slice::from_mut(&mut point.0), way));
    let polygon = |own: &Polygon| Polygon::new(path(own.exterior()), own.interiors().iter().map(path).collect());
    Parts {
        lines: parts.lines.iter().map(path).collect(),
        polygons: parts.polygons.iter().map(polygon).collect(),
        ..parts
    }
}
