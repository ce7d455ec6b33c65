"""Chains of functions give what NumPy does step by step, whichever function asks for the pixels in the end."""

import numpy as np

from differ import statistics, steps
from differ.checks import expect_close, expect_equal
from differ.files import any_file
from differ.job import Job
from differ.rasters import Raster, expect_raster
from differ.selection import first_turn


def run(job: Job) -> None:
    raster = steps.chain(job.dice, any_file(job).raster, 1, 5)
    job.dice.pick("end", [expect_raster, expect_raster, _summary, _pixel, _starved])(job, raster)


def _summary(job: Job, raster: Raster) -> None:
    band = job.dice.integer("band", 1, raster.bands)
    values = raster.values[band - 1][~np.isnan(raster.values[band - 1]) & first_turn(raster.grid)]
    ours = job.value(f"RS_SummaryStatsAll({raster.sql}, {band})")
    statistics.expect_statistics(ours, statistics.of_band(values), values, raster.tolerance)


def _pixel(job: Job, raster: Raster) -> None:
    band, row, column = (job.dice.integer(f"axis {axis}", 1, size) for axis, size in enumerate(raster.values.shape))
    ours = job.value(f"RS_Value({raster.sql}, {column}, {row}, {band})")
    expect_close("value", ours, raster.values[band - 1, row - 1, column - 1], raster.tolerance)


def _starved(job: Job, raster: Raster) -> None:
    """Not even the last digit depends on the budget or on the number of partitions."""
    tiles = f"(SELECT unnest(RS_Tile({raster.sql}, 17, 13)) AS t)"
    calls = "RS_SummaryStatsAll(t['tile']), RS_EnsureLoaded(t['tile'])"
    query = f"SELECT t['x'], t['y'], {calls} FROM {tiles} ORDER BY 1, 2"
    fed = job.rows(query)
    job.starve()
    expect_equal("rows under a tiny budget", repr(job.rows(query)), repr(fed))
