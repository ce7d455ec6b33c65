"""Every way of opening a file gives the values that rasterio or xarray reads, in the same place."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import rasterio
import xarray

from differ.checks import Array, assume, expect_close
from differ.cubes import Cube
from differ.files import File, any_file
from differ.job import Job, quoted
from differ.rasters import expect_grid, load
from differ.tiffs import Tiff, read_with_rasterio


def run(job: Job) -> None:
    file = any_file(job, cubes=0.5)
    right = replace(file.raster, values=_as_others_read(file))
    assert np.allclose(right.values, file.raster.values, 1e-6, equal_nan=True), "the file is not as it was meant"
    if job.dice.chance("stored numbers", 0.2):
        right, options = replace(right, values=file.scene.packed), ["unscale=false"]
    else:
        right, options = file.raster, []
    sql = (_tiff_way if isinstance(file.layout, Tiff) else _cube_way)(job, file, options)
    ours = load(job, sql, right.grid.system)
    assert ours
    if isinstance(file.layout, Cube) and ours.grid.transform[5] * right.grid.transform[5] < 0:
        ours = replace(ours, grid=ours.grid.upside_down(), values=ours.values[:, ::-1])
    expect_grid(ours.grid, right.grid)
    expect_close("pixels", ours.values, right.values, right.tolerance)
    right.then(sql).expect_placed(job)


def _tiff_way(job: Job, file: File, options: list[str]) -> str:
    assert isinstance(file.layout, Tiff)
    way = job.dice.pick("way", ["path", "table", "gdal", "bytes"])
    # GDAL also writes one unasked, for a CRS that GeoTIFF's keys cannot hold.
    has_sidecar = file.layout.sidecars or file.path.with_name(f"{file.path.name}.aux.xml").exists()
    if way == "bytes" and not options and not has_sidecar and file.path.stat().st_size < 20_000:
        return f"RS_FromGDALRaster(X'{file.path.read_bytes().hex()}')"
    arguments = f"{quoted(file.path)}, {quoted(';'.join(options + ['format=gdal'] * (way == 'gdal')))}"
    return f"(SELECT raster FROM read_raster({arguments}))" if way == "table" else f"RS_FromPath({arguments})"


def _cube_way(job: Job, file: File, options: list[str]) -> str:
    assert isinstance(file.layout, Cube)
    path, way = quoted(file.path), job.dice.pick("way", ["cube", "path", "table", "chunks"])
    if way == "cube" and not options:
        return file.raster.sql
    if way == "chunks" and file.path.suffix == ".zarr":
        assume(file.layout.chunks[0] >= file.scene.bands and not file.scene.grid.repeats)
        chunks = f"read_zarr({path}, {quoted(';'.join(['arrays=v', *options]))})"
        return f"(SELECT RS_Mosaic_Aggr(RS_DimToBand(raster, 'step')) FROM {chunks})"
    arguments = f"{path}, {quoted(';'.join(['variable=v', *options]))}"
    return f"(SELECT raster FROM read_raster({arguments}))" if way == "table" else f"RS_FromPath({arguments})"


@lru_cache(maxsize=2)
def _as_others_read(file: File) -> Array:
    if isinstance(file.layout, Tiff):
        with rasterio.open(file.path) as tiff:
            return read_with_rasterio(tiff)
    with xarray.open_dataset(file.path, engine="zarr" if file.path.suffix == ".zarr" else "netcdf4") as cube:
        values = cube["v"].transpose("step", "y", "x").to_numpy().astype(float)
    # xarray heeds neither a valid range nor NetCDF's default fill, nor a `missing_value` of `_Unsigned` numbers.
    return np.where(np.isnan(file.scene.packed), np.nan, values)
