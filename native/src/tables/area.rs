//! The box that a filter confines a geometry column to, so that a table can skip what lies outside.

use datafusion::logical_expr::Expr;
use geo::{BoundingRect, Intersects, Rect};
use sedonaj_raster::Crs;

use crate::function::FunctionUdf;
use crate::geometry::{GeometryColumn, Link, into_crs, is_item_level};

pub struct Area {
    wkb: Vec<u8>,
    crs: Option<Crs>,
    /// Whether the predicate moves this geometry into the column's CRS, and not the reverse.
    is_moved: bool,
}

impl Area {
    /// Of a predicate that holds only where `column` meets a constant geometry.
    pub fn required_by(filter: &Expr, column: &str) -> Option<Self> {
        let Expr::ScalarFunction(call) = filter else { return None };
        let Link::Related(_) = FunctionUdf::function_of(&call.func)?.declared.link? else { return None };
        let (own, value, is_moved) = match &call.args[..] {
            [Expr::Column(own), Expr::Literal(value, _)] => (own, value, true),
            [Expr::Literal(value, _), Expr::Column(own)] => (own, value, false),
            _ => return None,
        };
        if own.name != column || !is_item_level(&value.data_type()) {
            return None;
        }
        let constant =
            GeometryColumn::new(&value.to_array().ok()?, &arrow::datatypes::Field::new("", value.data_type(), true))
                .ok()?;
        constant.get(0).map(|(wkb, crs)| Self { wkb: wkb.to_vec(), crs: crs.cloned(), is_moved })
    }

    /// The box for a column in this CRS; `None` if it cannot be told exactly.
    fn bounds_in(&self, crs: Option<&Crs>) -> Option<Rect> {
        let is_exact = self.is_moved || self.crs.as_ref().zip(crs).is_none_or(|(own, other)| own.is_equivalent(other));
        is_exact.then(|| into_crs(&self.wkb, self.crs.as_ref(), crs).ok()?.bounding_rect())?
    }

    /// For a column in longitude and latitude, as `[west, south, east, north]`.
    pub fn box_in_degrees(&self) -> Option<[f64; 4]> {
        let degrees = Some(Crs::lon_lat());
        let (bounds, margin) = match self.bounds_in(degrees.as_ref()) {
            Some(bounds) => (bounds, 0.0),
            // Edges that are straight in one CRS bend in the other.
            None => {
                let bounds = into_crs(&self.wkb, self.crs.as_ref(), degrees.as_ref()).ok()?.bounding_rect()?;
                (bounds, 0.1 + bounds.width().max(bounds.height()) / 4.0)
            }
        };
        let (min, max) = (bounds.min(), bounds.max());
        let edges = [min.x - margin, min.y - margin, max.x + margin, max.y + margin];
        (edges[0] >= -180.0 && edges[1] >= -90.0 && edges[2] <= 180.0 && edges[3] <= 90.0).then_some(edges)
    }

    pub fn may_meet(&self, bounds: Rect, crs: Option<&Crs>) -> bool {
        self.bounds_in(crs).is_none_or(|own| own.intersects(&bounds))
    }
}
