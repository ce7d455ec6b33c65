"""Validity, overlays and simplification in the plane, on small lattices where vertices and edges often coincide."""

import numpy as np
import shapely

from differ.checks import assume, expect_close, expect_equal
from differ.dice import Dice
from differ.job import Job, quoted


def run(job: Job) -> None:
    job.dice.pick("kind", [_validity, _validity, _overlay, _simplified])(job)


def _ring(dice: Dice, side: int) -> list[tuple[int, int]]:
    corners = range(dice.integer("corners", 3, 5))
    return [(dice.integer(f"x {corner}", 0, side), dice.integer(f"y {corner}", 0, side)) for corner in corners]


def _area(dice: Dice) -> shapely.MultiPolygon:
    side = dice.pick("side", [4, 8])

    def polygon(part: Dice) -> shapely.Polygon:
        if not part.chance("holes", 0.5):
            return shapely.Polygon(_ring(part, side))
        holes = [_ring(part.part(f"hole {hole}"), side)[:3] for hole in range(part.integer("count", 1, 2))]
        return shapely.Polygon(shapely.box(0, 0, side, side).exterior, holes)

    return shapely.MultiPolygon([polygon(dice.part(f"part {part}")) for part in range(dice.pick("parts", [1, 1, 2]))])


def _sql(shape: shapely.Geometry) -> str:
    return f"ST_GeomFromText({quoted(shapely.to_wkt(shape, rounding_precision=-1))})"


def _validity(job: Job) -> None:
    shapes = [_area(job.dice.part(f"shape {index}")) for index in range(job.dice.integer("shapes", 1, 12))]
    ours = job.row(
        "SELECT " + ", ".join(f"ST_IsValid({_sql(shape)}) AS v{index}" for index, shape in enumerate(shapes))
    )
    expect_equal("validity", ours, [shape.is_valid for shape in shapes])


def _overlay(job: Job) -> None:
    one, other = (shapely.make_valid(_area(job.dice.part(name)), method="structure").buffer(0) for name in "ab")
    assume(not one.is_empty and not other.is_empty)
    name = job.dice.pick("operation", ["intersection", "union", "difference"])
    area = job.value(f"ST_Area(ST_{name}({_sql(one)}, {_sql(other)}))")
    expect_close("area", area, getattr(shapely, name)(one, other).area, 1e-9)


def _simplified(job: Job) -> None:
    steps = job.dice.bulk("steps").normal(size=(job.dice.integer("vertices", 3, 60), 2))
    line, tolerance = shapely.LineString(np.cumsum(steps, axis=0).round(6)), job.dice.magnitude("tolerance", 0.1, 5)
    ours = shapely.from_wkt(job.value(f"ST_AsText(ST_SimplifyPreserveTopology({_sql(line)}, {tolerance}))"))
    expect_equal("vertices", list(ours.coords), list(line.simplify(tolerance).coords))
