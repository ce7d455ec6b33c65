//! Targets whose input is a value in SQL, or an attribute of a file.

use std::sync::{Arc, LazyLock};

use arrow::array::{ArrayRef, AsArray, BinaryViewArray, Float64Array, Int64Array, StringArray};
use arrow::datatypes::Field;
use sedonaj_formats::cf::time::TimeUnits;
use sedonaj_functions::MODULES;
use sedonaj_functions::function::{Args, Body, Function};
use sedonaj_functions::geometry::with_crs;
use sedonaj_model::Grid;
use sedonaj_model::crs::{Mesh, Places};
use sedonaj_model::layout::read_rasters;
use sedonaj_model::{Crs, Result};

use crate::engine::{in_query, invalid, read_corner};

static FUNCTIONS: LazyLock<Vec<Arc<Function>>> =
    LazyLock::new(|| MODULES.iter().flat_map(|(_, functions)| functions()).map(Arc::new).collect());

/// Calls a function that does no I/O, on one row.
fn call(name: &str, arguments: &[&ArrayRef]) -> Result<ArrayRef> {
    let function = FUNCTIONS.iter().find(|function| function.declared.name == name).expect("it is declared");
    let Body::Computes(compute) = &function.body else { return Err(invalid("it reads")) };
    let with_field = |array: &&ArrayRef| (Arc::clone(array), Arc::new(Field::new("", array.data_type().clone(), true)));
    compute(&Args::new(function.clone(), arguments.iter().map(with_field).collect(), 1)?)
}

fn text(input: &[u8]) -> Result<ArrayRef> {
    Ok(Arc::new(StringArray::from(vec![str::from_utf8(input).map_err(invalid)?])))
}

pub fn calc(input: &[u8]) -> Result<()> {
    let rasters = read_rasters(&call("RS_Calc", &[&text(input)?, &call("RS_Example", &[])?])?)?;
    let raster = rasters[0].as_ref().expect("no argument is NULL");
    in_query(None, async |query| read_corner(&raster.bands[0], query).await)
}

pub fn crs(input: &[u8]) -> Result<()> {
    call("ST_Transform", &[&call("ST_GeomFromEWKT", &[&text(b"SRID=4326;POINT (3 4)")?])?, &text(input)?]).map(drop)
}

pub fn wkt(input: &[u8]) -> Result<()> {
    call("ST_AsText", &[&call("ST_GeomFromEWKT", &[&text(input)?])?]).map(drop)
}

/// Goes to every `ST_` function that takes one geometry, or two.
pub fn wkb(input: &[u8]) -> Result<()> {
    let degrees = Crs::lon_lat();
    let geometry = with_crs(BinaryViewArray::from(vec![input]), |_| Some(&degrees));
    for function in FUNCTIONS.iter().filter(|function| function.declared.name.starts_with("ST_")) {
        drop((call(&function.declared.name, &[&geometry]), call(&function.declared.name, &[&geometry, &geometry])));
    }
    call("ST_AsText", &[&geometry]).map(drop)
}

pub fn geometries() -> Vec<Vec<u8>> {
    let as_wkb = |wkt: &Vec<u8>| call("ST_AsBinary", &[&call("ST_GeomFromEWKT", &[&text(wkt)?])?]);
    let bytes = |wkt| as_wkb(wkt).unwrap().as_binary::<i32>().value(0).to_vec();
    crate::read("native/fuzz/seeds/wkt/*").iter().map(bytes).collect()
}

/// Three lines: CF's units, the calendar, and eight bytes for each count.
pub fn time(input: &[u8]) -> Result<()> {
    let mut lines = input.splitn(3, |&byte| byte == b'\n');
    let [units, calendar] = [(); 2].map(|()| lines.next().map(String::from_utf8_lossy));
    let units = TimeUnits::parse(&units.unwrap_or_default(), calendar.as_deref())?.ok_or_else(|| invalid("no time"))?;
    for &count in lines.next().unwrap_or_default().as_chunks().0 {
        let whole: ArrayRef = Arc::new(Int64Array::from(vec![i64::from_le_bytes(count)]));
        for counts in [whole, Arc::new(Float64Array::from(vec![f64::from_le_bytes(count)]))] {
            assert!(units.decode(&counts).map_or(true, |times| times.len() == 1));
        }
    }
    Ok(())
}

/// Moves a grid's footprint to the Earth, and a belt round the globe onto the grid.
pub fn place_on(grid: &Grid) -> Result<()> {
    if grid.crs.as_ref().is_some_and(Crs::is_mesh) {
        sedonaj_model::geometry::grounded(grid.extent().to_polygon().into(), grid.crs.as_ref())?;
        let belt = geo::Rect::new((-180.0, 20.0), (180.0, 51.0)).to_polygon();
        sedonaj_model::geometry::Placement::new(grid, Some(&Crs::lon_lat()))?.to_pixels(belt.into())?;
    }
    Ok(())
}

/// A width, and then the longitude and the latitude of each cell in hundredths of a degree.
pub fn mesh(input: &[u8]) -> Result<()> {
    let width = usize::from(input.first().copied().unwrap_or(0) % 8) + 1;
    let angle = |bytes: &[u8]| f64::from(i16::from_le_bytes([bytes[0], bytes[1]])) / 100.0;
    let cells = input.get(1..).unwrap_or_default().chunks_exact(4).take(64);
    let mut centres: Vec<geo::Coord> = cells.map(|cell| (angle(cell), angle(&cell[2..])).into()).collect();
    let height = centres.len() / width;
    centres.truncate(width * height);
    Mesh::check_size(width as i64, height as i64)?;
    place_on(&Grid::of_places(Places { width, height, centres, bounds: None }, &Crs::lon_lat())?)
}

pub fn meshes() -> Vec<Vec<u8>> {
    let cells = |[east, north]: [i16; 2]| {
        (0..12).flat_map(move |cell| [east + cell % 4 * 300 + cell / 4 * 50, north + cell / 4 * 200])
    };
    [[1000, 4800], [17_500, 1900], [0, 8500]]
        .map(|start| [3].into_iter().chain(cells(start).flat_map(i16::to_le_bytes)).collect())
        .to_vec()
}
