//! Targets whose input is a file.

use std::path::Path;
use std::sync::Arc;

use futures::TryStreamExt;
use sedonaj_formats::cube::{self, Cube, CubeOptions};
use sedonaj_formats::text::{self, Syntax};
use sedonaj_formats::{features, geojson, stac};
use sedonaj_model::Result;
use sedonaj_reader::{OpenOptions, Query};
use serde_json::Value;

use crate::engine::{in_query, invalid, read_corner};

/// Runs `work` on the location of `opened`, in a folder that holds only `files`.
fn with_files(
    files: &[(&str, &[u8])],
    opened: &str,
    work: impl AsyncFnOnce(String, &Query) -> Result<()>,
) -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(path, bytes)).unwrap();
    }
    let location = folder.path().join(opened).to_str().unwrap().to_owned();
    in_query(Some(folder.path()), async |query| work(location, query).await)
}

async fn read_raster(location: String, query: &Query) -> Result<()> {
    let raster = query.open(&location, &OpenOptions::default()).await?;
    raster.validate().expect("an opened raster is valid");
    for band in raster.bands.iter().take(4) {
        query.metadata(band).await?;
        read_corner(&raster.spatial_last(band), query).await?;
    }
    Ok(())
}

async fn read_features(location: String, query: &Query) -> Result<()> {
    let (file, head) = query.stores().open(&location, 1024).await.map(|(file, head)| (Arc::new(file), head))?;
    let opened = |layer| features::open((Arc::clone(&file), head.clone()), layer, query);
    let layer = if let Ok(layer) = opened(Some("towns")).await { layer } else { opened(None).await? };
    let layer = layer.ok_or_else(|| sedonaj_model::Error::data("it is left to GDAL"))?;
    for sought in [None, Some(features::Sought { bounds: geo::Rect::new((0.0, 0.0), (1e7, 1e7)), strip: None })] {
        layer.source.clone().read((0..=layer.fields.len()).collect(), sought).try_for_each(async |_| Ok(())).await?;
    }
    Ok(())
}

pub fn features(input: &[u8]) -> Result<()> {
    with_files(&[("a", input)], "a", read_features)
}

const SHAPEFILE: [&str; 5] = ["towns.shp", "towns.shx", "towns.dbf", "towns.qix", "towns.cpg"];
const BETWEEN_FILES: u8 = 0xa7;

/// The input is its files, parted by one byte.
pub fn shapefile(input: &[u8]) -> Result<()> {
    let files: Vec<_> = SHAPEFILE.into_iter().zip(input.split(|&byte| byte == BETWEEN_FILES)).collect();
    with_files(&files, SHAPEFILE[0], read_features)
}

pub fn shapefiles() -> Vec<Vec<u8>> {
    let of = |stem: &str| {
        SHAPEFILE
            .map(|name| crate::read(&format!("testdata/features/{stem}{}", &name[5..])).concat())
            .join(&BETWEEN_FILES)
    };
    vec![of("areas"), of("tracks")]
}

pub fn png(input: &[u8]) -> Result<()> {
    with_files(&[("a.png", input)], "a.png", read_raster)
}

pub fn tiff(input: &[u8]) -> Result<()> {
    with_files(&[("a.tif", input)], "a.tif", read_raster)
}

/// Any file of variables: NetCDF, HDF5, GRIB, a zipped store or references.
pub fn cube(input: &[u8]) -> Result<()> {
    with_files(&[("a", input)], "a", async |location, query| {
        let mut outcome = Ok(());
        for variable in cube::grids_at(&location, query).await?.into_iter().take(4) {
            let (locations, names) = ([location.clone(), location.clone()], [variable.path]);
            let read = async {
                let cube = Cube::open(&locations, &names, CubeOptions::parse("")?, query).await?;
                for row in [0, cube.rows().saturating_sub(1)].into_iter().take(cube.rows() as usize) {
                    (0..cube.axes().len()).try_for_each(|place| cube.axis(place, &[row]).map(drop))?;
                    let raster = cube.raster(0, row).expect("a lone variable has every row");
                    raster.validate().expect("an opened raster is valid");
                    query.metadata(&raster.bands[0]).await?;
                    read_corner(&raster.bands[0], query).await?;
                    crate::values::place_on(&raster.grid)?;
                }
                Ok(())
            };
            outcome = outcome.and(read.await);
        }
        outcome
    })
}

/// An array's metadata, a zero byte, and its first chunk or shard.
pub fn zarr(input: &[u8]) -> Result<()> {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    let [metadata, chunk] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let [name, key] = names_in_array(metadata).map(|name| format!("a.zarr/{name}"));
    with_files(&[(&name, metadata), (&key, chunk)], "a.zarr", read_raster)
}

/// The names of an array's metadata and of its first chunk.
fn names_in_array(metadata: &[u8]) -> [String; 2] {
    let json: Value = serde_json::from_slice(metadata).unwrap_or_default();
    let zeros = vec!["0"; json["shape"].as_array().map_or(1, Vec::len).clamp(1, 8)];
    match json["zarr_format"].as_i64() {
        Some(2) => [".zarray".to_owned(), zeros.join(".")],
        _ => ["zarr.json".to_owned(), format!("c/{}", zeros.join("/"))],
    }
}

pub fn arrays() -> Vec<Vec<u8>> {
    let seed = |path: &Path| {
        let metadata = std::fs::read(path).ok()?;
        let chunk = std::fs::read(path.with_file_name(&names_in_array(&metadata)[1])).ok()?;
        Some([metadata, chunk].join(&0))
    };
    let found = crate::find("testdata/cubes/codecs?.zarr/*/*z[a]rr*");
    found.filter_map(|path| seed(&path)).collect()
}

pub fn geojson(input: &[u8]) -> Result<()> {
    with_files(&[("a.geojson", input)], "a.geojson", async |location, query| {
        let layer = Arc::new(geojson::Layer::survey(query.stores(), vec![location]).await?);
        let attributes = (0..layer.fields().len()).collect();
        layer.read(query.stores(), 0, attributes, true).try_for_each(async |_| Ok(())).await
    })
}

/// Its links lead nowhere, or back to itself.
pub fn stac(input: &[u8]) -> Result<()> {
    with_files(&[("a.json", input)], "a.json", async |location, query| {
        stac::items(query.stores().as_ref().clone(), location, stac::Search::default())
            .try_for_each(async |_| Ok(()))
            .await
    })
}

pub fn csv(input: &[u8]) -> Result<()> {
    table(input, Syntax::Csv)
}

pub fn json(input: &[u8]) -> Result<()> {
    table(input, Syntax::Json)
}

/// The rows must not depend on the pieces in which the file arrives.
fn table(input: &[u8], syntax: Syntax) -> Result<()> {
    let rows = |piece_bytes| {
        let batches = in_query(None, async |_| text::read_bytes(input, piece_bytes, syntax, "").await)?;
        batches
            .first()
            .map(|first| arrow::compute::concat_batches(first.schema_ref(), &batches))
            .transpose()
            .map_err(invalid)
    };
    let whole = rows(input.len());
    assert_eq!(whole.as_ref().ok(), rows(7).as_ref().ok());
    whole.map(drop)
}
