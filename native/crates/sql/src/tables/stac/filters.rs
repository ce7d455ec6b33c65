//! What a query's filters let a STAC API search for. A search may find too much, but never too little.

use std::ops::RangeInclusive;

use arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use sedonaj_formats::stac::Search;

use crate::tables::area::Area;
use crate::tables::table::GEOMETRY;

pub enum Criterion {
    Collections(Vec<String>),
    Ids(Vec<String>),
    Box([f64; 4]),
    Time(RangeInclusive<i64>),
}

impl Criterion {
    pub fn of(filter: &Expr) -> Option<Self> {
        let area = || Area::required_by(filter, GEOMETRY)?.box_in_degrees().map(Self::Box);
        let named =
            || names(filter, "collection").map(Self::Collections).or_else(|| names(filter, "id").map(Self::Ids));
        named().or_else(area).or_else(|| time(filter).map(Self::Time))
    }
}

/// Filters give only the criteria that the options leave open, since an item may meet two boxes but not their overlap.
pub fn narrowed(options: &Search, criteria: impl Iterator<Item = Criterion>) -> Search {
    let (mut search, mut time) = (options.clone(), None::<RangeInclusive<i64>>);
    for criterion in criteria {
        match criterion {
            Criterion::Collections(names) => _ = search.collections.get_or_insert(names),
            Criterion::Ids(names) => _ = search.ids.get_or_insert(names),
            Criterion::Box(edges) => _ = search.bbox.get_or_insert(edges),
            Criterion::Time(own) => {
                time = Some(
                    time.map_or(own.clone(), |known| *known.start().max(own.start())..=*known.end().min(own.end())),
                );
            }
        }
    }
    Search { time: search.time.clone().or(time), ..search }
}

/// Through a cast that keeps every value.
fn is_column(expr: &Expr, name: &str) -> bool {
    match expr {
        Expr::Column(column) => column.name == name,
        Expr::Cast(cast) => {
            let is_faithful = match cast.field.data_type() {
                DataType::Timestamp(unit, _) => {
                    name == "datetime" && matches!(unit, TimeUnit::Microsecond | TimeUnit::Nanosecond)
                }
                other => name != "datetime" && other.is_string(),
            };
            is_faithful && is_column(&cast.expr, name)
        }
        _ => false,
    }
}

/// The operator and the constant, with the column on the left.
fn comparison<'a>(filter: &'a Expr, column: &str) -> Option<(Operator, &'a ScalarValue)> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = filter else { return None };
    if is_column(left, column) {
        return Some((*op, right.as_literal()?));
    }
    is_column(right, column).then(|| op.swap().zip(left.as_literal()))?
}

/// The only values that the filter leaves a text column.
fn names(filter: &Expr, column: &str) -> Option<Vec<String>> {
    let text = |value: &ScalarValue| value.try_as_str()?.map(str::to_owned);
    match filter {
        Expr::InList(list) if !list.negated && is_column(&list.expr, column) => {
            list.list.iter().map(|name| text(name.as_literal()?)).collect()
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some([names(left, column)?, names(right, column)?].concat())
        }
        _ => match comparison(filter, column)? {
            (Operator::Eq, value) => Some(vec![text(value)?]),
            _ => None,
        },
    }
}

fn time(filter: &Expr) -> Option<RangeInclusive<i64>> {
    const DAY: i64 = 86_400_000_000;
    let as_date = |expr: &Expr| matches!(expr, Expr::Cast(cast) if *cast.field.data_type() == DataType::Date32 && is_column(&cast.expr, "datetime"));
    let (operator, first, last) = match filter {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if as_date(left) => {
            let ScalarValue::Date32(Some(day)) = right.as_literal()? else { return None };
            let midnight = i64::from(*day).checked_mul(DAY)?;
            (*op, midnight, midnight.checked_add(DAY)?)
        }
        _ => match comparison(filter, "datetime")? {
            (operator, ScalarValue::TimestampMicrosecond(Some(time), _)) => (operator, *time, *time),
            (operator, ScalarValue::TimestampNanosecond(Some(time), _)) => {
                (operator, time.div_euclid(1000), time.saturating_add(999).div_euclid(1000))
            }
            _ => return None,
        },
    };
    match operator {
        Operator::Eq => Some(first..=last),
        Operator::Gt | Operator::GtEq => Some(first..=i64::MAX),
        Operator::Lt | Operator::LtEq => Some(i64::MIN..=last),
        _ => None,
    }
}
