"""Mosaics and composites of files that differ in type, gaps, packing and grid."""

from collections.abc import Callable

import numpy as np

from differ.checks import Array, assume, expect_between, expect_close, expect_none, is_close, rounding
from differ.files import any_file
from differ.grids import Grid, grid_around, other_system, spot
from differ.job import Job
from differ.rasters import WARPED, Raster, load, load_on

COMPOSITES: dict[str, Callable[..., Array]] = {
    "min": np.nanmin,
    "max": np.nanmax,
    "sum": np.nansum,
    "mean": np.nanmean,
    "median": np.nanmedian,
    "stddev": np.nanstd,
}
# No type holds the extremes of all others.
PATTERNS = ["counting", "noise", "classes", "hills"]


def run(job: Job) -> None:
    first = any_file(job, patterns=PATTERNS, cubes=0).raster.band(1)
    assume(not first.grid.repeats)
    (_other_grid if job.dice.chance("other grid", 0.25) else _one_lattice)(job, first)


def _aggregate(call: str, rasters: list[Raster]) -> str:
    rows = " UNION ALL ".join(f"SELECT {index} AS i, {raster.sql} AS r" for index, raster in enumerate(rasters))
    return f"(SELECT {call} FROM ({rows}))"


def _one_lattice(job: Job, first: Raster) -> None:
    dice, grid = job.dice, first.grid
    rasters, corners = [first], [(0, 0)]
    for index in range(dice.integer("others", 1, 3)):
        place = dice.shared(f"place {index}")
        left, top = 0 if grid.lap else place.integer("left", -9, 9), place.integer("top", -9, 9)
        window = grid.window(left, top, grid.width, grid.height)
        rasters.append(any_file(job, window, f"file {index}", PATTERNS, cubes=0).raster.band(1))
        corners.append((left, top))
    (left, top), (right, bottom) = np.min(corners, 0), np.max(corners, 0)
    whole = grid.window(left, top, grid.width + right - left, grid.height + bottom - top)
    assume(grid.lap or not grid.system.turn or max(whole.shape) * whole.pixel_size < grid.system.turn / 2)
    stack = np.full((len(rasters), *whole.shape), np.nan)
    for layer, raster, (column, row) in zip(stack, rasters, corners, strict=True):
        layer[row - top :, column - left :][: grid.height, : grid.width] = raster.values[0]

    valid = ~np.isnan(stack)
    name = dice.pick("statistic", ["mosaic"] * 4 + ["count", *COMPOSITES])
    if name == "mosaic":
        call, values = "RS_Mosaic_Aggr(r ORDER BY i)", np.take_along_axis(stack, valid.argmax(0)[None], 0)[0]
    else:
        call = f"RS_Reduce_Aggr(r, '{name}' ORDER BY i)"
        values = valid.sum(0) if name == "count" else np.where(valid.any(0), COMPOSITES[name](stack, axis=0), np.nan)
    expect_close("pixels", load_on(job, _aggregate(call, rasters), whole)[0], values, rounding(stack))


def _other_grid(job: Job, first: Raster) -> None:
    grid, dice = first.grid, job.dice.shared("second")
    assume(not grid.wide and min(grid.shape) > 3)
    system = other_system(dice, grid)
    other_grid = grid_around(dice, system, *spot(dice, grid, system), grid.pixel_metres * max(grid.shape))
    second = any_file(job, other_grid, "second file", PATTERNS, cubes=0).raster.band(1)
    columns, rows = grid.locate(system, *other_grid.world(*other_grid.centres()))
    assume(np.abs([columns, rows]).max() < 150)
    ours = load(job, _aggregate("RS_Mosaic_Aggr(r ORDER BY i)", [first, second]), grid.system)
    assert ours
    _check_covers(ours.grid, other_grid)
    x, y = ours.grid.world(*ours.grid.centres())
    above = first.at(*grid.locate(grid.system, x, y))
    below = second.around(*other_grid.locate(grid.system, x, y), WARPED)
    options = np.where(np.isnan(above), below, above)
    wrong = ~is_close(ours.values, options, max(first.tolerance, second.tolerance)).any(0)
    expect_none("pixels", wrong, ours=ours.values, right=options[0])


def _check_covers(mosaic: Grid, part: Grid) -> None:
    columns, rows = mosaic.locate(part.system, *part.world(*part.centres()))
    expect_between("columns of a part's centres", columns, -WARPED, mosaic.width + WARPED)
    expect_between("rows of a part's centres", rows, -WARPED, mosaic.height + WARPED)
