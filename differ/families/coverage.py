"""The fractions of pixels that a zone covers are exactextract's, and so are statistics that they and weights weigh."""

import numpy as np
import shapely

from differ import statistics
from differ.checks import ROUNDING, Array, assume, expect_between, expect_close
from differ.files import any_file, numbered, save
from differ.grids import Grid
from differ.job import Job
from differ.rasters import HAIR, Raster
from differ.scenes import Scene
from differ.selection import (
    BENT,
    FOLLOWED,
    by_touch,
    counts_by_pixel,
    first_turn,
    followed,
    fractions,
    in_pixels,
    wholly,
)
from differ.tiffs import Tiff
from differ.zones import Zone, any_zone


def run(job: Job) -> None:
    raster = any_file(job).raster
    band = job.dice.integer("band", 1, raster.bands)
    if job.dice.chance("weighted", 0.3):
        _weighted(job, raster, band)
        return
    grid = raster.grid
    zone = any_zone(job.dice.part("zone"), grid)
    calls = f"RS_CoverageCounts({numbered(job, grid)}, z), RS_CoverageStats({raster.sql}, z, {band})"
    counts, ours = job.row(f"SELECT {calls} FROM (SELECT {zone.sql} AS z)")
    covered = counts_by_pixel(grid, counts)
    _check_fractions(grid, zone, covered)
    _check_statistics(ours, raster.values[band - 1], covered)


def _check_fractions(grid: Grid, zone: Zone, covered: Array) -> None:
    if zone.system is grid.system:
        expect_close("fractions", covered, fractions(grid, in_pixels(grid, zone)), HAIR)
        return
    least, most = wholly(grid, zone) & first_turn(grid), by_touch(grid, zone).may
    expect_between("fractions", covered, least - HAIR, most + HAIR)
    if not grid.lap and (shape := followed(grid, zone)):
        inner, outer = (shapely.buffer(shape.simplify(BENT), sign * (FOLLOWED + 2 * BENT), 3) for sign in (-1, 1))
        expect_between("fractions", covered, fractions(grid, inner) - HAIR, fractions(grid, outer) + HAIR)


def _check_statistics(ours: dict[str, float], values: Array, weights: Array, error: float = 0) -> None:
    used = ~np.isnan(values) & (weights > 0)
    # Whether the merest graze of a pixel counts decides its least and greatest value.
    assume(not (used & (weights < ROUNDING)).any())
    statistics.expect_statistics(ours, statistics.weighted(values[used], weights[used]), values[used], error)


def _weighted(job: Job, raster: Raster, band: int) -> None:
    grid, dice = raster.grid, job.dice.shared("weights")
    finer = dice.pick("finer", [1, 2, 3])
    fine = grid.resized(grid.width * finer, grid.height * finer)
    weights_grid = fine
    if finer == 1 and not grid.system.turn and dice.chance("coarser", 0.5):
        weights_grid = grid.window(-1, 0, grid.width + grid.width % 2, grid.height * 2)
        weights_grid = weights_grid.resized(weights_grid.width // 2, grid.height)
    gaps = dice.pick("gaps", ["none", "scattered"])
    scene = Scene(weights_grid, "float32", 1, "hills", gaps, nodata=-1, seed=dice.bulk_seed("pixels"))
    weights = save(job, scene, Tiff(block=(16, 16))).raster
    zone = any_zone(job.dice.part("zone"), grid, grid.system)
    calls = f"RS_CoverageCounts({numbered(job, fine)}, z), RS_CoverageStats({raster.sql}, z, {band}, {weights.sql})"
    counts, ours = job.row(f"SELECT {calls} FROM (SELECT {zone.sql} AS z)")
    covered = counts_by_pixel(fine, counts)
    _check_fractions(fine, zone, covered)
    (beneath,) = weights.at(*weights_grid.pixel(*fine.world(*fine.centres())))
    values = raster.values[band - 1].repeat(finer, 0).repeat(finer, 1)
    _check_statistics(ours, values, covered * np.nan_to_num(beneath))
