"""Which pixels a zone selects.

A zone is hard to move onto a grid, and that is what is being tested. So the pixels move instead: a small square around
each goes into the zone's system, where the zone's edges are straight. A square that an edge crosses, or that is torn
by a seam, a pole or the Earth's limb, may go either way.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from exactextract import exact_extract
from exactextract.feature import JSONFeatureSource
from exactextract.raster import NumPyRasterSource
from shapely import Geometry

from differ.checks import Array, expect_none
from differ.grids import Grid
from differ.rasters import HAIR
from differ.systems import System, move, nearest_turn, rim
from differ.zones import Zone

# In pixels: how closely the manual says that an edge is followed into another system.
FOLLOWED = 0.1
# The same for the sides of a square, here.
BENT = 0.01


@dataclass(frozen=True)
class Bounds:
    must: Array
    may: Array

    def check(self, subject: str, selected: Array) -> None:
        expect_none(f"pixels missing from {subject}", self.must & ~selected)
        expect_none(f"pixels too many in {subject}", selected & ~self.may)


@dataclass(frozen=True)
class Squares:
    """`polygons` has None where a square is `torn`, or has no place at all."""

    polygons: Array
    torn: Array

    def meeting(self, zone: Zone) -> Array:
        return shapely.intersects(zone.on_every_turn, self.polygons)

    def inside(self, zone: Zone) -> Array:
        return shapely.contains(zone.on_every_turn, self.polygons)


@lru_cache(maxsize=16)
def squares(grid: Grid, system: System, half: float) -> Squares:
    """Around each centre, reaching `half` a side's length in pixels."""
    steps = 4 if half > 0.25 and grid.pixel_metres > 2e4 and system is not grid.system else 2
    side, edge = np.linspace(-1, 1, steps, endpoint=False), np.ones(steps)
    right, down = np.concatenate([side, edge, -side, -edge, [0]]), np.concatenate([-edge, side, edge, -side, [0]])
    columns, rows = grid.centres()
    x, y = move(grid.system, system, *grid.world(columns[..., None] + right * half, rows[..., None] + down * half))
    placed = np.isfinite(x)
    x = nearest_turn(x, nearest_turn(x[..., -1:], 0, system.turn), system.turn)
    ring = np.stack([x, y], -1)[..., :-1, :]
    whole, shown = placed.all(-1), np.asarray(placed.any(-1))
    if system is not grid.system:
        if not shown.all():
            # Where two satellites' limbs cross, what both see ends in a sliver that passes between the points.
            rim_columns, rim_rows = grid.pixel(*rim(grid.system, system))
            near_row, near_column = abs(rows[:, :1] - rim_rows) <= half, abs(columns[:1].T - rim_columns) <= half
            shown |= near_row.astype(float) @ near_column.T > 0
        whole &= _bend(ring, steps) * 2 * half < 4 * BENT
    polygons = np.full(grid.shape, None)
    polygons[whole] = shapely.polygons(ring[whole])
    return Squares(polygons, shown & ~whole)


def _bend(ring: Array, steps: int) -> Array:
    """How far, in sides of the square, every second point is from the middle of its neighbours. A smooth side strays
    a quarter as far from the lines through all the points."""
    middle = steps // 2
    across = ring[..., None, steps + middle, :] - ring[..., None, 3 * steps + middle, :]
    down = ring[..., None, 2 * steps + middle, :] - ring[..., None, middle, :]
    even = ring[..., ::2, :]
    off = ring[..., 1::2, :] - (even + np.roll(even, -1, -2)) / 2

    def cross(a: Array, b: Array) -> Array:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    return (np.hypot(cross(off, down), cross(across, off)) / np.abs(cross(across, down))).max(-1)


def margin(grid: Grid, zone: Zone) -> float:
    return HAIR if zone.system is grid.system else FOLLOWED + BENT


def by_centre(grid: Grid, zone: Zone) -> Bounds:
    near = squares(grid, zone.system, margin(grid, zone))
    return Bounds(near.inside(zone), near.meeting(zone) | near.torn)


def by_touch(grid: Grid, zone: Zone) -> Bounds:
    inner, outer = (squares(grid, zone.system, 0.5 + sign * margin(grid, zone)) for sign in (-1, 1))
    return Bounds(inner.meeting(zone), outer.meeting(zone) | outer.torn)


def wholly(grid: Grid, zone: Zone) -> Array:
    """The pixels that must be covered in full."""
    return squares(grid, zone.system, 0.5 + margin(grid, zone)).inside(zone)


def first_turn(grid: Grid) -> Array:
    """The pixels that repeat no other."""
    return grid.centres()[0] < (grid.lap or grid.width)


def in_pixels(grid: Grid, zone: Zone) -> Geometry:
    """The part of a zone in the grid's own system that is on the grid's first turn."""
    assert zone.system is grid.system
    moved = shapely.transform(zone.on_every_turn, lambda points: np.column_stack(grid.pixel(*points.T)))
    return shapely.make_valid(moved).intersection(shapely.box(0, 0, grid.lap or grid.width, grid.height))


def followed(grid: Grid, zone: Zone) -> Geometry | None:
    """A small zone in pixels, by moving many points of its edges; None if it is not plain that this is right."""
    west, south, east, north = zone.shape.bounds
    size = max(east - west, north - south)
    if size * zone.system.metres > 3e6:
        return None
    dense = shapely.segmentize(zone.shape, size / 200)
    points = np.column_stack(grid.locate(zone.system, *shapely.get_coordinates(dense).T))
    if not np.isfinite(points).all() or not (moved := shapely.transform(dense, lambda _: points)).is_valid:
        return None
    lattice = np.meshgrid(np.linspace(west, east, 9), np.linspace(south, north, 9))
    places = np.array(grid.locate(zone.system, *lattice))
    is_smooth = all(
        np.abs(np.diff(places, 2, axis)).max() < 0.2 * np.abs(np.diff(places, 1, axis)).max() for axis in (1, 2)
    )
    return moved if is_smooth else None


def fractions(grid: Grid, shape: Geometry) -> Array:
    """How much of each pixel a shape in pixels covers. exactextract's fractions are Float32."""
    covered = np.zeros(grid.width * grid.height)
    polygons = [part for part in shapely.get_parts(shape) if part.area]
    if polygons:
        upright = shapely.transform(shapely.MultiPolygon(polygons), lambda points: points * (1, -1))
        raster = NumPyRasterSource(np.zeros(grid.shape), 0, -grid.height, grid.width, 0)
        feature = {"type": "Feature", "properties": {}, "geometry": upright.__geo_interface__}
        (found,) = exact_extract(raster, JSONFeatureSource([feature]), ["cell_id", "coverage"])
        covered[found["properties"]["cell_id"]] = found["properties"]["coverage"]
    return covered.reshape(grid.shape)


def counts_by_pixel(grid: Grid, counts: list[dict[str, float]] | None) -> Array:
    """From the value counts of a numbered raster."""
    found = np.zeros(grid.width * grid.height)
    for entry in counts or []:
        found[int(entry["value"])] = entry["count"]
    return found.reshape(grid.shape)
