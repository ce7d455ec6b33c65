//! GeoJSON: a collection, a lone feature or geometry, or any number of those in a row.
//!
//! A file is streamed twice: once for its columns and CRSs, and once for each query.

mod columns;
mod feature;
mod kin;
mod split;
mod write;

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, BinaryViewBuilder};
use arrow::datatypes::Field;
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use sedonaj_model::{Crs, Error, Result};
use sedonaj_store::{Stores, changed, redact, tasks};

use self::columns::{Builders, Columns};
use self::feature::Feature;
pub use self::feature::read_geometry;
use self::split::{Chunk, Splitter};
pub use self::write::{in_degrees, write_geometry};
use crate::json_geometry::CrsNames;

/// What a set of files holds.
#[derive(Debug)]
pub struct Layer {
    columns: Columns,
    files: Vec<Source>,
    /// Each that some geometry has.
    crss: Vec<Option<Crs>>,
}

#[derive(Clone, Debug)]
struct Source {
    location: Arc<str>,
    /// Of the geometries that name none.
    crs: Option<Crs>,
    rows: usize,
}

/// Some features of a file.
pub struct Features {
    /// The columns that were asked for.
    pub attributes: Vec<ArrayRef>,
    /// With each row's CRS, if asked for.
    pub geometry: Option<(BinaryViewArray, Vec<Option<Crs>>)>,
    pub rows: usize,
}

/// What the first pass finds in a chunk or a file.
#[derive(Default)]
struct Survey {
    columns: Columns,
    /// What features say of their own CRS; `None` where they say nothing.
    stated: Vec<Option<Option<Crs>>>,
    collection_crs: Option<Option<Crs>>,
    rows: usize,
}

impl Survey {
    fn of(chunk: &Chunk) -> Result<Self> {
        let (mut survey, mut names) = (Self::default(), CrsNames::default());
        survey.collection_crs = chunk.collection_crs.as_deref().map(|member| names.resolve(member)).transpose()?;
        chunk.for_each(|text| {
            let feature = Feature::parse(text)?;
            survey.columns.observe(&feature)?;
            add_new(&mut survey.stated, feature.crs(&mut names)?);
            survey.rows += 1;
            Ok(())
        })?;
        Ok(survey)
    }

    fn merge(mut self, later: Self) -> Result<Self> {
        self.columns.merge(later.columns)?;
        later.stated.into_iter().for_each(|crs| add_new(&mut self.stated, crs));
        self.collection_crs = match (self.collection_crs, later.collection_crs) {
            (Some(one), Some(other)) if one != other => return Err(Error::data("its collections have different CRSs")),
            (one, other) => one.or(other),
        };
        self.rows += later.rows;
        Ok(self)
    }
}

/// Stops at three, which are enough to tell that files or features disagree.
fn add_new<T: PartialEq>(found: &mut Vec<T>, value: T) {
    if found.len() < 3 && !found.contains(&value) {
        found.push(value);
    }
}

/// Cuts a file into chunks, and works on several at once.
fn map_chunks<T: Send + 'static>(
    stores: Stores,
    location: Arc<str>,
    work: impl Fn(&Chunk) -> Result<T> + Clone + Send + Sync + 'static,
) -> impl Stream<Item = Result<T>> + Send {
    let name = redact(&location).into_owned();
    futures::stream::once(async move { Ok::<_, Error>(Splitter::new(stores.stream(&location).await?).into_chunks()) })
        .try_flatten()
        .map_ok(move |chunk| {
            let work = work.clone();
            tasks::spawn(async move { work(&chunk) })
        })
        .try_buffered(tasks::workers() + 1)
        .map_err(move |error: Error| error.within(&name))
}

impl Layer {
    /// Whether a file that starts so is JSON, in any Unicode encoding, and no other format of features.
    pub fn recognises(head: &[u8]) -> bool {
        let text = encoding_rs::UTF_8.decode(head).0;
        text.trim_start_matches(split::is_blank).starts_with('{') && !kin::is_other_format(&text)
    }

    pub async fn survey(stores: &Stores, locations: Vec<String>) -> Result<Self> {
        let survey = |location: String| {
            let (stores, location) = (stores.clone(), Arc::<str>::from(location));
            async move {
                let surveys = map_chunks(stores, location.clone(), Survey::of).boxed();
                let whole =
                    surveys.try_fold(Survey::default(), |whole, part| std::future::ready(whole.merge(part))).await;
                Ok((whole.map_err(|error| error.within(redact(&location)))?, location))
            }
        };
        let mut layer = Self { columns: Columns::default(), files: Vec::new(), crss: Vec::new() };
        for (survey, location) in tasks::all(locations.into_iter().map(survey).collect(), 8).await? {
            let crs = survey.collection_crs.unwrap_or_else(|| Some(Crs::lon_lat()));
            survey.stated.into_iter().for_each(|own| add_new(&mut layer.crss, own.unwrap_or_else(|| crs.clone())));
            layer.columns.merge(survey.columns).map_err(|error| error.within(redact(&location)))?;
            layer.files.push(Source { location, crs, rows: survey.rows });
        }
        Ok(layer)
    }

    /// The attributes.
    pub fn fields(&self) -> Vec<Field> {
        self.columns.fields()
    }

    /// The CRS of all geometries, if they agree.
    fn sole_crs(&self) -> Option<Option<&Crs>> {
        match &self.crss[..] {
            [] => self.files.first().map(|file| file.crs.as_ref()),
            [sole] => Some(sole.as_ref()),
            _ => None,
        }
    }

    /// The number of features in each file.
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.files.iter().map(|file| file.rows)
    }

    /// The features of one file, in order, with the attributes at these places among [`Self::fields`].
    pub fn read(
        self: &Arc<Self>,
        stores: &Stores,
        file: usize,
        attributes: Arc<[usize]>,
        with_geometry: bool,
    ) -> BoxStream<'static, Result<Features>> {
        let layer = self.clone();
        let work = move |chunk: &Chunk| layer.features(chunk, &layer.files[file], &attributes, with_geometry);
        map_chunks(stores.clone(), self.files[file].location.clone(), work).boxed()
    }

    fn features(&self, chunk: &Chunk, file: &Source, attributes: &[usize], with_geometry: bool) -> Result<Features> {
        let (mut builders, mut names) = (Builders::new(&self.columns, attributes), CrsNames::default());
        let (mut geometries, mut crss, mut wkb, mut rows) = (BinaryViewBuilder::new(), Vec::new(), Vec::new(), 0);
        chunk.for_each(|text| {
            let feature = Feature::parse(text)?;
            builders.push(&feature);
            rows += 1;
            if !with_geometry {
                return Ok(());
            }
            wkb.clear();
            let is_present = feature.geometry.as_ref().map(|geometry| geometry.write_wkb(&mut wkb)).transpose()?;
            geometries.append_option(is_present.map(|()| &wkb));
            let crs = feature.crs(&mut names)?.unwrap_or_else(|| file.crs.clone());
            if self.sole_crs().is_some_and(|sole| sole != crs.as_ref()) {
                return Err(changed(&file.location));
            }
            crss.push(crs);
            Ok(())
        })?;
        let attributes = builders.finish().ok_or_else(|| changed(&file.location))?;
        Ok(Features { attributes, geometry: with_geometry.then(|| (geometries.finish(), crss)), rows })
    }
}
