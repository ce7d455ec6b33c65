"""Each pixel of a warp comes from where pyproj says, the result holds all of the source, and `Sum` keeps totals."""

import math

import numpy as np
import rasterio.warp
from rasterio.enums import Resampling

from differ.checks import Array, assume, expect_between, expect_close, expect_none, rounding
from differ.files import any_file
from differ.grids import Grid, any_system, grid_around, grid_in, other_system, spot
from differ.job import Job
from differ.rasters import WARPED, Raster, load, load_on
from differ.systems import WEB_MERCATOR, System
from differ.tiffs import gdal_crs

# Of a total: what the manual lets `Sum` lose at a pole or at the rim of a map.
SUMMED = 1e-3
FILTERS = {
    "NearestNeighbor": Resampling.nearest,
    "Bilinear": Resampling.bilinear,
    "Cubic": Resampling.cubic,
    "CubicSpline": Resampling.cubic_spline,
    "Lanczos": Resampling.lanczos,
    "Average": Resampling.average,
}


def run(job: Job) -> None:
    raster = any_file(job).raster
    raster = raster.band(job.dice.integer("band", 1, raster.bands))
    job.dice.pick("function", [_match, _match, _blend, _transform, _transform, _sum, _resample, _tile])(job, raster)


def _target(job: Job, grid: Grid) -> Grid:
    dice = job.dice.part("target")
    system = any_system(dice, grid)
    if grid.wide and dice.chance("anywhere", 0.5):
        return grid_in(dice, system)
    span = grid.pixel_metres * max(grid.shape) * dice.magnitude("span", 0.2, 3)
    return grid_around(dice, system, *spot(dice, grid, system), span)


def _as_doubles(raster: Raster) -> str:
    return f"RS_SetPixelType({raster.sql}, 'float64')"


def _match(job: Job, raster: Raster) -> None:
    target = _target(job, raster.grid)
    raster.expect_nearest(load_on(job, f"RS_ReprojectMatch({raster.sql}, {target.sql})", target), target)


def _blend(job: Job, raster: Raster) -> None:
    target = _target(job, raster.grid)
    (ours,) = load_on(job, f"RS_ReprojectMatch({_as_doubles(raster)}, {target.sql}, 'Bilinear')", target)
    columns, rows = raster.grid.locate(target.system, *target.world(*target.centres()))
    near = raster.around(columns, rows, WARPED)[:, 0]
    clear = ~np.isnan(near).any(0) & target.on_earth()
    expect_none("valid pixels lost", np.isnan(ours) & clear)
    expect_none("valid pixels made up", ~np.isnan(ours) & np.isnan(near).all(0))
    if not np.isnan(ours).all():
        slack = rounding(raster.values)
        least, most = np.nanmin(raster.values) - slack, np.nanmax(raster.values) + slack
        expect_between("blended values", ours[~np.isnan(ours)], least, most)
    # A filter widens where it reduces.
    if min(target.shape) > 1 and all(np.hypot(np.diff(columns, 1, k), np.diff(rows, 1, k)).max() < 0.6 for k in (0, 1)):
        (right,), (error,) = raster.bilinear_within(columns, rows, WARPED)
        expect_close("blended values", ours[clear], right[clear], error[clear])


def _placed_well(grid: Grid, system: System) -> tuple[Array, Array, Array]:
    """Which of the centres have a place in a system, short of Mercator's poles, and where that is."""
    x, y = grid.in_system(system, *grid.centres())
    return np.isfinite(x) & (np.abs(y) * system.metres < 1.5e7), x, y


def _transformed(job: Job, raster: Raster, algorithm: str) -> tuple[Raster, Array, Array, Array]:
    grid = raster.grid
    system = other_system(job.dice, grid)
    placed, x, y = _placed_well(grid, system)
    # A regional system stretches the far side of the world beyond any use.
    assume(placed.mean() > 0.3 and min(grid.shape) > 2 and (not grid.wide or system.reach > 1e7))
    sql = f"RS_Transform({raster.sql}, {system.sql}, '{algorithm}')"
    width, height = job.row(f"SELECT RS_Width(r), RS_Height(r) FROM (SELECT {sql} AS r)")
    assume(width * height < 50_000)
    ours = load(job, sql, system)
    assert ours
    return ours, placed, x, y


def _transform(job: Job, raster: Raster) -> None:
    ours, placed, x, y = _transformed(job, raster, "NearestNeighbor")
    grid = ours.grid
    raster.expect_nearest(ours.values, grid)
    # gdalwarp rounds the size, which may cut off half a pixel.
    columns, rows = grid.locate(grid.system, x[placed], y[placed])
    expect_between("columns of the source's centres", columns, -0.5, grid.width + 0.5)
    expect_between("rows of the source's centres", rows, -0.5, grid.height + 0.5)


def _sum(job: Job, raster: Raster) -> None:
    grid = raster.grid
    assume(not grid.repeats and np.isnan(raster.values).mean() < 0.5)
    positive = raster.then(f"RS_Calc('abs(b1)', {raster.sql})", np.abs(raster.values))
    ours, placed, _, _ = _transformed(job, positive, "Sum")
    rows, columns = np.mgrid[: grid.height + 1, : grid.width + 1]
    x, y = grid.in_system(ours.grid.system, columns, rows)
    assume(placed.all() and np.isfinite(x).all() and np.abs(y).max() * ours.grid.system.metres < 2e7)
    total = np.nansum(positive.values)
    expect_close("total", np.nansum(ours.values), total, SUMMED * total)


def _resample(job: Job, raster: Raster) -> None:
    """Filters are compared with GDAL's, which knows nothing of seams and has its own rules for gaps."""
    grid, dice = raster.grid, job.dice
    assume(not grid.lap and not np.isnan(raster.values).any() and min(grid.shape) > 1)
    algorithm = dice.pick("algorithm", list(FILTERS))
    # GDAL's cubic is bilinear wherever four pixels do not fit, even if the fourth weighs nothing.
    assume(algorithm != "Cubic" or min(grid.shape) > 3)
    # Where GDAL reduces with these two, it leaves out the farthest pixel on one side.
    factor = dice.magnitude("factor", 2.7, 1 if algorithm in ("CubicSpline", "Lanczos") else 0.25)
    target = grid.resized(math.ceil(grid.width * factor), math.ceil(grid.height * factor))
    sql = f"RS_Resample({_as_doubles(raster)}, {target.width}, {target.height}, false, '{algorithm}')"
    ours = load_on(job, sql, target)
    if algorithm == "NearestNeighbor":
        raster.expect_nearest(ours, target)
        return
    right, crs = np.zeros(ours.shape), gdal_crs(WEB_MERCATOR)
    unit = Grid.over(WEB_MERCATOR, grid.width, grid.height, (0, 0, grid.width * 2, grid.height * 2))
    scales = {"XSCALE": target.width / grid.width, "YSCALE": target.height / grid.height}
    rasterio.warp.reproject(
        raster.values,
        right,
        unit.affine,
        src_crs=crs,
        dst_transform=unit.resized(target.width, target.height).affine,
        dst_crs=crs,
        resampling=FILTERS[algorithm],
        **scales,
    )
    # GDAL does not divide by the sum of the weights where that is within 1e-5 of 1.
    expect_close("pixels", ours, right, 1e-5 * np.abs(right) + rounding(raster.values))


def _tile(job: Job, raster: Raster) -> None:
    grid, dice = raster.grid, job.dice
    x, y = spot(dice, grid, WEB_MERCATOR)
    turn = WEB_MERCATOR.turn or 0
    zoom = min(max(round(math.log2(turn / (grid.pixel_metres * max(grid.shape)))) + dice.integer("zoom", -1, 3), 0), 24)
    side = turn / 2**zoom
    column, row = int((x + turn / 2) // side) % 2**zoom, int((turn / 2 - y) // side)
    assume(0 <= row < 2**zoom)
    west, north = column * side - turn / 2, turn / 2 - row * side
    tile = Grid.over(WEB_MERCATOR, 256, 256, (west, north - side, west + side, north))
    # Every seventh pixel, for speed.
    sample = tile.window(0, 0, 252, 252).resized(36, 36)
    ours = load(
        job, f"RS_ReprojectMatch(RS_TileXYZ({raster.sql}, {zoom}, {column}, {row}), {sample.sql})", WEB_MERCATOR
    )
    raster.expect_nearest(ours.values if ours else np.full((1, *sample.shape), np.nan), sample)
