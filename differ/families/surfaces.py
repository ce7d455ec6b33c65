"""Distances, regions, kernels, gaps, contours and interpolation, against plain searches."""

import numpy as np
import rasterio.features
import shapely

from differ.checks import Array, assume, expect_close, expect_equal, expect_none, rounding
from differ.files import any_file
from differ.job import Job
from differ.rasters import Raster, load_on
from differ.steps import neighbourhoods


def run(job: Job) -> None:
    raster = any_file(job, patterns=["classes", "hills", "noise"], cubes=0).raster.band(1)
    assume(raster.exact and not raster.grid.repeats)
    checks = [_focal, _convolve, _reclassify, _fill, _distance, _distance, _regions, _sieve, _contours, _interpolate]
    job.dice.pick("function", checks)(job, raster)


def _focal(job: Job, raster: Raster) -> None:
    name, size = job.dice.pick("statistic", ["median", "stddev", "p90"]), job.dice.pick("size", [3, 5])
    squares = neighbourhoods(raster, size)[0]
    share = {"median": 0.5, "p90": 0.9}.get(name)
    right = np.nanquantile(squares, share, (2, 3)) if share else np.nanstd(squares, (2, 3))
    ours, valid = load_on(job, f"RS_Focal({raster.sql}, '{name}', {size})", raster.grid)[0], ~np.isnan(raster.values[0])
    expect_close("pixels", ours[valid], right[valid], 100 * rounding(raster.values))


def _convolve(job: Job, raster: Raster) -> None:
    rows = job.dice.pick("rows", [1, 3, 5])
    kernel = job.dice.bulk("kernel").integers(-3, 4, (rows, 5))
    right = (neighbourhoods(raster, 5)[0][:, :, 2 - rows // 2 : 3 + rows // 2] * kernel).sum((2, 3))
    ours = load_on(job, f"RS_Convolve({raster.sql}, {kernel.tolist()})", raster.grid)[0]
    expect_close("pixels", ours, right, 100 * rounding(raster.values))


def _reclassify(job: Job, raster: Raster) -> None:
    (values,), other = raster.values, job.dice.pick("otherwise", [np.nan, -1])
    sql = f"RS_Reclassify({raster.sql}, [3, 1], [30, 0.5]{'' if np.isnan(other) else f', {other}'})"
    right = np.select([values == 3, values == 1, np.isnan(values)], [30, 0.5, np.nan], other)
    expect_close("pixels", load_on(job, sql, raster.grid)[0], right)


def _fill(job: Job, raster: Raster) -> None:
    reach, (values,) = job.dice.integer("reach", 1, 4), raster.values
    squared = np.add.outer(*[np.arange(-reach, reach + 1) ** 2] * 2)
    squares = neighbourhoods(raster, 2 * reach + 1)[0]
    weights = np.where((squared > 0) & (squared <= reach**2) & ~np.isnan(squares), 1 / np.maximum(squared, 1), 0)
    right = np.where(np.isnan(values), np.nansum(squares * weights, (2, 3)) / weights.sum((2, 3)), values)
    ours = load_on(job, f"RS_FillNoData({raster.sql}, {reach})", raster.grid)[0]
    expect_close("pixels", ours, right, rounding(values))


def _distance(job: Job, raster: Raster) -> None:
    grid, (values,) = raster.grid, raster.values
    assume(np.isfinite(values).any() and not grid.skewed)
    least = float(np.nanquantile(values, job.dice.pick("share", [0.5, 0.99, 1])))
    targets, chosen = values >= least, job.dice.bulk("pixels").integers(0, values.size, 30)
    assume(targets.sum() < 3000)
    x, y = grid.world(*grid.centres())
    ends = np.broadcast_arrays(x.ravel()[chosen, None], y.ravel()[chosen, None], x[targets], y[targets])
    ground = grid.system.crs.get_geod()
    if ground and grid.system.geographic:
        assume(np.abs(y).max() <= 90 and grid.system.turn == 360)
        right, error = ground.inv(*ends)[2].min(1), 1e-4
    else:
        assume(not grid.lap)
        right, error = np.hypot(ends[0] - ends[2], ends[1] - ends[3]).min(1), 1e-6
    ours = load_on(job, f"RS_Distance(RS_Calc('b1 >= p1', {raster.sql}, CAST('{least!r}' AS DOUBLE)))", grid)[0]
    expect_close("distances", ours.ravel()[chosen], right, error * right + 1e-3)


def _classes(raster: Raster) -> tuple[str, Array, Array]:
    """Few values, and the size of each pixel's region as GDAL's outlines give it."""
    assume(not raster.grid.lap and np.nanmax(np.abs(raster.values), initial=0) < 1e9)
    classes = np.abs(np.floor(raster.values[0])) % 3
    outlines = rasterio.features.shapes(np.nan_to_num(classes).astype("uint8"), ~np.isnan(classes))
    areas = [(outline, shapely.geometry.shape(outline).area) for outline, _ in outlines]
    assume(areas)
    sizes = rasterio.features.rasterize(areas, classes.shape, fill=np.nan, dtype="float64")
    return f"RS_Calc('abs(floor(b1)) % 3', {raster.sql})", classes, sizes


def _regions(job: Job, raster: Raster) -> None:
    sql, _, sizes = _classes(raster)
    expect_close("sizes", load_on(job, f"RS_RegionSize({sql})", raster.grid)[0], sizes)


def _sieve(job: Job, raster: Raster) -> None:
    (sql, classes, sizes), least = _classes(raster), job.dice.pick("pixels", [2, 4, 20])
    ours = load_on(job, f"RS_Sieve({sql}, {least})", raster.grid)[0]
    expect_close("large regions and gaps", ours[~(sizes < least)], classes[~(sizes < least)])

    def beside(plane: Array) -> Array:
        padded = np.pad(np.nan_to_num(plane), 1)
        return np.array([padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]])

    largest = beside(sizes).max(0)
    takes = ((beside(sizes) == largest) & (beside(classes) == ours)).any(0)
    expect_none("lone pixels", (sizes == 1) & (largest >= least) & ~takes, ours=ours)


def _contours(job: Job, raster: Raster) -> None:
    grid, (values,) = raster.grid, raster.values
    assume(not grid.lap and min(grid.shape) > 1 and not np.isnan(values).any())
    level = float(np.mean(values)) + 1e-3
    assume((values != level).all())
    lines = job.rows(
        f"SELECT ST_AsText(c['geom']) FROM (SELECT unnest(RS_Contours({raster.sql}, [CAST('{level!r}' AS DOUBLE)])) AS c)"
    )
    points = shapely.get_coordinates(shapely.from_wkt([line for (line,) in lines]))
    ours = np.subtract(grid.pixel(*points.T), 0.5)
    crossings = []
    for down, right in ((0, 1), (1, 0)):
        one, other = values[: grid.height - down, : grid.width - right], values[down:, right:]
        rows, columns = np.nonzero((one < level) != (other < level))
        along = (level - one[rows, columns]) / (other - one)[rows, columns]
        crossings.append([columns + along * right, rows + along * down])
    found, wanted = (shapely.points(each.T) for each in (ours, np.concatenate(crossings, 1)))
    for some, others in ((found, wanted), (wanted, found)):
        near = shapely.STRtree(others).query(some, "dwithin", 1e-4)[0]
        expect_equal("vertices on crossings", len(np.unique(near)), len(some))


def _interpolate(job: Job, raster: Raster) -> None:
    grid, random = raster.grid, job.dice.bulk("points")
    assume(not grid.system.geographic and not grid.lap and grid.width * grid.height < 20_000)
    count = job.dice.pick("count", [1, 5, 40])
    x, y = grid.world(random.uniform(-2, grid.width + 2, count), random.uniform(-2, grid.height + 2, count))
    values = random.normal(size=count)
    centres = grid.world(*grid.centres())
    squared = (centres[0][..., None] - x) ** 2 + (centres[1][..., None] - y) ** 2
    weights = np.where(squared <= np.sort(squared)[..., min(count, 12) - 1, None], 1 / squared, 0)
    rows = ", ".join(f"({a:.17e}, {b:.17e}, {c:.17e})" for a, b, c in zip(x, y, values, strict=True))
    sql = f"(SELECT RS_Interpolate_Aggr(ST_Point(x, y), v, {raster.sql}) FROM (VALUES {rows}) AS p(x, y, v))"
    expect_close("pixels", load_on(job, sql, grid)[0], (weights * values).sum(2) / weights.sum(2), 1e-6)
