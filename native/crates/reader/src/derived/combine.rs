//! Results of many rasters: band maths, mosaics and composites.

use std::sync::Arc;

use itertools::Itertools;
use sedonaj_kernels::derived::calc::Program;
use sedonaj_kernels::derived::composite::Statistic;
use sedonaj_kernels::derived::plan::Plan;
use sedonaj_kernels::derived::warp::{Algorithm, grids};
use sedonaj_model::step::{Call, Series, Step};
use sedonaj_model::{
    Band, Error, Grid, Layer, Nodata, Pixel, PixelType, Raster, Recipe, Result, Window, with_pixel_type,
};

use super::Maker;
use super::maker::{doubles, zero_as_nodata};
use crate::BlockSignature;

impl Maker {
    /// The program's inputs are `bands`, counted from 1 through all the rasters, of which there is one
    /// at least.
    pub fn calc(&mut self, program: &Program, bands: &[usize], rasters: &[&Raster]) -> Result<Raster> {
        program.check(bands.len())?;
        let all = rasters
            .iter()
            .flat_map(|raster| (1..=raster.bands.len() as i64).map(move |number| (raster, number)))
            .collect_vec();
        let grid = &rasters[0].grid;
        let mut layers: Vec<Layer> = Vec::new();
        for &band in bands {
            let (raster, number) = all.get(band - 1).ok_or_else(|| {
                Error::query(format!("the expression names b{band}, but there are only {} bands", all.len()))
            })?;
            layers.push(self.align(&raster.plane(*number)?, &raster.grid, grid)?.into());
        }
        let recipe = Recipe::plane(grid, doubles(), Step::Calc(program.clone()), layers);
        Ok(Raster::new(grid.clone(), [self.plane(recipe)?]))
    }

    /// What a block function makes of all the bands, on the grid of the first raster. It is never computed at once.
    pub fn call(&mut self, function: &BlockSignature, rasters: &[&Raster]) -> Result<Raster> {
        /// Where the function leaves the size open, a window of all the bands has about so many pixels.
        const USUAL_PIXELS: usize = 1 << 20;
        let (grid, mut layers) = (&rasters[0].grid, Vec::new());
        for raster in rasters {
            for number in 1..=raster.bands.len() as i64 {
                layers.push(Layer::round(self.align(&raster.plane(number)?, &raster.grid, grid)?, grid));
            }
        }
        let BlockSignature { name, pixel_type, nodata, halo, side } = function.clone();
        if layers.is_empty() {
            return Err(Error::query("the rasters have no band"));
        }
        let usual = 1 << (USUAL_PIXELS / layers.len()).isqrt().clamp(16, 512).ilog2();
        let call = Call { name, grid: grid.clone(), halo, side: side.unwrap_or(usual), pads: side.is_some() };
        let recipe = Recipe { pixel_type, nodata, ..Recipe::plane(grid, doubles(), Step::Call(call), layers) };
        Plan::new(Arc::new(recipe.clone()))?;
        Ok(Raster::new(grid.clone(), [self.band(recipe, &Band::plane(pixel_type, 1, 1))?]))
    }

    /// One raster over all, on the lattice of the first. The first valid pixel wins.
    pub fn mosaic(&mut self, rasters: &[&Raster]) -> Result<Option<Raster>> {
        // Loaded bands that share their masks would otherwise each get a copy.
        let mut latest_mask: Option<(Vec<Layer>, Arc<Band>)> = None;
        self.overlay(rasters, |maker, grid, mut layers| {
            let first = layers[0].band.clone();
            if first.is_alpha() {
                layers.iter_mut().for_each(|layer| layer.band = zero_as_nodata(&layer.band));
            }
            let kinds = || layers.iter().map(|layer| (layer.band.pixel_type, layer.band.nodata));
            let mut pixel_type = common_type(&kinds().map(|kind| kind.0).unique().collect_vec());
            let has_one_nodata = kinds().all_equal() && layers[0].band.nodata.is_some();
            let is_opaque = |Layer { band, .. }: &&Layer| {
                band.nodata.is_none() && band.mask.is_none() && !band.pixel_type.is_float()
            };
            let is_full = || covers(&layers.iter().filter(is_opaque).map(Layer::window).collect_vec(), grid.window());
            let needs_marks = !has_one_nodata && !is_full();
            if needs_marks && first.axes.len() > 2 && !pixel_type.is_float() {
                // One mask could not tell the planes apart.
                pixel_type = PixelType::Float64;
            }
            let nodata =
                if has_one_nodata { first.nodata } else { Nodata::held(f64::NAN, pixel_type).filter(|_| needs_marks) };
            let mut mask = None;
            if needs_marks && nodata.is_none() {
                if !latest_mask.as_ref().is_some_and(|(earlier, _)| have_same_masks(earlier, &layers)) {
                    latest_mask = Some((layers.clone(), maker.mosaic_mask(grid, &layers)?));
                }
                mask = latest_mask.as_ref().map(|(_, mask)| mask.clone());
            }
            for layer in layers.iter_mut().filter(|layer| layer.band.pixel_type != pixel_type) {
                layer.band = Arc::new(maker.convert(&layer.band, pixel_type)?);
            }
            let recipe = Recipe { pixel_type, nodata, layers, ..Recipe::over(&first, Step::Mosaic) };
            Ok(Band { mask, ..maker.band(recipe.with_size(grid.width, grid.height), &first)? })
        })
    }

    fn mosaic_mask(&mut self, grid: &Grid, layers: &[Layer]) -> Result<Arc<Band>> {
        let mask = |layer: &Layer| Ok(Layer { band: zero_as_nodata(&*self.validity(&layer.band)?), ..*layer });
        let masks = layers.iter().map(mask).collect::<Result<_>>()?;
        let recipe = Recipe::plane(grid, (PixelType::UInt8, Nodata::of(0_u8)), Step::Mosaic, masks);
        Ok(Arc::new(self.band(recipe, &layers[0].band)?.with_nodata(None)))
    }

    /// A statistic of each pixel's valid values, on the grid of [`Self::mosaic`].
    pub fn composite(&mut self, rasters: &[&Raster], statistic: Statistic) -> Result<Option<Raster>> {
        self.overlay(rasters, |maker, grid, layers| {
            let (first, (pixel_type, nodata)) = (layers[0].band.clone(), doubles());
            let recipe =
                Recipe { pixel_type, nodata: Some(nodata), layers, ..Recipe::over(&first, Step::Composite(statistic)) };
            maker.band(recipe.with_size(grid.width, grid.height), &first)
        })
    }

    /// One plane, on the grid of [`Self::mosaic`]. Each raster has just the planes that the series reads.
    pub fn series(&mut self, rasters: &[&Raster], mut series: Series) -> Result<Raster> {
        series.check(rasters.len() * series.bands)?;
        let (grid, placed) = self.place(rasters)?;
        series.times = placed.iter().filter_map(|own| series.times.get(own.number).copied()).collect();
        let layers = placed.iter().flat_map(|own| (0..series.bands).map(|band| own.layer(band))).collect();
        Ok(Raster::new(grid.clone(), [self.plane(Recipe::plane(&grid, doubles(), Step::Series(series), layers))?]))
    }

    /// Puts the rasters on one grid, and makes each band from its layers there, which are never none.
    fn overlay(
        &mut self,
        rasters: &[&Raster],
        mut make: impl FnMut(&mut Self, &Grid, Vec<Layer>) -> Result<Band>,
    ) -> Result<Option<Raster>> {
        let Some(first) = rasters.first() else { return Ok(None) };
        rasters.iter().try_for_each(|raster| check_alike(first, raster))?;
        let ((grid, placed), mut index) = (self.place(rasters)?, 0);
        let made = self.map_bands(first, grid.clone(), |maker, _| {
            index += 1;
            make(maker, &grid, placed.iter().map(|placed| placed.layer(index - 1)).collect())
        });
        made.map(Some)
    }

    /// The grid over all, on the lattice of the first, and those rasters that have a place on it.
    fn place(&mut self, rasters: &[&Raster]) -> Result<(Grid, Vec<Placed>)> {
        let lattice = &rasters[0].grid;
        let mut found: Vec<((usize, &Raster), Window)> = Vec::new();
        for (number, &raster) in rasters.iter().enumerate() {
            let window = match (found.last(), grids::coinciding(&raster.grid, lattice)) {
                (_, Some(window)) => Some(window),
                (Some(((_, latest), window)), _) if latest.grid == raster.grid => Some(*window),
                _ => grids::covering(&raster.grid, lattice)?,
            };
            found.extend(window.map(|window| ((number, raster), window)));
        }
        let all = one_turn_of(found.iter().fold(lattice.window(), |all, (_, window)| all.union(window)), lattice);
        let mut placed = Vec::new();
        for ((number, raster), own) in found {
            // What juts out at one end comes back in at the other.
            let juts_out = own.intersection(&all) != Some(own);
            let window = if juts_out { Window::spanning(all.columns(), own.rows()) } else { own };
            let raster = match grids::coinciding(&raster.grid, lattice) == Some(window) {
                true => raster.clone(),
                false => self.warp(raster, &lattice.cropped(&window), Algorithm::Nearest)?,
            };
            placed.push(Placed { number, raster, x: window.x - all.x, y: window.y - all.y });
        }
        Ok((lattice.cropped(&all), placed))
    }
}

struct Placed {
    /// Among those that were given.
    number: usize,
    raster: Raster,
    x: i64,
    y: i64,
}

impl Placed {
    fn layer(&self, band: usize) -> Layer {
        Layer::at(self.raster.spatial_last(&self.raster.bands[band]), self.x, self.y)
    }
}

/// No more columns of `all` than hold each place once, or than the grid itself has.
fn one_turn_of(all: Window, grid: &Grid) -> Window {
    match grids::columns_for_turn(grid).map(|columns| columns.max(grid.width)) {
        Some(width) if width < all.width => Window { x: all.x.max(grid.width - width), width, ..all },
        _ => all,
    }
}

fn check_alike(first: &Raster, other: &Raster) -> Result<()> {
    if first.bands.len() != other.bands.len() {
        let (one, other) = (first.bands.len(), other.bands.len());
        return Err(Error::query(format!(
            "one raster has {one} bands and another {other}; choose the same with RS_Band"
        )));
    }
    let planes = |raster: &Raster, band| raster.spatial_last(band).shape().into_iter().dropping_back(2).collect_vec();
    let mut pairs = first.bands.iter().zip(&other.bands).map(|(one, own)| (planes(first, one), planes(other, own)));
    pairs.find(|(one, other)| one != other).map_or(Ok(()), |(one, other)| {
        Err(Error::query(format!("one band has the further axes {one:?} and another {other:?}; use RS_Slice")))
    })
}

/// Whether masks alone decide what is valid in both, and those are the same.
fn have_same_masks(one: &[Layer], other: &[Layer]) -> bool {
    let mask = |layer: &Layer| layer.band.mask.as_ref().map(Arc::as_ptr);
    one.iter()
        .zip(other)
        .all(|(one, other)| one.band.nodata.or(other.band.nodata).is_none() && mask(one) == mask(other))
}

/// The smallest type that holds every value of these, or else doubles.
fn common_type(types: &[PixelType]) -> PixelType {
    let range = |pixel_type| with_pixel_type!(pixel_type, T => (T::LOWEST.to_f64(), T::HIGHEST.to_f64()));
    let holds = |wide: PixelType, own: PixelType| match (wide.is_float(), own.is_float()) {
        (true, false) => own.size() < wide.size(),
        _ => range(wide).0 <= range(own).0 && range(own).1 <= range(wide).1,
    };
    let fitting = PixelType::all().filter(|&wide| types.iter().all(|&own| holds(wide, own)));
    fitting.min_by_key(|wide| (wide.size(), wide.is_float())).unwrap_or(PixelType::Float64)
}

/// Whether the windows, which lie inside `all`, leave no gap in it. One could only begin on a row where
/// some window has ended.
fn covers(windows: &[Window], all: Window) -> bool {
    let windows = windows.iter().sorted_by_key(|window| window.x).collect_vec();
    let rows = windows.iter().map(|window| window.rows().end).chain([all.y]).filter(|row| all.rows().contains(row));
    rows.unique().all(|row| {
        let on_row = windows.iter().filter(|window| window.rows().contains(&row));
        on_row.fold(
            all.x,
            |reached, window| if window.x <= reached { reached.max(window.columns().end) } else { reached },
        ) >= all.columns().end
    })
}
