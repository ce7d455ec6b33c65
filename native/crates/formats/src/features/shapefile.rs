//! A Shapefile: its shapes, the list of where they lie, and its attributes, side by side or in a zip file.

mod dbase;
mod quadtree;
mod shapes;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use itertools::Itertools;
use sedonaj_model::{Crs, Error, Result};
use sedonaj_reader::Scope;
use sedonaj_store::{File, Head, Probe, redact, split_query};

use self::dbase::Dbase;
use super::cells::{Cell, column, geometry_field};
use super::{BATCH_BYTES, BATCH_ROWS, Layer, Sought, Source, choose};

pub(super) const SIGNATURE: &[u8] = &[0, 0, 0x27, 0x0a];
const HEADER_BYTES: u64 = 100;
/// Of an entry in the list, and of what comes before a shape.
const ENTRY_BYTES: u64 = 8;
const MOST_TEXT_BYTES: u64 = 256 << 10;
const MOST_UNPACKED_BYTES: u64 = 16 << 30;
const COMPANIONS: [&str; 5] = ["shx", "dbf", "prj", "cpg", "qix"];

/// By their extensions.
type Files = HashMap<&'static str, Arc<File>>;

struct Shapefile {
    shapes: Arc<File>,
    places: Arc<File>,
    count: usize,
    attributes: Option<Dbase>,
    quadtree: Option<Arc<File>>,
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn layer_name(name: &str) -> &str {
    stem(name.rsplit(std::path::is_separator).next().unwrap_or(name))
}

pub(super) async fn open((file, _): Head, layer: Option<&str>, scope: &Scope) -> Result<Option<Layer>> {
    let mut probe = Probe::new(scope.stores(), file.location());
    let own = probe.path().map_or_else(|| file.location().to_owned(), |path| path.to_string_lossy().into_owned());
    let (name, query) = if file.is_remote() { split_query(&own) } else { (&*own, "") };
    if !name.to_ascii_lowercase().ends_with(".shp") {
        return Ok(None);
    }
    choose(&[(layer_name(name), true)], layer)?;
    let spellings = |ending: &str| {
        let mut both =
            [ending.to_owned(), ending.to_uppercase()].map(|ending| format!("{}.{ending}{query}", stem(name)));
        both.rotate_left(name.ends_with(".SHP").into());
        both
    };
    COMPANIONS.into_iter().for_each(|ending| probe.expect(&spellings(ending)[0]));
    let mut files = Files::new();
    for ending in COMPANIONS {
        let [usual, other] = spellings(ending);
        let found = match probe.sidecar(&usual).await? {
            None if !file.is_remote() || ending != "qix" => probe.sidecar(&other).await?,
            found => found,
        };
        files.extend(found.map(|(file, _)| (ending, file)));
    }
    assemble(file, files).await
}

pub(super) async fn open_zipped(head: Head, layer: Option<&str>, scope: &Scope) -> Result<Option<Layer>> {
    let members = crate::zip::members(head, scope).await?;
    // A Mac adds a hidden twin of each file.
    let names = members
        .keys()
        .filter(|name| name.to_ascii_lowercase().ends_with(".shp") && !layer_name(name).starts_with("._"))
        .collect_vec();
    if names.is_empty() {
        return Ok(None);
    }
    let name = names[choose(&names.iter().map(|name| (layer_name(name), true)).collect_vec(), layer)?];
    let mut files = Files::new();
    for ending in COMPANIONS.into_iter().chain(["shp"]) {
        let wanted = format!("{}.{ending}", stem(name));
        match members.iter().find(|(own, _)| own.eq_ignore_ascii_case(&wanted)) {
            Some((_, member)) if member.size > MOST_UNPACKED_BYTES => {
                return Err(Error::data(format!("{wanted} is over the limit of {MOST_UNPACKED_BYTES} bytes")));
            }
            Some((_, member)) => drop(files.insert(ending, Arc::new(member.unpacked().await?))),
            None => {}
        }
    }
    assemble(files["shp"].clone(), files).await
}

async fn text(file: Option<&Arc<File>>) -> Result<String> {
    let Some(file) = file else { return Ok(String::new()) };
    Ok(encoding_rs::UTF_8.decode(&file.read(0..file.size().min(MOST_TEXT_BYTES)).await?).0.trim().to_owned())
}

fn cut_short(what: &str) -> Error {
    Error::data(format!("the Shapefile's {what} is cut short or damaged"))
}

/// Counted in pairs of bytes.
fn length_at(bytes: &[u8], at: usize) -> u64 {
    2 * u64::from(u32::from_be_bytes(std::array::from_fn(|place| bytes[at + place])))
}

async fn assemble(shapes: Arc<File>, mut files: Files) -> Result<Option<Layer>> {
    let places = files.remove("shx").ok_or_else(|| Error::data("the Shapefile's .shx file is missing"))?;
    let header = async |file: &File, what: &str| {
        let header = if file.size() < HEADER_BYTES { Bytes::new() } else { file.read(0..HEADER_BYTES).await? };
        let is_sound = header.starts_with(SIGNATURE) && (HEADER_BYTES..=file.size()).contains(&length_at(&header, 24));
        is_sound.then_some(header).ok_or_else(|| cut_short(what))
    };
    let (own, listed) = (header(&shapes, ".shp file").await?, header(&places, ".shx file").await?);
    let count = ((length_at(&listed, 24) - HEADER_BYTES) / ENTRY_BYTES) as usize;
    let (true, Ok(crs)) = (shapes::is_known(own[32]), Crs::parse(&text(files.get("prj")).await?)) else {
        return Ok(None);
    };
    let attributes = match files.remove("dbf") {
        None => None,
        Some(file) => match Dbase::open(file, &text(files.get("cpg")).await?, count).await? {
            None => return Ok(None),
            known => known,
        },
    };
    let fields = attributes.iter().flat_map(Dbase::fields).collect();
    let source = Arc::new(Shapefile { shapes, places, count, attributes, quadtree: files.remove("qix") });
    Ok(Some(Layer { fields, crs: crs.map(|crs| crs.identified()), rows: Some(count), source }))
}

/// Ranges that touch are read as one.
async fn read_all(file: &File, ranges: &[Range<u64>], what: &str) -> Result<Vec<Bytes>> {
    if ranges.iter().any(|range| range.end > file.size()) {
        return Err(cut_short(what));
    }
    let runs = ranges.chunk_by(|one, next| one.end == next.start).collect_vec();
    let read = file.read_ranges(&runs.iter().map(|run| run[0].start..run[run.len() - 1].end).collect_vec()).await?;
    let parts = runs.iter().zip(read).flat_map(|(run, bytes)| {
        run.iter()
            .map(move |range| bytes.slice((range.start - run[0].start) as usize..(range.end - run[0].start) as usize))
    });
    Ok(parts.collect())
}

/// The file, the columns wanted, the records that an index found, and how many are done.
type Progress = (Arc<Shapefile>, Arc<[usize]>, Option<Vec<u32>>, usize);

impl Shapefile {
    /// The first of these records that fit a batch, which are taken from the list.
    async fn batch(
        &self,
        records: &mut &[u32],
        places: &[usize],
        sought: Option<Sought>,
    ) -> Result<(usize, Vec<ArrayRef>)> {
        let geometry = self.attributes.as_ref().map_or(0, |own| own.fields().count());
        let most = BATCH_ROWS.min(BATCH_BYTES / self.attributes.as_ref().map_or(1, Dbase::record_bytes));
        let (mut taken, mut bytes, mut shapes) = (&records[..records.len().min(most)], 0, Vec::new());
        if places.contains(&geometry) || sought.is_some() {
            let entry = |&record: &u32| {
                HEADER_BYTES + u64::from(record) * ENTRY_BYTES..HEADER_BYTES + (u64::from(record) + 1) * ENTRY_BYTES
            };
            let entries = read_all(&self.places, &taken.iter().map(entry).collect_vec(), ".shx file").await?;
            let ranges = entries
                .iter()
                .map(|entry| length_at(entry, 0)..length_at(entry, 0) + ENTRY_BYTES + length_at(entry, 4));
            let ranges = ranges.take_while_inclusive(|range| {
                bytes += range.end - range.start;
                bytes < BATCH_BYTES as u64
            });
            shapes = read_all(&self.shapes, &ranges.collect_vec(), ".shp file").await?;
            taken = &taken[..shapes.len()];
        }
        *records = &records[taken.len()..];
        let shape = |place: usize| shapes.get(place).map_or(&[][..], |shape| &shape[ENTRY_BYTES as usize..]);
        let is_sought = |&place: &usize| {
            sought.is_none_or(|sought| shapes::bounds(shape(place)).is_none_or(|bounds| sought.may_meet(bounds)))
        };
        let (mut kept, mut rows) = ((0..taken.len()).filter(is_sought).collect_vec(), Vec::new());
        if let Some(attributes) = &self.attributes {
            let all = read_all(
                &attributes.file,
                &kept.iter().map(|&place| attributes.range(taken[place])).collect_vec(),
                ".dbf file",
            )
            .await?;
            (kept, rows) = kept.into_iter().zip(all).filter(|(_, row)| !dbase::is_deleted(row)).unzip();
        }
        let cell = |&place: &usize| {
            shapes::to_wkb(shape(place))
                .map(|wkb| wkb.map_or(Cell::Null, Cell::Blob))
                .ok_or_else(|| cut_short(&format!("shape {}", taken[place] + 1)))
        };
        let column = |&place: &usize| match self.attributes.as_ref().filter(|_| place < geometry) {
            Some(attributes) => attributes.column(place, &rows),
            None => column(&geometry_field(), kept.iter().map(cell).try_collect()?),
        };
        Ok((kept.len(), places.iter().map(column).try_collect()?))
    }
}

impl Source for Shapefile {
    fn read(
        self: Arc<Self>,
        places: Arc<[usize]>,
        sought: Option<Sought>,
    ) -> BoxStream<'static, Result<(usize, Vec<ArrayRef>)>> {
        let location = redact(self.shapes.location()).into_owned();
        let start = async move {
            let found = match self.quadtree.as_ref().zip(sought) {
                Some((tree, sought)) => quadtree::search(tree, self.count, sought).await?,
                None => None,
            };
            let state = (self, places, found, 0);
            Ok::<_, Error>(futures::stream::try_unfold(
                state,
                move |(file, places, found, done): Progress| async move {
                    let next = (done..file.count.min(done + BATCH_ROWS)).map(|record| record as u32).collect_vec();
                    let mut records = found.as_ref().map_or(&next[..], |found| &found[done..]);
                    let before = records.len();
                    if before == 0 {
                        return Ok(None);
                    }
                    tokio::task::consume_budget().await;
                    let batch = file.batch(&mut records, &places, sought).await?;
                    let done = done + before - records.len();
                    Ok::<_, Error>(Some((batch, (file, places, found, done))))
                },
            ))
        };
        futures::stream::once(start).try_flatten().map_err(move |error| error.within(&location)).boxed()
    }
}
