"""Not a timing: other programs, which only this environment has, must read what sedonaj writes."""

import re
import subprocess
import tempfile
from pathlib import Path

import geopandas
import netCDF4
import numpy as np
import pyarrow.parquet
import rasterio
import sedonadb
import xarray
from contenders import engine, started

# On the central meridian of UTM zone 33, at the equator.
SITE = "SELECT 'site' AS name, ST_Point(500000, 0, 32633) AS geometry"
LOADED = "SELECT RS_SetValue(RS_MakeEmptyRaster(1, 'B', 4, 3, 0, 0, 1), 2, 2, 7) AS r"

# Two days on 700 by 3 pixels of 30 m from that site on. The second pixel of the second row holds the day's number.
GRID = "RS_MakeEmptyRaster(1, 'S', 700, 3, 500000, 0, 30, -30, 0, 0, 32633)"
CUBE = f"SELECT DATE '2024-02-28' + value::int AS time, RS_SetValue({GRID}, 2, 2, value) AS v FROM range(1, 3)"
TIMES = ["2024-02-29", "2024-03-01"]


def holds_days(values: np.ndarray) -> bool:
    return values.shape == (2, 3, 700) and list(values[:, 1, 1]) == [1, 2] and values.sum() == 3


def xarray_reads(file: Path) -> bool:
    with xarray.open_dataset(file, engine="zarr" if file.suffix == ".zarr" else "netcdf4") as cube:
        is_placed = (cube["x"][1], cube["y"][1]) == (500045, -45) and "32633" in cube["crs"].attrs["crs_wkt"]
        return is_placed and list(cube["time"].dt.strftime("%F")) == TIMES and holds_days(cube["v"].to_numpy())


def netcdf4_reads(file: Path) -> bool:
    # Opened for appending, which NetCDF refuses for some HDF5 files that it can read.
    with netCDF4.Dataset(file, "a") as cube:
        cube.history = "Read."
        times = netCDF4.num2date(cube["time"][:], cube["time"].units, cube["time"].calendar)
        return [time.strftime("%Y-%m-%d") for time in times] == TIMES and holds_days(cube["v"][:])


def gdal_reads(file: Path) -> bool:
    names = [f'NETCDF:"{file}":v'] if file.suffix == ".nc" else [f'ZARR:"{file}":/v:{step}' for step in range(2)]
    planes = []
    for name in names:
        with rasterio.open(name) as raster:
            if raster.crs.to_epsg() != 32633 or raster.transform.to_gdal() != (500000, 30, 0, 0, 0, -30):
                return False
            planes.append(raster.read(masked=True).filled(-1))
    return holds_days(np.concatenate(planes))


def is_at_site(file: Path) -> bool:
    frame = geopandas.read_parquet(file) if file.suffix == ".parquet" else geopandas.read_file(file)
    point = frame.to_crs("EPSG:4326").geometry[0]
    return bool(abs(point.x - 15) < 1e-7 and abs(point.y) < 1e-7 and frame["name"][0] == "site")


def ogr_finds_site(file: Path) -> bool:
    sql = "SELECT ST_AsText(ST_Transform(geometry, 4326)) FROM site"
    text = subprocess.check_output(["ogrinfo", "-q", "-dialect", "sqlite", "-sql", sql, file], text=True)
    return re.search(r"POINT ?\(15 -?0\)", text) is not None


def measure(_folder: Path, _runs: int) -> bool:
    with tempfile.TemporaryDirectory() as tmp, started(engine("sedonaj")) as ours:
        files = [Path(tmp, f"site.{extension}") for extension in ("parquet", "geojson", "gpkg")]
        ours.sql([f"COPY ({SITE}) TO '{file}'" for file in files] + [f"COPY ({LOADED}) TO '{tmp}/r.parquet'"])
        peer = sedonadb.connect()
        # SedonaDB's own reader forgets that a column is a raster, even in the files that it wrote.
        peer.create_data_frame(pyarrow.parquet.read_table(f"{tmp}/r.parquet")).to_view("t")
        total = peer.sql("SELECT RS_SummaryStats(r, 'sum') FROM t").to_arrow_table()[0][0].as_py()
        verdicts = {f"GeoPandas, {file.suffix}": is_at_site(file) for file in files}
        verdicts |= {f"ogrinfo, {file.suffix}": ogr_finds_site(file) for file in files[1:]}
        cubes = [Path(tmp, f"cube.{extension}") for extension in ("nc", "zarr")]
        ours.sql([f"COPY ({CUBE}) TO '{file}'" for file in cubes])
        verdicts |= {f"xarray, {file.suffix}": xarray_reads(file) for file in cubes}
        verdicts |= {f"GDAL, {file.suffix}": gdal_reads(file) for file in cubes}
        verdicts["netCDF4, .nc"] = netcdf4_reads(cubes[0])
        verdicts["SedonaDB, a loaded raster"] = total == 7
    for name, is_right in verdicts.items():
        print(f"  {name:26} {'right' if is_right else 'WRONG'}", flush=True)
    return all(verdicts.values())
