"""Writes this folder's GRIB, NetCDF, HDF5 and TIFF files with ecCodes, netCDF4, h5py, xarray and rasterio.

Unless said otherwise, the value at step t, row y and column x is 100 t + 10 y + x, on 3 rows and 4 columns from
10° E and 53° N, in cells of a degree. A plane then sums to 138 + 1200 t.
"""

import base64
import bz2
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import eccodes
import h5py
import netCDF4
import numpy as np
import rasterio
import rasterio.control
import xarray as xr

HERE = Path(__file__).parent
LON, LAT = np.array([10.5, 11.5, 12.5, 13.5]), np.array([52.5, 51.5, 50.5])
CORNERS = {
    "Ni": 4,
    "Nj": 3,
    "latitudeOfFirstGridPointInDegrees": 52.5,
    "longitudeOfFirstGridPointInDegrees": 10.5,
    "latitudeOfLastGridPointInDegrees": 50.5,
    "longitudeOfLastGridPointInDegrees": 13.5,
    "iDirectionIncrementInDegrees": 1,
    "jDirectionIncrementInDegrees": 1,
}


def values(steps: int = 1, first: int = 0) -> np.ndarray:
    t, y, x = np.ogrid[first : first + steps, :3, :4]
    return (100.0 * t + 10 * y + x).astype("f4")


def message(sample: str, numbers: np.ndarray | None, packing: str = "simple", /, **keys: Any) -> bytes:
    handle = eccodes.codes_grib_new_from_samples(sample)
    for key, value in (
        (CORNERS if numbers is not None else {}) | {"dataDate": 20240228, "dataTime": 1200} | keys
    ).items():
        eccodes.codes_set(handle, key, value)
    if numbers is not None:
        eccodes.codes_set_values(handle, numbers.astype(float).ravel())
        eccodes.codes_set(handle, "packingType", f"grid_{packing}")
    return bytes(eccodes.codes_get_message(handle))


def as_png(simple: bytes) -> bytes:
    """ecCodes has no room for the PNG of so few points. As in its own, the image has more bits than the header says."""
    handle = eccodes.codes_new_from_message(simple)
    packing, data, reference, power = (
        eccodes.codes_get(handle, key)
        for key in ("offsetSection5", "offsetSection7", "referenceValue", "binaryScaleFactor")
    )
    with rasterio.MemoryFile() as image:
        with image.open("PNG", 4, 3, 1, dtype="uint16") as out:
            out.write(((eccodes.codes_get_values(handle) - reference) / 2**power).astype("u2").reshape(1, 3, 4))
        png = image.read()
    whole = bytearray(simple[:data] + (len(png) + 5).to_bytes(4) + b"\7" + png + b"7777")
    whole[8:16], whole[packing + 10] = len(whole).to_bytes(8), 41
    read = eccodes.codes_get_values(eccodes.codes_new_from_message(bytes(whole)))
    assert np.array_equal(read, eccodes.codes_get_values(handle))
    return bytes(whole)


def write_grib() -> None:
    # Step t of `t` is packed in the t-th way, and is valid 6 t hours after noon. Step 3 lacks its first point.
    packings = ["simple", "complex", "complex_spatial_differencing", "jpeg", "png", "ccsds"]
    planes, fields = values(len(packings)), []
    planes[3, 0, 0] = 9999
    for step, packing in enumerate(packings):
        keys = {"step": 6 * step, "level": 850, "shortName": "t", "bitsPerValue": 11, "bitmapPresent": int(step == 3)}
        field = message("regular_ll_pl_grib2", planes[step], packing.replace("png", "simple"), **keys)
        fields.append(as_png(field) if packing == "png" else field)
    (HERE / "packings.grib2").write_bytes(b"".join(fields))

    # A constant field has no bits, and so no image or stream to unpack.
    fields = []
    for step, template in enumerate((41, 42)):
        handle = eccodes.codes_new_from_message(message("regular_ll_sfc_grib2", np.full(12, 7.5), step=step))
        eccodes.codes_set(handle, "dataRepresentationTemplateNumber", template)
        assert eccodes.codes_get(handle, "bitsPerValue") == 0 and (eccodes.codes_get_values(handle) == 7.5).all()
        fields.append(bytes(eccodes.codes_get_message(handle)))
    (HERE / "constant.grib2").write_bytes(b"".join(fields))

    # As NCEP's: two variables at the ground for two times, and rain summed over the six hours between them.
    fields = [
        message("regular_ll_sfc_grib2", values(1, step) + shift, centre=7, shortName=name, step=6 * step)
        for step in range(2)
        for name, shift in (("2t", 0), ("10u", 1))
    ]
    rain = {"productDefinitionTemplateNumber": 8, "parameterCategory": 1, "parameterNumber": 8}
    fields.append(message("regular_ll_sfc_grib2", values(), centre=7, **rain, stepType="accum", stepRange="0-6"))
    (HERE / "forecast.grib2").write_bytes(b"".join(fields))

    # Edition 1, from south to north and east to west: two members.
    ends = {
        "latitudeOfFirstGridPointInDegrees": 50.5,
        "longitudeOfFirstGridPointInDegrees": 13.5,
        "latitudeOfLastGridPointInDegrees": 52.5,
        "longitudeOfLastGridPointInDegrees": 10.5,
    }
    keys = ends | {"jScansPositively": 1, "iScansNegatively": 1, "shortName": "z", "level": 500}
    fields = [message("regular_ll_pl_grib1", values(1, n)[0, ::-1, ::-1], number=n, **keys) for n in range(2)]
    (HERE / "members.grib").write_bytes(b"".join(fields))
    (HERE / "members.bz2").write_bytes(bz2.compress(b"".join(fields)))
    spectral = message("sh_pl_grib2", None, shortName="vo")
    (HERE / "mixed.grib2").write_bytes(fields[0] + spectral)
    (HERE / "cut.bin").write_bytes(b"".join(fields)[:-40])


def cube(numbers: np.ndarray, **coordinates: Any) -> xr.Dataset:
    return xr.Dataset(
        {"t": (("time", "lat", "lon")[3 - numbers.ndim :], numbers)}, {"lat": LAT, "lon": LON} | coordinates
    )


def write_archive() -> None:
    """Three days, each with an epoch and a packing of its own; the wind has a file of its own, and only two days."""
    folder = HERE / "days"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for day in range(3):
        one = cube(values(1, day)[0], time=np.datetime64("2024-01-01") + day)
        one["t"].encoding = {
            "dtype": "i2",
            "scale_factor": 0.5**day,
            "add_offset": 10.0 * day,
            "_FillValue": -999 - day,
        }
        one.to_netcdf(folder / f"t{day}.nc", format="NETCDF3_CLASSIC")
    days = np.datetime64("2024-01-02") + np.arange(2)
    cube(-values(2, 1), time=days).rename(t="u").to_netcdf(folder / "u.nc", format="NETCDF3_64BIT")
    (folder / "README.txt").write_text("Made up.\n")

    with tempfile.TemporaryDirectory() as tmp:
        store = Path(tmp, "t.zarr")
        cube(values(2), time=days).to_zarr(store, zarr_format=2, consolidated=False)
        shutil.make_archive(str(HERE / "store"), "zip", tmp, "t.zarr")
        files = sorted(file for file in store.rglob("*") if file.is_file())
        inline = {
            str(file.relative_to(store)): f"base64:{base64.b64encode(file.read_bytes()).decode()}" for file in files
        }
        (HERE / "inline.json").write_text(json.dumps(inline, indent=0))

    with h5py.File(HERE / "latest.h5", "w", libver="latest") as file:
        group = file.create_group("grid")
        group["Longitude"], group["Latitude"] = LON, LAT
        group.create_dataset("fixed", data=values(2).astype(">f4"), chunks=(1, 2, 3), compression="gzip", shuffle=True)
        group.create_dataset("growing", data=values(2), chunks=(1, 2, 3), maxshape=(None, 3, 4), fletcher32=True)
        group.create_dataset("tree", data=values(2), chunks=(1, 2, 3), maxshape=(None, None, 4))
        group.create_dataset("sparse", (2, 3, 4), "i2", chunks=(1, 3, 4), fillvalue=7)[0] = values()[0]
        group.create_dataset("lzf", data=values(2), compression="lzf")
        plain = group.create_dataset("plain", data=values(2))
        start = plain.id.get_offset()
    array = {
        "zarr_format": 2,
        "shape": [2, 3, 4],
        "chunks": [1, 3, 4],
        "dtype": "<f4",
        "order": "C",
        "fill_value": None,
    }
    references = {".zarray": json.dumps(array)} | {f"{t}.0.0": ["{{f}}", start + 48 * t, 48] for t in range(2)}
    for name, target in ("ranges", "latest.h5"), ("dangling", "gone.h5"):
        (HERE / f"{name}.json").write_text(json.dumps({"version": 1, "templates": {"f": target}, "refs": references}))


def write_grids() -> None:
    with netCDF4.Dataset(HERE / "grids.nc", "w", format="NETCDF3_CLASSIC") as file:

        def add(name: str, axes: str, numbers: Any, **attributes: Any) -> None:
            for axis, length in zip(axes.split(), np.shape(numbers), strict=True):
                if axis not in file.dimensions:
                    file.createDimension(axis, length)
            file.createVariable(name, "f8", axes.split()).setncatts(attributes)
            file[name][:] = numbers

        # Rows from 60 to 50, 50 to 48 and 48 to 47 degrees north.
        add("lon", "lon", LON)
        add("lat", "lat", [55, 49, 47.5], bounds="lat_bnds")
        add("lat_bnds", "lat nv", [[60, 50], [50, 48], [48, 47]])
        add("uneven", "lat lon", values()[0])
        # Wide and narrow rows by turns, whose centres are evenly spaced.
        add("turn", "turn", LAT, bounds="turn_bnds", units="degrees_north")
        add("turn_bnds", "turn nv", [[53.25, 51.75], [51.75, 51.25], [51.25, 49.75]])
        add("turns", "turn lon", values()[0])
        # Each row lies half a degree east of the one before, and the grid crosses the antimeridian.
        y, x = np.mgrid[:3, :4]
        add("xlon", "j i", (178.5 + x + y / 2 + 180) % 360 - 180, units="degrees_east")
        add("xlat", "j i", 1.0 - y, units="degrees_north")
        add("sheared", "j i", values()[0], coordinates="xlon xlat")
        # The same shear from 10° E on, and a degree further east with each step.
        add("nlon", "step j i", 10.5 + x + y / 2 + np.arange(2)[:, None, None], units="degrees_east")
        add("nlat", "step j i", [1.0 - y] * 2, units="degrees_north")
        add("nest", "step j i", values(2), coordinates="nlon nlat")
        add("clon", "cell", [1, 2, 3], units="degrees_east")
        add("clat", "cell", [1, 5, 2], units="degrees_north")
        add("listed", "step cell", np.ones((2, 3)), coordinates="clon clat")
        add("time", "time", [58, 59, 60], units="days since 2300-01-01", calendar="360_day")
        add("model", "time lat lon", values(3))

    # The default calendar has 29 February 1500, so the second file's time alone is no timestamp.
    (HERE / "leap").mkdir(exist_ok=True)
    for day in range(2):
        time = ("time", [day], {"units": "days since 1500-02-28"})
        cube(values(1, day), time=time).to_netcdf(HERE / f"leap/{day}.nc", format="NETCDF3_CLASSIC")

    # The columns lean east by a tenth of a degree in each row.
    point = rasterio.control.GroundControlPoint
    points = [point(row, column, 10 + column + row / 10, 53 - row) for row in (0, 3) for column in (0, 4)]
    with rasterio.open(
        HERE / "control.tif", "w", "GTiff", 4, 3, 1, dtype="float32", gcps=points, crs="EPSG:4326"
    ) as out:
        out.write(values())


if __name__ == "__main__":
    write_grib()
    write_archive()
    write_grids()
