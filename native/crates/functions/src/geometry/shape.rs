//! A geometry with its heights and measures, for the functions that only rearrange or move vertices.

use sedonaj_model::Result;
use sedonaj_model::geometry::{Dimensions, Header, Kind, WkbVisitor, visit, write_header, write_numbers};

/// x, y, z and m; 0 for those that the geometry lacks.
pub type Vertex = [f64; 4];

#[derive(Clone)]
pub struct Shape {
    pub kind: Kind,
    pub dimensions: Dimensions,
    /// A polygon's rings, or the one path of a line or a point, which may be empty.
    pub paths: Vec<Vec<Vertex>>,
    pub parts: Vec<Self>,
}

/// The collections that are open, and at last the whole.
struct Reading(Vec<Shape>);

impl WkbVisitor for Reading {
    fn begin(&mut self, Header { kind, dimensions, .. }: Header, _parts: usize) {
        self.0.push(Shape { kind, dimensions, paths: Vec::new(), parts: Vec::new() });
    }

    fn positions(&mut self, header: Header, bytes: &[u8]) {
        let vertex = |bytes| {
            let mut numbers = header.numbers(bytes);
            [true, true, header.dimensions.z, header.dimensions.m]
                .map(|has| has.then(|| numbers.next()).flatten().unwrap_or(0.0))
        };
        let is_nowhere = |at: &Vertex| header.kind == Kind::Point && at[0].is_nan() && at[1].is_nan();
        let path = bytes.chunks_exact(8 * header.dimensions.count()).map(vertex).filter(|at| !is_nowhere(at));
        self.0.last_mut().expect("it has begun").paths.push(path.collect());
    }

    fn end(&mut self, _: Header) {
        if let Some(outer) = self.0.len().checked_sub(2) {
            let part = self.0.remove(outer + 1);
            self.0[outer].parts.push(part);
        }
    }
}

impl Shape {
    pub fn read(wkb: &[u8]) -> Result<Self> {
        let mut reading = Reading(Vec::new());
        visit(wkb, &mut reading).map(|()| reading.0.remove(0))
    }

    /// A point, line or polygon with this one's dimensions.
    pub fn like(&self, kind: Kind, paths: Vec<Vec<Vertex>>) -> Self {
        Self { kind, dimensions: self.dimensions, paths, parts: Vec::new() }
    }

    pub fn point(&self, at: Vertex) -> Self {
        self.like(Kind::Point, vec![vec![at]])
    }

    /// Those that all have.
    pub fn shared_dimensions(shapes: &[Self]) -> Dimensions {
        let all = |has: fn(&Self) -> bool| !shapes.is_empty() && shapes.iter().all(has);
        Dimensions { z: all(|shape| shape.dimensions.z), m: all(|shape| shape.dimensions.m) }
    }

    /// A multi-geometry if all the parts suit one, and else a collection.
    pub fn collection(parts: Vec<Self>) -> Self {
        let suits = |kind: &Kind| !parts.is_empty() && parts.iter().all(|part| Some(part.kind) == kind.part());
        let kind = Kind::ALL.into_iter().find(suits).unwrap_or(Kind::GeometryCollection);
        Self { kind, dimensions: Self::shared_dimensions(&parts), paths: Vec::new(), parts }
    }

    pub fn is_collection(&self) -> bool {
        self.kind > Kind::Polygon
    }

    /// Each point, line and polygon.
    pub fn leaves(&self) -> Vec<&Self> {
        if self.is_collection() { self.parts.iter().flat_map(Self::leaves).collect() } else { vec![self] }
    }

    pub fn vertices(&self) -> impl Iterator<Item = Vertex> {
        self.leaves().into_iter().flat_map(|leaf| &leaf.paths).flatten().copied()
    }

    /// A line's vertices.
    pub fn line(&self) -> Option<&[Vertex]> {
        (self.kind == Kind::LineString).then(|| &self.paths[0][..])
    }

    pub fn with_paths(mut self, change: &impl Fn(&mut Vec<Vertex>)) -> Self {
        self.paths.iter_mut().for_each(change);
        Self { parts: self.parts.into_iter().map(|part| part.with_paths(change)).collect(), ..self }
    }

    pub fn with_vertices(self, change: impl Fn(Vertex) -> Vertex) -> Self {
        self.with_paths(&|path| path.iter_mut().for_each(|at| *at = change(*at)))
    }

    /// Every part gets the dimensions of the whole.
    pub fn to_wkb(&self) -> Vec<u8> {
        let mut wkb = Vec::new();
        self.write(self.dimensions, write_header, &mut wkb);
        wkb
    }

    /// PostGIS has flags where ISO has other codes.
    pub fn to_extended_wkb(&self, srid: Option<u32>) -> Vec<u8> {
        const HAS_SRID: u8 = 0x20;
        let mut wkb = Vec::new();
        self.write(
            self.dimensions,
            |kind, Dimensions { z, m }, out| out.extend([1, kind as u8, 0, 0, u8::from(z) << 7 | u8::from(m) << 6]),
            &mut wkb,
        );
        if let Some(srid) = srid {
            wkb[4] |= HAS_SRID;
            wkb.splice(5..5, srid.to_le_bytes());
        }
        wkb
    }

    fn write(&self, dimensions: Dimensions, header: fn(Kind, Dimensions, &mut Vec<u8>), out: &mut Vec<u8>) {
        header(self.kind, dimensions, out);
        if self.kind >= Kind::Polygon {
            out.extend(((self.paths.len() + self.parts.len()) as u32).to_le_bytes());
        }
        for mut path in self.paths.iter().map(Vec::as_slice) {
            match self.kind {
                Kind::Point if path.is_empty() => path = &[[f64::NAN; 4]],
                Kind::Point => {}
                _ => out.extend((path.len() as u32).to_le_bytes()),
            }
            let numbers =
                |&[x, y, z, m]: &Vertex| [Some(x), Some(y), dimensions.z.then_some(z), dimensions.m.then_some(m)];
            write_numbers(path.iter().flat_map(numbers).flatten(), out);
        }
        self.parts.iter().for_each(|part| part.write(dimensions, header, out));
    }
}
