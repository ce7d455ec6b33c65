"""Functions from a raster to a raster, each with what NumPy makes of it. They can follow each other in any order."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from differ.checks import Array, assume
from differ.dice import Dice
from differ.expressions import any_expression
from differ.job import quoted
from differ.rasters import Raster
from differ.scenes import TYPES, limits
from differ.selection import by_centre
from differ.zones import any_zone

Step = Callable[[Dice, Raster], Raster]

REDUCTIONS: dict[str, Callable[..., Array]] = {"min": np.nanmin, "max": np.nanmax, "sum": np.nansum, "mean": np.nanmean}


def calculate(dice: Dice, raster: Raster) -> Raster:
    if not raster.exact:
        return raster.then(f"RS_Calc('b1 / 2 + 1', {raster.sql})", raster.values[:1] / 2 + 1, exact=False)
    expression, values = any_expression(dice, raster.values)
    assume(not (np.abs(values) > 1e150).any())
    return raster.then(f"RS_Calc({quoted(expression)}, {raster.sql})", values[None])


def choose_bands(dice: Dice, raster: Raster) -> Raster:
    numbers = [dice.integer(f"band {index}", 1, raster.bands) for index in range(dice.integer("bands", 1, 3))]
    return raster.then(f"RS_Band({raster.sql}, {numbers})", raster.values[np.array(numbers) - 1])


def stack(dice: Dice, raster: Raster) -> Raster:
    other = dice.pick("other", [calculate, convert, focal])(dice.part("other"), raster)
    values = np.concatenate([raster.values, other.values])
    return other.then(f"RS_Stack({raster.sql}, {other.sql})", values)


def convert(dice: Dice, raster: Raster) -> Raster:
    pixel_type = dice.pick("type", TYPES[:-2]) if raster.exact else "float64"
    if pixel_type.startswith("float"):
        values = raster.values.astype(pixel_type).astype(float)
        assume(not np.isinf(values).any())
    else:
        values = np.clip(np.trunc(raster.values), *limits(pixel_type))
    # A valid value that would become the nodata moves to the next one.
    assume(raster.nodata is None or not np.isclose(values, raster.nodata, 1e-6, 0).any())
    return raster.then(f"RS_SetPixelType({raster.sql}, '{pixel_type}')", values)


def clip(dice: Dice, raster: Raster) -> Raster:
    zone = any_zone(dice, raster.grid, raster.grid.system)
    bounds = by_centre(raster.grid, zone)
    assume(bounds.must.any() and (bounds.must == bounds.may).all() and not raster.grid.repeats)
    sql = f"RS_Clip({raster.sql}, 0, {zone.sql}, false, NULL, false)"
    return raster.then(sql, np.where(bounds.must, raster.values, np.nan))


def cut_tile(dice: Dice, raster: Raster) -> Raster:
    grid = raster.grid
    width, height = dice.integer("width", grid.width // 3 + 1, grid.width + 3), dice.integer("height", 3, 30)
    across, down = -(-grid.width // width), -(-grid.height // height)
    index, pad = dice.integer("index", 0, across * down - 1), dice.chance("pad", 0.5)
    left, top = index % across * width, index // across * height
    values = raster.values[:, top : top + height, left : left + width]
    if pad:
        missing = (0, 0), (0, height - values.shape[1]), (0, width - values.shape[2])
        values = np.pad(values, missing, constant_values=np.nan)
    sql = f"RS_Tile({raster.sql}, {width}, {height}, {str(pad).lower()})[{index + 1}]['tile']"
    return _on_window(raster, sql, values, left, top)


def shift(dice: Dice, raster: Raster) -> Raster:
    """Onto another window of the same lattice."""
    left, top = dice.integer("left", -3, 3), dice.integer("top", -3, 3)
    grid = raster.grid.window(left, top, raster.grid.width + dice.integer("wider", 0, 2), raster.grid.height)
    columns, rows = raster.grid.locate(grid.system, *grid.world(*grid.centres()))
    # A file may spell its CRS another way, and then only what is on the Earth is copied.
    assume(not grid.wide or (not grid.skewed and grid.on_earth().all()))
    return _on_window(raster, f"RS_ReprojectMatch({raster.sql}, {grid.sql})", raster.at(columns, rows), left, top)


def _on_window(raster: Raster, sql: str, values: Array, left: int, top: int) -> Raster:
    grid = raster.grid.window(left, top, values.shape[2], values.shape[1])
    turn = grid.system.turn
    # Of columns that show one place and differ, it is not defined which counts.
    assume(not turn or grid.width * abs(grid.transform[1]) <= turn * (1 + 1e-9))
    return raster.then(sql, values, grid)


def enlarge(dice: Dice, raster: Raster) -> Raster:
    across, down = dice.integer("across", 1, 3), dice.integer("down", 1, 2)
    grid = raster.grid.resized(raster.grid.width * across, raster.grid.height * down)
    assume(grid.width * grid.height < 4000)
    sql = f"RS_Resample({raster.sql}, {grid.width}, {grid.height}, false, 'NearestNeighbor')"
    return raster.then(sql, raster.values.repeat(down, 1).repeat(across, 2), grid)


def reduce(dice: Dice, raster: Raster) -> Raster:
    height, width = raster.grid.shape
    across, down = (
        dice.pick(name, [factor for factor in range(1, 8) if side % factor == 0])
        for name, side in (("across", width), ("down", height))
    )
    assume(not raster.grid.repeats)
    grid = raster.grid.resized(width // across, height // down)
    blocks = raster.values.reshape(raster.bands, grid.height, down, grid.width, across)
    sums = np.where(np.isnan(blocks).all((2, 4)), np.nan, np.nansum(blocks, (2, 4)))
    return raster.then(f"RS_Resample({raster.sql}, {grid.width}, {grid.height}, false, 'Sum')", sums, grid, exact=False)


def neighbourhoods(raster: Raster, size: int) -> Array:
    """By band, row and column, the square around each pixel. It goes on across the seam of a grid that closes."""
    reach = size // 2
    rows, columns = np.mgrid[-reach : raster.grid.height + reach, -reach : raster.grid.width + reach]
    return sliding_window_view(raster.at(columns, rows), (size, size), (1, 2))


def focal(dice: Dice, raster: Raster) -> Raster:
    name, size = dice.pick("statistic", list(REDUCTIONS)), dice.pick("size", [3, 3, 1, 5, 9])
    assume(size <= (raster.grid.lap or size))
    values = np.where(np.isnan(raster.values), np.nan, REDUCTIONS[name](neighbourhoods(raster, size), axis=(3, 4)))
    return raster.then(f"RS_Focal({raster.sql}, '{name}', {size})", values, exact=name in ("min", "max"))


def set_value(dice: Dice, raster: Raster) -> Raster:
    """On a pixel that is valid, in a type that holds the value."""
    valid = np.argwhere(~np.isnan(raster.values))
    assume(len(valid) and not raster.grid.repeats)
    band, row, column = valid[dice.integer("pixel", 0, len(valid) - 1)]
    values = raster.values.copy()
    values[band, row, column] = 41
    return raster.then(f"RS_SetValue({raster.sql}, {band + 1}, {column + 1}, {row + 1}, 41)", values)


def load_whole(_: Dice, raster: Raster) -> Raster:
    return raster.then(f"RS_EnsureLoaded({raster.sql})")


def has_unlike_bands(raster: Raster) -> bool:
    """Whether they may differ in type or mask. A TIFF then takes a wider type, and none is wider than 64 bits."""
    return "RS_Stack(" in raster.sql or ("RS_SetValue(" in raster.sql and raster.bands > 1)


def through_bytes(dice: Dice, raster: Raster) -> Raster:
    assume(not has_unlike_bands(raster))
    forms = ["RS_AsGeoTiff({})", "RS_AsGeoTiff({}, 'LZW', 1.0, 16)", "RS_AsCOG({}, 'zstd')"]
    return raster.then(f"RS_FromGDALRaster({dice.pick('form', forms).format(raster.sql)})")


STEPS: list[Step] = [
    load_whole,
    choose_bands,
    calculate,
    convert,
    clip,
    cut_tile,
    shift,
    enlarge,
    reduce,
    focal,
    stack,
    set_value,
    through_bytes,
]


def chain(dice: Dice, raster: Raster, least: int, most: int) -> Raster:
    for index in range(most):
        part = dice.part(f"step {index}")
        if index < least or part.chance("taken", 0.6):
            raster = part.pick("function", STEPS)(part, raster)
    return raster
