//! Derived rasters over a loader whose pixels follow from their place.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use sedonaj_kernels::derived::calc::{Binary, Instruction, Program};
use sedonaj_kernels::derived::terrain::Measure;
use sedonaj_kernels::derived::warp::{Algorithm, grids};
use sedonaj_kernels::derived::{composite, focal};
use sedonaj_kernels::selection::{Rule, SelectionCache, Zones};
use sedonaj_model::{
    Band, Block, Crs, ErrorKind, GeoTransform, Grid, Nodata, PixelType, Raster, Result, Source, Window,
};
use sedonaj_reader::derived::Maker;
use sedonaj_reader::{Access, Claimed, Layout, LoadRequest, Loader, Query, Reader, Scope};
use sedonaj_store::{Allowed, Stores};

const BLOCK: i64 = 128;

fn pixel(seed: i64, column: i64, row: i64) -> f32 {
    ((column * 7 + row * 13 + column * row % 31 + seed * 17) % 101) as f32
}

/// The URI is a number that varies the pattern.
struct Pattern {
    side: i64,
    blocks: AtomicUsize,
}

#[async_trait]
impl Loader for Pattern {
    async fn layouts(&self, sources: &[Arc<Claimed>], _: &Scope) -> Result<Vec<Layout>> {
        Ok(vec![Layout::new(None, Access::Blocks([self.side; 2][..].into()), false); sources.len()])
    }

    async fn load(&self, requests: &[LoadRequest], _: &Scope) -> Result<Vec<Block>> {
        self.blocks.fetch_add(requests.len(), SeqCst);
        let answer = |request: &LoadRequest| {
            let (seed, window) = (request.source.uri().parse().unwrap(), request.region.window());
            let pixels = window.rows().flat_map(|row| window.columns().map(move |column| pixel(seed, column, row)));
            request.answer(pixels.collect::<Vec<_>>())
        };
        Ok(requests.iter().map(answer).collect())
    }
}

/// With no cache, so that every read is computed afresh.
fn query(memory_limit: Option<usize>) -> (Query, Arc<Pattern>) {
    query_of_blocks(BLOCK, memory_limit)
}

fn query_of_blocks(side: i64, memory_limit: Option<usize>) -> (Query, Arc<Pattern>) {
    let (reader, pattern) = (Arc::new(Reader::new(memory_limit)), Arc::new(Pattern { side, blocks: 0.into() }));
    reader.register("pattern", pattern.clone());
    (Query::new(reader, Arc::new(Stores::new(Allowed::default())), 0), pattern)
}

fn can_spool() -> bool {
    !sedonaj_system::is_in_memory(&tempfile::tempfile().unwrap())
}

fn scene(seed: i64, width: i64, height: i64) -> Raster {
    let transform = GeoTransform::from_gdal([300_000.0, 100.0, 0.0, 6_000_000.0, 0.0, -100.0]);
    let band =
        Band::plane(PixelType::Float32, width, height).with_source(Source::parse(&seed.to_string(), Some("pattern")));
    Raster::new(
        Grid { width, height, transform, crs: Some(Crs::epsg(32633)) },
        [band.with_nodata(Some(Nodata::of(0_f32)))],
    )
}

fn sum(one: &Raster, other: &Raster) -> Result<Raster> {
    let mut program = Program::default();
    let [a, b] = [0, 1].map(|input| program.push(Instruction::Input(input)));
    program.result = program.push(Instruction::Binary(Binary::Add, a, b));
    Maker::default().calc(&program, &[1, 2], &[one, other])
}

async fn value(query: &Query, raster: &Raster, column: i64, row: i64) -> Result<f64> {
    Ok(query.read(&[(&raster.bands[0], Window::new(column, row, 1, 1))]).await?[0].row(row)[0])
}

fn every_step(input: &Raster) -> Vec<(String, Raster)> {
    let mut maker = Maker::default();
    let shifted = maker.pad(input, &Window::new(-40, 30, 300, 200), None).unwrap();
    let mut made = vec![
        ("slope".to_owned(), maker.terrain(input, Measure::Slope, None).unwrap()),
        ("focal".to_owned(), maker.focal(input, focal::Statistic::Mean, 5).unwrap()),
        ("mosaic".to_owned(), maker.mosaic(&[&shifted, input]).unwrap().unwrap()),
        ("calc".to_owned(), sum(&shifted, input).unwrap()),
    ];
    for name in ["Nearest", "Bilinear", "Cubic", "Lanczos", "Average", "Mode", "Sum"] {
        for size in [150.0, 900.0] {
            let grid = grids::reprojected(&input.grid, &Crs::epsg(3857), Some(size), true).unwrap();
            let grid = grid.cropped(&Window::new(0, 0, grid.width, grid.height.min(40)));
            made.push((
                format!("{name} at {size}"),
                maker.warp(input, &grid, Algorithm::parse(name).unwrap()).unwrap(),
            ));
        }
    }
    made
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn any_window_has_the_bits_of_the_whole_raster() {
    let (query, _) = query(None);
    let unloaded = scene(1, 560, 150);
    let loaded = query.load_raster(&unloaded).await.unwrap();
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |end: i64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as i64 % end
    };
    for ((name, lazy), (_, whole)) in every_step(&unloaded).into_iter().zip(every_step(&loaded)) {
        assert!(whole.is_loaded() && !lazy.is_loaded(), "{name}");
        for _ in 0..6 {
            let (x, y) = (below(lazy.grid.width), below(lazy.grid.height));
            let window = Window::new(x, y, 1 + below(lazy.grid.width - x), 1 + below(lazy.grid.height - y));
            let tiles = query.read(&[(&lazy.bands[0], window), (&whole.bands[0], window)]).await.unwrap();
            assert!(tiles[0].to_buffer().unwrap() == tiles[1].to_buffer().unwrap(), "{name}, {window:?}");
        }
    }
}

#[tokio::test]
async fn a_small_window_of_a_huge_raster_reads_one_block() {
    let (query, pattern) = query(None);
    let huge = scene(0, 1_000_000, 1_000_000);
    let doubled = sum(&huge, &huge).unwrap();
    let tiles = query.read(&[(&doubled.bands[0], Window::new(500_010, 700_010, 3, 3))]).await.unwrap();
    assert_eq!(tiles[0].row::<f64>(700_011)[2], 2.0 * f64::from(pixel(0, 500_012, 700_011)));
    assert_eq!(pattern.blocks.load(SeqCst), 1);
}

#[tokio::test]
async fn a_mosaic_stops_reading_once_the_window_is_full() {
    let (query, pattern) = query(None);
    let scenes: Vec<_> = (0..10_000).map(|seed| scene(seed, BLOCK, BLOCK)).collect();
    let mosaic = Maker::default().mosaic(&scenes.iter().collect::<Vec<_>>()).unwrap().unwrap();
    // The first scene's first pixel is nodata, and the second scene's is not.
    let tiles = query.read(&[(&mosaic.bands[0], Window::new(0, 0, 2, 1))]).await.unwrap();
    assert_eq!(tiles[0].row::<f32>(0), [pixel(1, 0, 0), pixel(0, 1, 0)]);
    assert_eq!(pattern.blocks.load(SeqCst), 2);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_median_of_a_year_stays_inside_the_memory_limit() {
    const LIMIT: usize = 4 << 20;
    let (query, pattern) = query(Some(LIMIT));
    let days: Vec<_> = (0..365).map(|seed| scene(seed, 64, 48)).collect();
    let median =
        Maker::default().composite(&days.iter().collect::<Vec<_>>(), composite::Statistic::Median).unwrap().unwrap();
    let tile = query.read(&[(&median.bands[0], median.grid.window())]).await.unwrap().remove(0);
    for (column, row) in [(0, 0), (17, 23), (63, 47)] {
        let mut values: Vec<_> =
            (0..365).map(|seed| f64::from(pixel(seed, column, row))).filter(|&value| value != 0.0).collect();
        values.sort_by(f64::total_cmp);
        assert_eq!(
            tile.row::<f64>(row)[column as usize],
            (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
        );
    }
    assert!(query.memory().peak() <= LIMIT);
    assert_eq!(pattern.blocks.load(SeqCst) == 365, can_spool());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_spooled_median_has_the_pixels_of_one_in_memory() {
    let mut maker = Maker::default();
    let mut day = |seed: i64| {
        let mut raster = scene(seed, 90, 70);
        if seed % 3 == 0 {
            let mask =
                Band::plane(PixelType::UInt8, 90, 70).with_data((0..6300).map(|at| (at % 5) as u8).collect::<Vec<_>>());
            Arc::make_mut(&mut raster.bands[0]).mask = Some(Arc::new(mask));
        }
        raster.grid.transform = GeoTransform::from_gdal([
            300_000.0 + (seed % 4 * 100) as f64,
            100.0,
            0.0,
            6_000_000.0 - (seed % 7 * 100) as f64,
            0.0,
            -100.0,
        ]);
        if seed % 5 == 0 { maker.set_pixel_type(&raster, PixelType::UInt8).unwrap() } else { raster }
    };
    let days: Vec<_> = (0..120).map(&mut day).collect();
    let median = maker.composite(&days.iter().collect::<Vec<_>>(), composite::Statistic::Median).unwrap().unwrap();
    let mut results = Vec::new();
    for limit in [None, Some(4 << 20)] {
        let (query, pattern) = query(limit);
        results.push(query.read(&[(&median.bands[0], median.grid.window())]).await.unwrap()[0].to_buffer().unwrap());
        assert_eq!(pattern.blocks.load(SeqCst) == 120, limit.is_none() || can_spool());
    }
    assert!(results[0] == results[1]);
}

fn mean_of(seeds: Range<i64>, width: i64, height: i64) -> Raster {
    let days: Vec<_> = seeds.map(|seed| scene(seed, width, height)).collect();
    Maker::default().composite(&days.iter().collect::<Vec<_>>(), composite::Statistic::Mean).unwrap().unwrap()
}

fn expected_mean(seeds: Range<i64>, column: i64, row: i64) -> f64 {
    let valid: Vec<_> = seeds.map(|seed| f64::from(pixel(seed, column, row))).filter(|&value| value != 0.0).collect();
    valid.iter().sum::<f64>() / valid.len() as f64
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn planes_that_are_one_large_block_are_decoded_as_seldom_as_memory_allows() {
    // The 24 bytes a pixel of a mean take 29 MB, and a pass has three sixteenths of the limit.
    for (limit, passes) in [(None, 1), (Some(96 << 20), 2)] {
        let (query, pattern) = query_of_blocks(1100, limit);
        query.reader().set_cache_capacity(32 << 20);
        let mean = mean_of(0..30, 1100, 1100);
        for (x, y) in [(0, 0), (600, 100), (900, 350), (3, 550), (700, 800), (900, 900)] {
            let tiles = query.streaming().read(&[(&mean.bands[0], Window::new(x, y, 200, 200))]).await.unwrap();
            assert_eq!(tiles[0].row::<f64>(y + 199)[199], expected_mean(0..30, x + 199, y + 199));
        }
        assert_eq!(value(&query, &mean, 1099, 1099).await.unwrap(), expected_mean(0..30, 1099, 1099));
        assert_eq!(pattern.blocks.load(SeqCst), 30 * passes);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn scattered_zones_of_a_large_series_share_one_pass() {
    let (query, pattern) = query_of_blocks(1100, Some(96 << 20));
    let mean = mean_of(0..6, 1100, 1100);
    let zones: Vec<_> = (0..50).map(|at| (&*mean.bands[0], Window::new(at * 21, at * 7 % 11 * 40, 5, 5))).collect();
    for (tile, (_, Window { x, y, .. })) in query.read(&zones).await.unwrap().iter().zip(zones) {
        assert_eq!(tile.row::<f64>(y)[0], expected_mean(0..6, x, y));
    }
    assert_eq!(pattern.blocks.load(SeqCst), 6);
}

#[tokio::test]
async fn a_point_of_a_series_computes_no_other_pixel() {
    let (query, pattern) = query(None);
    assert_eq!(value(&query, &mean_of(0..30, 1100, 1100), 700, 3).await.unwrap(), expected_mean(0..30, 700, 3));
    assert_eq!(pattern.blocks.load(SeqCst), 30);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_moving_window_decodes_each_plane_once() {
    let (query, pattern) = query(None);
    query.reader().set_cache_capacity(32 << 20);
    let means: Vec<_> = (0..10).map(|day| mean_of(day..day + 3, BLOCK, BLOCK)).collect();
    query.layouts(&means.iter().map(|mean| &*mean.bands[0]).collect::<Vec<_>>()).await.unwrap();
    for (day, mean) in (0..).zip(&means) {
        let tile = query.streaming().read(&[(&mean.bands[0], mean.grid.window())]).await.unwrap().remove(0);
        assert_eq!(tile.row::<f64>(5)[9], expected_mean(day..day + 3, 9, 5));
    }
    assert_eq!(pattern.blocks.load(SeqCst), 12);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn long_series_of_different_lengths_are_read_together() {
    let (query, _) = query(None);
    let spans = [0..40, 0..300, 0..165];
    let means = spans.clone().map(|seeds| mean_of(seeds, 9, 7));
    let tiles = query.read(&means.each_ref().map(|mean| (&*mean.bands[0], mean.grid.window()))).await.unwrap();
    for (tile, seeds) in tiles.iter().zip(spans) {
        assert_eq!(tile.row::<f64>(6)[8], expected_mean(seeds, 8, 6));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn recipes_nest_64_deep_and_share_their_inputs() {
    let (query, _) = query(None);
    let mut raster = scene(1, 8, 8);
    for _ in 0..64 {
        raster = sum(&raster, &raster).unwrap();
    }
    assert_eq!(value(&query, &raster, 0, 0).await.unwrap(), f64::from(pixel(1, 0, 0)) * 2_f64.powi(64));
    assert_eq!(raster.bands[0].source.as_ref().unwrap().stored_format().unwrap().unwrap().lines().count(), 65);
    assert!(sum(&raster, &raster).unwrap_err().to_string().contains("more than 64 deep"));
}

#[tokio::test]
async fn a_band_is_read_together_with_one_derived_from_it() {
    let (query, _) = query(None);
    let once = sum(&scene(1, 8, 8), &scene(2, 8, 8)).unwrap();
    let thrice = sum(&sum(&once, &once).unwrap(), &once).unwrap();
    assert_eq!(value(&query, &thrice, 0, 0).await.unwrap(), 3.0 * f64::from(pixel(1, 0, 0) + pixel(2, 0, 0)));
}

/// Tables hold recipes, so every later version has to read this one, which uses every step.
const STORED: &str = include_str!("../../../../../testdata/derived/recipe-version-1.txt");

fn stored(text: &str) -> Raster {
    let uri = STORED.lines().nth(1).unwrap().split(' ').next().unwrap();
    let source = Some(Source::parse(uri, Some(text.trim_end())));
    scene(0, 8, 8).with_bands([Band { source, ..Band::plane(PixelType::Float64, 8, 8) }])
}

fn use_every_step() -> Result<Raster> {
    let (mut maker, input) = (Maker::default(), scene(1, 8, 8));
    let square = sedonaj_model::geometry::point_wkb(300_250.0, 5_999_750.0);
    let point = SelectionCache::new(&Zones::default()).get(&square, None, &input.grid, Rule::Centre)?;
    let loaded = input.with_bands([Band::plane(PixelType::UInt8, 8, 8).with_data(vec![3_u8; 64])]);
    let coarse = maker.warp(&input, &grids::with_size(&input.grid, 4.0, 4.0)?, Algorithm::Average)?;
    let (slope, colors) = (maker.terrain(&input, Measure::Slope, None)?, maker.colorize(&input, "gray", 0.0, 100.0)?);
    let parts = [
        maker.clip(&input, &point, None, true)?.unwrap(),
        maker.set_pixel_type(&slope, PixelType::UInt8)?,
        maker.focal(&input, focal::Statistic::Max, 3)?,
        maker.pixel_area(&input.grid)?,
        maker.rasterize(&input.grid, [((&square[..], None), 5.0)].into_iter())?,
        maker.mosaic(&[&input, &coarse])?.unwrap(),
        colors.with_bands([colors.bands[0].clone()]),
    ];
    let most =
        maker.composite(&[&input].into_iter().chain(&parts).collect::<Vec<_>>(), composite::Statistic::Count)?.unwrap();
    sum(&most, &loaded)
}

#[tokio::test]
async fn a_recipe_of_version_1_is_still_read() {
    // Eight layers are valid at this pixel, and the loaded band adds 3.
    assert_eq!(value(&query(None).0, &stored(STORED), 2, 2).await.unwrap(), 11.0);
    assert_eq!(value(&query(None).0, &use_every_step().unwrap(), 2, 2).await.unwrap(), 11.0);
}

#[tokio::test]
async fn a_damaged_recipe_is_a_data_error() {
    let cut = &STORED[..STORED.len() / 2];
    let cases = [
        (STORED.replacen("derived:1", "derived:2", 1), "'derived:2'"),
        (STORED.replace("\"radius\":1", "\"radius\":2"), "hash"),
        (STORED.replacen("\"step\"", "\"stop\"", 1), "malformed"),
        (cut[..cut.rfind('\n').unwrap()].to_owned(), "missing"),
    ];
    for (text, wanted) in cases {
        let error = value(&query(None).0, &stored(&text), 2, 2).await.unwrap_err();
        assert!(error.kind() == ErrorKind::Data && error.to_string().contains(wanted), "{error}");
    }
}
