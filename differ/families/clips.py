"""A clip keeps the valid pixels that a zone selects and no others, and a drawing marks the same ones."""

import numpy as np

from differ.checks import Array, expect_close, expect_none
from differ.files import any_file
from differ.grids import Grid
from differ.job import Job
from differ.rasters import HAIR, Raster, expect_grid, load, load_on
from differ.selection import Bounds, by_centre, by_touch, first_turn
from differ.zones import any_zone


def run(job: Job) -> None:
    raster, dice = any_file(job).raster, job.dice
    grid = raster.grid
    zone = any_zone(dice.part("zone"), grid)
    function = dice.pick("function", ["clip", "clip", "clip", "draw", "rasterize"])
    touched = function != "rasterize" and dice.chance("all touched", 0.3)
    bounds, flag = (by_touch if touched else by_centre)(grid, zone), str(touched).lower()
    if function == "clip":
        band, crop = dice.integer("band", 0, raster.bands), dice.pick("crop", ["false", "true"])
        ours = load(job, f"RS_Clip({raster.sql}, {band}, {zone.sql}, {flag}, NULL, {crop})", grid.system)
        right = raster.values[band - 1 : band] if band else raster.values
        values = _pasted(ours, grid) if ours else np.full(right.shape, np.nan)
        kept = ~np.isnan(values)
        expect_close("values", values[kept], right[kept], raster.tolerance)
        _check(grid, Bounds(bounds.must & ~np.isnan(right), bounds.may), kept)
    elif function == "draw":
        drawn = load_on(job, f"RS_AsRaster({zone.sql}, {raster.sql}, 'uint8', {flag}, 7, NULL, false)", grid)
        _check(grid, bounds, drawn == 7)
    else:
        _check(grid, bounds, load_on(job, f"(SELECT RS_Rasterize_Aggr({zone.sql}, 7, {raster.sql}))", grid) == 7)


def _check(grid: Grid, bounds: Bounds, kept: Array) -> None:
    """A place that the grid repeats may be kept in either of its columns."""
    lap = grid.lap or grid.width
    folded = kept & first_turn(grid)
    folded[..., : grid.width - lap] |= kept[..., lap:]
    Bounds(bounds.must & first_turn(grid), bounds.may).check("the result", folded)


def _pasted(clip: Raster, grid: Grid) -> Array:
    """A cropped clip's pixels, back on the whole grid."""
    corner = np.array(grid.pixel(*clip.grid.world(0, 0)))
    expect_close("corner, in pixels", corner, np.round(corner), HAIR)
    left, top = np.round(corner).astype(int)
    expect_grid(clip.grid, grid.window(left, top, clip.grid.width, clip.grid.height))
    columns, rows = left + np.arange(clip.grid.width), top + np.arange(clip.grid.height)
    columns = np.where((columns < 0) | (columns >= grid.width), columns % (grid.lap or 2**31), columns)
    expect_none("columns off the grid", columns >= grid.width)
    expect_none("rows off the grid", (rows < 0) | (rows >= grid.height))
    values = np.full((clip.bands, *grid.shape), np.nan)
    values[:, rows[:, None], columns] = clip.values
    return values
