"""A raster as NumPy holds it, and how sedonaj's is compared with one."""

import base64
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from differ.checks import Array, expect_close, expect_equal, expect_none, is_close, rounding
from differ.grids import Grid
from differ.job import Job
from differ.systems import DEGREES, System

# Of a pixel: what rounding may move a point by.
HAIR = 1e-6
# In source pixels: how closely the manual says that a warp follows the transform.
WARPED = 1 / 32


@dataclass(frozen=True, eq=False)
class Raster:
    """`sql` gives it. `values` are doubles by band, row and column, with NaN for an invalid pixel. Unless they are
    `exact`, another order of operations may change their last digits. `nodata` is that of the file it began as."""

    sql: str
    grid: Grid
    values: Array
    exact: bool = True
    nodata: float | None = None
    inherited_error: float = 0

    @property
    def bands(self) -> int:
        return len(self.values)

    @property
    def tolerance(self) -> float:
        return 0 if self.exact else max(rounding(self.values), self.inherited_error)

    def then(self, sql: str, values: Array | None = None, grid: Grid | None = None, exact: bool = True) -> "Raster":
        """What a function makes of this raster."""
        error = self.tolerance if exact else max(self.tolerance, rounding(self.values))
        values = self.values if values is None else values
        return Raster(sql, grid or self.grid, values, self.exact and exact, self.nodata, error)

    def band(self, number: int) -> "Raster":
        if self.bands == 1:
            return self
        return replace(self, sql=f"RS_Band({self.sql}, [{number}])", values=self.values[number - 1 : number])

    def at(self, columns: Array, rows: Array) -> Array:
        """By band, the pixels that hold some points; NaN off the grid, which may go on across its seam."""
        columns, rows = np.floor(columns), np.floor(rows)
        if self.grid.lap:
            columns = columns % self.grid.lap
        inside = (columns >= 0) & (columns < self.grid.width) & (rows >= 0) & (rows < self.grid.height)
        found = self.values[:, np.where(inside, rows, 0).astype(int), np.where(inside, columns, 0).astype(int)]
        return np.where(inside, found, np.nan)

    def bilinear(self, columns: Array, rows: Array) -> Array:
        """Invalid neighbours give their weight to the others."""
        total = weights = np.zeros(1)
        for right in (-0.5, 0.5):
            for down in (-0.5, 0.5):
                column, row = np.floor(columns + right) + 0.5, np.floor(rows + down) + 0.5
                values = self.at(column, row)
                weight = (1 - np.abs(columns - column)) * (1 - np.abs(rows - row)) * ~np.isnan(values)
                total, weights = total + np.nan_to_num(values) * weight, weights + weight
        return np.where(np.isnan(self.at(columns, rows)), np.nan, total / weights)

    def around(self, columns: Array, rows: Array, reach: float) -> Array:
        """The pixels that points may fall in when they move by up to `reach`, along a new first axis."""
        return np.array([self.at(columns + x, rows + y) for x in (-reach, reach) for y in (-reach, reach)])

    def bilinear_within(self, columns: Array, rows: Array, reach: float) -> tuple[Array, Array]:
        """With how much it changes when the points move by up to `reach`."""
        right = self.bilinear(columns, rows)
        moves = (-reach, 0, reach)
        changes = [np.abs(self.bilinear(columns + x, rows + y) - right) for x in moves for y in moves]
        return right, np.fmax.reduce(changes) + rounding(self.values)

    def expect_nearest(self, ours: Array, target: Grid) -> None:
        """That `ours` has, on another grid, the pixel under each centre."""
        options = self.around(*self.grid.locate(target.system, *target.world(*target.centres())), WARPED)
        expect_none("pixels", ~is_close(ours, options, self.tolerance).any(0), ours=ours, right=options[0])

    def expect_placed(self, job: Job) -> None:
        """That sedonaj has its CRS: its middle, given in degrees, is found there."""
        grid = self.grid
        middle = grid.width / 2, grid.height / 2
        longitude, latitude = grid.in_system(DEGREES, *middle)
        if abs(latitude) < 89:
            point = f"ST_Transform(ST_Point({longitude}, {latitude}, 4326), RS_CRS({self.sql}))"
            x, y = np.array(job.row(f"SELECT ST_X(p), ST_Y(p) FROM (SELECT {point} AS p)"), float)
            expect_close("middle, in pixels", grid.locate(grid.system, x, y), middle, 0.01)


def decode(answer: dict[str, Any], system: System, sql: str = "") -> Raster:
    _, height, width = answer["shape"]
    values = np.frombuffer(base64.b64decode(answer["pixels"]), ">f8").astype(float).reshape(answer["shape"])
    return Raster(sql, Grid(system, width, height, tuple(answer["transform"])), values)


def load(job: Job, sql: str, system: System) -> Raster | None:
    answer = job.value(f"RS_EnsureLoaded({sql})")
    return decode(answer, system, sql) if answer else None


def load_on(job: Job, sql: str, grid: Grid) -> Array:
    """The values of a raster that must lie on `grid`."""
    ours = load(job, sql, grid.system)
    expect_equal("being NULL", ours is None, False)
    assert ours
    expect_grid(ours.grid, grid)
    return ours.values


def expect_grid(ours: Grid, right: Grid) -> None:
    expect_equal("height and width", ours.shape, right.shape)
    corners = np.array([0, right.width, 0]), np.array([0, 0, right.height])
    expect_close("corners, in pixels", right.pixel(*ours.world(*corners)), corners, HAIR)


def expect_raster(job: Job, right: Raster) -> None:
    expect_close("pixels", load_on(job, right.sql, right.grid), right.values, right.tolerance)
