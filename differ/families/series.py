"""Aggregates for each pixel of a series with gaps, whole and in a moving window."""

from collections.abc import Callable

import numpy as np

from differ.checks import Array, assume, expect_close
from differ.files import any_file
from differ.job import Job, quoted
from differ.rasters import load_on


def _slope(values: Array, times: Array) -> Array:
    times = np.where(np.isnan(values), np.nan, times)
    x, y = times - np.nanmean(times, 0), values - np.nanmean(values, 0)
    return np.array(np.nansum(x * y, 0) / np.nansum(x * x, 0))


def _longest_run(values: Array, _: Array) -> Array:
    run = longest = np.zeros(values.shape[1:])
    for plane in values:
        run = (run + 1) * (plane > 2)
        longest = np.maximum(longest, run)
    return longest


def _time_of_most(values: Array, times: Array) -> Array:
    return np.array(times.ravel()[np.nan_to_num(values, nan=-np.inf).argmax(0)])


def _last(values: Array, _: Array) -> Array:
    return np.take_along_axis(values[::-1], np.isfinite(values[::-1]).argmax(0)[None], 0)[0]


# Each is compared where a pixel has any value.
EXPRESSIONS: dict[str, Callable[[Array, Array], Array]] = {
    "avg(b1)": lambda values, _: np.nanmean(values, 0),
    "regr_slope(b1, t)": _slope,
    "regr_intercept(b1, t)": lambda values, times: (
        np.nanmean(values, 0) - _slope(values, times) * np.nanmean(times + 0 * values, 0)
    ),
    "quantile(b1, 0.3)": lambda values, _: np.nanquantile(values, 0.3, 0),
    "max(b1) - median(b1)": lambda values, _: np.nanmax(values, 0) - np.nanmedian(values, 0),
    "stddev(b1)": lambda values, _: np.nanstd(values, 0, ddof=1),
    "var_pop(b1)": lambda values, _: np.nanvar(values, 0),
    "count(b1) FILTER (WHERE b1 > 2)": lambda values, _: np.sum(values > 2, 0),
    "sum(if(b1 > 2, b1 - 2, 0))": lambda values, _: np.nansum(np.maximum(values - 2, 0), 0),
    "longest_run(b1 > 2)": _longest_run,
    "arg_max(t, b1)": _time_of_most,
    "last(b1)": _last,
}


def run(job: Job) -> None:
    dice, patterns = job.dice, ["noise", "classes", "hills"]
    rasters = [any_file(job, patterns=patterns, cubes=0).raster.band(1)]
    grid = rasters[0].grid
    assume(not grid.repeats)
    for index in range(dice.integer("others", 0, 6)):
        rasters.append(any_file(job, grid, f"file {index}", patterns, cubes=0).raster.band(1))
    # A rounded value could fall on the other side of a threshold, or break a tie.
    assume(all(raster.exact for raster in rasters))
    times = np.cumsum(dice.bulk("times").integers(1, 40, len(rasters))) + 18_000
    rows = " UNION ALL ".join(
        f"SELECT DATE '{np.datetime64(int(time), 'D')}' AS t, {raster.sql} AS r"
        for time, raster in reversed(list(zip(times, rasters, strict=True)))
    )
    expression = dice.pick("expression", list(EXPRESSIONS))
    call, taken = f"RS_Calc_Aggr({quoted(expression)}, r, t", slice(None)
    if dice.chance("window", 0.25):
        last, before = dice.integer("row", 0, len(rasters) - 1), dice.integer("before", 0, 3)
        moving = f"SELECT t, {call}) OVER (ORDER BY t ROWS {before} PRECEDING) AS r FROM ({rows})"
        sql, taken = (
            f"(SELECT r FROM ({moving}) ORDER BY t LIMIT 1 OFFSET {last})",
            slice(max(last - before, 0), last + 1),
        )
    else:
        sql = f"(SELECT {call} ORDER BY t) FROM ({rows}))"
    values = np.array([raster.values[0] for raster in rasters[taken]])
    right, has_any = EXPRESSIONS[expression](values, times[taken, None, None] * 1.0), np.isfinite(values).any(0)
    size = max(np.nanmax(np.abs(values), initial=1), np.nanmax(np.abs(right), initial=1))
    expect_close("pixels", load_on(job, sql, grid)[0][has_any], right[has_any], 1e-8 * size)
