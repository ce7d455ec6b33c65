"""Slopes, aspects, shades and areas use the distances that pyproj measures on the ground."""

from functools import cache

import numpy as np
import pyproj

from differ.checks import Array, assume, expect_close, expect_none
from differ.files import any_file
from differ.grids import Grid
from differ.job import Job
from differ.rasters import Raster, load_on
from differ.steps import neighbourhoods
from differ.systems import DEGREES, System

# The manual lets a map's metres stand for the ground's where they are this close.
TRUE_TO_SCALE = 1e-3
HORN = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 8


def run(job: Job) -> None:
    raster = any_file(job, patterns=["hills", "noise", "classes"]).raster
    assume(min(raster.grid.shape) > 2)
    job.dice.pick("function", [_slope, _slope, _aspect, _hillshade, _area])(job, raster)


@cache
def _ground(system: System) -> pyproj.Geod:
    geod = system.crs.get_geod()
    assert geod
    return geod


@cache
def _to_angles(system: System) -> pyproj.Transformer:
    """Onto the system's own ellipsoid."""
    ellipsoid = system.crs.ellipsoid
    assert ellipsoid
    angles = f"+proj=longlat +a={ellipsoid.semi_major_metre} +b={ellipsoid.semi_minor_metre} +type=crs"
    own = system.crs.source_crs if system.crs.is_bound else system.crs
    return pyproj.Transformer.from_crs(own, angles, always_xy=True)


def _angles(grid: Grid, columns: Array, rows: Array) -> Array:
    placed = np.isfinite(grid.in_system(DEGREES, columns, rows)[0])
    return np.where(placed, _to_angles(grid.system).transform(*grid.world(columns, rows)), np.nan)


def _steps(grid: Grid, reach: float) -> Array:
    """Metres east and north for a column and for a row, at each centre, judged from points `reach` to either side."""
    columns, rows = grid.centres()
    centre = _angles(grid, columns, rows)

    def offset(right: float, down: float) -> Array:
        azimuth, _, metres = _ground(grid.system).inv(*centre, *_angles(grid, columns + right, rows + down))
        return metres * np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))])

    return np.array([offset(reach, 0) - offset(-reach, 0), offset(0, reach) - offset(0, -reach)]) / (2 * reach)


def _gradient(job: Job, raster: Raster, function: str) -> tuple[Array, Array, Array]:
    """Our result, with the rise toward the map's right and its top, where the ground under a pixel is even enough."""
    grid = raster.grid
    height = round(grid.pixel_metres / 20, 2)
    (ours,) = load_on(job, f"{function}(RS_Calc('b1 * {height}', {raster.sql}))", grid)
    squares = neighbourhoods(raster, 3)[0] * height * (1 if grid.system.geographic else grid.system.metres)
    along, down = (squares * HORN).sum((2, 3)), (squares * HORN.T).sum((2, 3))
    expect_none("valid beside an invalid pixel", np.isnan(along) & ~np.isnan(ours))

    steps = _steps(grid, 0.25)
    even = (np.hypot(*(steps - _steps(grid, 1)).swapaxes(0, 1)) < 1e-4 * np.hypot(*steps.swapaxes(0, 1))).all(0)
    even &= ~np.isnan(along)
    (a, b), (c, d) = steps
    east, north = (along * d - down * b) / (a * d - b * c), (down * a - along * c) / (a * d - b * c)
    columns, rows = np.subtract(grid.pixel(np.array(0), np.array(1e3)), grid.pixel(np.array(0), np.array(0)))
    up = steps[0] * columns + steps[1] * rows
    up /= np.hypot(*up)
    return ours[even], (east * up[1] - north * up[0])[even], (east * up[0] + north * up[1])[even]


def _slope(job: Job, raster: Raster) -> None:
    ours, right, up = _gradient(job, raster, "RS_Slope")
    rise = np.hypot(right, up)
    expect_close("rise", np.tan(np.radians(ours)), rise, 1.2 * TRUE_TO_SCALE * rise + 1e-7)


def _aspect(job: Job, raster: Raster) -> None:
    ours, right, up = _gradient(job, raster, "RS_Aspect")
    sloping = np.hypot(right, up) > 1e-7
    off = (ours - np.degrees(np.arctan2(-right, -up)) + 180) % 360 - 180
    expect_close("degrees off the aspect", off[sloping], np.zeros(sloping.sum()), np.degrees(2 * TRUE_TO_SCALE))


def _hillshade(job: Job, raster: Raster) -> None:
    ours, right, up = _gradient(job, raster, "RS_Hillshade")
    light = (np.sqrt(0.5) + (right - up) / 2) / np.sqrt(1 + right**2 + up**2)
    expect_close("shade", ours, 1 + 254 * np.maximum(light, 0), 0.5 + 254 * 2 * TRUE_TO_SCALE)


def _area(job: Job, raster: Raster) -> None:
    grid = raster.grid
    (ours,) = load_on(job, f"RS_PixelArea({raster.sql})", grid)
    column, row = job.dice.integer("column", 0, grid.width - 1), job.dice.integer("row", 0, grid.height - 1)

    def area(points: int) -> float:
        side, edge = np.linspace(0, 1, points, endpoint=False), np.ones(points)
        right, down = np.concatenate([side, edge, 1 - side, 0 * edge]), np.concatenate([0 * edge, side, edge, 1 - side])
        return abs(_ground(grid.system).polygon_area_perimeter(*_angles(grid, column + right, row + down))[0])

    right = area(200)
    assume(np.isfinite(right) and grid.pixel_metres > 20)
    expect_close("area", ours[row, column], right, TRUE_TO_SCALE * right)
