//! Naming the axes of datasets, as NetCDF-4 does with dimension scales.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use sedonaj_reader::format::{Attributes, Container};

use super::super::Contents;
use super::super::array::{Array, Storage};
use super::dataset::Described;

/// How the `NAME` of an axis without coordinates begins.
pub(in super::super) const BARE_AXIS: &str = "This is a netCDF dimension but not a netCDF variable.";
/// Before the name of a variable that is called like an axis along which it does not lie.
const NOT_COORDINATE: &str = "_nc4_non_coord_";
const OF_NETCDF: [&str; 4] = ["_NCProperties", "_Netcdf4Dimid", "_Netcdf4Coordinates", "_nc3_strict"];

fn is_scale(dataset: &Described) -> bool {
    dataset.attributes.text("CLASS") == Some("DIMENSION_SCALE") && !dataset.shape.is_empty()
}

fn is_bare(dataset: &Described) -> bool {
    dataset.attributes.text("NAME").is_some_and(|name| name.starts_with(BARE_AXIS))
}

pub(super) fn with_arrays(mut contents: Contents, mut datasets: Vec<Described>, is_named_netcdf: bool) -> Contents {
    let is_marked = |attributes: &Attributes| OF_NETCDF.iter().any(|key| attributes.get(key).is_some());
    let is_netcdf = is_named_netcdf
        || contents.groups.values().any(is_marked)
        || datasets.iter().any(|one| is_marked(&one.attributes));
    let scales = datasets.iter().filter(|dataset| is_scale(dataset));
    let names: HashMap<u64, Arc<str>> =
        scales.clone().map(|scale| (scale.address, scale.path.rsplit('/').next().unwrap_or_default().into())).collect();
    let by_number: HashMap<i64, u64> =
        scales.filter_map(|scale| Some((scale.attributes.number("_Netcdf4Dimid")? as i64, scale.address))).collect();
    // No scale can be attached to a scale, so one with several axes gives their numbers.
    for scale in datasets.iter_mut().filter(|dataset| is_scale(dataset)) {
        let numbered = scale
            .attributes
            .numbers("_Netcdf4Coordinates")
            .into_iter()
            .map(|number| by_number.get(&(number as i64)).copied());
        scale.scales.iter_mut().zip(numbered).for_each(|(own, numbered)| *own = numbered);
        scale.scales[0] = Some(scale.address);
    }
    // Each variable grows along an unlimited axis by itself, and the longest gives the axis its length.
    let grown = |dataset: &Described| {
        (0..dataset.shape.len())
            .filter_map(|axis| {
                Some((dataset.scales[axis].filter(|_| dataset.is_unlimited[axis])?, dataset.shape[axis]))
            })
            .collect_vec()
    };
    let lengths =
        datasets.iter().filter(|dataset| is_netcdf && !is_bare(dataset)).flat_map(grown).into_grouping_map().max();

    for dataset in datasets.into_iter().filter(|dataset| !is_bare(dataset)) {
        let listed =
            dataset.attributes.text("DimensionNames").unwrap_or_default().split(',').map(str::trim).collect_vec();
        let axis = |axis: usize| {
            let (scale, may_grow) =
                (dataset.scales[axis], matches!(dataset.storage, Storage::Chunked(_) | Storage::Unwritten));
            let name = scale.and_then(|scale| names.get(&scale).cloned());
            let name = name.or_else(|| {
                (listed.len() == dataset.shape.len() && !listed[axis].is_empty()).then(|| listed[axis].into())
            });
            let length =
                scale.filter(|_| may_grow && dataset.is_unlimited[axis]).and_then(|scale| lengths.get(&scale).copied());
            (name.unwrap_or_else(|| format!("dim{axis}").into()), length.unwrap_or(dataset.shape[axis]))
        };
        let (axes, is_scale) = ((0..dataset.shape.len()).map(axis).collect(), is_scale(&dataset));
        let Described { path, mut attributes, element, is_big_endian, storage, fill, .. } = dataset;
        attributes.0.retain(|key, _| !(OF_NETCDF.contains(&&**key) || is_scale && ["CLASS", "NAME"].contains(&&**key)));
        let path = path.replace(NOT_COORDINATE, "");
        let mut array = Array { is_big_endian, fill, ..Array::new(path.clone(), axes, element, attributes, storage) };
        array.variable.container = if is_netcdf { Container::NetCdf } else { Container::Other };
        contents.arrays.insert(path, array);
    }
    contents.groups.values_mut().for_each(|group| group.0.retain(|key, _| !OF_NETCDF.contains(&&**key)));
    contents
}
