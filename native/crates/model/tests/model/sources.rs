//! Each grammar of a stored source means what the manual says, and comes back letter for letter.

use std::sync::Arc;

use arrow::array::AsArray;
use sedonaj_model::layout::{read_rasters, write_rasters};
use sedonaj_model::packing::{Output, Packing, Scaling};
use sedonaj_model::{ArrayItem, Band, BandItem, GeoTransform, Grid, Item, PixelType, Raster, Source, Stored, Values};

/// The source that is read from a column, and the texts of the column that is then written.
fn through_column(uri: &str, format: Option<&str>) -> Source {
    let band = Band::plane(PixelType::UInt8, 2, 2).with_source(Source::parse(uri, format));
    let raster = Raster::new(Grid { width: 2, height: 2, transform: GeoTransform::UNIT, crs: None }, [band]);
    let read = read_rasters(&write_rasters([Some(raster)]).unwrap()).unwrap().remove(0).unwrap();
    let column = write_rasters([Some(&*read)]).unwrap();
    let bands = column.as_struct()["bands"].as_list::<i32>().values().as_struct();
    assert_eq!(bands["outdb_uri"].as_string::<i32>().value(0), uri);
    assert_eq!(bands["outdb_format"].as_string_view().iter().next().unwrap(), format);
    read.bands[0].source.clone().unwrap()
}

fn unpacked(rounded: bool, output: Output) -> Values {
    let packing = Packing::new(PixelType::Int16, None, Scaling { scale: 0.5, offset: 1.0 });
    Values::Unpacked(Arc::new(Packing { rounded, ..packing }), output)
}

#[test]
fn each_grammar_is_parsed_and_printed() {
    let band = Item::Band(BandItem { number: 3, overview: 2, variable: Some("a&b#c%20".into()) });
    let chunk = Item::Array(ArrayItem { path: "g/a&b".into(), chunk: Some([1, 20][..].into()) });
    let packed = r#"unpack:2:{"format":"zarr","stored":"int16","unsigned":false,"scale":0.5,"offset":1.0,"missing":[],"rounded":true,"valid":[null,null],"output":{"numbers":null}}"#;
    let cases = [
        ("a.tif#band=1", "tiff", Stored::new("tiff", "a.tif", Item::band(1))),
        (
            "a.tif#band=2&mask=true",
            "gdal",
            Stored { values: Values::Mask, ..Stored::new("gdal", "a.tif", Item::band(2)) },
        ),
        (
            "odd #1/b#band=9.tif#band=3&overview=2&unscale=true&rules=2&variable=a%26b%23c%2520",
            "tiff",
            Stored { values: Values::stated(true, true), ..Stored::new("tiff", "odd #1/b#band=9.tif", band) },
        ),
        ("a.nc#array=t", "gdal-array", Stored::new("gdal-array", "a.nc", Item::array("t"))),
        ("odd #1.zarr#array=g/a&b&chunk=1,20", "zarr", Stored::new("zarr", "odd #1.zarr", chunk)),
        (
            "a.zarr#array=",
            packed,
            Stored { values: unpacked(true, Output::Numbers(None)), ..Stored::new("zarr", "a.zarr", Item::array("")) },
        ),
    ];
    for (uri, format, stored) in cases {
        assert_eq!(through_column(uri, Some(format)).stored().unwrap(), &stored);
        let printed = Source::from(stored);
        assert_eq!((&**printed.uri(), printed.format()), (uri, Some(format)));
    }
}

#[test]
fn other_spellings_mean_the_same_and_are_kept() {
    let first = r#"unpack:1:{"format":"zarr","stored":"int16","unsigned":false,"scale":0.5,"offset":1.0,"missing":[]}"#;
    let array = Stored::new("zarr", "a.zarr", Item::array("t"));
    let cases = [
        ("a.tif#other", Some("tiff"), Stored::new("tiff", "a.tif#other", Item::band(1))),
        ("a.tif#band=02&unscale=false", None, Stored { format: None, ..Stored::new("", "a.tif", Item::band(2)) }),
        ("a.zarr#array=/t", Some("zarr"), array.clone()),
        ("a.zarr#array=t", Some(first), Stored { values: unpacked(false, Output::Values), ..array }),
    ];
    for (uri, format, stored) in cases {
        assert_eq!(through_column(uri, format).stored().unwrap(), &stored);
    }
}

#[test]
fn a_malformed_uri_is_left_to_a_foreign_loader() {
    for fault in
        ["band=0", "band=-1", "band=", "band=2147483648", "band=1&later=1", "band=1&mask=maybe", "array=t&chunk=x"]
    {
        let error = through_column(&format!("a#{fault}"), Some("mine:1")).stored().unwrap_err().to_string();
        assert!(error.contains(fault.rsplit('&').next().unwrap()), "{error}");
    }
}

#[test]
fn stored_recipes_keep_their_digests() {
    let text = include_str!("../../../../../testdata/derived/recipe-version-1.txt").trim_end();
    // A terrain step now leaves that member out, and is only read with it.
    for line in text.lines().skip(1).filter(|line| !line.contains("in_degrees")) {
        let source = through_column(line.split(' ').next().unwrap(), Some(text));
        let again = source.derivation().unwrap().recipe().unwrap().to_source().unwrap();
        assert_eq!(again.stored_format().unwrap().unwrap().lines().nth(1), Some(line));
    }
}
