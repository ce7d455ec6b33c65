//! Reads ISO and extended WKB of either byte order, trusting none of its counts.

use geo::{
    Coord, Geometry, GeometryCollection, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon, Rect,
};

use crate::{Error, Result};

/// How deep collections may nest.
pub const MAX_DEPTH: usize = 32;

const EXTENDED_Z: u32 = 0x8000_0000;
const EXTENDED_M: u32 = 0x4000_0000;
const EXTENDED_SRID: u32 = 0x2000_0000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Point = 1,
    LineString,
    Polygon,
    MultiPoint,
    MultiLineString,
    MultiPolygon,
    GeometryCollection,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Point,
        Self::LineString,
        Self::Polygon,
        Self::MultiPoint,
        Self::MultiLineString,
        Self::MultiPolygon,
        Self::GeometryCollection,
    ];

    /// The one kind that the parts of a multi-geometry have.
    pub fn part(self) -> Option<Self> {
        match self {
            Self::MultiPoint => Some(Self::Point),
            Self::MultiLineString => Some(Self::LineString),
            Self::MultiPolygon => Some(Self::Polygon),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dimensions {
    pub z: bool,
    pub m: bool,
}

impl Dimensions {
    pub const XY: Self = Self { z: false, m: false };

    #[inline]
    pub fn count(self) -> usize {
        2 + usize::from(self.z) + usize::from(self.m)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub kind: Kind,
    pub dimensions: Dimensions,
    /// Only extended WKB has one.
    pub srid: Option<u32>,
    little_endian: bool,
}

impl Header {
    pub fn of(wkb: &[u8]) -> Result<Self> {
        Cursor(wkb).header()
    }

    #[inline]
    fn number(&self, bytes: [u8; 8]) -> f64 {
        if self.little_endian { f64::from_le_bytes(bytes) } else { f64::from_be_bytes(bytes) }
    }

    /// The x and y of each position in the `bytes` that a visitor was given.
    #[inline]
    pub fn coords(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = Coord> {
        let numbers = bytes.as_chunks::<8>().0;
        numbers
            .chunks_exact(self.dimensions.count())
            .map(move |at| Coord { x: self.number(at[0]), y: self.number(at[1]) })
    }

    /// Every number in those bytes, z and m included.
    pub fn numbers(self, bytes: &[u8]) -> impl Iterator<Item = f64> {
        bytes.as_chunks::<8>().0.iter().map(move |number| self.number(*number))
    }
}

/// Is told the pieces of a geometry in the order of its WKB.
pub trait WkbVisitor {
    /// `parts` counts a polygon's rings or a collection's members, and is 1 for a point or a line.
    fn begin(&mut self, _header: Header, _parts: usize) {}
    /// The positions of a point, a line or a ring.
    fn positions(&mut self, _header: Header, _bytes: &[u8]) {}
    fn end(&mut self, _header: Header) {}
}

pub fn visit(wkb: &[u8], visitor: &mut impl WkbVisitor) -> Result<()> {
    Cursor(wkb).geometry(None, 0, visitor)
}

#[cold]
fn malformed(reason: impl std::fmt::Display) -> Error {
    Error::data(format!("the geometry is not valid WKB: {reason}"))
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| malformed("it ends too soon"))
    }

    #[inline]
    fn word(&mut self, little_endian: bool) -> Result<u32> {
        let bytes = self.take(4)?.as_chunks::<4>().0[0];
        Ok(if little_endian { u32::from_le_bytes(bytes) } else { u32::from_be_bytes(bytes) })
    }

    /// A count of things that take at least `size` bytes each.
    fn count(&mut self, header: Header, size: usize) -> Result<usize> {
        let count = self.word(header.little_endian)? as usize;
        if count > self.0.len() / size { Err(malformed("it ends too soon")) } else { Ok(count) }
    }

    #[inline]
    fn header(&mut self) -> Result<Header> {
        let little_endian = match self.take(1)?[0] {
            order @ (0 | 1) => order == 1,
            order => return Err(malformed(format_args!("{order} is no byte order"))),
        };
        let word = self.word(little_endian)?;
        let code = word & !(EXTENDED_Z | EXTENDED_M | EXTENDED_SRID);
        let kind = Kind::ALL.into_iter().find(|kind| code < 4000 && *kind as u32 == code % 1000).ok_or_else(|| {
            Error::data(format!(
                "WKB of type {code} is not supported: only points, lines, polygons and their collections are"
            ))
        })?;
        let z = word & EXTENDED_Z != 0 || (code / 1000) & 1 != 0;
        let m = word & EXTENDED_M != 0 || (code / 1000) & 2 != 0;
        let srid = if word & EXTENDED_SRID != 0 { Some(self.word(little_endian)?) } else { None };
        Ok(Header { kind, dimensions: Dimensions { z, m }, srid, little_endian })
    }

    fn geometry(&mut self, expected: Option<Kind>, depth: usize, visitor: &mut impl WkbVisitor) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::data(format!("the geometry nests collections more than {MAX_DEPTH} deep")));
        }
        let header = self.header()?;
        if let Some(expected) = expected.filter(|expected| *expected != header.kind) {
            return Err(malformed(format_args!("a Multi{expected:?} holds a {:?}", header.kind)));
        }
        let position_size = 8 * header.dimensions.count();
        let parts = if matches!(header.kind, Kind::Point | Kind::LineString) { 1 } else { self.count(header, 4)? };
        visitor.begin(header, parts);
        for _ in 0..parts {
            match header.kind {
                Kind::Point => visitor.positions(header, self.take(position_size)?),
                Kind::LineString | Kind::Polygon => {
                    let count = self.count(header, position_size)?;
                    visitor.positions(header, self.take(count * position_size)?);
                }
                kind => self.geometry(kind.part(), depth + 1, visitor)?,
            }
        }
        visitor.end(header);
        Ok(())
    }
}

/// Fails unless the bytes are sound, so that they can go to a library that trusts them.
pub fn check(wkb: &[u8]) -> Result<()> {
    struct Nothing;
    impl WkbVisitor for Nothing {}
    visit(wkb, &mut Nothing)
}

#[inline]
pub(super) fn is_empty_point(coord: &Coord) -> bool {
    coord.x.is_nan() && coord.y.is_nan()
}

/// The x and y of a point, without allocating; `None` if it is empty. Another kind of geometry is an error.
pub fn point_from_wkb(wkb: &[u8]) -> Result<Option<Coord>> {
    let mut cursor = Cursor(wkb);
    let header = cursor.header()?;
    if header.kind != Kind::Point {
        return Err(Error::query(format!("expected a point, but the geometry is a {:?}", header.kind)));
    }
    Ok(header.coords(cursor.take(8 * header.dimensions.count())?).find(|coord| !is_empty_point(coord)))
}

/// Drops z and m, and closes open rings. `geo` has no empty point: one becomes an empty `MultiPoint`, or is left out of one.
pub fn from_wkb(wkb: &[u8]) -> Result<Geometry> {
    #[derive(Default)]
    struct Builder {
        rings: Vec<LineString>,
        /// Finished geometries, and where among them the members of each open collection start.
        done: Vec<Geometry>,
        starts: Vec<usize>,
    }

    impl WkbVisitor for Builder {
        fn begin(&mut self, header: Header, _parts: usize) {
            if header.kind >= Kind::MultiPoint {
                self.starts.push(self.done.len());
            }
        }

        fn positions(&mut self, header: Header, bytes: &[u8]) {
            let mut coords = header.coords(bytes);
            match header.kind {
                Kind::Point => self.done.push(match coords.find(|coord| !is_empty_point(coord)) {
                    Some(coord) => Point(coord).into(),
                    None => MultiPoint::<f64>(Vec::new()).into(),
                }),
                Kind::LineString => self.done.push(LineString(coords.collect()).into()),
                _ => self.rings.push(LineString(coords.collect())),
            }
        }

        fn end(&mut self, header: Header) {
            let geometry = match header.kind {
                Kind::Point | Kind::LineString => return,
                Kind::Polygon => {
                    let mut rings = self.rings.drain(..);
                    Polygon::new(rings.next().unwrap_or(LineString(Vec::new())), rings.collect()).into()
                }
                kind => collect(kind, self.done.split_off(self.starts.pop().unwrap_or(0))),
            };
            self.done.push(geometry);
        }
    }

    let mut builder = Builder::default();
    visit(wkb, &mut builder)?;
    builder.done.pop().ok_or_else(|| malformed("it is empty"))
}

fn collect(kind: Kind, members: Vec<Geometry>) -> Geometry {
    fn only<T: TryFrom<Geometry>>(members: Vec<Geometry>) -> Vec<T> {
        members.into_iter().filter_map(|member| member.try_into().ok()).collect()
    }
    match kind {
        Kind::MultiPoint => MultiPoint::<f64>(only(members)).into(),
        Kind::MultiLineString => MultiLineString::<f64>(only(members)).into(),
        Kind::MultiPolygon => MultiPolygon::<f64>(only(members)).into(),
        _ => Geometry::GeometryCollection(GeometryCollection(members)),
    }
}

/// The bounding box, without allocating; `None` if the geometry is empty.
pub fn bounds(wkb: &[u8]) -> Result<Option<Rect>> {
    struct Bounds(Coord, Coord);
    impl WkbVisitor for Bounds {
        fn positions(&mut self, header: Header, bytes: &[u8]) {
            for Coord { x, y } in header.coords(bytes) {
                self.0 = Coord { x: self.0.x.min(x), y: self.0.y.min(y) };
                self.1 = Coord { x: self.1.x.max(x), y: self.1.y.max(y) };
            }
        }
    }
    let far = Coord { x: f64::INFINITY, y: f64::INFINITY };
    let mut found = Bounds(far, -far);
    visit(wkb, &mut found)?;
    let Bounds(min, max) = found;
    Ok((min.x <= max.x && min.y <= max.y).then(|| Rect::new(min, max)))
}
