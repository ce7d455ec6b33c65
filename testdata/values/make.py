"""Writes this folder's files with rasterio, netCDF4, xarray, zarr-python, h5py, pyhdf and ecCodes.

Each stores 10 y + x on 3 rows and 4 columns, which sums to 138, with odd numbers in the first cells where it says so.
Cells are one degree wide, and the first lies at 10.5 east and 52.5 north.
"""

import gzip
import os
import shutil
from pathlib import Path
from typing import Any

import eccodes
import h5py
import netCDF4
import numpy as np
import pyproj
import rasterio
import rasterio.shutil
import xarray as xr
import zarr
from pyhdf.SD import SD, SDC
from rasterio.control import GroundControlPoint
from rasterio.io import MemoryFile
from rasterio.rpc import RPC
from rasterio.transform import from_origin

HERE = Path(__file__).resolve().parent
LON, LAT = [10.5, 11.5, 12.5, 13.5], [52.5, 51.5, 50.5]
PLACE = {"crs": "EPSG:4326", "transform": from_origin(10, 53, 1, 1)}


def plane(dtype: str, *first: Any) -> np.ndarray:
    numbers = np.add.outer(10 * np.arange(3), np.arange(4)).astype(dtype)
    numbers.flat[: len(first)] = first
    return numbers


def create(name: str, bands: list[np.ndarray], driver: str = "GTiff", **options: Any) -> Any:
    options = {"width": 4, "height": 3, "count": len(bands), "dtype": bands[0].dtype, **PLACE, **options}
    file = rasterio.open(name, "w", driver=driver, **options)
    file.write(np.array(bands))
    return file


def write_bands() -> None:
    for name, driver in [("scaled.tif", "GTiff"), ("scaled.bil", "ENVI")]:
        with create(name, [plane("i2", -1), plane("i2")], driver, nodata=-1) as file:
            file.scales, file.offsets = (0.5, 1), (100, 0)
    (HERE / "scaled.tif.gz").write_bytes(gzip.compress((HERE / "scaled.tif").read_bytes(), mtime=0))
    with create("of-modis.tif", [plane("i2")]) as file:
        file.scales = (10000,)
        file.update_tags(calibrated_nt="5", scale_factor="10000", add_offset="0")
    with MemoryFile() as memory:
        with memory.open(driver="HFA", width=4, height=3, count=1, dtype="i2", **PLACE) as file:
            file.write(plane("i2"), 1)
        with rasterio.open(f"vrt://{memory.name}?a_srs=EPSG:4326+5703&a_scale=0.5&a_offset=100") as heights:
            rasterio.shutil.copy(heights, "heights.tif")
    create("lowest.tif", [plane("f4", np.finfo("f4").min)], nodata=-3.40282e38).close()
    create("widened.tif", [plane("f8", np.float32(-9999.9), -9999.8)], nodata=-9999.9).close()
    with create("collar.tif", [plane("u1", 0, 0), plane("u1", 0, 7), plane("u1", 0, 0)]) as file:
        file.update_tags(NODATA_VALUES="0 0 0")

    loose = "<PAMDataset><PAMRasterBand band=1><Description>R&D\x01</Description><NoDataValue>23</nodatavalue>"
    create("loose.tif", [plane("u1")]).close()
    (HERE / "loose.tif.aux.xml").write_text(f"\n<?xml version='1.0'?>{loose}<a:b/></PAMRasterBand></PAMDataset>")
    for name, driver in [("cut.tif", "GTiff"), ("cut.png", "PNG")]:
        create(name, [plane("u1")], driver).close()
        (HERE / f"{name}.aux.xml").write_text(loose)

    points = [GroundControlPoint(step, step, 10 + step, 53 - step) for step in range(4)]
    create("points.tif", [plane("u1")], transform=None, gcps=points).close()
    terms = [1.0] + [0.0] * 19
    polynomials = RPC(0, 1, 52, 1, terms, terms, 1, 1, 12, 1, terms, terms, 2, 2)
    create("polynomials.tif", [plane("u1")], transform=None, crs=None, rpcs=polynomials).close()
    create("site.tif", [plane("u1")], crs='LOCAL_CS["Pit 4",UNIT["metre",1]]').close()


def add(file: netCDF4.Dataset, name: str, axes: tuple[str, ...], data: Any, **attributes: Any) -> None:
    data = np.asarray(data)
    for axis, length in zip(axes, data.shape, strict=True):
        if axis not in file.dimensions:
            file.createDimension(axis, None if axis == "time" else length)
    variable = file.createVariable(name, data.dtype, axes, fill_value=attributes.pop("_FillValue", None))
    variable.set_auto_maskandscale(False)
    variable[...] = data
    variable.setncatts(attributes)


def netcdf(name: str, version: Any = "NETCDF3_CLASSIC") -> netCDF4.Dataset:
    return netCDF4.Dataset(HERE / name, "w", format=version)


def write_fills() -> None:
    """Latitude ascends. Each variable has two invalid cells, which would sum to 1."""
    i2, default = np.int16, netCDF4.default_fillvals
    variables: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "unwritten": (plane("f4", default["f4"], default["f4"]), {}),
        "unwritten_and_missing": (plane("i2", default["i2"], -9), {"missing_value": i2(-9)}),
        "two_fills": (plane("i2", -8, -9), {"_FillValue": i2(-8), "missing_value": i2(-9)}),
        "nodata": (plane("i2", -9, -9), {"nodata": i2(-9)}),
        "flags": (
            plane("i2", 255, 250),
            {"_FillValue": i2(255), "valid_range": np.array([0, 23], i2), "scale_factor": 0.5},
        ),
        "flags_in_values": (plane("i2", 24, -1), {"valid_range": np.array([0, 2.3], "f4"), "scale_factor": 0.1}),
        "flags_without_fill": (plane("i1", 100, 101), {"valid_max": np.int8(23)}),
        "floats_in_range": (plane("f4", -5, 1e9), {"valid_min": np.float32(0), "valid_max": np.float32(23)}),
        "unsigned": (plane("i2", -1, -2), {"_Unsigned": "true", "valid_range": np.array([0, -6], i2)}),
    }
    with netcdf("fills.nc") as file:
        add(file, "lat", ("lat",), LAT[::-1], units="degrees_north")
        add(file, "lon", ("lon",), LON, units="degrees_east")
        for name, (numbers, attributes) in variables.items():
            add(file, name, ("lat", "lon"), numbers[::-1], **attributes)
    with xr.open_dataset(HERE / "fills.nc", decode_cf=False) as data:
        data[["flags"]].to_zarr(HERE / "flags.zarr", zarr_format=3, consolidated=False)


def write_series() -> None:
    """Axes are time, longitude and latitude, and the second step is 100 more. The cut files lack their last value."""
    for version, name in [("NETCDF3_CLASSIC", "1"), ("NETCDF3_64BIT_OFFSET", "2")]:
        with netcdf(f"series{name}.nc", version) as file:
            add(file, "time", ("time",), [5.0, 6.0], units="days since 2020-01-01")
            add(file, "lat", ("lat",), LAT, units="degrees_north")
            add(file, "lon", ("lon",), LON, units="degrees_east")
            add(file, "v", ("time", "lon", "lat"), [plane("f4").T, plane("f4").T + 100])
        (HERE / f"cut{name}.nc").write_bytes((HERE / f"series{name}.nc").read_bytes()[:-4])
    (HERE / "series1.nc.gz").write_bytes(gzip.compress((HERE / "series1.nc").read_bytes(), mtime=0))


def write_places() -> None:
    with netcdf("unlisted.nc") as file:
        add(file, "latitude", ("row",), LAT, units="degrees_north")
        add(file, "longitude", ("column",), LON, units="degrees_east")
        add(file, "v", ("row", "column"), plane("i2"))
    with netcdf("cell.nc") as file:
        for name, units, edges in [("lat", "degrees_north", [52, 52.5]), ("lon", "degrees_east", [10, 10.25])]:
            add(file, name, (name,), [np.mean(edges)], units=units, bounds=f"{name}_bounds")
            add(file, f"{name}_bounds", (name, "edge"), [edges])
        add(file, "v", ("lat", "lon"), [[7.0]])
    with netcdf("unlinked.nc") as file:
        shifted = "+proj=utm +zone=33 +ellps=intl +towgs84=-87,-98,-121"
        mapping = pyproj.CRS(shifted).to_cf()
        add(file, "mapping", (), np.int32(0), **{key: value for key, value in mapping.items() if key != "crs_wkt"})
        add(file, "y", ("y",), [40.025, 40.015, 40.005], units="100 km")
        add(file, "x", ("x",), [5.005, 5.015, 5.025, 5.035], units="100 km")
        add(file, "v", ("y", "x"), plane("i2"))
        print("the first centre of unlinked.nc:", pyproj.Transformer.from_crs(shifted, 4326).transform(500500, 4002500))

    stated = {"proj:code": "EPSG:4326", "spatial:transform": [1, 0, 10, 0, -1, 53]}
    whole = xr.Dataset({"v": (("y", "x"), plane("i2"))}, {"y": LAT, "x": LON}, stated)
    whole.isel(x=slice(2, None), y=slice(None, None, -1)).to_zarr(HERE / "stale.zarr", consolidated=False)
    nodes: dict[str, Any] = {**stated, "spatial:transform": [1, 0, 10.5, 0, -1, 52.5], "spatial:registration": "node"}
    zarr.create_array(HERE / "nodes.zarr", data=plane("i2"), attributes=nodes)
    zarr.create_array(HERE / "zero.zarr", data=plane("i2"), zarr_format=2, fill_value=0, attributes={"add_offset": 100})

    with MemoryFile() as memory:
        grid = {"width": 4, "height": 3, "crs": "EPSG:4326", "transform": from_origin(-45, 90, 90, 60)}
        with memory.open(driver="GTiff", count=1, dtype="f4", **grid) as file:
            file.write(plane("f4"), 1)
        rasterio.shutil.copy(memory.name, HERE / "globe.grib2", driver="GRIB")


def write_bitmaps() -> None:
    """Two messages, each with a bitmap that leaves out its first cell."""
    with (HERE / "bitmaps.grib2").open("wb") as file:
        for step in (0, 6):
            message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
            keys: dict[str, Any] = {"shortName": "sp", "forecastTime": step, "Ni": 4, "Nj": 3, "bitmapPresent": 1}
            for axis, letter, centres in [("longitude", "i", LON), ("latitude", "j", LAT)]:
                keys[f"{axis}OfFirstGridPointInDegrees"] = centres[0]
                keys[f"{axis}OfLastGridPointInDegrees"] = centres[-1]
                keys[f"{letter}DirectionIncrementInDegrees"] = 1.0
            for key, value in keys.items():
                eccodes.codes_set(message, key, value)
            eccodes.codes_set_values(message, plane("f8", 9999).ravel())
            eccodes.codes_write(message, file)


def write_hdf() -> None:
    file = SD("calibrated.hdf", SDC.WRITE | SDC.CREATE | SDC.TRUNC)
    for name, scale, offset in [("subtracts", 0.5, -200.0), ("divides", 10000.0, 0.0), ("adds", 1.0, -65.0)]:
        variable = file.create(name, SDC.INT16, (3, 4))
        variable[:] = plane("i2")
        variable.setcal(scale, 0.0, offset, 0.0, SDC.FLOAT32)
        if name == "adds":
            variable.formula = "angle = data * scale_factor + add_offset"
        variable.endaccess()
    file.end()

    with h5py.File(HERE / "grid.h5", "w") as five:
        variable = five.create_dataset("Grid/soil moisture", data=plane("i2", -9).T)
        variable.attrs.update({"_FillValue": np.int16(-9), "scale_factor": 0.5})
        for axis, (name, centres) in enumerate([("lon", LON), ("lat", LAT)]):
            five.create_dataset(f"Grid/{name}", data=centres).make_scale(name)
            variable.dims[axis].attach_scale(five[f"Grid/{name}"])


if __name__ == "__main__":
    # HDF4 and ENVI store the name under which a file was made.
    os.chdir(HERE)
    for store in HERE.glob("*.zarr"):
        shutil.rmtree(store)
    write_bands()
    write_fills()
    write_series()
    write_places()
    write_bitmaps()
    write_hdf()
