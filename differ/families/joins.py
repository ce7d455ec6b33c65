"""A join through the index finds the pairs for which its predicate holds."""

from differ.checks import Unfit, assume, expect_equal
from differ.grids import any_grid
from differ.job import Job
from differ.zones import any_line_or_points, any_zone


def run(job: Job) -> None:
    dice = job.dice
    grid = any_grid(dice.shared("grid"))
    zones = []
    for index in range(6):
        part = dice.part(f"zone {index}")
        try:
            zone = any_line_or_points(part, grid) if part.chance("no area", 0.2) else any_zone(part, grid)
        except Unfit:
            continue
        if part.chance("taken", 0.8) and zone.is_valid and len(zone.sql) < 5000:
            zones.append(f"({index}, {zone.sql})")
    assume(zones)
    side = max(grid.shape) // dice.integer("tiles", 1, 5) + 1
    prefix, left = dice.pick("left", [("RS", "t['tile']"), ("RS", "t['tile']"), ("ST", "RS_ConvexHull(t['tile'])")])
    tiles = (
        f"(SELECT t['x'] AS x, t['y'] AS y, {left} AS a FROM (SELECT unnest(RS_Tile({grid.sql}, {side}, {side})) AS t))"
    )
    name, arguments = (
        dice.pick("predicate", ["Intersects", "Intersects", "Contains", "Within"]),
        dice.pick("order", ["a, b", "b, a"]),
    )
    predicate = f"{prefix}_{name}({arguments})"
    rows = job.rows(
        f"WITH tiles AS {tiles}, zones AS (SELECT * FROM (VALUES {', '.join(zones)}) v(i, b)) "
        f"SELECT true AS joined, x, y, i, true AS holds FROM tiles JOIN zones ON {predicate} "
        f"UNION ALL SELECT false AS joined, x, y, i, {predicate} AS holds FROM tiles, zones"
    )
    joined, tried = (sorted(pair for by, *pair, holds in rows if holds and by == wanted) for wanted in (True, False))
    expect_equal("pairs", joined, tried)
