//! A geometry in pixel coordinates, cut into short chains that can be found by row.

use geo::{Coord, Geometry, LineString, Polygon};
use sedonaj_model::Window;
use sedonaj_model::geometry::assemble;
use smallvec::SmallVec;

/// A fractional column and row.
pub(super) type Vertex = Coord;

const EDGES_PER_CHAIN: usize = 64;
const CHAINS_PER_GROUP: usize = 64;
/// Fewer vertices are not worth trimming.
const LEAST_TRIMMED: usize = 256;
/// More pixels than a thin line or a rounded crossing strays.
const MARGIN: i64 = 4;
/// Coordinates are cut off here, so that the product of two differences stays finite.
const FARTHEST: f64 = 1e150;

#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { left: f64::MAX, top: f64::MAX, right: f64::MIN, bottom: f64::MIN };

    pub fn of(vertices: &[Vertex]) -> Self {
        vertices
            .iter()
            .fold(Self::EMPTY, |extent, &Coord { x, y }| extent.union(Self { left: x, top: y, right: x, bottom: y }))
    }

    #[inline]
    pub fn of_chains<'a>(chains: impl IntoIterator<Item = &'a Chain>) -> Self {
        chains.into_iter().fold(Self::EMPTY, |extent, chain| extent.union(chain.extent))
    }

    #[inline]
    pub fn of_window(window: Window) -> Self {
        let (right, bottom) = (window.columns().end as f64, window.rows().end as f64);
        Self { left: window.x as f64, top: window.y as f64, right, bottom }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        // No coordinate is NaN, and `f64::min` would pay for checking that.
        let (least, most) = (|a: f64, b: f64| if b < a { b } else { a }, |a: f64, b: f64| if b > a { b } else { a });
        Self {
            left: least(self.left, other.left),
            top: least(self.top, other.top),
            right: most(self.right, other.right),
            bottom: most(self.bottom, other.bottom),
        }
    }

    /// Borders count.
    #[inline]
    pub fn meets(&self, other: &Self) -> bool {
        self.left <= other.right && other.left <= self.right && self.top <= other.bottom && other.top <= self.bottom
    }

    /// The pixels of `within` whose centre, or else any point, lies in this box.
    pub fn pixels(&self, by_centre: bool, within: Window) -> Option<Window> {
        let Self { left, top, right, bottom } = *self;
        match by_centre {
            true => {
                cut([(left + 0.5).floor(), (top - 0.5).ceil(), (right + 0.5).floor(), (bottom - 0.5).ceil()], within)
            }
            false => cut([left.floor(), top.floor(), right.floor() + 1.0, bottom.floor() + 1.0], within),
        }
    }

    pub fn rounded_outward(&self, within: Window) -> Option<Window> {
        cut([self.left.floor(), self.top.floor(), self.right.ceil(), self.bottom.ceil()], within)
    }
}

fn cut([left, top, right, bottom]: [f64; 4], within: Window) -> Option<Window> {
    let columns = (left as i64).max(within.x)..(right as i64).min(within.columns().end);
    let rows = (top as i64).max(within.y)..(bottom as i64).min(within.rows().end);
    (!columns.is_empty() && !rows.is_empty()).then(|| Window::spanning(columns, rows))
}

/// A segment with its upper end first, so that two zones that share it compute the same crossings.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub top: Vertex,
    pub bottom: Vertex,
}

impl Edge {
    #[inline(always)]
    pub fn new(a: Vertex, b: Vertex) -> Self {
        // Indexing compiles without a branch, which would be mispredicted for every other edge.
        let (ends, flipped) = ([a, b], usize::from(b.y < a.y));
        Self { top: ends[flipped], bottom: ends[1 - flipped] }
    }

    /// The column where an edge that is not level crosses `y`.
    #[inline(always)]
    pub fn x_at(&self, y: f64) -> f64 {
        // Measuring from an end that is very far away would round the whole grid to nothing.
        let from = if self.top.y < -1e9 && self.bottom.y < -self.top.y { self.bottom } else { self.top };
        (y - from.y) * (self.bottom.x - self.top.x) / (self.bottom.y - self.top.y) + from.x
    }

    /// The box of this edge's part between two values of y.
    pub fn between(&self, top: f64, bottom: f64) -> Extent {
        if self.bottom.y < top || bottom < self.top.y {
            return Extent::EMPTY;
        }
        let first = if self.top.y < top { Coord { x: self.x_at(top), y: top } } else { self.top };
        let last = if bottom < self.bottom.y { Coord { x: self.x_at(bottom), y: bottom } } else { self.bottom };
        Extent::of(&[first, last])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Point,
    Line,
    /// With the sign that makes the area of a shell positive, and that of a hole negative.
    Ring(f64),
}

/// Consecutive vertices of a ring or line, or one point.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chain {
    pub extent: Extent,
    pub kind: Kind,
    /// A number that the chains of one polygon, line or point share.
    pub part: u32,
    /// One that those of a ring share.
    path: u32,
    pub first: usize,
    pub last: usize,
}

#[derive(Debug)]
pub(super) struct Outline {
    pub extent: Extent,
    vertices: Vec<Vertex>,
    /// By their top.
    chains: SmallVec<[Chain; 1]>,
    /// The lowest bottom in each group of chains.
    reach: SmallVec<[f64; 1]>,
}

impl Outline {
    /// `geometry` is in pixel coordinates.
    pub fn new(geometry: &Geometry) -> Self {
        let mut builder = Builder::default();
        builder.geometry(geometry);
        Self::of(Extent::of_chains(&builder.chains), builder.vertices, builder.chains)
    }

    fn of(extent: Extent, vertices: Vec<Vertex>, mut chains: SmallVec<[Chain; 1]>) -> Self {
        chains.sort_unstable_by(|a, b| a.extent.top.total_cmp(&b.extent.top));
        let reach = chains.chunks(CHAINS_PER_GROUP).map(|group| Extent::of_chains(group).bottom).collect();
        Self { extent, vertices, chains, reach }
    }

    /// Without what has no bearing on `grid`, so that a tile holds little of a country's border. Of a ring's chain
    /// beside the grid, the ends are enough.
    pub fn near(self, grid: Window) -> Self {
        if self.vertices.len() < LEAST_TRIMMED {
            return self;
        }
        let near = Extent::of_window(grid.grown(MARGIN));
        if self.chains.iter().all(|chain| chain.extent.meets(&near)) {
            return self;
        }
        let (mut vertices, mut chains) = (Vec::new(), SmallVec::new());
        for chain in self.chains_between(near.top, near.bottom) {
            let first = vertices.len();
            match chain.kind {
                _ if chain.extent.meets(&near) => vertices.extend_from_slice(self.vertices(chain)),
                Kind::Ring(_) => vertices.extend([self.vertices[chain.first], self.vertices[chain.last]]),
                Kind::Line | Kind::Point => continue,
            }
            chains.push(Chain { first, last: vertices.len() - 1, ..*chain });
        }
        Self::of(self.extent, vertices, chains)
    }

    /// Where chains were left out above or below the grid, a straight edge takes their place.
    pub fn geometry(&self) -> Geometry {
        let path = |chains: &[&Chain]| -> LineString {
            let mut path = Vec::new();
            for vertices in chains.iter().map(|chain| self.vertices(chain)) {
                path.pop_if(|last| *last == vertices[0]);
                path.extend_from_slice(vertices);
            }
            path.into()
        };
        let mut members = Vec::new();
        for part in self.chains_between(f64::MIN, f64::MAX).chunk_by(|a, b| a.part == b.part) {
            match part[0].kind {
                Kind::Point => members.push(Geometry::Point(self.vertices[part[0].first].into())),
                Kind::Line => members.extend(part.chunk_by(|a, b| a.last == b.first).map(|run| path(run).into())),
                Kind::Ring(_) => {
                    let mut rings = part.chunk_by(|a, b| a.path == b.path).map(path);
                    members.extend(rings.next().map(|shell| Polygon::new(shell, rings.collect()).into()));
                }
            }
        }
        assemble(members)
    }

    pub fn bytes(&self) -> usize {
        self.vertices.capacity() * size_of::<Vertex>() + self.chains.capacity() * size_of::<Chain>()
    }

    /// Touches the first few cache lines of vertices; the processor foresees the rest.
    #[inline]
    pub fn prefetch(&self) {
        std::hint::black_box(self.vertices.iter().step_by(4).take(8).map(|vertex| vertex.x).sum::<f64>());
    }

    pub fn chains(&self) -> &[Chain] {
        &self.chains
    }

    #[inline]
    pub fn vertices(&self, chain: &Chain) -> &[Vertex] {
        &self.vertices[chain.first..=chain.last]
    }

    pub fn edges(&self, chain: &Chain) -> impl Iterator<Item = Edge> {
        let vertices = self.vertices(chain);
        let ends = &vertices[usize::from(vertices.len() > 1)..];
        vertices.iter().zip(ends).map(|(&a, &b)| Edge::new(a, b))
    }

    pub fn has_only_rings(&self) -> bool {
        self.chains.iter().all(|chain| matches!(chain.kind, Kind::Ring(_)))
    }

    /// The chains that reach between two values of y, part by part.
    #[inline]
    pub fn chains_between(&self, top: f64, bottom: f64) -> SmallVec<[&Chain; 8]> {
        let mut near: SmallVec<[&Chain; 8]> = SmallVec::new();
        for (group, &reach) in self.chains.chunks(CHAINS_PER_GROUP).zip(&self.reach) {
            if bottom < group[0].extent.top {
                break;
            }
            if top <= reach {
                near.extend(group.iter().filter(|chain| top <= chain.extent.bottom && chain.extent.top <= bottom));
            }
        }
        near.sort_unstable_by_key(|chain| chain.first);
        near
    }

    /// Gives each edge of a ring's chain that bears on what is inside `window`. A chain that stays to
    /// its left winds around it as the straight way between its ends does.
    #[inline(always)]
    pub fn for_each_edge_around(&self, chain: &Chain, window: &Extent, mut edge: impl FnMut(Vertex, Vertex)) {
        let ends = [self.vertices[chain.first], self.vertices[chain.last]];
        if chain.extent.left <= window.right {
            let vertices = if chain.extent.right < window.left { &ends } else { self.vertices(chain) };
            for pair in vertices.windows(2) {
                edge(pair[0], pair[1]);
            }
        }
    }

    /// Whether a point or an edge lies in `window` or on its border.
    pub fn reaches(&self, window: Window) -> bool {
        let window = Extent::of_window(window);
        let near = self.chains.iter().filter(|chain| chain.extent.meets(&window));
        near.flat_map(|chain| self.edges(chain)).any(|edge| edge.between(window.top, window.bottom).meets(&window))
    }
}

#[derive(Default)]
struct Builder {
    vertices: Vec<Vertex>,
    chains: SmallVec<[Chain; 1]>,
    parts: u32,
}

impl Builder {
    fn geometry(&mut self, geometry: &Geometry) {
        match geometry {
            Geometry::Point(point) => self.part(&[point.0], Kind::Point),
            Geometry::MultiPoint(points) => points.iter().for_each(|point| self.part(&[point.0], Kind::Point)),
            Geometry::Line(line) => self.part(&[line.start, line.end], Kind::Line),
            Geometry::LineString(line) => self.part(&line.0, Kind::Line),
            Geometry::MultiLineString(lines) => lines.iter().for_each(|line| self.part(&line.0, Kind::Line)),
            Geometry::Polygon(polygon) => self.polygon(polygon),
            Geometry::MultiPolygon(polygons) => polygons.iter().for_each(|polygon| self.polygon(polygon)),
            Geometry::Rect(rect) => self.polygon(&rect.to_polygon()),
            Geometry::Triangle(triangle) => self.polygon(&triangle.to_polygon()),
            Geometry::GeometryCollection(members) => members.iter().for_each(|member| self.geometry(member)),
        }
    }

    fn part(&mut self, path: &[Coord], kind: Kind) {
        self.path(path, kind);
        self.parts += 1;
    }

    fn polygon(&mut self, polygon: &Polygon) {
        self.path(&polygon.exterior().0, Kind::Ring(1.0));
        polygon.interiors().iter().for_each(|hole| self.path(&hole.0, Kind::Ring(-1.0)));
        self.parts += 1;
    }

    fn path(&mut self, path: &[Coord], kind: Kind) {
        if path.is_empty() {
            return;
        }
        let start = self.vertices.len();
        let near = |value: f64| if value.abs() < FARTHEST { value } else { FARTHEST.copysign(value) };
        self.vertices.extend(path.iter().map(|at| Coord { x: near(at.x), y: near(at.y) }));
        let kind = match kind {
            Kind::Ring(sign) => Kind::Ring(sign * signed_area(&self.vertices[start..]).signum()),
            other => other,
        };
        let end = self.vertices.len() - 1;
        for first in (start..end.max(start + 1)).step_by(EDGES_PER_CHAIN) {
            let last = end.min(first + EDGES_PER_CHAIN);
            let extent = Extent::of(&self.vertices[first..=last]);
            self.chains.push(Chain { extent, kind, part: self.parts, path: start as u32, first, last });
        }
    }
}

/// Of a closed ring: positive if its left side runs down the rows.
fn signed_area(ring: &[Vertex]) -> f64 {
    ring.windows(2).map(|pair| (ring[0].x - (pair[0].x + pair[1].x) / 2.0) * (pair[1].y - pair[0].y)).sum()
}
