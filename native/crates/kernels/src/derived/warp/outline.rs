//! What a grid covers in another CRS.

use geo::{Coord, Rect};
use itertools::{Itertools, iproduct};
use sedonaj_model::crs::{Transformer, is_finite, nearest_turn};
use sedonaj_model::{Crs, Grid, Result};

/// Along each side of the lattice on which a grid is searched, when its edges do not tell.
const LATTICE_STEPS: usize = 120;
/// Of a step, in search of the rim or the tear that it crosses.
const HALVINGS: usize = 30;
/// The share of a length that counts as a rounding error.
const SLACK: f64 = 1e-6;

pub struct Outline {
    pub extent: Rect,
    /// What the grid's own diagonal has become.
    pub diagonal: f64,
    /// Whether the extent is exactly one turn wide.
    pub goes_round: bool,
}

#[derive(Clone, Copy)]
struct Sample {
    pixel: Coord,
    /// Not finite if there is none.
    place: Coord,
}

/// Two neighbouring samples.
type Step = [Sample; 2];

impl Outline {
    /// `None` if no part of the grid has a place in the CRS.
    pub fn of(grid: &Grid, crs: &Crs) -> Result<Option<Self>> {
        let passage = Transformer::between(grid.crs.as_ref(), Some(crs))?;
        let survey = Survey { grid, turn: passage.as_ref().and(crs.turn()), passage };
        let mut steps = survey.edges()?;
        let ends = [steps[0][0], steps[steps.len() / 2][0]];
        let mut further = Vec::new();
        let is_bounded = survey.passage.is_none() || survey.is_bounded_by(&steps)?;
        if !is_bounded {
            steps = survey.lattice()?;
            further = [survey.breaks(&steps)?, survey.poles(crs)?].concat();
        }
        let all = ends.iter().chain(steps.iter().flatten()).chain(&further);
        let mut places = all.map(|sample| sample.place).filter(is_finite).collect_vec();

        let goes_round = survey.goes_round(&steps, &places);
        let mut is_cut = false;
        match survey.turn.and(crs.world_width()) {
            Some((west, turn)) => {
                if goes_round {
                    span_turn(&mut places, west, turn)
                } else {
                    join_across_seam(&mut places, west, turn)
                }
                // As the web map does, because a pole may lie infinitely far out.
                places.iter_mut().for_each(|place| place.y = place.y.clamp(-turn / 2.0, turn / 2.0));
            }
            None if survey.passage.is_some() => is_cut = cut_to_length(&mut places, crs.girth()),
            None => {}
        }
        let Some(extent) = bounds(&places) else { return Ok(None) };
        let has_corners = !goes_round && !is_cut && ends.iter().all(|end| is_finite(&end.place));
        let corners = has_corners.then(|| places[1] - places[0]);
        let is_slanted = |span: &Coord| span.x.abs() > SLACK * extent.width() && span.y.abs() > SLACK * extent.height();
        let span = corners.filter(is_slanted).unwrap_or(extent.max() - extent.min());
        let (spanned, usual) = (length(span), survey.usual_diagonal(&steps));
        // Corners that land side by side, or at the two ends of the map, say nothing of the pixels.
        let misleads = !is_bounded && !goes_round && (spanned < usual / 4.0 || spanned > usual * 4.0);
        let diagonal = if misleads { usual } else { spanned };
        Ok(Some(Self { extent, diagonal, goes_round }))
    }
}

struct Survey<'a> {
    grid: &'a Grid,
    passage: Option<Transformer>,
    /// After how many units the places' x repeats.
    turn: Option<f64>,
}

impl Survey<'_> {
    fn samples(&self, pixels: impl Iterator<Item = Coord>) -> Result<Vec<Sample>> {
        let pixels = pixels.collect_vec();
        let mut places = pixels.iter().map(|pixel| self.grid.transform.to_world(pixel.x, pixel.y).into()).collect_vec();
        self.passage.iter().try_for_each(|passage| passage.transform_places(&mut places))?;
        Ok(pixels.into_iter().zip(places).map(|(pixel, place)| Sample { pixel, place }).collect())
    }

    fn node(&self, (across, down): (usize, usize), steps: usize) -> Coord {
        let share = |step: usize, side: i64| step as f64 * side as f64 / steps as f64;
        Coord { x: share(across, self.grid.width), y: share(down, self.grid.height) }
    }

    /// Round the grid from its first corner, at the points that gdalwarp takes.
    fn edges(&self) -> Result<Vec<Step>> {
        let steps = (self.grid.width.min(self.grid.height) / 50).clamp(20, 100) as usize;
        let outward = || (0..steps).map(|step| (step, 0)).chain((0..steps).map(|step| (steps, step)));
        let nodes = outward().chain(outward().map(|(across, down)| (steps - across, steps - down)));
        let ring = self.samples(nodes.map(|node| self.node(node, steps)))?;
        Ok(ring.into_iter().circular_tuple_windows().map(|(one, next)| [one, next]).collect())
    }

    fn lattice(&self) -> Result<Vec<Step>> {
        let nodes = iproduct!(0..=LATTICE_STEPS, 0..=LATTICE_STEPS);
        let samples = self.samples(nodes.map(|(down, across)| self.node((across, down), LATTICE_STEPS)))?;
        let across = samples.chunks(LATTICE_STEPS + 1).flat_map(|row| row.iter().zip(&row[1..]));
        let down = samples.iter().zip(&samples[LATTICE_STEPS + 1..]);
        Ok(across.chain(down).map(|(one, next)| [*one, *next]).collect())
    }

    /// Whether the grid's edges are its outermost parts in the other CRS too.
    fn is_bounded_by(&self, edges: &[Step]) -> Result<bool> {
        let own = self.grid.extent();
        let is_wide = self.grid.crs.as_ref().is_some_and(|crs| own.width().max(own.height()) > crs.girth() / 3.0);
        let places = edges.iter().map(|[sample, _]| sample.place).collect_vec();
        Ok(!is_wide
            && places.iter().all(is_finite)
            && !self.goes_round(edges, &places)
            && self.breaks(edges)?.is_empty())
    }

    /// NaN unless both ends have a place.
    fn reach(&self, [one, other]: &Step) -> Coord {
        let reach = Coord { x: nearest_turn(other.place.x, one.place.x, self.turn), ..other.place } - one.place;
        if is_finite(&reach) { reach } else { Coord { x: f64::NAN, y: f64::NAN } }
    }

    /// The length of the grid's diagonal at the scale that most steps have.
    fn usual_diagonal(&self, steps: &[Step]) -> f64 {
        let scale = |step: &Step| length(self.reach(step)) / length(step[1].pixel - step[0].pixel);
        median(steps.iter().map(scale).filter(|scale| scale.is_normal()))
            * libm::hypot(self.grid.width as f64, self.grid.height as f64)
    }

    /// Whether no gap in x is wider than the steps themselves leave.
    fn goes_round(&self, steps: &[Step], places: &[Coord]) -> bool {
        let longest = || steps.iter().map(|step| self.reach(step).x.abs()).fold(0.0, f64::max);
        self.turn.and_then(|turn| widest_gap(places, turn)).is_some_and(|(_, gap)| gap <= longest() * (1.0 + SLACK))
    }

    /// Samples close on both sides of each rim or tear that a step crosses.
    fn breaks(&self, steps: &[Step]) -> Result<Vec<Sample>> {
        let length = |step: &Step| length(self.reach(step));
        let crosses_rim = |[one, other]: &Step| is_finite(&one.place) != is_finite(&other.place);
        let usual = median(steps.iter().map(length).filter(|length| length.is_finite()));
        let mut open =
            steps.iter().copied().filter(|step| crosses_rim(step) || length(step) > 4.0 * usual).collect_vec();
        for _ in 0..HALVINGS {
            if open.is_empty() {
                break;
            }
            let middles = self.samples(open.iter().map(|[one, other]| (one.pixel + other.pixel) / 2.0))?;
            // Halving a step halves its length, unless it jumps.
            let broken = |(step, middle): (Step, Sample)| {
                let halves = [[step[0], middle], [middle, step[1]]];
                halves.into_iter().filter(move |half| crosses_rim(half) || length(half) > 0.75 * length(&step))
            };
            open = open.into_iter().zip(middles).flat_map(broken).collect();
        }
        Ok(open.into_iter().flatten().collect())
    }

    /// The poles of `crs` that lie on the grid.
    fn poles(&self, crs: &Crs) -> Result<Vec<Sample>> {
        let angles = if crs.is_geographic() { crs.clone() } else { crs.geographic()? };
        let quarter = angles.full_turn().unwrap_or(f64::NAN) / 4.0;
        let mut poles = [-quarter, quarter].map(|y| Coord { x: 0.0, y });
        if let Some(transformer) = Transformer::between(Some(&angles), self.grid.crs.as_ref())? {
            transformer.transform_coords(&mut poles)?;
        }
        let (columns, rows) = (0.0..=self.grid.width as f64, 0.0..=self.grid.height as f64);
        let pixels = poles.into_iter().map(|pole| Coord::from(self.grid.transform.to_pixel(pole.x, pole.y)));
        self.samples(pixels.filter(|pixel| columns.contains(&pixel.x) && rows.contains(&pixel.y)))
    }
}

fn length(step: Coord) -> f64 {
    libm::hypot(step.x, step.y)
}

fn bounds(places: &[Coord]) -> Option<Rect> {
    let (west, east) = places.iter().map(|place| place.x).minmax().into_option()?;
    let (south, north) = places.iter().map(|place| place.y).minmax().into_option()?;
    Some(Rect::new((west, south), (east, north)))
}

/// NaN of no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = values.collect_vec();
    match values.len() {
        0 => f64::NAN,
        count => *values.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}

/// The x at which the widest stretch without a place ends, and its width.
fn widest_gap(places: &[Coord], turn: f64) -> Option<(f64, f64)> {
    let around = places.iter().map(|place| (place.x.rem_euclid(turn), place.x));
    let around = around.sorted_unstable_by(|one, other| one.0.total_cmp(&other.0)).collect_vec();
    let last = (around.last()?.0 - turn, f64::NAN);
    let gaps = std::iter::once(last).chain(around).tuple_windows().map(|(one, next)| (next.1, next.0 - one.0));
    gaps.max_by(|one, other| one.1.total_cmp(&other.1))
}

/// Lets x run on past the seam, so that the places lie together.
fn join_across_seam(places: &mut [Coord], west: f64, turn: f64) {
    let Some((start, gap)) = widest_gap(places, turn) else { return };
    let starts_on_seam = (start - west - turn).abs() < 1e-9 * turn;
    let cut = if starts_on_seam { west } else { start } - gap / 2.0;
    places.iter_mut().for_each(|place| place.x -= ((place.x - cut) / turn).floor() * turn);
}

fn span_turn(places: &mut Vec<Coord>, west: f64, turn: f64) {
    let Some(extent) = bounds(places) else { return };
    *places = vec![Coord { x: west, y: extent.min().y }, Coord { x: west + turn, y: extent.max().y }];
}

/// No map of the world is longer than the equator, but for those that put some place infinitely far out, such as the
/// other pole of a polar one. Keeps so much around the bulk of the places, and tells whether any lay beyond.
fn cut_to_length(places: &mut [Coord], length: f64) -> bool {
    if bounds(places).is_none_or(|extent| extent.width().max(extent.height()) <= 1.1 * length) {
        return false;
    }
    let (x, y) = (median(places.iter().map(|place| place.x)), median(places.iter().map(|place| place.y)));
    let near = |own: f64, middle: f64| own.clamp(middle - length / 2.0, middle + length / 2.0);
    places.iter_mut().for_each(|place| *place = Coord { x: near(place.x, x), y: near(place.y, y) });
    true
}
