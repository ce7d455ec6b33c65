"""What is written reads back, in sedonaj and in rasterio."""

import base64
from pathlib import Path

import numpy as np
import rasterio

from differ import steps
from differ.checks import assume, expect_between, expect_close, expect_equal, expect_none
from differ.files import any_file
from differ.grids import Grid
from differ.job import Job, quoted
from differ.rasters import Raster, expect_grid, expect_raster
from differ.tiffs import read_with_rasterio


def run(job: Job) -> None:
    file = any_file(job)
    raster = steps.chain(job.dice, file.raster, 0, 2)
    check = job.dice.pick("form", [_cog, _cog, _overview, _table, _picture])
    assume(check is _table or not file.scene.pixel_type.endswith("int64") or not steps.has_unlike_bands(raster))
    if file.scene.packing and file.path.suffix == ".tif" and job.dice.chance("stored numbers", 0.3):
        _cog(job, file.raster.then(f"RS_FromPath({quoted(file.path)}, 'unscale=false')"))
    else:
        check(job, raster)


def _write(job: Job, raster: Raster, path: Path, options: str) -> None:
    expect_equal(
        "location", job.value(f"RS_Write({raster.sql}, {quoted(path)}, '{options};overwrite=true')"), str(path)
    )


def _cog(job: Job, raster: Raster) -> None:
    path, dice = job.folder.new(".tif"), job.dice
    compression = dice.pick("compression", ["deflate", "zstd", "lzw", "packbits", "none"])
    options = f"compression={compression};blocksize={dice.pick('block', [512, 16, 32])}"
    _write(job, raster, path, options)
    with rasterio.open(path) as file:
        expect_grid(Grid(raster.grid.system, file.width, file.height, file.transform.to_gdal()), raster.grid)
        expect_close("pixels in rasterio", read_with_rasterio(file), raster.values, raster.tolerance)
        expect_equal("having a CRS in rasterio", bool(file.crs), True)
    copy = raster.then(f"RS_FromPath({quoted(path)})")
    expect_raster(job, copy)
    copy.expect_placed(job)


def _overview(job: Job, raster: Raster) -> None:
    """A pixel of an overview lies between the least and the greatest of the valid ones beneath it."""
    height, width = raster.grid.shape
    assume(max(height, width) > 16 and not height % 2 and not width % 2)
    path = job.folder.new(".tif")
    _write(job, raster, path, "blocksize=16")
    with rasterio.open(path, overview_level=0) as file:
        ours = read_with_rasterio(file)
    beneath = raster.values.reshape(raster.bands, height // 2, 2, width // 2, 2)
    valid = ~np.isnan(ours)
    expect_none("valid pixels lost", ~valid & ~np.isnan(beneath).any((2, 4)))
    least, most = np.nanmin(beneath, (2, 4))[valid], np.nanmax(beneath, (2, 4))[valid]
    expect_between("overview", ours[valid], least - raster.tolerance, most + raster.tolerance)


def _table(job: Job, raster: Raster) -> None:
    path = quoted(job.folder.new(job.dice.pick("format", [".parquet", ".arrow"])))
    job.rows(f"COPY (SELECT {raster.sql} AS r) TO {path}")
    expect_raster(job, raster.then(f"(SELECT r FROM {path})"))


def _picture(job: Job, raster: Raster) -> None:
    """North is up, gaps are transparent, and a greater value is no darker."""
    raster = raster.band(1)
    assume(not raster.grid.skewed)
    with rasterio.MemoryFile(base64.b64decode(job.value(f"RS_AsPNG({raster.sql})"))) as png, png.open() as file:
        grey, _, _, alpha = file.read().astype(int)
    values = raster.values[0, ::-1] if raster.grid.transform[5] > 0 else raster.values[0]
    expect_close("opacity", alpha, np.where(np.isnan(values), 0, 255))
    ascending = grey[alpha > 0][np.argsort(values[alpha > 0])]
    expect_none("greys out of order", np.diff(ascending) < (0 if raster.exact else -1))
