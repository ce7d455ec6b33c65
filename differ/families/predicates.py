"""A raster meets a zone if one of its pixels does. Predicates agree with their mirrors, and in one CRS with shapely."""

import numpy as np
import shapely

from differ.checks import assume, expect_close, expect_equal
from differ.grids import Grid, any_grid, any_system, grid_around, spot
from differ.job import Job
from differ.selection import FOLLOWED, by_touch, followed, margin, squares, wholly
from differ.systems import move, nearest_turn
from differ.zones import Zone, any_line_or_points, any_zone

# Of a geometry's size: how closely the manual says that a predicate follows its edges.
COMPARED = 1e-7
PLANAR = {
    "Intersects": shapely.intersects,
    "Contains": shapely.contains,
    "Within": shapely.within,
    "Covers": shapely.covers,
    "CoveredBy": shapely.covered_by,
    "Touches": shapely.touches,
    "Crosses": shapely.crosses,
    "Overlaps": shapely.overlaps,
}


def run(job: Job) -> None:
    grid = any_grid(job.dice.shared("grid"))
    job.dice.pick("kind", [_raster_and_zone] * 3 + [_two_rasters, _two_zones, _point_and_zone, _vertex])(job, grid)


def _mirrored(job: Job, prefix: str, a: str, b: str) -> list[bool]:
    """Whether `a` meets, contains and lies within `b`."""
    calls = ["Intersects(a, b)", "Contains(a, b)", "Within(a, b)", "Intersects(b, a)", "Within(b, a)", "Contains(b, a)"]
    ours = job.row(f"SELECT {', '.join(prefix + call for call in calls)} FROM (SELECT {a} AS a, {b} AS b)")
    expect_equal("mirrored predicates", ours[3:], ours[:3])
    expect_equal("meeting what holds it or lies in it", ours[0], any(ours))
    return ours[:3]


def _check_against_pixels(grid: Grid, zone: Zone, meets: bool, contains: bool, within: bool) -> None:
    west, south, east, north = zone.shape.bounds
    strays_metres = COMPARED * max(east - west, north - south) * zone.system.metres
    if zone.system is not grid.system and strays_metres > FOLLOWED * grid.pixel_metres:
        # The manual promises less than the squares would check.
        return
    touched = by_touch(grid, zone)
    if touched.must.any() or not touched.may.any():
        expect_equal("meeting", meets, bool(touched.must.any()))
    inner = squares(grid, zone.system, 0.5 - margin(grid, zone))
    if wholly(grid, zone).all():
        expect_equal("lying within", within, True)
    elif (~shapely.is_missing(inner.polygons) & ~inner.inside(zone)).any():
        expect_equal("lying within", within, False)
    if not grid.lap and (shape := followed(grid, zone)):
        box, slack = shapely.box(0, 0, grid.width, grid.height), 2 * FOLLOWED
        if box.buffer(-slack).contains(shape) or not box.buffer(slack).contains(shape):
            expect_equal("containing", contains, box.contains(shape))


def _raster_and_zone(job: Job, grid: Grid) -> None:
    dice = job.dice.part("zone")
    zone = any_line_or_points(dice, grid) if dice.chance("no area", 0.15) else any_zone(dice, grid)
    # Predicates have no meaning for parts that overlap or rings that cross themselves.
    assume(zone.is_valid)
    # A part of the grid, so that many zones miss it or hold it.
    if job.dice.chance("part of the grid", 0.5):
        grid = grid.window(grid.width // 3, grid.height // 3, grid.width // 5 + 1, grid.height // 5 + 1)
    _check_against_pixels(grid, zone, *_mirrored(job, "RS_", grid.sql, zone.sql))


def _two_rasters(job: Job, grid: Grid) -> None:
    dice = job.dice.part("other")
    system = any_system(dice, grid)
    span = grid.pixel_metres * max(grid.shape) * dice.magnitude("span", 0.1, 3)
    other = grid_around(dice, system, *spot(dice, grid, system), span)
    meets, _, _ = _mirrored(job, "RS_", grid.sql, other.sql)
    columns, rows = grid.locate(system, *other.world(*other.centres()))
    if ((columns > 0.5) & (columns < grid.width - 0.5) & (rows > 0.5) & (rows < grid.height - 0.5)).any():
        expect_equal("meeting", meets, True)


def _two_zones(job: Job, grid: Grid) -> None:
    a, b = (any_zone(job.dice.part(name), grid) for name in "ab")
    assume(a.is_valid and b.is_valid)
    if a.system is not b.system:
        _mirrored(job, "ST_", a.sql, b.sql)
        return
    assume(not a.system.turn)
    calls = ", ".join(f"ST_{name}(a, b)" for name in PLANAR)
    ours = job.row(f"SELECT {calls}, ST_Area(ST_Intersection(a, b)) FROM (SELECT {a.sql} AS a, {b.sql} AS b)")
    expect_equal("predicates", ours[:-1], [bool(test(a.shape, b.shape)) for test in PLANAR.values()])
    error = (a.shape.length + b.shape.length) * 1e-13 * np.abs([a.shape.bounds, b.shape.bounds]).max()
    expect_close("shared area", ours[-1], a.shape.intersection(b.shape).area, error)


def _point_and_zone(job: Job, grid: Grid) -> None:
    zone = any_zone(job.dice.part("zone"), grid)
    assume(not zone.system.is_like(grid.system) and zone.is_valid)
    x, y = spot(job.dice.part("point"), grid, grid.system)
    there_x, there_y = move(grid.system, zone.system, x, y)
    assume(np.isfinite(there_x))
    point = shapely.Point(nearest_turn(there_x, 0, zone.system.turn), there_y)
    assume(zone.on_every_turn.boundary.distance(point) > 0.01 * zone.shape.length)
    meets, contains, _ = _mirrored(job, "ST_", zone.sql, f"ST_Point({x}, {y}, {grid.system.sql})")
    expect_equal("holding a point", [meets, contains], [zone.on_every_turn.contains(point)] * 2)


def _vertex(job: Job, grid: Grid) -> None:
    system = any_system(job.dice, grid)
    x, y = spot(job.dice, grid, system)
    right = move(system, grid.system, x, y)
    assume(np.isfinite(right[0]))
    point = f"ST_Transform(ST_Point({x}, {y}, {system.sql}), {grid.system.sql})"
    ours_x, ours_y = job.row(f"SELECT ST_X(p), ST_Y(p) FROM (SELECT {point} AS p)")
    ours = [nearest_turn(np.array(ours_x, float), right[0], grid.system.turn), ours_y]
    expect_close("coordinates", ours, right, 1e-3 * grid.pixel_size)
