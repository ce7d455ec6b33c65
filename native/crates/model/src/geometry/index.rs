//! Boxes, for finding those that meet another.

use geo::Rect;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

pub struct BoxIndex(RTree<GeomWithData<Rectangle<[f64; 2]>, u32>>);

fn corners(bounds: Rect) -> AABB<[f64; 2]> {
    AABB::from_corners(bounds.min().into(), bounds.max().into())
}

impl BoxIndex {
    /// Each box, which must be finite, comes with its number.
    pub fn new(boxes: &[(Rect, u32)]) -> Self {
        Self(RTree::bulk_load(
            boxes.iter().map(|&(bounds, number)| GeomWithData::new(corners(bounds).into(), number)).collect(),
        ))
    }

    /// The box around all; `None` if there is none.
    pub fn extent(&self) -> Option<Rect> {
        let extent = self.0.root().envelope();
        (self.0.size() > 0).then(|| Rect::new(extent.lower(), extent.upper()))
    }

    /// Appends the numbers of the boxes that share a point with `bounds`.
    pub fn find(&self, bounds: Rect, found: &mut Vec<u32>) {
        _ = self.0.locate_in_envelope_intersecting_int(&corners(bounds), |entry| {
            found.push(entry.data);
            std::ops::ControlFlow::<()>::Continue(())
        });
    }
}
