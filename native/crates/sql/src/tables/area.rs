//! The box that a filter confines a geometry column to, so that a table can skip what lies outside.

use datafusion::logical_expr::Expr;
use geo::{BoundingRect, Geometry, Rect};
use sedonaj_formats::features::Sought;
use sedonaj_functions::geometry::{GeometryColumn, Link, is_item_level};
use sedonaj_model::Crs;
use sedonaj_model::geometry::{Space, Strip};

use crate::udf::FunctionUdf;

pub struct Area {
    geometry: Geometry,
    crs: Option<Crs>,
}

impl Area {
    /// Of a predicate that holds only where `column` meets a constant geometry.
    pub fn required_by(filter: &Expr, column: &str) -> Option<Self> {
        let Expr::ScalarFunction(call) = filter else { return None };
        let Link::Related(_) = FunctionUdf::function_of(&call.func)?.declared.link? else { return None };
        let ([Expr::Column(own), Expr::Literal(value, _)] | [Expr::Literal(value, _), Expr::Column(own)]) =
            &call.args[..]
        else {
            return None;
        };
        if own.name != column || !is_item_level(&value.data_type()) {
            return None;
        }
        let constant =
            GeometryColumn::new(&value.to_array().ok()?, &arrow::datatypes::Field::new("", value.data_type(), true))
                .ok()?;
        constant.decode(0).ok()?.map(|(geometry, crs)| Self { geometry, crs: crs.cloned() })
    }

    /// The box for a column in this CRS, and whether the predicate takes that column's x to repeat.
    fn bounds_in(&self, crs: Option<&Crs>) -> Option<(Rect, bool)> {
        if self.crs.as_ref().zip(crs).is_none_or(|(own, other)| own.is_equivalent(other)) {
            return Some((self.geometry.bounding_rect()?, false));
        }
        Some((Space::of_geometry(crs).bring(self.geometry.clone(), self.crs.as_ref()).ok()?.bounds()?, true))
    }

    /// For a column in longitude and latitude, as `[west, south, east, north]`.
    pub fn box_in_degrees(&self) -> Option<[f64; 4]> {
        let (bounds, _) = self.bounds_in(Some(&Crs::lon_lat()))?;
        let (min, max) = (bounds.min(), bounds.max());
        (min.x >= -180.0 && min.y >= -90.0 && max.x <= 180.0 && max.y <= 90.0).then_some([min.x, min.y, max.x, max.y])
    }

    /// Of a column in this CRS.
    pub fn sought_in(&self, crs: Option<&Crs>) -> Option<Sought> {
        self.bounds_in(crs)
            .map(|(bounds, repeats)| Sought { bounds, strip: crs.filter(|_| repeats).and_then(Strip::of) })
    }

    pub fn may_meet(&self, bounds: Rect, crs: Option<&Crs>) -> bool {
        self.sought_in(crs)
            .is_none_or(|sought| sought.may_meet([bounds.min().x, bounds.min().y, bounds.max().x, bounds.max().y]))
    }
}
