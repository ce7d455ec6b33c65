"""Polygons of regions are those that rasterio finds, and pixels as rows are the valid ones."""

import numpy as np
import rasterio.features
import shapely

from differ import steps
from differ.checks import expect_close, expect_equal, expect_none
from differ.files import any_file
from differ.job import Job
from differ.rasters import HAIR, Raster
from differ.selection import first_turn


def run(job: Job) -> None:
    raster = any_file(job, patterns=["classes"]).raster
    if job.dice.chance("derived", 0.3):
        raster = job.dice.pick("step", [steps.clip, steps.cut_tile, steps.shift])(job.dice, raster)
    band = job.dice.integer("band", 1, raster.bands)
    job.dice.pick("function", [_regions, _regions, _centres, _hull])(job, raster, band)


def _regions(job: Job, raster: Raster, band: int) -> None:
    grid, values = raster.grid, np.where(first_turn(raster.grid), raster.values[band - 1], np.nan)
    rows = job.rows(f"SELECT p['geom'], p['value'] FROM (SELECT unnest(RS_Polygonize({raster.sql}, {band})) AS p)")
    shapes = shapely.from_wkt([text for text, _ in rows])
    shapes = shapely.transform(shapes, lambda points: np.round(np.column_stack(grid.pixel(*points.T)), 4))
    expect_none("invalid polygons", ~shapely.is_valid(shapes))
    drawn = np.full(grid.shape, np.nan)
    if rows:
        rasterio.features.rasterize(zip(shapes, (value for _, value in rows), strict=True), out=drawn)
    expect_close("pixels under the polygons", drawn, values, raster.tolerance)
    classes = np.unique(values, return_inverse=True)[1].reshape(grid.shape).astype("int32")
    regions = [shapely.geometry.shape(shape) for shape, _ in rasterio.features.shapes(classes, ~np.isnan(values))]
    expect_close("areas of the regions", np.sort(shapely.area(shapes)), np.sort(shapely.area(regions)), HAIR)


def _centres(job: Job, raster: Raster, band: int) -> None:
    grid, values = raster.grid, raster.values[band - 1]
    pixels = f"(SELECT unnest(RS_PixelAsCentroids({raster.sql}, {band})) AS p)"
    ours = job.rows(f"SELECT p['y'], p['x'], ST_X(p['geom']), ST_Y(p['geom']), p['value'] FROM {pixels}")
    row, column, x, y, value = np.array(sorted(ours), float).reshape(-1, 5).T
    rows, columns = np.nonzero(~np.isnan(values))
    expect_close("rows and columns", [row, column], [rows + 1, columns + 1])
    expect_close("centres, in pixels", grid.pixel(x, y), [columns + 0.5, rows + 0.5], HAIR)
    expect_close("values", value, values[rows, columns], raster.tolerance)


def _hull(job: Job, raster: Raster, band: int) -> None:
    ours = job.value(f"RS_MinConvexHull({raster.sql}, {band})")
    rows, columns = np.nonzero(~np.isnan(raster.values[band - 1]))
    expect_equal("being NULL", ours is None, not len(rows))
    if ours:
        corners = np.array(raster.grid.pixel(*shapely.get_coordinates(shapely.from_wkt(ours)).T))
        right = [[columns.min(), rows.min()], [columns.max() + 1, rows.max() + 1]]
        expect_close("hull, in pixels", [corners.min(1), corners.max(1)], right, HAIR)
