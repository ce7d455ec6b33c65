"""Random pixels of every type, and the ways in which files mark gaps and pack values."""

from dataclasses import dataclass
from functools import cached_property

import netCDF4
import numpy as np

from differ.checks import Array
from differ.dice import Dice
from differ.grids import Grid

TYPES = ["uint8", "int16", "float32", "float64", "uint16", "int32", "int8", "uint32", "int64", "uint64"]
PATTERNS = ["counting", "noise", "classes", "hills", "extremes"]
# Where a valid range marks the gaps.
VALID_MAX = 120


@dataclass(frozen=True)
class Scene:
    """The content of a file. `marker` is how it marks its `gaps`, which is one of `markers`."""

    grid: Grid
    pixel_type: str = "int32"
    bands: int = 1
    pattern: str = "counting"
    gaps: str = "none"
    marker: str = "nodata"
    nodata: float | None = None
    packing: tuple[float, float] | None = None
    seed: int = 0

    @cached_property
    def invalid(self) -> Array:
        random = np.random.default_rng(self.seed + 1)
        shape = (1 if self.marker == "mask" else self.bands, *self.grid.shape)
        columns, rows = self.grid.centres()
        invalid = {
            "none": np.zeros(shape, bool),
            "scattered": random.random(shape) < 0.15,
            "corner": np.broadcast_to(columns / self.grid.width + rows / self.grid.height < 0.8, shape),
            "most": random.random(shape) < 0.97,
        }[self.gaps]
        return self._alike_each_turn(np.broadcast_to(invalid, (self.bands, *self.grid.shape)))

    @cached_property
    def stored(self) -> Array:
        stored = self._alike_each_turn(self._numbers()).astype(self.pixel_type)
        if self.marker == "range":
            stored = np.minimum(stored, VALID_MAX)
            stored[self.invalid] = VALID_MAX + 1 + np.arange(self.invalid.sum()) % 3
        elif self.marker == "nan":
            stored[self.invalid] = np.nan
        elif self.marker == "default fill":
            stored[self.invalid] = netCDF4.default_fillvals[stored.dtype.str[1:]]
        elif self.nodata is not None and self.marker == "nodata":
            stored[self.invalid] = self.nodata
        return stored

    @cached_property
    def unpacked(self) -> Array:
        scale, offset = self.packing or (1, 0)
        return self.packed * scale + offset

    @cached_property
    def packed(self) -> Array:
        """The stored numbers as doubles, with NaN for invalid ones."""
        invalid = self.invalid | (self.nodata is not None and self.stored == np.array(self.nodata, self.pixel_type))
        return np.where(invalid, np.nan, self.stored.astype(float))

    def _numbers(self) -> Array:
        random = np.random.default_rng(self.seed)
        shape = (self.bands, *self.grid.shape)
        least, most = limits(self.pixel_type)
        if self.pattern == "counting":
            return np.arange(np.prod(shape)).reshape(shape) % (min(most, 2**30) + 1)
        if self.pattern == "extremes":
            return random.choice([least, least + 1, 0, 1, most - 1, most], shape)
        if self.pattern == "classes":
            patches = random.integers(0, 4, shape).repeat(2, 1).repeat(3, 2)[:, : shape[1], : shape[2]]
            return np.where(random.random(shape) < 0.1, 7, patches)
        if self.pattern == "hills":
            columns, rows = self.grid.centres()
            across, down = random.uniform(0, 6, (2, self.bands, 1, 1))
            return 60 + 30 * np.sin(columns / 4 + across) + 25 * np.cos(rows / 3 + down)
        return random.uniform(max(least, -500), min(most, 3000), shape)

    def _alike_each_turn(self, planes: Array) -> Array:
        return planes[..., np.arange(self.grid.width) % (self.grid.lap or self.grid.width)]


def limits(pixel_type: str) -> tuple[float, float]:
    """As far as a double holds them, and their squares."""
    if pixel_type.startswith("float"):
        return -(2.0**100), 2.0**100
    return max(np.iinfo(pixel_type).min, -(2**53) + 1), min(np.iinfo(pixel_type).max, 2**53 - 1)


def markers(pixel_type: str, in_cube: bool) -> list[str]:
    own = ["range"] + ["default fill"] * (not pixel_type.endswith("int8")) if in_cube else ["mask", "mask"]
    return ["nodata"] * 3 + ["nan"] * pixel_type.startswith("float") + own


def any_scene(dice: Dice, grid: Grid, patterns: list[str], in_cube: bool) -> Scene:
    pixel_type = dice.pick("type", TYPES)
    is_float = pixel_type.startswith("float")
    gaps = dice.pick("gaps", ["none", "none", "none", "scattered", "scattered", "corner", "corner", "most"])
    marker = dice.pick("marker", markers(pixel_type, in_cube))
    nodata = None
    if (marker == "nodata" and gaps != "none") or (marker != "default fill" and dice.chance("spare nodata", 0.2)):
        least, most = limits(pixel_type)
        options = [-9999, np.nan, float(np.finfo(pixel_type).min), 1e20, -999.9] if is_float else [most, least, 99]
        nodata = dice.pick("nodata", [*options, 0])
    packing = None
    if not is_float and dice.chance("packed", 0.25):
        packing = dice.pick("packing", [(0.5, 0), (1, -100), (0.01, 273.15), (2.75e-5, -0.2), (-0.25, 8)])
    bands, pattern = dice.pick("bands", [1, 1, 2, 3, 5]), dice.pick("pattern", patterns)
    return Scene(grid, pixel_type, bands, pattern, gaps, marker, nodata, packing, dice.bulk_seed("pixels"))
