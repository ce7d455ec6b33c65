"""Band maths over one file or two, and focal statistics, are NumPy's."""

import numpy as np

from differ import steps
from differ.checks import assume
from differ.expressions import any_expression
from differ.files import any_file
from differ.job import Job, quoted
from differ.rasters import expect_raster


def run(job: Job) -> None:
    raster, dice = any_file(job).raster, job.dice
    if dice.chance("two files", 0.3):
        grid, place = raster.grid, dice.shared("place")
        window = grid.window(place.integer("left", -4, 4), place.integer("top", -4, 4), grid.width, grid.height)
        other = any_file(job, window, "second file").raster
        assume(raster.exact and other.exact)
        aligned = other.at(*window.locate(grid.system, *grid.world(*grid.centres())))
        expression, values = any_expression(dice, np.concatenate([raster.values, aligned]))
        expect_raster(job, raster.then(f"RS_Calc({quoted(expression)}, {raster.sql}, {other.sql})", values[None]))
    else:
        expect_raster(job, dice.pick("function", [steps.calculate, steps.focal, steps.convert])(dice, raster))
