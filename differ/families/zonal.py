"""Zones select the right pixels, and the statistics of those are NumPy's."""

import numpy as np
import rasterio.features

from differ import statistics
from differ.checks import Array, expect_close, expect_equal, expect_none, rounding
from differ.files import any_file, numbered
from differ.grids import Grid
from differ.job import Job
from differ.rasters import Raster
from differ.selection import Bounds, by_centre, by_touch, counts_by_pixel, first_turn, margin, squares
from differ.zones import Zone, any_line_or_points, any_zone


def run(job: Job) -> None:
    raster = any_file(job).raster
    grid, dice = raster.grid, job.dice.part("zone")
    zone = any_line_or_points(dice, grid) if job.dice.chance("no area", 0.15) else any_zone(dice, grid)
    if job.dice.chance("all touched", 0.2):
        _touched(job, grid, zone)
        return
    band = job.dice.integer("band", 1, raster.bands)
    check = job.dice.pick("function", [_all, _one, _counts, _quantiles, _histogram])
    check(job, raster, band, zone)


def _select(job: Job, raster: Raster, band: int, zone: Zone, call: str) -> tuple[Array, object]:
    """Checks which pixels the zone selects. Gives their valid values, and the answer of `call` on `r` and `z`."""
    grid = raster.grid
    sources = f"(SELECT {raster.sql} AS r, {zone.sql} AS z)"
    counts, answer = job.row(f"SELECT RS_ValueCounts({numbered(job, grid)}, z), {call} FROM {sources}")
    times = counts_by_pixel(grid, counts)
    expect_none("places that count twice", times > 1)
    bounds = by_centre(grid, zone) if zone.shape.area else _without_area(grid, zone)
    Bounds(bounds.must & first_turn(grid), bounds.may).check("the zone", times > 0)
    if zone.system is grid.system and not grid.system.turn and zone.spelled.is_valid:
        drawn = rasterio.features.rasterize([zone.shape], grid.shape, transform=grid.affine)
        expect_none("pixels unlike GDAL's", (drawn > 0) != (times > 0), ours=times)
    values = raster.values[band - 1][times > 0]
    return values[~np.isnan(values)], answer


def _without_area(grid: Grid, zone: Zone) -> Bounds:
    if zone.shape.geom_type == "MultiPoint":
        return by_touch(grid, zone)
    # GDAL draws a line between the centres of its ends' pixels.
    near = squares(grid, zone.system, 1 + margin(grid, zone))
    return Bounds(np.zeros(grid.shape, bool), near.meeting(zone) | near.torn)


def _touched(job: Job, grid: Grid, zone: Zone) -> None:
    count = job.value(f"RS_ZonalStats({numbered(job, grid)}, {zone.sql}, 1, 'count', true)") or 0
    bounds = by_touch(grid, zone)
    least, most = (int((pixels & first_turn(grid)).sum()) for pixels in (bounds.must, bounds.may))
    expect_equal("touched pixels", count, min(max(count, least), most))


def _all(job: Job, raster: Raster, band: int, zone: Zone) -> None:
    function = job.dice.pick("struct", ["RS_ZonalStatsAll", "RS_ZonalMoments"])
    values, ours = _select(job, raster, band, zone, f"{function}(r, z, {band})")
    found = ours if isinstance(ours, dict) else {"count": 0}
    statistics.expect_statistics(found, statistics.of_zone(values), values)


def _one(job: Job, raster: Raster, band: int, zone: Zone) -> None:
    name = job.dice.pick("statistic", ["sum", "mean", "median", "mode", "stddev", "variance", "min", "max"])
    values, ours = _select(job, raster, band, zone, f"RS_ZonalStats(r, z, {band}, '{name}')")
    statistics.expect_statistics({name: ours}, statistics.of_zone(values), values)


def _counts(job: Job, raster: Raster, band: int, zone: Zone) -> None:
    values, ours = _select(job, raster, band, zone, f"RS_ValueCounts(r, z, {band})")
    assert isinstance(ours, list)
    distinct, counts = np.unique(values, return_counts=True)
    expect_close("values", [entry["value"] for entry in ours], distinct, raster.tolerance)
    expect_close("counts", [entry["count"] for entry in ours], counts)


def _quantiles(job: Job, raster: Raster, band: int, zone: Zone) -> None:
    fractions = [0.0, round(job.dice.unit("fraction"), 3), 1.0]
    values, ours = _select(job, raster, band, zone, f"RS_Quantiles(r, {fractions}, z, {band})")
    expect_close("quantiles", ours, np.quantile(values, fractions) if values.size else None, rounding(values))


def _histogram(job: Job, raster: Raster, band: int, zone: Zone) -> None:
    edges = [-50.0, 0.0, 3.0, 60.0, 255.0] if raster.exact else [-77.7777, 0.12345, 280.00001]
    values, ours = _select(job, raster, band, zone, f"RS_Histogram(r, {edges}, z, {band})")
    expect_close("histogram", ours, np.histogram(values, edges)[0])
