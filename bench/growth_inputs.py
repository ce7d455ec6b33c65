"""The inputs of the growth sweep. Each scales one thing, and gives the table `t` of rasters `r` or geometries `g`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import data
import imagecodecs
import numpy as np
import rasterio
from rasterio.transform import from_origin


@dataclass(frozen=True)
class Input:
    # A query, and the size of the files if the engine itself reads all their bytes.
    table: str
    stored_bytes: int = 0


Scaled = Callable[[Path, int], Input]
Shaped = Callable[[int], tuple[int, int, int]]
RANDOM = np.random.default_rng(1)
TILED: dict[str, Any] = {"tiled": True, "blockxsize": 256, "blockysize": 256}


def write_image(path: Path, shape: tuple[int, int, int], driver: str = "GTiff", **layout: Any) -> Path:
    bands, height, width = shape
    place = {"crs": data.CRS, "transform": from_origin(data.WEST, data.NORTH, data.CELL, data.CELL)}
    if not path.exists():
        with rasterio.open(path, "w", driver, width, height, bands, dtype="int16", **place, **layout) as out:
            out.write((500 + 400 * np.sin(np.arange(width) / 90)).astype("i2") + RANDOM.integers(0, 9, shape, "i2"))
    return path


def one_file(path: Path) -> Input:
    return Input(f"SELECT RS_FromPath('{path}') AS r", path.stat().st_size)


def pixels(folder: Path, scale: int) -> Input:
    side = round(1200 * scale**0.5)
    return one_file(write_image(folder / f"tiled{scale}.tif", (1, side, side), compress="zstd", **TILED))


def width(folder: Path, scale: int) -> Input:
    return one_file(write_image(folder / f"strips{scale}.tif", (1, 600, 6000 * scale), compress="zstd", blockysize=1))


def chain(folder: Path, scale: int) -> Input:
    source = pixels(folder, 1)
    table = source.table
    for _ in range(2 * scale):
        table = f"SELECT RS_Focal(r, 'mean', 3) AS r FROM ({table})"
    return Input(table, source.stored_bytes)


def bands(name: str, driver: str, **layout: Any) -> Scaled:
    def make(folder: Path, scale: int) -> Input:
        path = write_image(folder / f"{scale}{name}", (20 * scale, 400, 400), driver, **layout)
        table = f"SELECT RS_Band(RS_FromPath('{path}'), [value::int]) AS r FROM range(1, {20 * scale + 1})"
        return Input(table, path.stat().st_size * (driver == "GTiff"))

    return make


def zarr_cube(name: str, shape: Shaped, chunk: Shaped) -> Scaled:
    def make(folder: Path, scale: int) -> Input:
        if not (path := folder / f"{name}{scale}.zarr").exists():
            data.write_cube(path, shape(scale), chunk(scale), RANDOM)
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        return Input(f"SELECT raster AS r FROM read_cube('{path}', 't')", size)

    return make


def netcdf_planes(folder: Path, scale: int) -> Input:
    if not (path := folder / f"{scale}.nc").exists():
        data.write_netcdf(path, range(300 * scale), (10, 45, 90), (90, 180), RANDOM)
    return Input(f"SELECT raster AS r FROM read_cube('{path}', 't')", path.stat().st_size)


def grib_planes(folder: Path, scale: int) -> Input:
    if not (path := folder / f"{scale}.grib2").exists():
        data.write_grib(path, RANDOM, 8 * scale)
    return Input(f"SELECT raster AS r FROM read_cube('{path}', '')", path.stat().st_size)


def files(suffix: str, table: str, write: Callable[[Path, int], object]) -> Scaled:
    def make(folder: Path, scale: int) -> Input:
        if not (own := folder / f"{suffix}{scale}").exists():
            own.mkdir()
            for number in range(200 * scale):
                write(own / f"{number:04}.{suffix}", number)
        return Input("SELECT raster AS r FROM " + table.format(f"{own}/*.{suffix}"))

    return make


def zones(count: Callable[[int], int], vertices: Callable[[int], int], radius: float) -> Scaled:
    def make(folder: Path, scale: int) -> Input:
        if not (path := folder / f"zones{count(scale)}x{vertices(scale)}.parquet").exists():
            centres = np.random.default_rng(1).uniform(300, 900, (count(scale), 2))
            data.write_zones(path, centres, radius, np.random.default_rng(2), vertices(scale))
        return Input(f"SELECT geometry AS g FROM '{path}'")

    return make


ONE_RASTER: dict[str, Scaled] = {"pixels": pixels, "width": width, "chain": chain}
MANY_RASTERS: dict[str, Scaled] = {
    "TIFF bands": bands(".tif", "GTiff", compress="zstd", interleave="pixel", **TILED),
    "GDAL bands": bands(".bip", "ENVI", interleave="bip"),
    "Zarr planes": zarr_cube("planes", lambda scale: (300 * scale, 100, 100), lambda _: (50, 100, 100)),
    "Zarr rods": zarr_cube("rods", lambda scale: (200 * scale, 100, 100), lambda scale: (200 * scale, 10, 10)),
    "Zarr sheets": zarr_cube("sheets", lambda scale: (24, 1200, 120 * scale), lambda scale: (1, 1200, 120 * scale)),
    "NetCDF planes": netcdf_planes,
    "GRIB planes": grib_planes,
    "TIFF files": files("tif", "read_raster('{}')", lambda path, _: write_image(path, (1, 32, 32))),
    "GDAL files": files(
        "jpg", "read_raster('{}')", lambda path, _: path.write_bytes(imagecodecs.jpeg8_encode(np.eye(32, dtype="u1")))
    ),
    "PNG files": files(
        "png", "read_raster('{}')", lambda path, _: path.write_bytes(imagecodecs.png_encode(np.eye(32, dtype="u1")))
    ),
    "NetCDF files": files(
        "nc",
        "read_cube('{}', 't')",
        lambda path, day: data.write_netcdf(path, range(day, day + 1), (1, 18, 36), (18, 36), RANDOM),
    ),
}
GEOMETRIES: dict[str, Scaled] = {
    "zones": zones(lambda scale: 2000 * scale, lambda _: 16, 10),
    "vertices": zones(lambda _: 2, lambda scale: 10_000 * scale, 280),
}
