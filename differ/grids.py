"""Grids, from a few metres to the world."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rasterio import Affine

from differ.checks import Array, assume
from differ.dice import Dice
from differ.systems import DEGREES, SYSTEMS, WEB_MERCATOR, Box, System, move, nearest_turn

# A grid so wide meets zones from anywhere.
WIDE_METRES = 6e6


@dataclass(frozen=True)
class Grid:
    """`transform` is in GDAL's order."""

    system: System
    width: int
    height: int
    transform: tuple[float, ...]

    @classmethod
    def over(cls, system: System, width: int, height: int, box: Box) -> "Grid":
        west, south, east, north = box
        return cls(system, width, height, (west, (east - west) / width, 0, north, 0, (south - north) / height))

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def affine(self) -> Affine:
        return Affine.from_gdal(*self.transform)

    @property
    def skewed(self) -> bool:
        return bool(self.transform[2] or self.transform[4])

    @property
    def pixel_size(self) -> float:
        return math.sqrt(abs(self.affine.determinant))

    @property
    def pixel_metres(self) -> float:
        return self.pixel_size * self.system.metres

    @property
    def wide(self) -> bool:
        return self.pixel_metres * max(self.shape) > WIDE_METRES

    @cached_property
    def lap(self) -> int | None:
        """The columns in one turn, if the grid closes on itself."""
        if not self.system.turn or self.skewed:
            return None
        columns = self.system.turn / abs(self.transform[1])
        return round(columns) if abs(columns - round(columns)) < 1e-6 and round(columns) <= self.width else None

    @property
    def repeats(self) -> bool:
        return (self.lap or self.width) < self.width

    @property
    def sql(self) -> str:
        x, scale_x, skew_x, y, skew_y, scale_y = (float(number) for number in self.transform)
        numbers = f"{self.width}, {self.height}, {x}, {y}, {scale_x}, {scale_y}, {skew_x}, {skew_y}"
        return f"RS_SetCRS(RS_MakeEmptyRaster(1, 'B', {numbers}, 0), {self.system.sql})"

    def world(self, column: Array | float, row: Array | float) -> tuple[Array, Array]:
        x, scale_x, skew_x, y, skew_y, scale_y = self.transform
        return np.array(x + column * scale_x + row * skew_x), np.array(y + column * skew_y + row * scale_y)

    def pixel(self, x: Array, y: Array) -> tuple[Array, Array]:
        left, scale_x, skew_x, top, skew_y, scale_y = self.transform
        x, y, determinant = x - left, y - top, self.affine.determinant
        return (x * scale_y - y * skew_x) / determinant, (y * scale_x - x * skew_y) / determinant

    def in_system(self, system: System, column: Array | float, row: Array | float) -> tuple[Array, Array]:
        return move(self.system, system, *self.world(column, row))

    def locate(self, system: System, x: Array, y: Array) -> tuple[Array, Array]:
        """The columns and rows of points in any system, on the turn that is nearest the grid."""
        x, y = move(system, self.system, x, y)
        return self.pixel(nearest_turn(x, self.middle[0], self.system.turn), y)

    @property
    def middle(self) -> tuple[Array, Array]:
        return self.world(self.width / 2, self.height / 2)

    def centres(self) -> tuple[Array, Array]:
        """Their columns and rows."""
        rows, columns = np.indices(self.shape)
        return columns + 0.5, rows + 0.5

    def on_earth(self) -> Array:
        """The pixels whose centres have a place."""
        return np.isfinite(self.in_system(DEGREES, *self.centres())[0])

    def window(self, column: float, row: float, width: int, height: int) -> "Grid":
        x, y = self.world(column, row)
        _, scale_x, skew_x, _, skew_y, scale_y = self.transform
        return Grid(self.system, width, height, (float(x), scale_x, skew_x, float(y), skew_y, scale_y))

    def resized(self, width: int, height: int) -> "Grid":
        x, scale_x, skew_x, y, skew_y, scale_y = self.transform
        across, down = self.width / width, self.height / height
        return Grid(
            self.system, width, height, (x, scale_x * across, skew_x * down, y, skew_y * across, scale_y * down)
        )

    def upside_down(self) -> "Grid":
        x, scale_x, skew_x, y, skew_y, scale_y = self.window(0, self.height, 1, 1).transform
        return replace(self, transform=(x, scale_x, -skew_x, y, skew_y, -scale_y))


def any_grid(dice: Dice) -> Grid:
    system = dice.pick("common system", SYSTEMS[:3] + [DEGREES] * 2)
    if dice.chance("uncommon", 0.7):
        system = dice.pick("system", SYSTEMS)
    return grid_in(dice, system)


def grid_in(dice: Dice, system: System) -> Grid:
    if system.geographic and system.reach > WIDE_METRES and dice.chance("global", 0.5):
        grid = _round_the_globe(dice, system)
    elif system.whole and dice.chance("global", 0.4):
        grid = Grid.over(system, dice.integer("width", 12, 48), dice.integer("height", 10, 32), system.whole)
    else:
        x, y = system.somewhere(dice)
        if system.turn and system.reach > WIDE_METRES and dice.chance("on the seam", 0.3):
            x = system.turn / 2 * dice.pick("side", [1, -1])
        grid = grid_around(dice, system, x, y, dice.magnitude("span", system.reach / 2, 50 * system.finest))
    return grid.upside_down() if dice.chance("south up", 0.2) else grid


def grid_around(dice: Dice, system: System, x: float, y: float, span_metres: float) -> Grid:
    width, height = dice.integer("width", 1, 40), dice.integer("height", 1, 32)
    if dice.chance("long", 0.05):
        width, height = dice.pick("length", [(300, 4), (3, 530)])
    size = max(min(span_metres, system.reach) / max(width, height, 10), system.finest) / system.metres
    across, down = size, -size * (dice.magnitude("aspect", 0.5, 1.5) if dice.chance("oblong", 0.3) else 1)
    angle = dice.real("angle", 0.1, 2 * math.pi) if dice.chance("rotated", 0.15) else 0
    cosine, sine = math.cos(angle), math.sin(angle)
    grid = Grid(system, width, height, (x, across * cosine, -down * sine, y, across * sine, down * cosine))
    grid = grid.window(-width * dice.real("left", 0.31, 0.7), -height * dice.real("top", 0.33, 0.7), width, height)
    if system.geographic:
        _, latitudes = grid.world(np.array([0, width, 0, width]), np.array([0, 0, height, height]))
        assume(np.abs(latitudes).max() <= (system.turn or 0) / 4)
    return grid


def _round_the_globe(dice: Dice, system: System) -> Grid:
    lap, rows = dice.pick("lap", [12, 18, 24, 36, 45, 50]), dice.pick("rows", [9, 12, 18, 25])
    step = 360 / lap
    west = dice.pick("west", [-180, 0, -step / 2, -180 - step / 2, 20])
    width = lap + dice.pick("repeated", [0, 0, 0, 1, 3])
    half = 90 / (rows - 1)
    south, north = dice.pick("latitudes", [(-90, 90), (-90 - half, 90 + half), (-60, 75), (50, 90), (-90, -40)])
    return Grid.over(system, width, rows, (west, south, west + width * step, north))


def other_system(dice: Dice, grid: Grid) -> System:
    """One that is used where the grid lies. It is the same for a whole batch, since a new pair is slow to set up."""
    longitude, latitude = move(grid.system, DEGREES, *grid.middle)
    fit = [
        system
        for system in [DEGREES, WEB_MERCATOR, *SYSTEMS]
        if system is not grid.system
        and system.finest <= grid.pixel_metres
        and (grid.wide or system.is_home(float(longitude), float(latitude)))
    ]
    assume(fit)
    return dice.shared("other").pick("system", fit)


def any_system(dice: Dice, grid: Grid) -> System:
    choice = dice.pick("system", ["own", "degrees", "other", "other"])
    return {"own": grid.system, "degrees": DEGREES}.get(choice) or other_system(dice, grid)


def spot(dice: Dice, grid: Grid, system: System) -> tuple[float, float]:
    """A point in `system` that is on the grid or near it, as far as the system is used there."""
    across, down = ((dice.real(name, 0.57, 1.77) % 1.2) - 0.1 for name in ("across", "down"))
    x, y = grid.world(grid.width * across, grid.height * down)
    if system is not grid.system:
        longitude, latitude = move(grid.system, DEGREES, x, y)
        if grid.wide and not system.is_home(float(longitude), float(latitude)):
            return system.somewhere(dice)
        x, y = move(grid.system, system, x, y)
    assume(np.isfinite(x))
    return float(x), float(y)
