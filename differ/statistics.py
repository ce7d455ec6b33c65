"""The statistics of some values, by NumPy."""

from typing import Any

import numpy as np

from differ.checks import ROUNDING, Array, expect_close, rounding


def of_zone(values: Array) -> dict[str, Any]:
    if not values.size:
        return {"count": 0} | dict.fromkeys(["sum", "mean", "median", "mode", "stddev", "variance", "min", "max"])
    distinct, counts = np.unique(values, return_counts=True)
    return of_band(values) | {
        "median": np.median(values),
        "mode": distinct[counts == counts.max()][-1],
        "stddev": values.std(ddof=1) if values.size > 1 else 0,
        "variance": values.var(ddof=1) if values.size > 1 else 0,
    }


def of_band(values: Array) -> dict[str, Any]:
    return weighted(values, np.ones(values.shape)) | ({} if values.size else {"sum": 0})


def weighted(values: Array, weights: Array) -> dict[str, Any]:
    if not weights.sum():
        return {"count": 0} | dict.fromkeys(["sum", "mean", "stddev", "min", "max"])
    mean = np.average(values, weights=weights)
    return {
        "count": weights.sum(),
        "sum": (values * weights).sum(),
        "mean": mean,
        "stddev": np.sqrt(np.average((values - mean) ** 2, weights=weights)),
        "min": values.min(),
        "max": values.max(),
    }


def expect_statistics(ours: dict[str, Any], right: dict[str, Any], values: Array, error: float = 0) -> None:
    """`error` is how far each of the values may be off."""
    error = max(error, rounding(values))
    errors = {
        "count": ROUNDING * max(right["count"], 1),
        "sum": error * max(right["count"], 1),
        "variance": 4 * error * ((right["stddev"] or 0) + error),
    }
    for name, value in ours.items():
        expect_close(name, value, right[name], errors.get(name, 2 * error))
