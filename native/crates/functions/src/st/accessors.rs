//! The parts and properties of a geometry, read from its WKB.

use arrow::array::{Array, BooleanArray, Float64Array, StringArray, UInt8Array, UInt32Array};
use arrow::datatypes::DataType::{Boolean, Float64, UInt8, UInt32, Utf8};
use sedonaj_model::Result;
use sedonaj_model::geometry::{Header, Kind, WkbVisitor, visit, write_header};

use crate::function::{Declaration, Function, some};
use crate::geometry::{GeometryBuilder, geometry_type};

pub fn functions() -> Vec<Function> {
    let of = |name: &str, description: &str, returns| {
        Function::new(name, description).signature("g: geometry").returns(returns)
    };
    let number = |name, description, sql, result, place: fn(Header) -> Option<usize>| {
        let declared = of(name, description, Float64).example(sql, result);
        surveys::<Float64Array, _>(declared, move |survey| survey.number_of_point(place(survey.header)?))
    };
    let vertices = |name, sql, result| {
        let declared = of(name, "The number of vertices.", UInt32).example(sql, result);
        surveys::<UInt32Array, _>(declared, |survey| Some(survey.vertices as u32))
    };
    let dimensions = |name, sql, result| {
        let declared = of(name, "The numbers in a vertex: 2 to 4.", UInt8).example(sql, result);
        surveys::<UInt8Array, _>(declared, |survey| Some(survey.header.dimensions.count() as u8))
    };
    let holes = |name, sql| {
        let declared = of(name, "The number of holes in a polygon; NULL for other kinds.", UInt32).example(sql, "0");
        surveys::<UInt32Array, _>(declared, |survey| {
            (survey.header.kind == Kind::Polygon).then(|| survey.parts.saturating_sub(1) as u32)
        })
    };
    vec![
        number("ST_X", "A point's x; NULL for other kinds.", "ST_X(ST_Point(1, 2))", "1.0", |_| Some(0)),
        number("ST_Y", "A point's y; NULL for other kinds.", "ST_Y(ST_Point(1, 2))", "2.0", |_| Some(1)),
        number("ST_M", "A point's measure, if it has one.", "ST_M(ST_PointM(1, 2, 3))", "3.0", |header| {
            header.dimensions.m.then(|| header.dimensions.count() - 1)
        }),
        vertices("ST_NPoints", "ST_NPoints(ST_MakeEnvelope(0, 0, 1, 1))", "5"),
        vertices("ST_NumPoints", "ST_NumPoints(ST_Point(1, 2))", "1"),
        dimensions("ST_CoordDim", "ST_CoordDim(ST_PointZ(1, 2, 3))", "3"),
        dimensions("ST_NDims", "ST_NDims(ST_Point(1, 2))", "2"),
        surveys::<StringArray, _>(
            of("GeometryType", "The kind, as in WKT.", Utf8).example("GeometryType(ST_Point(1, 2))", "POINT"),
            |Survey { header: Header { kind, dimensions, .. }, .. }| {
                let (z, m) = (if dimensions.z { "Z" } else { "" }, if dimensions.m { "M" } else { "" });
                Some(format!("{kind:?}{z}{m}").to_uppercase())
            },
        ),
        surveys::<StringArray, _>(
            of("ST_GeometryType", "The kind, as in SQL/MM.", Utf8)
                .example("ST_GeometryType(ST_Point(1, 2))", "ST_Point"),
            |survey| Some(format!("ST_{:?}", survey.header.kind)),
        ),
        surveys::<BooleanArray, _>(
            of("ST_IsEmpty", "Whether it has no vertex.", Boolean)
                .example("ST_IsEmpty(ST_GeomFromText('POINT EMPTY'))", "true"),
            |survey| Some(survey.vertices == 0),
        ),
        surveys::<BooleanArray, _>(
            of("ST_IsClosed", "Whether each line ends where it starts.", Boolean)
                .example("ST_IsClosed(ST_GeomFromText('LINESTRING (0 0, 1 1)'))", "false"),
            |survey| Some(survey.is_closed()),
        ),
        holes("ST_NumInteriorRings", "ST_NumInteriorRings(ST_MakeEnvelope(0, 0, 1, 1))"),
        holes("ST_NumInteriorRing", "ST_NumInteriorRing(ST_MakeEnvelope(0, 0, 1, 1))"),
        end_of_line(
            of("ST_StartPoint", "A line's first vertex; NULL for other kinds.", geometry_type())
                .example("ST_AsText(ST_StartPoint(ST_GeomFromText('LINESTRING (0 1, 2 3)')))", "POINT(0 1)"),
            0,
        ),
        end_of_line(
            of("ST_EndPoint", "A line's last vertex; NULL for other kinds.", geometry_type())
                .example("ST_AsText(ST_EndPoint(ST_GeomFromText('LINESTRING (0 1, 2 3)')))", "POINT(2 3)"),
            1,
        ),
    ]
}

/// What one pass over a geometry finds, without reading the inner vertices of its lines.
struct Survey {
    header: Header,
    parts: usize,
    vertices: usize,
    open_lines: usize,
    /// The numbers of the first and last vertex of the last point or line.
    ends: [[f64; 4]; 2],
}

impl Survey {
    fn of(wkb: &[u8]) -> Result<Self> {
        let mut survey = Self { header: Header::of(wkb)?, parts: 0, vertices: 0, open_lines: 0, ends: [[0.0; 4]; 2] };
        visit(wkb, &mut survey)?;
        Ok(survey)
    }

    fn number_of_point(&self, place: usize) -> Option<f64> {
        (self.header.kind == Kind::Point && self.vertices == 1).then(|| self.ends[0][place])
    }

    fn is_closed(&self) -> bool {
        match self.header.kind {
            Kind::LineString | Kind::MultiLineString => self.vertices > 0 && self.open_lines == 0,
            kind => kind != Kind::GeometryCollection,
        }
    }
}

impl WkbVisitor for Survey {
    fn begin(&mut self, header: Header, parts: usize) {
        if header.kind == self.header.kind {
            self.parts = parts;
        }
    }

    fn positions(&mut self, header: Header, bytes: &[u8]) {
        let mut vertices = bytes.chunks_exact(8 * header.dimensions.count());
        let count = vertices.len();
        for (end, vertex) in self.ends.iter_mut().zip([vertices.clone().next(), vertices.next_back()]) {
            end.iter_mut().zip(header.numbers(vertex.unwrap_or_default())).for_each(|(place, number)| *place = number);
        }
        let [first, last] = &self.ends;
        let is_empty_point = header.kind == Kind::Point && first[0].is_nan() && first[1].is_nan();
        self.vertices += count - usize::from(is_empty_point);
        self.open_lines += usize::from(count < 2 || first[..2] != last[..2]);
    }
}

fn surveys<A, T>(declared: Declaration, result: impl Fn(&Survey) -> Option<T> + Send + Sync + 'static) -> Function
where
    A: Array + FromIterator<Option<T>> + 'static,
{
    declared.computes(move |args| {
        let geometries = args.geometries("g")?;
        args.build::<A, T>(|row| Ok(result(&Survey::of(some!(geometries.get(row)).0)?)))
    })
}

fn end_of_line(declared: Declaration, end: usize) -> Function {
    declared.computes(move |args| {
        let (geometries, mut points) = (args.geometries("g")?, GeometryBuilder::default());
        for row in 0..args.rows() {
            let survey = geometries.get(row).map(|(wkb, _)| Survey::of(wkb)).transpose()?;
            match survey.filter(|survey| survey.header.kind == Kind::LineString && survey.vertices > 0) {
                Some(Survey { header, ends, .. }) => points.push_with(geometries.crs(row), |wkb| {
                    write_header(Kind::Point, header.dimensions, wkb);
                    wkb.extend(ends[end][..header.dimensions.count()].iter().flat_map(|number| number.to_le_bytes()));
                    Ok(())
                })?,
                None => points.push_null(),
            }
        }
        Ok(points.finish())
    })
}
