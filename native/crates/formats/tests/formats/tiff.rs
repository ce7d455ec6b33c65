//! The TIFF reader, against what GDAL reads in the files that `testdata/tiff/make.py` writes.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRng, TestRunner};
use sedonaj_formats::tiff;
use sedonaj_model::crs::Transformer;
use sedonaj_model::{Band, Crs, Nodata, PixelType, Raster, Result, Source, Window};
use sedonaj_reader::{Counter, OpenOptions, Query, Reader};
use sedonaj_store::Stores;
use serde::Deserialize;

fn fixture(name: &str) -> String {
    format!("{}/../../../testdata/tiff/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn fixtures_in(folder: &str) -> Vec<String> {
    let files = glob::glob(&format!("{}/*.tif", glob::Pattern::escape(&fixture(folder)))).unwrap();
    files.map(|path| path.unwrap().to_string_lossy().into_owned()).collect()
}

fn reader() -> Arc<Reader> {
    let reader = Arc::new(Reader::new(None).with_formats(sedonaj_formats::all()));
    reader.set_cache_capacity(16 << 20);
    reader
}

fn query() -> Query {
    Query::new(reader(), Arc::default(), 0)
}

async fn open(location: &str, options: &str) -> Result<Raster> {
    query().open(location, &OpenOptions::parse(options)?).await
}

async fn load(location: &str, options: &str) -> Result<Raster> {
    query().load_raster(&open(location, options).await?).await
}

fn pixels(band: &Band) -> &[u8] {
    band.data.as_ref().unwrap()
}

fn checksums(raster: &Raster) -> (Vec<u32>, Option<u32>) {
    let checksum = |band: &Arc<Band>| libdeflater::crc32(pixels(band));
    (raster.bands.iter().map(checksum).collect(), raster.bands[0].mask.as_ref().map(checksum))
}

#[derive(Deserialize)]
struct Reading {
    file: String,
    overview: u32,
    size: (i64, i64),
    r#type: PixelType,
    nodata: Option<f64>,
    transform: [f64; 6],
    pixels: Vec<u32>,
    mask: Option<u32>,
    /// The longitude and latitude of the origin.
    corner: Option<(f64, f64)>,
}

fn readings() -> Vec<Reading> {
    let text = std::fs::read_to_string(fixture("expected.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn differences(raster: &Raster, expected: &Reading) -> Vec<String> {
    let (grid, band) = (&raster.grid, &raster.bands[0]);
    let corner = grid.crs.as_ref().and_then(|crs| {
        let transformer = Transformer::new(crs, &Crs::lon_lat()).unwrap();
        transformer.transform_point(grid.transform.origin_x, grid.transform.origin_y).unwrap()
    });
    let is_near = |(one, other): (f64, f64)| (one - other).abs() < 1e-7;
    let same_corner = match (corner, expected.corner) {
        (Some(one), Some(other)) => is_near((one.0, other.0)) && is_near((one.1, other.1)),
        (one, other) => one == other,
    };
    let nodata = band.nodata.map(|nodata| nodata.to_f64(band.pixel_type));
    let (bands, mask) = checksums(raster);
    let checks = [
        ((grid.width, grid.height) == expected.size, format!("size {} by {}", grid.width, grid.height)),
        (band.pixel_type == expected.r#type, format!("{:?}", band.pixel_type)),
        (nodata == expected.nodata, format!("nodata {nodata:?}")),
        (grid.transform.to_gdal().into_iter().zip(expected.transform).all(is_near), format!("{:?}", grid.transform)),
        (bands == expected.pixels, "other pixels".into()),
        (mask == expected.mask, "another mask".into()),
        (same_corner, format!("corner {corner:?}, not {:?}", expected.corner)),
    ];
    let failed = checks.into_iter().filter(|(passes, _)| !passes);
    failed.map(|(_, found)| format!("{} at level {}: {found}", expected.file, expected.overview)).collect()
}

#[tokio::test]
async fn files_read_as_in_gdal() {
    let mut faults = Vec::new();
    for expected in readings() {
        match load(&fixture(&expected.file), &format!("overview={};unscale=false", expected.overview)).await {
            Ok(raster) => faults.extend(differences(&raster, &expected)),
            Err(error) => faults.push(error.to_string()),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn bytes_in_memory_read_as_in_gdal() {
    let has_sidecar = |file: &str| ["sidecars", "world", "pam"].iter().any(|name| file.contains(name));
    for expected in readings().iter().filter(|reading| reading.overview == 0 && !has_sidecar(&reading.file)) {
        let bytes = Bytes::from(std::fs::read(fixture(&expected.file)).unwrap());
        let raster = query().decode(bytes.clone()).await.expect(&expected.file);
        // GDAL's readings are of stored numbers, and this file has a scale.
        if expected.file.contains("described") {
            assert_eq!(checksums(&raster), checksums(&load(&fixture(&expected.file), "unscale=true").await.unwrap()));
        } else {
            assert_eq!(differences(&raster, expected), [""; 0]);
        }
        assert_eq!(tiff::decoded_bytes(&bytes), raster.estimated_bytes().ok());
        assert!(raster.bands.iter().all(|band| band.source.is_none()));
    }
    let error = query().decode(Bytes::from_static(b"\x89PNG\r\n")).await.unwrap_err().to_string();
    assert!(error.contains("not a TIFF"), "{error}");
}

/// Decoders may round, and interpolate colour, in their own ways.
#[tokio::test]
async fn lossy_files_read_nearly_as_in_gdal() {
    let references = fixtures_in("lossy").into_iter().filter(|file| file.ends_with(".decoded.tif")).collect_vec();
    assert_eq!(references.len(), 7);
    for reference in references {
        let ours = load(&reference.replace(".decoded", ""), "").await.unwrap();
        for (band, expected) in ours.bands.iter().zip_eq(load(&reference, "").await.unwrap().bands) {
            let largest = pixels(band).iter().zip_eq(pixels(&expected)).map(|(one, other)| one.abs_diff(*other)).max();
            assert!(largest <= Some(3), "{reference} differs by {largest:?}");
        }
    }
}

#[tokio::test]
async fn nodata_is_read_in_the_type_of_the_band() {
    for (name, expected) in [
        ("int64", Some(Nodata::of((1_i64 << 53) + 1))),
        ("uint64", Some(Nodata::of(u64::MAX))),
        ("outside", None),
        ("fraction", None),
        ("rounded", Some(Nodata::of(f32::MIN))),
        ("comma", Some(Nodata::of(-9999.5_f32))),
        ("windows", Some(Nodata::of(f64::NEG_INFINITY))),
    ] {
        let raster = open(&fixture(&format!("nodata/{name}.tif")), "").await.unwrap();
        assert_eq!(raster.bands[0].nodata, expected, "{name}");
    }
}

#[tokio::test]
async fn overviews_are_the_levels_that_the_option_opens() {
    let (file, query) = (fixture("read/cog.tif"), query());
    let full = open(&file, "").await.unwrap();
    let levels = [open(&file, "overview=1").await.unwrap(), open(&file, "overview=2").await.unwrap()];
    assert_eq!(query.overviews(&full).await.unwrap(), levels);
    assert_eq!(query.overviews(&levels[0]).await.unwrap()[0].bands, levels[1].bands);
    assert_eq!(query.overviews(&full.cropped(&Window::new(1, 1, 9, 9))).await.unwrap(), []);
    assert_eq!(query.overviews(&load(&file, "").await.unwrap()).await.unwrap(), []);
}

#[tokio::test]
async fn a_palette_has_the_colours_that_were_written() {
    let raster = open(&fixture("read/palette.tif"), "").await.unwrap();
    let palette = query().metadata(&raster.bands[0]).await.unwrap().palette;
    assert_eq!(palette, [[0, 0, 0, 255], [255, 0, 7, 255], [1, 128, 2, 255], [3, 4, 254, 255]]);
}

#[tokio::test]
async fn a_band_without_a_format_is_told_by_content_and_its_claim_is_checked() {
    let band = |width| {
        let band =
            Band::plane(PixelType::UInt8, width, 2).with_source(Source::parse(&fixture("read/loop.tif#band=1"), None));
        Arc::new(band)
    };
    assert_eq!(pixels(&query().load(&[&band(4)]).await.unwrap()[0]), [1, 2, 3, 4, 5, 6, 7, 8]);
    let error = query().load(&[&band(5)]).await.unwrap_err().to_string();
    assert!(error.contains("loop.tif") && error.contains("[2, 4]") && error.contains("[2, 5]"), "{error}");
}

/// An uncompressed file of 8-bit strips.
fn write_strips(path: &Path, width: u32, rows_per_strip: u32, pixels: &[u8]) {
    let lengths = pixels.chunks((width * rows_per_strip) as usize).map(|strip| strip.len() as u32).collect_vec();
    let offsets = (0..lengths.len() as u32).map(|strip| 8 + strip * width * rows_per_strip).collect_vec();
    let (count, tables) = (lengths.len() as u32, 8 + pixels.len() as u32);
    let (offsets_at, lengths_at) = if count == 1 { (8, lengths[0]) } else { (tables, tables + 4 * count) };
    let height = pixels.len() as u32 / width;
    let fields = [
        (256, 1, width),
        (257, 1, height),
        (258, 1, 8),
        (273, count, offsets_at),
        (278, 1, rows_per_strip),
        (279, count, lengths_at),
    ];
    let mut file = [b"II*\0", &(tables + 8 * count).to_le_bytes()[..], pixels].concat();
    file.extend(offsets.iter().chain(&lengths).flat_map(|number| number.to_le_bytes()));
    file.extend((fields.len() as u16).to_le_bytes());
    file.extend(
        fields.into_iter().flat_map(|(tag, count, value)| [4 << 16 | tag, count, value]).flat_map(u32::to_le_bytes),
    );
    std::fs::write(path, file).unwrap();
}

#[tokio::test]
async fn a_window_of_long_or_many_strips_reads_little_else() {
    let (folder, width) = (tempfile::tempdir().unwrap(), 200);
    let written = (0..width * 10_000).map(|index| (index % 251) as u8).collect_vec();
    for rows_per_strip in [1, 3000, 10_000] {
        let path = folder.path().join(format!("{rows_per_strip}.tif"));
        write_strips(&path, width, rows_per_strip, &written);
        assert!(pixels(&load(path.to_str().unwrap(), "").await.unwrap().bands[0]) == written);

        let (raster, query) = (open(path.to_str().unwrap(), "").await.unwrap(), query());
        let tile = query.read(&[(&raster.bands[0], Window::new(7, 8500, 3, 1))]).await.unwrap().remove(0);
        assert_eq!(tile.row_bytes(8500), &written[8500 * 200 + 7..][..3]);
        assert!(query.metrics().get(Counter::BytesFetched) < 300_000);
    }
}

#[tokio::test]
async fn a_rewritten_file_or_sidecar_is_never_served_stale() {
    let (folder, reader) = (tempfile::tempdir().unwrap(), reader());
    let path = folder.path().join("a.tif");
    let stores = Arc::<Stores>::default();
    let query = || Query::new(reader.clone(), stores.clone(), 0);
    let first_pixel = async |query: &Query| {
        let raster = query.open(path.to_str().unwrap(), &OpenOptions::parse("unscale=true")?).await?;
        Result::<f64>::Ok(bytemuck::pod_read_unaligned(&pixels(&query.load_raster(&raster).await?.bands[0])[..8]))
    };
    write_strips(&path, 2, 1, &[3, 0]);
    assert_eq!(first_pixel(&query()).await.unwrap(), 3.0);
    let sidecar = r#"<PAMDataset><PAMRasterBand band="1"><Scale>2</Scale></PAMRasterBand></PAMDataset>"#;
    std::fs::write(folder.path().join("a.tif.aux.xml"), sidecar).unwrap();
    assert_eq!(first_pixel(&query()).await.unwrap(), 6.0);

    let earlier = query();
    let raster = earlier.open(path.to_str().unwrap(), &OpenOptions::parse("unscale=false").unwrap()).await.unwrap();
    write_strips(&path, 4, 1, &[5, 0, 0, 0]);
    assert_eq!(first_pixel(&query()).await.unwrap(), 10.0);
    // The earlier query sees its own version while that is cached, and never the new one.
    assert_eq!(pixels(&earlier.load_raster(&raster).await.unwrap().bands[0]), [3, 0]);
    reader.set_cache_capacity(0);
    assert!(earlier.load_raster(&raster).await.unwrap_err().to_string().contains("changed"));
}

#[test]
fn damaged_files_give_a_valid_raster_or_an_error() {
    let files = ["read", "lossy", "crs"]
        .into_iter()
        .flat_map(fixtures_in)
        .map(|file| std::fs::read(file).unwrap())
        .collect_vec();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let config = Config { cases: 1000, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config.clone(), TestRng::deterministic_rng(config.rng_algorithm));
    let damage = prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..4_u8, any::<u8>()]), 1..6);
    let outcome = runner.run(&(0..files.len(), damage), |(file, damage)| {
        let mut bytes = files[file].clone();
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = byte);
        let bytes = Bytes::from(bytes);
        if tiff::decoded_bytes(&bytes).is_some_and(|size| size < 1 << 20)
            && let Ok(raster) = runtime.block_on(query().decode(bytes))
        {
            prop_assert!(raster.validate().is_ok());
        }
        Ok(())
    });
    outcome.unwrap();
}
