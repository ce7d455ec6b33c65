"""The best that a Python user can do for each workload, and the floor: decompressing the needed blocks alone.

Each line of input names a function, a folder and a URL. The function prepares, untimed, and returns the timed work.
"""

from __future__ import annotations

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import eccodes
import fsspec
import geopandas
import h5py
import imagecodecs
import netCDF4
import numpy as np
import pyproj
import rasterio
import shapely
import tifffile
from data import (
    CELL,
    CRS,
    CUBE,
    CUBE_CHUNK,
    FOOTPRINT,
    FOOTPRINTS_ACROSS,
    GLOBE,
    GLOBE_CHUNK,
    MAP_TILE,
    NORTH,
    SEASON,
    SPECTRA,
    STATION,
    TILE,
    TILES,
    WEST,
)
from rasterio import features, warp, windows
from rasterio.transform import from_origin

Work = Callable[[], float | None]
CORES = len(os.sched_getaffinity(0))
GRID = from_origin(WEST, NORTH, CELL, CELL)
FOLDER, URL = Path(), ""


def shapes(name: str) -> geopandas.GeoDataFrame:
    return geopandas.read_parquet(FOLDER / f"{name}.parquet")


def threads(work: Callable[[Any], Any], items: Iterable[Any], count: int = CORES) -> list[Any]:
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, items))


def read(name: str) -> np.ndarray:
    with rasterio.open(FOLDER / name, num_threads=CORES) as source:
        return source.read(1)


def box(zone: Any) -> tuple[slice, slice]:
    west, south, east, north = zone.bounds
    rows = slice(int((NORTH - north) / CELL), int((NORTH - south) / CELL) + 1)
    return rows, slice(int((west - WEST) / CELL), int((east - WEST) / CELL) + 1)


def inside(zone: Any) -> np.ndarray:
    window = windows.Window.from_slices(*box(zone))
    return features.geometry_mask([zone], (window.height, window.width), windows.transform(window, GRID), invert=True)


def window_mean(location: Path | str, zone: Any) -> float:
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR"), rasterio.open(location) as source:
        pixels = source.read(1, window=windows.Window.from_slices(*box(zone)))
    return float(pixels[inside(zone) & (pixels != 0)].mean())


def label_means(zones: Any, values: np.ndarray, valid: np.ndarray) -> float:
    """Burns all zones into one label image: right only because these zones do not overlap."""
    labels = features.rasterize(
        zip(zones, range(1, len(zones) + 1), strict=True), values.shape, transform=GRID, dtype="i4"
    )
    valid &= labels > 0
    labels = labels[valid]
    counts = np.bincount(labels)
    return float((np.bincount(labels, values[valid])[counts > 0] / counts[counts > 0]).sum())


def zonal_numpy() -> Work:
    zones = shapes("parcels").geometry
    return lambda: label_means(zones, red := read("red.tif"), red != 0)


def ndvi_numpy() -> Work:
    zones = shapes("parcels").geometry

    def work() -> float:
        red, nir = read("red.tif").astype("f4"), read("nir.tif").astype("f4")
        with np.errstate(invalid="ignore"):
            return label_means(zones, (nir - red) / (nir + red), (red != 0) & (nir != 0))

    return work


def coverage_exactextract() -> Work:
    from exactextract import exact_extract

    zones = shapes("parcels")

    def work() -> float:
        with rasterio.open(FOLDER / "red.tif", num_threads=CORES) as source:
            return float(
                exact_extract(source, zones, "mean", strategy="raster-sequential", output="pandas")["mean"].sum()
            )

    return work


def points_numpy() -> Work:
    points = shapes("points").get_coordinates().to_numpy()

    def work() -> float:
        def project(part: np.ndarray) -> Any:
            return pyproj.Transformer.from_crs(4326, 32633, always_xy=True).transform(*part.T)

        x, y = np.concatenate(threads(project, np.array_split(points, CORES)), axis=1)
        return float(read("red.tif")[((NORTH - y) / CELL).astype(int), ((x - WEST) / CELL).astype(int)].sum())

    return work


def sparse_rasterio() -> Work:
    zones = shapes("sites").geometry
    return lambda: sum(threads(lambda zone: window_mean(FOLDER / "big.tif", zone), zones))


def remote_rasterio() -> Work:
    zone = shapes("field").geometry[0]
    return lambda: sum(threads(lambda i: window_mean(f"{URL}/tiles/{i:03}.tif", zone), range(TILES), 64))


def scan_numpy() -> Work:
    def mean(path: Path) -> float:
        with rasterio.open(path) as source:
            pixels = source.read(1)
        return float(pixels.sum(dtype="u8") / np.count_nonzero(pixels))

    return lambda: sum(threads(mean, FOLDER.glob("tiles/*.tif")))


def cube_tensorstore() -> Work:
    import tensorstore

    zones = shapes("basins").geometry
    spec = {"driver": "zarr3", "kvstore": f"file://{FOLDER}/cube.zarr/t"}

    def work() -> float:
        cube = tensorstore.open(spec).result()
        with tensorstore.Batch() as batch:
            reads = [cube[(slice(None), *box(zone))].read(batch=batch) for zone in zones]
        return float(
            sum(r.result()[:, inside(zone)].mean(1, dtype="f8").sum() for r, zone in zip(reads, zones, strict=True))
        )

    return work


def in_mercator(name: str, nodata: float) -> tuple[np.ndarray, Any]:
    with rasterio.open(FOLDER / name) as source:
        grid, width, height = warp.calculate_default_transform(
            CRS, "EPSG:3857", source.width, source.height, *source.bounds
        )
        pixels, own_nodata = np.empty((height, width), source.dtypes[0]), source.nodata
    warp.reproject(
        read(name),
        pixels,
        src_transform=GRID,
        src_crs=CRS,
        src_nodata=own_nodata,
        dst_transform=grid,
        dst_crs="EPSG:3857",
        dst_nodata=nodata,
        resampling=warp.Resampling.bilinear,
        num_threads=CORES,
        warp_mem_limit=512,
    )
    return pixels, grid


def warp_gdal() -> Work:
    def work() -> float:
        pixels, grid = in_mercator("red.tif", 0)
        height, width = pixels.shape
        with tempfile.TemporaryDirectory() as tmp:
            with rasterio.open(
                f"{tmp}/out.tif",
                "w",
                "COG",
                width,
                height,
                1,
                "EPSG:3857",
                grid,
                "uint16",
                0,
                compress="zstd",
                level=3,
                predictor="yes",
                overview_resampling="average",
                num_threads=CORES,
            ) as out:
                out.write(pixels, 1)
            with rasterio.open(f"{tmp}/out.tif", overview_level=2) as small:
                return float(small.read(1, masked=True).mean())

    return work


def season() -> np.ndarray:
    def scene(number: int) -> np.ndarray:
        with rasterio.open(FOLDER / f"tiles/{number:03}.tif") as source:
            return source.read(1)

    return np.stack(threads(scene, range(SEASON)))


def median_numpy() -> Work:
    def total(stack: np.ndarray) -> tuple[float, int]:
        """Nodata is 0, and so sorts first."""
        ranked = np.sort(np.ascontiguousarray(stack.reshape(SEASON, -1).T), axis=1)
        counts = np.count_nonzero(ranked, axis=1)
        rows = np.flatnonzero(counts)
        middle = [
            ranked[rows, SEASON - 1 - steps].sum(dtype="f8") for steps in (counts[rows] // 2, (counts[rows] - 1) // 2)
        ]
        return sum(middle) / 2, len(rows)

    def work() -> float:
        sums, counts = zip(*threads(total, np.array_split(season(), 64, axis=1)), strict=True)
        return sum(sums) / sum(counts)

    return work


def median_xarray() -> Work:
    import xarray

    def work() -> float:
        stack = xarray.DataArray(season(), dims=["time", "y", "x"])
        return float(stack.where(stack != 0).median("time").astype("f8").mean())

    return work


def slope_numpy() -> Work:
    def total(strip: np.ndarray) -> tuple[float, int]:
        """Horn's formula; NaN spreads from nodata to its neighbours."""
        z = np.where(strip == 0, np.float32("nan"), strip)
        down, across = z[:-2] + 2 * z[1:-1] + z[2:], z[:, :-2] + 2 * z[:, 1:-1] + z[:, 2:]
        east, south = down[:, 2:] - down[:, :-2], across[2:] - across[:-2]
        slope = np.degrees(np.arctan(np.sqrt(east * east + south * south) / np.float32(8 * CELL)))
        valid = ~np.isnan(slope + z[1:-1, 1:-1])
        return float(slope.sum(where=valid, dtype="f8")), int(np.count_nonzero(valid))

    def work() -> float:
        red = read("red.tif")
        sums, counts = zip(*threads(total, (red[top : top + 34] for top in range(0, len(red) - 2, 32))), strict=True)
        return sum(sums) / sum(counts)

    return work


def slope_gdaldem() -> Work:
    def work() -> float:
        with tempfile.TemporaryDirectory() as tmp:
            subprocess.run(["gdaldem", "slope", "-q", FOLDER / "red.tif", f"{tmp}/slope.tif"], check=True)
            with rasterio.open(f"{tmp}/slope.tif") as source:
                slope = source.read(1)
                return float(slope.mean(where=slope != source.nodata, dtype="f8"))

    return work


def join_shapely() -> Work:
    points, side = shapes("points").geometry, FOOTPRINT * CELL

    def work() -> float:
        rows, columns = np.divmod(np.arange(FOOTPRINTS_ACROSS**2), FOOTPRINTS_ACROSS)
        west, north = WEST + columns * side, NORTH - rows * side
        tree = shapely.STRtree(shapely.box(west, north - side, west + side, north))
        parts = np.array_split(points.to_crs(CRS).to_numpy(), CORES)
        return sum(threads(lambda part: tree.query(part, "intersects").shape[1], parts))

    return work


def point_rasterio() -> Work:
    def work() -> float:
        with rasterio.open(FOLDER / "red.tif") as source:
            return float(next(source.sample([source.xy(4000, 4000)]))[0])

    return work


def tile_rio_tiler() -> Work:
    from rio_tiler.io import Reader

    def work() -> float:
        z, x, y = MAP_TILE
        with Reader(str(FOLDER / "red.tif")) as source:
            image = source.tile(x, y, z)
        image.rescale([(image.array.min(), image.array.max())])
        return len(image.render(img_format="PNG"))

    return work


def processes(work: Callable[[Any], float], items: Iterable[Any]) -> Work:
    """For libraries that hold one lock. The processes start before the clock does."""
    pool, listed = multiprocessing.get_context("fork").Pool(CORES), list(items)
    return lambda: sum(pool.map(work, listed))


def station(height: int, width: int) -> tuple[int, int]:
    return int((90 - STATION[1]) * height / 180), int((STATION[0] + 180) * width / 360)


def netcdf_means(firsts: range) -> float:
    with netCDF4.Dataset(FOLDER / "globe.nc") as file:
        cube, total = file["t"], 0.0
        cube.set_auto_maskandscale(False)
        for first in firsts:
            packed = cube[first : first + GLOBE_CHUNK[0]]
            total += (packed.mean((1, 2), where=packed != cube._FillValue) * cube.scale_factor + cube.add_offset).sum()
    return float(total)


def netcdf_netcdf4() -> Work:
    return processes(netcdf_means, (range(0, GLOBE[0], GLOBE_CHUNK[0])[i::CORES] for i in range(CORES)))


def daily_value(path: Path) -> float:
    with netCDF4.Dataset(path) as file:
        return float(file["t"][(0, *station(*file["t"].shape[1:]))]) + 0 * float(file["time"][0])


def archive_netcdf4() -> Work:
    return processes(daily_value, FOLDER.glob("daily/*.nc"))


def grib_means(share: int) -> float:
    total = 0.0
    with open(FOLDER / "steps.grib2", "rb") as file:
        for index, message in enumerate(iter(lambda: eccodes.codes_grib_new_from_file(file), None)):
            total += eccodes.codes_get_values(message).mean() if index % CORES == share else 0
            eccodes.codes_release(message)
    return float(total)


def grib_eccodes() -> Work:
    return processes(grib_means, range(CORES))


def remote_h5py() -> Work:
    def work() -> float:
        with (
            fsspec.open(f"{URL}/globe.nc", cache_type="blockcache", block_size=1 << 20) as file,
            h5py.File(file) as root,
        ):
            cube = root["t"]
            packed = cube[(slice(None), *station(*GLOBE[1:]))]
            return float((packed * cube.attrs["scale_factor"] + cube.attrs["add_offset"]).sum())

    return work


def trend_numpy() -> Work:
    """All tiles lack the same corner, so one set of times serves every pixel."""
    times = np.arange(TILES, dtype="f4") - (TILES - 1) / 2

    def share(first: int) -> np.ndarray:
        total = np.zeros((TILE, TILE))
        for i in range(first, TILES, CORES):
            with rasterio.open(FOLDER / f"tiles/{i:03}.tif") as source:
                total += source.read(1) * times[i]
        return total

    return lambda: float(sum(threads(share, range(CORES))).max() / (times.astype("f8") ** 2).sum())


def wide_numpy() -> Work:
    def work() -> float:
        heights = read("wide.tif")

        def share(top: int) -> tuple[float, int]:
            z = heights[top : top + 10]
            across, down = z[:-2] + 2 * z[1:-1] + z[2:], z[:, :-2] + 2 * z[:, 1:-1] + z[:, 2:]
            slope = np.arctan(np.hypot(across[:, 2:] - across[:, :-2], down[2:] - down[:-2]) / np.float32(8 * CELL))
            return float(slope.sum(dtype="f8")), slope.size

        total, count = np.sum(threads(share, range(0, len(heights) - 2, 8)), 0)
        return float(np.degrees(total / count))

    return work


def spectra_rasterio() -> Work:
    plots = shapes("plots").get_coordinates().to_numpy()

    def work() -> float:
        with rasterio.open(FOLDER / "spectra.bip") as source:
            return float(sum(values.sum(dtype="f8") for values in source.sample(plots, range(1, SPECTRA[0] + 1))))

    return work


def decades() -> np.ndarray:
    import tensorstore

    return tensorstore.open({"driver": "zarr3", "kvstore": f"file://{FOLDER}/decades.zarr/t"}).result().read().result()


def regions_numpy() -> Work:
    zones = shapes("regions").geometry

    def work() -> float:
        cube = decades()
        return float(
            sum(threads(lambda zone: cube[(slice(None), *box(zone))][:, inside(zone)].mean(1, dtype="f8").sum(), zones))
        )

    return work


def anomaly_numpy() -> Work:
    def work() -> float:
        cube = decades()
        mean = cube.mean(0, dtype="f8")
        return float(sum(threads(lambda part: (part - mean).max((1, 2)).sum(), np.array_split(cube, 500))))

    return work


def districts_shapely() -> Work:
    districts = shapes("districts").geometry.values

    def work() -> float:
        tree = shapely.STRtree(shapes("farms").geometry.values)
        return float(sum(threads(lambda district: len(tree.query(district, "intersects")), districts)))

    return work


def validity_shapely() -> Work:
    border = shapes("border").geometry.values
    return lambda: float(shapely.is_valid(border).sum())


def buffer_shapely() -> Work:
    border = shapes("border").geometry[0]
    return lambda: float(shapely.buffer(border, 100).area)


def stations_numpy() -> Work:
    x, y = shapes("stations").get_coordinates().to_numpy().T
    rows, columns = ((NORTH - y) / CELL).astype(int), ((x - WEST) / CELL).astype(int)
    return lambda: float(decades()[:, rows, columns].sum(dtype="f8"))


def wide_warp_gdal() -> Work:
    def work() -> float:
        pixels, _ = in_mercator("wide.tif", np.nan)
        return float(pixels.mean(dtype="f8", where=~np.isnan(pixels)))

    return work


def bands_rasterio() -> Work:
    def work() -> float:
        with rasterio.open(FOLDER / "spectra.bip") as source:
            return float(source.read().mean((1, 2)).sum())

    return work


def thumbnails_rasterio() -> Work:
    def mean(path: Path) -> float:
        with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"), rasterio.open(path) as source:
            return float(source.read(1).mean())

    return lambda: sum(threads(mean, FOLDER.glob("thumbnails/*.png")))


def touched(zones: str, block: int) -> set[tuple[int, int]]:
    return {
        (row, col)
        for rows, cols in map(box, shapes(zones).geometry)
        for row in range(rows.start // block, (rows.stop - 1) // block + 1)
        for col in range(cols.start // block, (cols.stop - 1) // block + 1)
    }


def tiff_floor(pattern: str, zones: str | None = None) -> Work:
    blocks: list[bytes] = []
    for path in FOLDER.glob(pattern):
        with tifffile.TiffFile(path) as tiff, open(path, "rb") as file:
            page = tiff.pages.first
            across = -(-page.imagewidth // page.tilewidth)
            wanted = (
                [r * across + c for r, c in touched(zones, page.tilewidth)] if zones else range(len(page.dataoffsets))
            )
            blocks += [os.pread(file.fileno(), page.databytecounts[i], page.dataoffsets[i]) for i in wanted]
    decode = imagecodecs.zstd_decode if page.compression == 50000 else imagecodecs.deflate_decode
    return decompress(blocks, decode, page.tilewidth**2 * 2)


def cube_floor() -> Work:
    keys = [f"{t}/{r}/{c}" for t in range(CUBE[0] // CUBE_CHUNK[0]) for r, c in touched("basins", CUBE_CHUNK[1])]
    blocks = [(FOLDER / "cube.zarr/t/c" / key).read_bytes() for key in keys]
    return decompress(blocks, imagecodecs.zstd_decode, int(np.prod(CUBE_CHUNK)) * 4)


def netcdf_floor() -> Work:
    with h5py.File(FOLDER / "globe.nc") as root:
        cube = root["t"]
        blocks = [cube.id.read_direct_chunk(tuple(s.start for s in chunk))[1] for chunk in cube.iter_chunks()]
    return decompress(blocks, imagecodecs.deflate_decode, int(np.prod(GLOBE_CHUNK)) * 2)


def decompress(blocks: list[bytes], decode: Callable[..., Any], size: int) -> Work:
    def share(first: int) -> None:
        out = bytearray(size)
        for block in blocks[first::CORES]:
            decode(block, out=out)

    def work() -> None:
        threads(share, range(CORES))

    return work


FLOORS: dict[str, Callable[[], Work]] = {
    "red_floor": lambda: tiff_floor("red.tif"),
    "pair_floor": lambda: tiff_floor("[rn][ei][dr].tif"),
    "sparse_floor": lambda: tiff_floor("big.tif", "sites"),
    "scan_floor": lambda: tiff_floor("tiles/*.tif"),
}

if __name__ == "__main__":
    for line in sys.stdin:
        name, folder, URL = line.rstrip("\n").split("\t")
        FOLDER = Path(folder)
        timed = (FLOORS.get(name) or globals()[name])()
        wall, processor = time.perf_counter(), time.process_time()
        value = timed()
        print((time.perf_counter() - wall) * 1e3, (time.process_time() - processor) * 1e3, value, sep="\t", flush=True)
