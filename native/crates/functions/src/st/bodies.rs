//! Bodies that take one geometry `g` as a [`Shape`], and all the numbers among the arguments.

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::DataType;
use sedonaj_model::Result;

use crate::function::nested::lists;
use crate::function::{Args, Declaration, Function, some};
use crate::geometry::{GeometryBuilder, Shape, geometry_type};

impl Declaration {
    /// The result has the CRS of `g`.
    pub(super) fn reshapes(
        self,
        make: impl Fn(Shape, &[f64]) -> Result<Option<Shape>> + Send + Sync + 'static,
    ) -> Function {
        self.returns(geometry_type()).computes(move |args| {
            let (geometries, numbers, mut builder) =
                (args.geometries("g")?, args.all_numbers()?, GeometryBuilder::default());
            for row in 0..args.rows() {
                let given = geometries.get(row).zip(numbers(row));
                match given.map(|((wkb, _), numbers)| make(Shape::read(wkb)?, &numbers)).transpose()?.flatten() {
                    Some(shape) => builder.push(&shape.to_wkb(), geometries.crs(row)),
                    None => builder.push_null(),
                }
            }
            Ok(builder.finish())
        })
    }

    pub(super) fn tells<A, T>(self, of: impl Fn(&Shape) -> Option<T> + Send + Sync + 'static) -> Function
    where
        A: Array + FromIterator<Option<T>> + 'static,
    {
        self.signature("g: geometry").returns(A::from_iter([]).data_type().clone()).computes(move |args| {
            let geometries = args.geometries("g")?;
            args.build::<A, T>(|row| Ok(of(&Shape::read(some!(geometries.get(row)).0)?)))
        })
    }
}

pub fn geometry_list() -> DataType {
    DataType::new_list(geometry_type(), true)
}

/// `fill` pushes a row's geometries, and says how many.
pub fn build_lists(
    args: &Args,
    mut fill: impl FnMut(usize, &mut GeometryBuilder) -> Result<Option<usize>>,
) -> Result<ArrayRef> {
    let mut items = GeometryBuilder::default();
    let lengths = args.each(|row| fill(row, &mut items))?;
    lists(items.finish(), lengths.into_iter())
}
