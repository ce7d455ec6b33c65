//! A grid as CF's coordinates and grid mapping.

use geo::Coord;
use itertools::{Itertools, iproduct};
use sedonaj_model::{Crs, Grid, PixelType, Region, Result, Shape};
use sedonaj_reader::format::Attributes;

use super::{attributes, chunk_shape};
use crate::spool::{Array, Content, Numbers, Spool};
use crate::unplaced::is_unplaced;

const MAPPING: &str = "crs";

pub(super) struct Place {
    /// Those of y and x.
    pub axes: [(String, i64); 2],
    pub arrays: Vec<Array>,
    /// What each variable says to be placed by these.
    pub attributes: Attributes,
    /// The WKT of an affine grid's CRS.
    pub wkt: Option<String>,
}

/// What a coordinate says of itself. `axis` is 0 for y, and 1 for x.
fn described(axis: usize, crs: Option<&Crs>, in_degrees: bool) -> Attributes {
    let (standard_name, units) = match crs.map(|crs| (crs.is_geographic(), crs.unit())) {
        _ if in_degrees => (["latitude", "longitude"], Some(["degrees_north", "degrees_east"][axis].into())),
        Some((true, _)) => (
            ["grid_latitude", "grid_longitude"],
            crs.and_then(Crs::full_turn).filter(|&turn| turn == 360.0).map(|_| "degrees".into()),
        ),
        Some((false, Ok(unit))) => (
            ["projection_y_coordinate", "projection_x_coordinate"],
            Some(if unit == 1.0 { "m".into() } else { format!("{unit} m") }),
        ),
        _ => (["projection_y_coordinate", "projection_x_coordinate"], None),
    };
    let mut stated = attributes([("standard_name", standard_name[axis].into())]);
    stated.0.extend(units.map(|units: String| ("units".to_owned(), units.into())));
    stated
}

impl Place {
    pub fn of(grid: &Grid, spool: &mut Spool) -> Result<Self> {
        let mesh = grid.crs.as_ref().map(Crs::mesh).transpose()?.flatten();
        let crs = mesh.as_ref().map_or(grid.crs.as_ref(), |mesh| mesh.base());
        let wkt = crs
            .map(|crs| {
                if *crs == Crs::lon_lat() {
                    Crs::stored("EPSG:4326").unwrap_or(crs.clone()).to_wkt()
                } else {
                    crs.to_wkt()
                }
            })
            .transpose()?;
        let in_degrees = crs.and_then(Crs::full_turn) == Some(360.0)
            && !wkt.as_ref().is_some_and(|wkt| wkt.contains("DERIVINGCONVERSION"));
        let has_axes = mesh.as_ref().is_none_or(|mesh| mesh.has_axes()) && !grid.transform.is_skewed();
        let names = if in_degrees && has_axes { ["lat", "lon"] } else { ["y", "x"] };
        let axes = [(names[0].to_owned(), grid.height), (names[1].to_owned(), grid.width)];
        let places = |pixels: &mut dyn Iterator<Item = (f64, f64)>, axis: usize| {
            let mut places =
                pixels.map(|(column, row)| Coord::from(grid.transform.to_world(column, row))).collect_vec();
            mesh.iter().for_each(|mesh| mesh.to_base(&mut places));
            places.iter().map(|at| [at.y, at.x][axis]).collect_vec()
        };
        let mut place = Self {
            axes: axes.clone(),
            arrays: Vec::new(),
            attributes: Attributes::default(),
            wkt: wkt.clone().filter(|_| mesh.is_none()),
        };
        for axis in (0..2).filter(|_| has_axes || mesh.is_some()) {
            let name = if has_axes {
                names[axis]
            } else if in_degrees {
                ["lat", "lon"][axis]
            } else {
                ["yc", "xc"][axis]
            };
            let (mut stated, bounds) = (described(axis, crs, in_degrees), format!("{name}_bnds"));
            stated.0.extend(has_axes.then(|| ("axis".to_owned(), ["Y", "X"][axis].into())));
            stated.0.extend(mesh.as_ref().map(|_| ("bounds".to_owned(), bounds.as_str().into())));
            let own_axes = if has_axes { &axes[axis..=axis] } else { &axes[..] };
            let corners: &[(f64, f64)] =
                if has_axes { &[(0.0, 0.0), (1.0, 1.0)] } else { &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)] };
            let both = [(name, stated, &[(0.5, 0.5)][..]), (&bounds, Attributes::default(), corners)];
            for (name, attributes, shares) in both.into_iter().take(1 + usize::from(mesh.is_some())) {
                let vertices = (shares.len() > 1).then(|| ("nv".to_owned(), shares.len() as i64));
                let mut chunk: Shape = if has_axes { [own_axes[0].1][..].into() } else { chunk_shape(grid)[..].into() };
                let (shape, mut chunks) = (own_axes.iter().map(|own| own.1).collect::<Shape>(), Vec::new());
                for block in Region::whole(&shape).blocks(&chunk, &shape).collect_vec() {
                    let cells = Region { shape: chunk.clone(), ..block.clone() }
                        .positions()
                        .map(|at| (at[at.len() - 1] as f64, at[0] as f64))
                        .collect_vec();
                    let numbers = places(
                        &mut iproduct!(cells, shares).map(|((column, row), share)| (column + share.0, row + share.1)),
                        axis,
                    );
                    let position = block
                        .start
                        .iter()
                        .zip(&chunk)
                        .map(|(at, size)| at / size)
                        .chain(vertices.as_ref().map(|_| 0))
                        .collect();
                    chunks.push((
                        position,
                        spool.append(&(spool.encode)(bytemuck::cast_slice(&numbers), size_of::<f64>())?)?,
                    ));
                }
                chunk.extend(vertices.as_ref().map(|own| own.1));
                let content = Content::Numbers(Numbers {
                    pixel_type: PixelType::Float64,
                    fill: None,
                    chunk_shape: chunk,
                    chunks,
                });
                place.arrays.push(Array {
                    name: name.to_owned(),
                    axes: own_axes.iter().cloned().chain(vertices).collect(),
                    attributes,
                    content,
                });
            }
        }
        if !has_axes && mesh.is_some() {
            place
                .attributes
                .0
                .insert("coordinates".into(), format!("{} {}", place.arrays[0].name, place.arrays[2].name).into());
        }
        let mut mapping = Attributes::default();
        mapping.0.extend(in_degrees.then(|| ("grid_mapping_name".to_owned(), "latitude_longitude".into())));
        mapping.0.extend(
            wkt.iter().flat_map(|wkt| ["crs_wkt", "spatial_ref"].map(|key| (key.to_owned(), wkt.as_str().into()))),
        );
        mapping.0.extend(
            mesh.is_none().then(|| ("GeoTransform".to_owned(), grid.transform.to_gdal().iter().join(" ").into())),
        );
        if !mapping.0.is_empty() {
            place.arrays.push(spool.small(MAPPING, Vec::new(), PixelType::Int32, &[0; 4], mapping)?);
            place.attributes.0.insert("grid_mapping".into(), MAPPING.into());
        }
        place.wkt = place.wkt.filter(|_| !crs.is_some_and(is_unplaced));
        Ok(place)
    }
}
