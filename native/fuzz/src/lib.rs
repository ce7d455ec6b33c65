//! The fuzz targets. One passes if it neither panics, hangs nor runs out of memory.
#![cfg(any(test, feature = "libfuzzer"))]

mod engine;
mod files;
mod stored;
mod values;

use std::path::{Path, PathBuf};

use sedonaj_model::Result;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]) -> Result<()>,
    /// Beside those in `seeds/<name>`.
    fixtures: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target {
        name: "archive",
        run: files::cube,
        fixtures: || [read("testdata/weather/*.zip"), read("testdata/weather/inline.json")].concat(),
    },
    Target { name: "calc", run: values::calc, fixtures: Vec::new },
    Target { name: "crs", run: values::crs, fixtures: Vec::new },
    Target { name: "csv", run: files::csv, fixtures: || read("testdata/**/*.csv") },
    Target { name: "geojson", run: files::geojson, fixtures: || read("testdata/vectors/*.geojson*") },
    Target { name: "geopackage", run: files::features, fixtures: || read("testdata/features/*.gpkg") },
    Target { name: "grib", run: files::cube, fixtures: || read("testdata/weather/*.grib*") },
    Target { name: "import", run: stored::import, fixtures: Vec::new },
    Target { name: "json", run: files::json, fixtures: || read("testdata/habits/*json") },
    Target { name: "mesh", run: values::mesh, fixtures: values::meshes },
    Target {
        name: "netcdf",
        run: files::cube,
        fixtures: || [read("testdata/**/*.nc"), read("testdata/weather/*.h5")].concat(),
    },
    Target { name: "png", run: files::png, fixtures: || read("testdata/gdal/chips/*.png") },
    Target { name: "recipe", run: stored::recipe, fixtures: stored::recipes },
    Target { name: "stac", run: files::stac, fixtures: || read("testdata/stac/**/*.json") },
    Target { name: "shapefile", run: files::shapefile, fixtures: files::shapefiles },
    Target { name: "tiff", run: files::tiff, fixtures: || read("testdata/tiff/read/*.tif") },
    Target { name: "time", run: values::time, fixtures: Vec::new },
    Target { name: "uri", run: stored::uri, fixtures: Vec::new },
    Target { name: "wkb", run: values::wkb, fixtures: values::geometries },
    Target { name: "wkt", run: values::wkt, fixtures: Vec::new },
    Target { name: "zarr", run: files::zarr, fixtures: files::arrays },
];

impl Target {
    pub fn seeds(&self) -> Vec<Vec<u8>> {
        [read(&format!("native/fuzz/seeds/{}/*", self.name)), (self.fixtures)()].concat()
    }
}

/// The files of the repository that match a glob.
fn find(pattern: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    glob::glob(&format!("{}/{pattern}", glob::Pattern::escape(root.to_str().unwrap()))).unwrap().flatten()
}

fn read(pattern: &str) -> Vec<Vec<u8>> {
    find(pattern).map(|path| std::fs::read(path).unwrap()).filter(|file| file.len() < 64 << 10).collect()
}

/// A target that refused all its seeds would test no more than its first check.
#[test]
fn every_target_accepts_seeds_and_survives_their_damage() {
    for target in TARGETS {
        let seeds = target.seeds();
        let refusals: Vec<_> = seeds.iter().filter_map(|seed| (target.run)(seed).err()).collect();
        assert!(2 * refusals.len() < seeds.len(), "{} refuses {refusals:?} of {} seeds", target.name, seeds.len());
        for (round, seed) in seeds.iter().filter(|seed| !seed.is_empty()).cycle().take(100).enumerate() {
            let (mut damaged, place) = (seed.clone(), round * 7919 % seed.len());
            damaged[place] = b"09-\0\xff\"(,"[round % 8];
            drop(((target.run)(&damaged), (target.run)(&seed[..place])));
        }
    }
}
