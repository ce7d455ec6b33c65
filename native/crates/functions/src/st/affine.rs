//! Moving each vertex, and changing which numbers it has.

use sedonaj_model::geometry::Dimensions;

use crate::function::{Declaration, Function};
use crate::geometry::{Shape, Vertex};

impl Declaration {
    fn moves(self, to: impl Fn(Vertex, &[f64]) -> Vertex + Send + Sync + 'static) -> Function {
        self.reshapes(move |shape, numbers| Ok(Some(shape.with_vertices(|at| to(at, numbers)))))
    }

    /// Anticlockwise from one axis towards another, around the origin or a given point.
    fn rotates(self, from: usize, towards: usize) -> Function {
        self.moves(move |mut at, numbers| {
            let ((sine, cosine), [x, y]) = (numbers[0].sin_cos(), numbers[1..].try_into().unwrap_or([0.0; 2]));
            let (along, across) = (at[from] - x, at[towards] - y);
            (at[from], at[towards]) = (x + along * cosine - across * sine, y + along * sine + across * cosine);
            at
        })
    }

    /// The numbers are the values of the dimensions that the result has, for a geometry that lacks them.
    fn forces(self, z: bool, m: bool) -> Function {
        self.reshapes(move |shape, numbers| {
            let (own, given) = (shape.dimensions, |place: usize| numbers.get(place).copied().unwrap_or(0.0));
            let filled = |[x, y, height, measure]: Vertex| {
                [x, y, if own.z { height } else { given(0) }, if own.m { measure } else { given(z.into()) }]
            };
            Ok(Some(Shape { dimensions: Dimensions { z, m }, ..shape.with_vertices(filled) }))
        })
    }
}

pub fn functions() -> Vec<Function> {
    vec![
        Function::new("ST_Translate", "Adds to each coordinate.")
            .signature("g: geometry, dx: double, dy: double, [dz: double]")
            .example("ST_AsText(ST_Translate(ST_Point(1, 2), 10, 20))", "POINT(11 22)")
            .moves(|at, by| std::array::from_fn(|axis| by.get(axis).map_or(at[axis], |by| at[axis] + by))),
        Function::new("ST_Scale", "Multiplies each coordinate.")
            .signature("g: geometry, sx: double, sy: double, [sz: double]")
            .example("ST_AsText(ST_Scale(ST_Point(1, 2), 10, 20))", "POINT(10 40)")
            .moves(|at, by| std::array::from_fn(|axis| by.get(axis).map_or(at[axis], |by| at[axis] * by))),
        Function::new("ST_Affine", "x becomes `a·x + b·y + c·z + dx`, y `d·x + e·y + f·z + dy`, and z `g3·x + h·y + i·z + dz`.")
            .signature("g: geometry, a: double, b: double, d: double, e: double, dx: double, dy: double")
            .signature("g: geometry, a: double, b: double, c: double, d: double, e: double, f: double, g3: double, h: double, i: double, dx: double, dy: double, dz: double")
            .example("ST_AsText(ST_Affine(ST_Point(1, 2), 1, 2, 3, 4, 5, 6))", "POINT(10 17)")
            .moves(|at, numbers| {
                let axes = if numbers.len() == 6 { 2 } else { 3 };
                let moved = |axis: usize| (0..axes).map(|from| numbers[axis * axes + from] * at[from]).sum::<f64>() + numbers[axes * axes + axis];
                std::array::from_fn(|axis| if axis < axes { moved(axis) } else { at[axis] })
            }),
        Function::new("ST_Rotate", "Turns it anticlockwise, by radians, around the origin or a point.")
            .signature("g: geometry, angle: double")
            .signature("g: geometry, angle: double, x: double, y: double")
            .example("ST_Y(ST_Rotate(ST_Point(2, 0), pi() / 2))", "2.0")
            .rotates(0, 1),
        Function::new("ST_RotateX", "Turns it around the x axis, by radians.")
            .signature("g: geometry, angle: double")
            .example("ST_Z(ST_RotateX(ST_PointZ(1, 2, 0), pi() / 2))", "2.0")
            .rotates(1, 2),
        Function::new("ST_RotateY", "Turns it around the y axis, by radians.")
            .signature("g: geometry, angle: double")
            .example("ST_X(ST_RotateY(ST_PointZ(0, 2, 3), pi() / 2))", "3.0")
            .rotates(2, 0),
        Function::new("ST_FlipCoordinates", "Swaps x and y.")
            .signature("g: geometry")
            .example("ST_AsText(ST_FlipCoordinates(ST_Point(1, 2)))", "POINT(2 1)")
            .moves(|[x, y, z, m], _| [y, x, z, m]),
        Function::new("ST_Force2D", "Drops heights and measures.")
            .signature("g: geometry")
            .example("ST_AsText(ST_Force2D(ST_PointZ(1, 2, 3)))", "POINT(1 2)")
            .forces(false, false),
        Function::new("ST_Force3D", "With heights, which are `z` or 0 if it has none, and without measures.")
            .also(&["ST_Force3DZ"])
            .signature("g: geometry, [z: double]")
            .example("ST_Z(ST_Force3D(ST_Point(1, 2), 5))", "5.0")
            .forces(true, false),
        Function::new("ST_Force3DM", "With measures, which are `m` or 0 if it has none, and without heights.")
            .signature("g: geometry, [m: double]")
            .example("ST_M(ST_Force3DM(ST_Point(1, 2), 5))", "5.0")
            .forces(false, true),
        Function::new("ST_Force4D", "With heights and measures.")
            .signature("g: geometry, [z: double], [m: double]")
            .example("ST_M(ST_Force4D(ST_PointZ(1, 2, 3), 5, 6))", "6.0")
            .forces(true, true),
    ]
}
