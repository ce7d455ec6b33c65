//! A raster: a grid, and bands on it.

use std::sync::Arc;

use itertools::Itertools;

use crate::{Band, Error, Grid, Result, Window};

#[derive(Clone, Debug, PartialEq)]
pub struct Raster {
    pub grid: Grid,
    /// The names of the x and the y axis, which every band has.
    pub spatial_dims: [Arc<str>; 2],
    /// The bands that users count. Masks hang on the bands that they cover.
    pub bands: Vec<Arc<Band>>,
}

impl Raster {
    /// As many as a TIFF can have.
    pub const MOST_BANDS: usize = 65_535;

    /// The spatial axes are named as the last two of the first band.
    pub fn new(grid: Grid, bands: impl IntoIterator<Item = Band>) -> Self {
        let bands: Vec<_> = bands.into_iter().map(Arc::new).collect();
        let spatial_dims = match bands.first().map(|band| band.plane_axes()) {
            Some((rows, columns)) => [columns.name.clone(), rows.name.clone()],
            None => ["x".into(), "y".into()],
        };
        Self { grid, spatial_dims, bands }
    }

    pub fn with_bands(&self, bands: impl IntoIterator<Item: Into<Arc<Band>>>) -> Self {
        let bands = bands.into_iter().map(Into::into).collect();
        Self { grid: self.grid.clone(), spatial_dims: self.spatial_dims.clone(), bands }
    }

    pub fn check_band_count(count: usize) -> Result<()> {
        if count > Self::MOST_BANDS {
            return Err(Error::query(format!("{count} bands are more than the limit of {}", Self::MOST_BANDS)));
        }
        Ok(())
    }

    /// The position in `bands` of a band counted from 1.
    pub fn band_index(&self, number: i64) -> Result<usize> {
        let count = self.bands.len();
        if !(1..=count as i64).contains(&number) {
            return Err(Error::query(format!("band {number} is out of range: the raster has {count}, counted from 1")));
        }
        Ok(number as usize - 1)
    }

    /// The number of the band to take where none is named: the single-band rule.
    pub fn sole_band(&self) -> Result<i64> {
        match self.bands.len() {
            1 => Ok(1),
            count => Err(Error::query(format!("the raster has {count} bands, so the band must be specified"))),
        }
    }

    /// A band counted from 1, as it is stored.
    pub fn band(&self, number: i64) -> Result<&Arc<Band>> {
        Ok(&self.bands[self.band_index(number)?])
    }

    /// A band counted from 1 that must be 2-D, with rows before columns.
    pub fn plane(&self, number: i64) -> Result<Arc<Band>> {
        let band = self.band(number)?;
        if band.axes.len() != 2 {
            let axes = band.axes.iter().map(|axis| &axis.name).join(", ");
            return Err(Error::query(format!("band {number} has the axes [{axes}], but must be 2-D; use RS_Slice")));
        }
        Ok(self.spatial_last(band))
    }

    /// [`Self::plane`] with each place once.
    pub fn distinct_plane(&self, number: i64) -> Result<Arc<Band>> {
        let plane = self.plane(number)?;
        Ok(self.grid.first_turn().map(|window| Arc::new(plane.cropped(&window))).unwrap_or(plane))
    }

    /// A view of one of this raster's bands whose last two axes are y and x, as kernels need.
    pub fn spatial_last(&self, band: &Arc<Band>) -> Arc<Band> {
        let rank = |name: &Arc<str>| self.spatial_dims.iter().rev().position(|spatial| spatial == name);
        if band.axes.is_sorted_by_key(|axis| rank(&axis.name)) {
            return band.clone();
        }
        let mut band = Band::clone(band);
        band.axes.sort_by_key(|axis| rank(&axis.name));
        Arc::new(band)
    }

    /// A view of a window inside the grid.
    pub fn cropped(&self, window: &Window) -> Self {
        let bands = self.bands.iter().map(|band| Arc::new(self.spatial_last(band).cropped(window))).collect();
        Self { grid: self.grid.cropped(window), spatial_dims: self.spatial_dims.clone(), bands }
    }

    /// Each different mask, in the order of the bands.
    pub fn masks(&self) -> Vec<&Arc<Band>> {
        let mut masks: Vec<&Arc<Band>> = Vec::new();
        for mask in self.bands.iter().filter_map(|band| band.mask.as_ref()) {
            if !masks.iter().any(|known| is_same_mask(known, mask)) {
                masks.push(mask);
            }
        }
        masks
    }

    pub fn is_loaded(&self) -> bool {
        self.bands.iter().chain(self.masks()).all(|band| band.is_loaded())
    }

    /// The bytes that all bands and masks hold, or will once they are loaded.
    pub fn estimated_bytes(&self) -> Result<usize> {
        self.bands.iter().chain(self.masks()).try_fold(0_usize, |total, band| {
            total.checked_add(band.estimated_bytes()?).ok_or_else(|| Error::data("the raster's size overflows"))
        })
    }

    /// Checks all that reading relies on, for a raster that comes from outside.
    pub fn validate(&self) -> Result<()> {
        let Grid { width, height, .. } = self.grid;
        if width < 0 || height < 0 || self.spatial_dims[0] == self.spatial_dims[1] {
            return Err(Error::data(format!("{:?} of {width} by {height} is no grid", self.spatial_dims)));
        }
        for (band, number) in self.bands.iter().chain(self.masks()).zip(1..) {
            band.validate().map_err(|error| error.within(format_args!("band {number}")))?;
            for (name, length) in self.spatial_dims.iter().zip([width, height]) {
                if !band.axes.iter().filter(|axis| axis.name == *name).map(|axis| axis.length).eq([length]) {
                    return Err(Error::data(format!("band {number} needs one axis '{name}' of length {length}")));
                }
            }
        }
        Ok(())
    }
}

/// Compares loaded pixels by address, so that this stays cheap.
pub fn is_same_mask(a: &Band, b: &Band) -> bool {
    let pixels = |band: &Band| band.data.as_ref().map(|data| data.as_ptr());
    (&a.source, &a.axes, &a.pinned, pixels(a)) == (&b.source, &b.axes, &b.pinned, pixels(b))
}
