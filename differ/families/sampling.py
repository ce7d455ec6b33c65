"""Points in any CRS find the pixel that pyproj puts them in, or a blend of the four nearest."""

import numpy as np
import shapely

from differ.checks import assume, expect_close
from differ.files import any_file
from differ.grids import any_system
from differ.job import Job
from differ.systems import nearest_turn
from differ.zones import Zone

# In pixels: how far two versions of PROJ may disagree.
DOUBT = 1e-4


def run(job: Job) -> None:
    raster, dice = any_file(job).raster, job.dice
    grid = raster.grid
    system = any_system(dice, grid)
    spread = dice.bulk("points").uniform(-0.1, 1.1, (2, dice.integer("points", 1, 40)))
    x, y = grid.in_system(system, spread[0] * grid.width, spread[1] * grid.height)
    if system.geographic:
        x = nearest_turn(x, dice.pick("around", [0, 0, 180]), system.turn)
        if dice.chance("anywhere", 0.2):
            x, y = spread[0] * 300 - 150, spread[1] * 145 - 72.5
    columns, rows = grid.locate(system, x, y)
    clear = np.isfinite(x) & ~(np.minimum(*(np.abs(each - np.round(each)) for each in (columns, rows))) < DOUBT)
    clear &= np.abs(y) <= (system.turn / 4 if system.turn and system.geographic else np.inf)
    assume(clear.any())
    x, y, columns, rows = x[clear], y[clear], columns[clear], rows[clear]

    band, method = dice.integer("band", 1, raster.bands), dice.pick("method", ["nearest", "bilinear"])
    if dice.chance("as rows", 0.5):
        table = ", ".join(f"({index}, {float(x[index])!r}, {float(y[index])!r})" for index in range(len(x)))
        call = f"RS_Value({raster.sql}, ST_Point(x, y, {system.sql}), {band}, '{method}')"
        ours = [value for _, value in sorted(job.rows(f"SELECT i, {call} FROM (VALUES {table}) t(i, x, y)"))]
    else:
        points = shapely.MultiPoint(np.column_stack([x, y]))
        ours = job.value(f"RS_Values({raster.sql}, {Zone(system, points, points).sql}, {band}, '{method}')")
    if method == "nearest":
        expect_close("values", ours, raster.at(columns, rows)[band - 1], raster.tolerance)
    else:
        right, error = raster.bilinear_within(columns, rows, DOUBT)
        expect_close("blended values", ours, right[band - 1], error[band - 1])
