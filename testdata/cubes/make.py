"""Writes this folder's Zarr stores and NetCDF files with zarr-python, xarray and netCDF4.

Unless said otherwise, the value at step t, row y and column x is 100 t + 10 y + x, on 3 rows and 4 columns.
A plane then sums to 138 + 1200 t.
"""

import shutil
from pathlib import Path
from typing import Any

import netCDF4
import numcodecs
import numpy as np
import pandas as pd
import pyproj
import xarray as xr
import zarr
from zarr import codecs

HERE = Path(__file__).parent
LON, LAT = [10.5, 11.5, 12.5, 13.5], [52.5, 51.5, 50.5]


def values(steps: int, dtype: str = "f4") -> np.ndarray:
    t, y, x = np.ogrid[:steps, :3, :4]
    return (100 * t + 10 * y + x).astype(dtype)


def write_codecs() -> None:
    """One plane for each way to store it, in two chunks, of which the second overhangs the array."""
    v2: dict[str, dict[str, Any]] = {
        "big_endian": {"dtype": ">i4"},
        "blosc": {"compressors": numcodecs.Blosc("lz4", shuffle=2)},
        "bz2": {"compressors": numcodecs.BZ2()},
        "checksum": {"filters": [numcodecs.Fletcher32()]},
        "delta": {"filters": [numcodecs.Delta("<i2")], "compressors": numcodecs.Zlib()},
        "fortran": {"order": "F"},
        "gzip": {"compressors": numcodecs.GZip()},
        "half": {"dtype": "<f2"},
        "lz4": {"compressors": numcodecs.LZ4()},
        "lzma": {"compressors": numcodecs.LZMA()},
        "nested": {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
        "scaled": {"dtype": "<f8", "filters": [numcodecs.FixedScaleOffset(0, 10, "<f8", "<i2")]},
        "shuffle": {"filters": [numcodecs.Shuffle(2)], "compressors": numcodecs.Zstd()},
    }
    v3: dict[str, dict[str, Any]] = {
        "big_endian": {"serializer": codecs.BytesCodec(endian="big")},
        "blosc": {"compressors": codecs.BloscCodec()},
        "checksum": {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec()]},
        "sharded": {"shards": (3, 3), "chunks": (1, 3), "compressors": codecs.ZstdCodec()},
        "sharded_start": {"shards": {"shape": (3, 3), "index_location": "start"}, "chunks": (3, 1)},
        "transposed": {"filters": [codecs.TransposeCodec(order=(1, 0))], "dtype": "u8"},
    }
    for version, arrays in [(2, v2), (3, v3)]:
        group = zarr.create_group(HERE / f"codecs{version}.zarr", zarr_format=version)
        for name, options in arrays.items():
            options = {"dtype": "<i2", "chunks": (3, 3), "compressors": None, **options}
            group.create_array(name, shape=(3, 4), **options)[:] = values(1)[0]


def weather() -> xr.Dataset:
    """`t` lacks its first pixel at the second step. `packed` is t / 2 + 200, stored as Int16."""
    t = values(4)
    t[1, 0, 0] = np.nan
    axes = ("time", "lat", "lon")
    data = xr.Dataset(
        {"t": (axes, t, {"units": "K", "long_name": "Air temperature"}), "packed": (axes, t / 2 + 200)},
        {"time": pd.date_range("2024-02-28", periods=4, freq="D"), "lat": LAT, "lon": LON, "height": 2.0},
        {"title": "Made-up weather"},
    )
    data["packed"].encoding = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 200.0, "_FillValue": -1}
    return data


def write_weather() -> None:
    chunks = {"t": {"chunks": (3, 3, 2)}, "packed": {"chunks": (3, 3, 2), **weather()["packed"].encoding}}
    weather().to_zarr(HERE / "weather2.zarr", zarr_format=2, consolidated=True, encoding=chunks)
    weather().to_zarr(HERE / "weather3.zarr", zarr_format=3, consolidated=True, encoding=chunks)
    weather().to_netcdf(HERE / "weather3.nc", format="NETCDF3_CLASSIC")
    weather().to_netcdf(HERE / "weather4.nc", encoding={"t": {"chunksizes": (3, 2, 2), "zlib": True}})


def write_bare() -> None:
    """An array of 4 x 4 in four chunks: 1, 2, one absent, and one damaged."""
    place = {"proj:code": "EPSG:32633", "spatial:transform": [10, 0, 500000, 0, -10, 4000000]}
    array = zarr.create_array(
        HERE / "damaged.zarr", shape=(4, 4), chunks=(2, 2), dtype="u1", fill_value=7, attributes=place
    )
    array[:2, :2], array[:2, 2:], array[2:, 2:] = 1, 2, 3
    chunk = HERE / "damaged.zarr/c/1/1"
    chunk.write_bytes(chunk.read_bytes()[:-3])


def add(group: netCDF4.Dataset, name: str, axes: tuple[str, ...], data: Any, **attributes: Any) -> None:
    data = np.asarray(data)
    for axis, length in zip(axes, data.shape, strict=True):
        if axis not in group.dimensions and not (group.parent and axis in group.parent.dimensions):
            group.createDimension(axis, length)
    is_text = data.dtype.kind == "U"
    fill = attributes.pop("_FillValue", None)
    variable = group.createVariable(name, str if is_text else data.dtype, axes, fill_value=fill)
    variable.set_auto_maskandscale(False)
    variable[...] = data.astype(object) if is_text else data
    variable.setncatts(attributes)


def write_axes() -> None:
    """A variable for each kind of axis, of packing and of grid."""
    with netCDF4.Dataset(HERE / "axes.nc", "w") as file:
        add(file, "lat", ("lat",), LAT[::-1], units="degrees_north")
        add(file, "lon", ("lon",), LON, units="degrees_east")
        others: dict[str, tuple[Any, dict[str, str]]] = {
            "days360": ([58, 59.5], {"units": "days since 2001-01-01", "calendar": "360_day"}),
            "noleap": ([58, 59], {"units": "days since 2000-01-01", "calendar": "noleap"}),
            "ancient": ([17522904.0, 17522910.0], {"units": "hours since 1-1-1 00:00:0.0"}),
            "zoned": ([0, 90], {"units": "minutes since 2020-06-01T12:00:00+02:00"}),
            "model": (["Größe", "b"], {}),
            "level": (np.array([850, 500], "i2"), {"units": "hPa"}),
        }
        for name, (coordinates, attributes) in others.items():
            add(file, name, (name,), coordinates, **attributes)
            add(file, f"by_{name}", (name, "lat", "lon"), values(2))
        add(file, "turned", ("lon", "member", "lat", "level"), values(4).reshape(2, 2, 3, 4).transpose(3, 0, 2, 1))
        plane = values(1, "i2")[0]
        add(file, "unsigned", ("lat", "lon"), plane + np.int16(-32768), _Unsigned="true", _FillValue=np.int16(-32768))
        add(file, "bytes", ("lat", "lon"), plane.astype("i1") - 12, _FillValue=np.int8(-12))
        add(file, "two_missing", ("lat", "lon"), plane, _FillValue=np.int16(0), missing_value=np.int16(23))
        add(file, "huge", ("lat", "lon"), plane.astype("i8") + 2**60, _FillValue=np.int64(2**60 + 1))
        add(file.createGroup("forecast"), "rain", ("lat", "lon"), plane)

        add(file, "uneven_lat", ("uneven_lat",), [50.0, 51.0, 54.0], units="degrees_north")
        add(file, "uneven", ("uneven_lat", "lon"), plane)
        mapping = pyproj.CRS("EPSG:32633").to_cf()
        del mapping["crs_wkt"]
        add(file, "utm", (), np.int32(0), **mapping)
        add(file, "y", ("y",), [4002.5, 4001.5, 4000.5], units="km", standard_name="projection_y_coordinate")
        add(file, "x", ("x",), [500.5, 501.5, 502.5, 503.5], units="km", standard_name="projection_x_coordinate")
        add(file, "projected", ("y", "x"), plane, grid_mapping="utm")


if __name__ == "__main__":
    for store in HERE.glob("*.zarr"):
        shutil.rmtree(store)
    write_codecs()
    write_weather()
    write_bare()
    write_axes()
