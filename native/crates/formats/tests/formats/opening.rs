//! Finding a location's format, and keeping what was opened, with a format that the engine does not have.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use sedonaj_formats::cube::{Cube, CubeOptions, grids_at};
use sedonaj_model::{ErrorKind, GeoTransform, Raster, Result};
use sedonaj_reader::{OpenOptions, Query, Reader};
use sedonaj_store::{Allowed, Stores};
use tempfile::TempDir;

use crate::steps::{KEPT_BYTES, StepsFormat};

/// Days 0 and 31, of one row of two values.
const FILE: &[u8] = b"STEPS\x02\x01\x02\x00\x1f\x01\x02\x07\xff";
const CACHE_BYTES: usize = 1 << 20;

struct Context {
    folder: TempDir,
    format: Arc<StepsFormat>,
    reader: Arc<Reader>,
    stores: Arc<Stores>,
}

impl Context {
    /// It may read only in its folder.
    fn new() -> Self {
        let (folder, format) = (tempfile::tempdir().unwrap(), Arc::<StepsFormat>::default());
        let mut formats = sedonaj_formats::all();
        formats.push(format.clone());
        let reader = Arc::new(Reader::new(Some(4 * CACHE_BYTES)).with_formats(formats));
        reader.set_cache_capacity(CACHE_BYTES);
        let stores = Arc::new(Stores::new(Allowed::only([folder.path().to_str().unwrap()]).unwrap()));
        Self { folder, format, reader, stores }
    }

    fn write(&self, name: &str, bytes: &[u8]) -> String {
        let path = self.folder.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn query(&self) -> Query {
        Query::new(self.reader.clone(), self.stores.clone(), 0)
    }

    async fn open(&self, location: &str) -> Result<Raster> {
        self.query().open(location, &OpenOptions::default()).await
    }

    async fn values(&self, location: &str) -> Result<String> {
        Ok(values(&self.query().load_raster(&self.open(location).await?).await?))
    }

    fn opened(&self) -> usize {
        self.format.opened.load(SeqCst)
    }
}

/// Of a loaded raster, band by band.
fn values(raster: &Raster) -> String {
    let bands = raster.bands.iter().map(|band| band.unmasked_tile(band.window()).unwrap().row::<f64>(0).to_vec());
    format!("{:?}", bands.collect::<Vec<_>>())
}

#[tokio::test]
async fn a_new_format_is_told_by_content_and_gives_a_raster() {
    let context = Context::new();
    let location = context.write("a.tif", FILE);
    let raster = context.open(&location).await.unwrap();
    assert_eq!(raster.grid.transform, GeoTransform::from_gdal([500.0, 10.0, 0.0, 900.0, 0.0, -10.0]));
    assert_eq!(context.values(&location).await.unwrap(), "[[0.5, 1.0], [3.5, NaN]]");
    assert_eq!(context.query().metadata(&raster.bands[0]).await.unwrap().band_tags["scale_factor"], "0.5");
}

#[tokio::test]
async fn a_new_format_gives_a_cube() {
    let context = Context::new();
    let (location, query) = (context.write("a", FILE), context.query());
    assert_eq!(grids_at(&location, &query).await.unwrap().iter().map(|grid| &grid.path).collect::<Vec<_>>(), ["rain"]);
    let cube = Cube::open(&[location], &["rain".into()], CubeOptions::parse("").unwrap(), &query).await.unwrap();
    let times = cast(&cube.axis(0, &[0, 1]).unwrap(), &DataType::Utf8).unwrap();
    let times: Vec<_> = times.as_string::<i32>().iter().flatten().collect();
    assert_eq!(times, ["1970-01-01T00:00:00", "1970-02-01T00:00:00"]);
    assert_eq!(values(&query.load_raster(&cube.raster(0, 1).unwrap()).await.unwrap()), "[[3.5, NaN]]");
}

#[tokio::test]
async fn a_new_format_is_read_from_memory_and_leaves_nothing_behind() {
    let context = Context::new();
    let (query, other) = (context.query(), [&FILE[..10], &[4, 4, 4, 6]].concat());
    assert_eq!(values(&query.decode(FILE.into()).await.unwrap()), "[[0.5, 1.0], [3.5, NaN]]");
    assert_eq!(values(&query.decode(other.into()).await.unwrap()), "[[2.0, 2.0], [2.0, 3.0]]");
    assert_eq!(context.reader.memory().reserved(), 0);
}

#[tokio::test]
async fn formats_say_why_none_reads_a_file() {
    let context = Context::new();
    let error = context.open(&context.write("other.bin", b"other")).await.unwrap_err().to_string();
    assert!(error.contains("other.bin: ") && error.ends_with("; it has no steps"), "{error}");
}

#[tokio::test]
async fn a_file_is_opened_again_only_when_it_or_a_sidecar_has_changed() {
    let context = Context::new();
    let location = context.write("a", FILE);
    let state = async || (context.values(&location).await.unwrap(), context.opened());
    for _ in 0..2 {
        assert_eq!(state().await, ("[[0.5, 1.0], [3.5, NaN]]".into(), 1));
    }
    context.write("a", &[&FILE[..10], &[4, 4, 4, 6]].concat());
    assert_eq!(state().await, ("[[2.0, 2.0], [2.0, 3.0]]".into(), 2));
    context.write("a.offset", &[1]);
    assert_eq!(state().await, ("[[3.0, 3.0], [3.0, 4.0]]".into(), 3));
    let sidecar = context.write("a.offset", &[2]);
    assert_eq!(state().await, ("[[4.0, 4.0], [4.0, 5.0]]".into(), 4));
    std::fs::remove_file(sidecar).unwrap();
    assert_eq!(state().await, ("[[2.0, 2.0], [2.0, 3.0]]".into(), 5));
    std::fs::remove_file(&location).unwrap();
    assert!(context.open(&location).await.unwrap_err().to_string().contains("no such file"));
}

#[tokio::test]
async fn a_kept_file_is_refused_once_it_lies_outside_the_allowed_locations() {
    let (context, elsewhere) = (Context::new(), tempfile::tempdir().unwrap());
    let (inner, moved) = (context.folder.path().join("inner"), elsewhere.path().join("inner"));
    std::fs::create_dir(&inner).unwrap();
    let location = context.write("inner/a", FILE);
    context.open(&location).await.unwrap();
    std::fs::rename(&inner, &moved).unwrap();
    std::os::unix::fs::symlink(moved, inner).unwrap();
    assert_eq!(context.open(&location).await.unwrap_err().kind(), ErrorKind::Query);
}

#[tokio::test]
async fn a_kept_file_is_not_read_under_its_old_settings() {
    let mut context = Context::new();
    let location = context.write("a", FILE);
    context.open(&location).await.unwrap();
    context.stores = Arc::new(context.stores.with_settings(Arc::default()));
    context.open(&location).await.unwrap();
    assert_eq!(context.opened(), 2);
}

#[tokio::test]
async fn kept_files_are_counted_bounded_and_given_up_for_other_memory() {
    let context = Context::new();
    let memory = context.reader.memory();
    for number in 0..100 {
        context.open(&context.write(&number.to_string(), FILE)).await.unwrap();
    }
    assert!((CACHE_BYTES / 8 - 2 * KEPT_BYTES..=CACHE_BYTES / 8).contains(&memory.reserved()));
    assert!(memory.try_reserve(4 * CACHE_BYTES).is_some());
    assert_eq!(memory.reserved(), 0);
}

#[tokio::test]
async fn a_query_that_has_let_go_of_a_file_reads_only_the_version_that_it_began_with() {
    let context = Context::new();
    context.reader.set_cache_capacity(0);
    let (query, locations) = (context.query(), ["same", "changed"].map(|name| context.write(name, FILE)));
    let mut rasters = Vec::new();
    for location in &locations {
        rasters.push(query.open(location, &OpenOptions::default()).await.unwrap());
        query.load_raster(rasters.last().unwrap()).await.unwrap();
    }
    for other in 0..10_000 {
        query.once(&other.to_string(), async { Ok(()) }).await.unwrap();
    }
    context.write("changed", &[&FILE[..10], &[4, 4, 4, 6]].concat());
    assert_eq!(values(&query.load_raster(&rasters[0]).await.unwrap()), "[[0.5, 1.0], [3.5, NaN]]");
    assert_eq!(context.opened(), 3);
    assert!(query.load_raster(&rasters[1]).await.unwrap_err().to_string().contains("changed while"));
}
